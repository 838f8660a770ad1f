"""The fit of sources and of an array's flaws together, on which `sbl-robust` and every assessment rest."""
