"""How often the 95% interval of the RMSE holds the true value.

Each case is solved once, for a large pool of trials whose RMSE stands for the truth. The repeats draw from that pool.
"""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from sbl_experiments import run
from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.store import answered
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.figures.tables import markdown

_POOL = 200_000
_REPEATS = 200
_RMSE = task_named("doa").metrics["rmse"]
# Method and SNR; then a number of trials, or a precision.
_CASES = {("sbl", 20): (0.05, 200), ("root-music", 10): (200, 2000, 10_000)}


def table() -> str:
    """In the BSBL paper's baseline scene."""
    header = [
        "Method",
        "SNR (dB)",
        "Trials",
        "Intervals that hold the truth",
        "Marked unsettled",
        "Missed and unmarked",
    ]
    return markdown(header, [row for case, sizes in _CASES.items() for row in _rows(*case, sizes)])


def _rows(method: str, snr_db: float, sizes: tuple[float, ...]) -> Iterator[list[Any]]:
    with tempfile.TemporaryDirectory() as out:
        config = {"methods": method, "scenario": {"snr_db": snr_db}, "trials": _POOL, "seed": 77}
        results = run(config, jobs=1, out=out, figures=None).results
        pool = answered(results.rows(results.cells[0]))
    truth, rng = _RMSE.interval(pool).value, np.random.default_rng(0)
    for size in sizes:
        repeats = [_repeat(pool, size, rng) for _ in range(_REPEATS)]
        held = np.array([low <= truth <= high for _, low, high in map(_RMSE.interval, repeats)])
        marked = np.array([_RMSE.unsettled(rows) for rows in repeats])
        trials = f"{np.median([len(rows['trial']) for rows in repeats]):,.0f}"
        shares = (f"{np.mean(flags):.0%}" for flags in (held, marked, ~held & ~marked))
        yield [f"`{method}`", snr_db, trials if size > 1 else f"`precision: {size}` (median {trials})", *shares]


def _repeat(pool: Arrays, size: float, rng: np.random.Generator) -> Arrays:
    """`size` trials; or, for a precision, as many as a run would take by doubling from 100."""
    picks = rng.integers(_POOL, size=int(size) if size > 1 else 100)
    while True:
        rows = {name: values[picks] for name, values in pool.items()}
        if size > 1 or len(picks) > _POOL or _RMSE.is_precise(rows, size):
            return rows
        picks = np.append(picks, rng.integers(_POOL, size=len(picks)))
