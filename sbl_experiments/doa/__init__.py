"""Narrowband direction finding."""
