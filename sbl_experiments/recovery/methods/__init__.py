"""A file for each recovery method."""
