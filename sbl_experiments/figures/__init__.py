"""Summaries in, matplotlib figures and the reproduction report out."""
