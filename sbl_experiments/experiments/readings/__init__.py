"""Claims that a paper reads off a picture, which no per-trial metric can decide.

A module here has the name of its `plot.picture`, and a function `findings(results) -> list[Finding]`.
"""
