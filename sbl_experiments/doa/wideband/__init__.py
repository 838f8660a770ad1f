"""Wideband direction finders: one support for all frequency bins."""
