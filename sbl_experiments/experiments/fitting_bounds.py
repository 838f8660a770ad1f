"""Which Cramér-Rao bound a figure should hold the methods to."""

from typing import Any

import numpy as np
import pandas as pd

from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Bound, Metric

_KINDS = ("conditional", "stochastic", "uncorrelated")
_SPARSE_ARRAYS = ("nested", "coprime", "minimum-redundancy")


def fitting_bounds(results: Results, metric: Metric, rows: pd.DataFrame) -> list[Bound]:
    """Those that `plot.bound` names and that exist in some of these rows of the summary.

    `auto` takes the conditional bound, which few snapshots can reach. Sparse arrays are built for methods that know the
    sources to be uncorrelated, and those pass the other two bounds, so there it takes the uncorrelated one.
    """
    existing = {_kind(bound): bound for bound in metric.bounds if bound.column in rows and rows[bound.column].count()}
    wishes: list[str] = list(results.config.plot.bound)
    if "auto" in wishes:
        scenarios = [results.config.scenario | results.cells[index].coordinates for index in rows.index]
        order = ("uncorrelated", *_KINDS) if any(map(_is_sparse, scenarios)) else _KINDS
        wishes += [name for name in order if name in existing][:1]
    return [bound for name, bound in existing.items() if name in wishes]


def _kind(bound: Bound) -> str:
    """The summary's columns name every kind but the stochastic."""
    return next((kind for kind in _KINDS if kind in bound.column), "stochastic")


def _is_sparse(scenario: dict[str, Any]) -> bool:
    """A named sparse layout, or a line with unequal gaps. Swept positions are text here, and count as sparse."""
    positions = scenario.get("positions")
    if not positions:
        return scenario.get("array") in _SPARSE_ARRAYS
    if isinstance(positions, str):
        return True
    line = np.array(positions, float)
    return line.ndim == 1 and len(line) > 2 and np.ptp(np.diff(np.sort(line))) > 1e-6
