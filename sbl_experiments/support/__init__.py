"""Errors, settings, files and compilation, for every other layer."""
