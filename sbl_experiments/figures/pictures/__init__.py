"""Figures that are not curves. `plot.picture` names a module here, which has `draw(results) -> Figure`.

A module may also have `findings(results) -> list[Finding]`, for claims that no per-trial metric can decide.
"""
