"""Figures that are not curves. `plot.picture` names a module here, which has `draw(results) -> Figure`."""
