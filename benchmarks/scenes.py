"""Scenes that no default was chosen on, and the ways to solve their trials."""

from functools import cache
from typing import Any

import numpy as np

from sbl_experiments import estimate
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.registry import METHODS, solver_class

SEED = 2027
_SMALL = {"angles_deg": [-37, 4, 29], "angle_jitter_deg": 3, "snapshots": 6, "snr_db": 15}
_LARGE = {"sensors": 24, "snapshots": 60, "angles_deg": [-52, -30, -7, 15, 41], "angle_jitter_deg": 3, "snr_db": 10}
_IRREGULAR = _SMALL | {"positions": [0, 0.4, 1.05, 1.5, 2.2, 2.55, 3.25, 3.9, 4.3]}
_PAIR = {"angles_deg": [65, 200], "angle_jitter_deg": 20, "snapshots": 20, "snr_db": 15}
_CLOUD = _PAIR | {
    "positions": np.random.default_rng(SEED).uniform(-0.8, 0.8, (11, 3)).round(2).tolist(),
    "elevations_deg": [-25, 40],
}
# Trials and scenario, by task and name.
SCENES: dict[tuple[str, str], tuple[int, dict[str, Any]]] = {
    ("doa", "small"): (60, _SMALL | {"sensors": 10}),
    ("doa", "large"): (10, _LARGE | {"grid_step_deg": 0.25}),
    ("doa", "irregular"): (60, _IRREGULAR),
    ("wideband", "small"): (12, _SMALL | {"frame_length": 160}),
    ("wideband", "large"): (2, _SMALL | {"sensors": 16, "snapshots": 20, "frame_length": 1790}),
    ("wideband", "irregular"): (8, _IRREGULAR | {"frame_length": 160}),
    ("doa", "circle"): (20, _PAIR | {"array": "circle", "sensors": 9}),
    ("doa", "plane"): (20, _PAIR | {"shape": [4, 4], "elevations_deg": [30, 55]}),
    ("doa", "3-D"): (20, _CLOUD),
    ("doa", "near field"): (20, _PAIR | {"sensors": 12, "angles_deg": [-25, 30], "ranges": [9, 15]}),
    ("wideband", "3-D"): (8, _CLOUD | {"frame_length": 160}),
}
LINES = ("small", "large", "irregular")


class Trials:
    """One scene's data."""

    def __init__(self, task: str, name: str) -> None:
        self.name, self.task_name, self.task = name, task, task_named(task)
        self.count, self.keys = SCENES[task, name]
        scenario = self.task.scenario.parse(self.keys)
        self.data, self.problem = self.task.simulate(scenario, SEED, 0, self.count), self.task.problem(scenario, ())
        dictionary = self.problem.dictionary
        self.array = {
            "positions": None if dictionary.spacing else self.problem.setup()["positions"],
            "near_field": dictionary.space.near,
            "in_plane": not dictionary.space.elevation,
            "grid_step_deg": scenario.grid_step_deg,
        }

    def methods(self) -> list[str]:
        """Those that apply."""
        task = self.task_name
        return [method for method in METHODS[task] if not solver_class(task, method)().refusal(self.problem)]

    def solve(self, method: str, trials: int | slice = slice(None)) -> np.ndarray:
        """The angles of one trial or of several: through `estimate`, or for a band through the solver."""
        if self.task_name == "doa":
            return estimate(self.data["x"][trials], self.problem.sources, method=method, **self.array).angles_deg
        batch = trials if isinstance(trials, slice) else slice(trials, trials + 1)
        data = {key: values[batch] for key, values in self.data.items()}
        angles = self.task.solve(solver_class(self.task_name, method)(), self.problem, data).angles_deg
        return angles if isinstance(trials, slice) else angles[0]

    def error(self, answers: Any) -> float:
        """The median error in degrees, over as many of the first trials as there are answers."""
        pairs = zip(answers, self.data["true_deg"], strict=False)
        return float(np.median([np.abs(np.resize(found, len(truth)) - truth) for found, truth in pairs]))


trials_of = cache(Trials)
