"""Sparse recovery: one file a method, around one compiled MAP stage."""
