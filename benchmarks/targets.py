"""The SBL methods beside the yardstick, on its own scenes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks import yardstick
from benchmarks.measure import timed, timed_each
from sbl_experiments import estimate
from sbl_experiments.figures.tables import markdown
from sbl_experiments.model.grids import angle_grid
from sbl_experiments.model.scene import Scene

IRREGULAR = {"positions": [0, 0.45, 1.1, 1.4, 2.05, 2.6, 3.3, 3.7]}


def table() -> str:
    """Times are CPU milliseconds a trial, ours in one batch."""
    small, large = yardstick.SMALL, yardstick.LARGE | {"grid_step_deg": 0.25}
    rows = [
        *_rows("small, 0 dB", small | {"snr_db": 0}, 150, "sbl", "sbl-gridless"),
        *_rows("small, 10 dB", small | {"snr_db": 10}, 300, "sbl"),
        *_rows("small, 20 dB", small, 500, "sbl", "sbl-gridless", "bsbl"),
        *_rows("large, 10 dB", large | {"snr_db": 10}, 60, "sbl", "sbl-gridless", "bsbl"),
        *_rows("irregular, 20 dB", IRREGULAR, 300, "sbl"),
    ]
    header = ["Scene", "Method", "RMSE (°)", "Yardstick's", "ms", "Yardstick's", "Times faster"]
    return markdown(header, rows)


def _rows(name: str, keys: dict[str, Any], trials: int, *methods: str) -> Iterator[list[Any]]:
    scene = Scene(**keys)
    data, grid = scene.draw(np.random.default_rng(2), trials), angle_grid(scene.step_deg)
    x, a, sources = data["x"], scene.manifold.response(grid[:, None])[0], scene.source_count

    def rmse(angles: Any) -> float:
        return float(np.sqrt(np.mean((np.array(angles) - data["true_deg"]) ** 2)))

    theirs, their_seconds = timed_each(lambda trial: grid[yardstick.sbl(x[trial], a, sources)], trials, np.inf)
    for method in methods:
        options = {"method": method, "positions": scene.positions, "grid_step_deg": scene.grid_step_deg}
        estimate(x[0], sources, **options)
        ours, seconds = timed(lambda options=options: estimate(x, sources, **options).angles_deg)
        times = [1e3 * seconds / trials, 1e3 * their_seconds, their_seconds * trials / seconds]
        yield [name, f"`{method}`", rmse(ours), rmse(theirs), *times]
