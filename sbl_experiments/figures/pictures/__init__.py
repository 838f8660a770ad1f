"""Figures that are not a sweep's curves.

`plot.picture` names a module here, whose `draw(results, exhibit)` gets what `experiments/pictures.py` worked out.
"""
