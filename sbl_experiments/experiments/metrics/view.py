"""What the summary and the figures need to know about a kind of experiment."""

from collections.abc import Mapping
from typing import NamedTuple

from sbl_experiments.experiments.statistics import Metric

TIME = Metric("cpu_s_per_trial", "CPU time per trial (s)", "mean", lambda rows: rows["cpu_s"], is_error=False)


class View(NamedTuple):
    """Each task's module in this package holds one, as `VIEW`."""

    metrics: Mapping[str, Metric]  # by their names in a config; the first is the default
    axis_labels: Mapping[str, str]  # for swept keys, with units
    pictures: tuple[str, ...]  # for `plot.picture`: modules in figures/pictures
    trial_picture: str  # the one whose `draw_trial` serves `sblx replay`
