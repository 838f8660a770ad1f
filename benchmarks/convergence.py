"""Whether each iterative direction finder's default stop is tight enough: its errors beside those at a tenth of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sbl_experiments.experiments.recheck import tightened_options
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.figures.tables import markdown
from sbl_experiments.registry import METHODS, solver_class

SEED = 314
_JITTERED = {"angle_jitter_deg": 2}
# Trials and scenario, by task and name.
SCENES: dict[str, dict[str, tuple[int, dict[str, Any]]]] = {
    "doa": {
        "20 dB": (200, _JITTERED),
        "0 dB": (200, _JITTERED | {"snr_db": 0}),
        "6 sources": (200, {"sources": 6, "snapshots": 10, "angle_range_deg": [-60, 60], "min_separation_deg": 10}),
    },
    "wideband": {"20 dB": (12, _JITTERED), "-5 dB": (12, _JITTERED | {"snr_db": -5})},
}


def table() -> str:
    """Each cell has the RMSE in degrees and the number of gross errors, at the default and then at the tighter stop."""
    return "\n\n".join(markdown(["Method", *SCENES[task]], list(_rows(task))) for task in SCENES)


def _rows(task: str) -> Iterator[list[str]]:
    for method in METHODS[task]:
        if tighter := tightened_options(task, method, {}):
            cells = [
                " → ".join(scores(task, method, options, *scene) for options in ({}, tighter))
                for scene in SCENES[task].values()
            ]
            yield [f"`{method}`", *cells]


def scores(name: str, method: str, options: dict[str, Any], trials: int, keys: dict[str, Any]) -> str:
    """As `0.143 (0)`."""
    task = task_named(name)
    scenario, solver = task.scenario.parse(keys), solver_class(name, method)(**options)
    data, problem = task.simulate(scenario, SEED, 0, trials), task.problem(scenario, ())
    if solver.refusal(problem):
        return "-"
    rows = task.reference(scenario, data) | task.score(data, task.solve(solver, problem, data))
    rmse, gross = np.sqrt(task.metrics["rmse"].values(rows).mean()), task.metrics["outliers"].values(rows).sum()
    return f"{rmse:.3g} ({gross})"
