"""From a recording to its sources: `locate`, which is also what `sblx estimate` runs."""
