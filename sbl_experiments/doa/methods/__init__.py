"""A file for each direction-finding method."""
