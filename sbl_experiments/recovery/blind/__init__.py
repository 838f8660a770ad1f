"""The parts of `sbl-blind`: a search for the support, and a sampler around it, on a working set of columns."""
