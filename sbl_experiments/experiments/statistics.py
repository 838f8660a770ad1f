"""Estimates with 95% intervals.

Errors are heavy-tailed, since one gross error can rule an RMSE, so means get a percentile bootstrap and not a normal
interval. Past `_GROUPS` trials, runs of trials are resampled whole, which bounds the cost and loses nothing that shows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

Arrays = dict[str, np.ndarray]

_Z = 1.959964
_RESAMPLES = 2000
_GROUPS = 500


class Interval(NamedTuple):
    """A value with its 95% limits."""

    value: float
    low: float
    high: float


class Bound(NamedTuple):
    """A lower bound on a metric: the root of the mean of a per-trial variance."""

    column: str
    label: str
    variance_column: str


@dataclass(frozen=True)
class Metric:
    """One way to score a method at a point."""

    column: str  # in the summary
    label: str  # on an axis, with its unit
    kind: Literal["mean", "root mean", "rate", "median"]
    values: Callable[[Arrays], np.ndarray]  # from the stored columns: one value a trial, or for a median a row of them
    bounds: tuple[Bound, ...] = ()  # a figure draws the first that exists at all its points
    floor: float = 0.0  # a figure draws lower values here, where they are only rounding
    higher_is_better: bool = False

    @property
    def columns(self) -> tuple[str, str, str]:
        """The summary's names for the value and its limits, with any unit last."""
        stem, unit = (self.column.removesuffix("_deg"), "_deg") if self.column.endswith("_deg") else (self.column, "")
        return self.column, f"{stem}_low{unit}", f"{stem}_high{unit}"

    def of_mean(self, mean: np.ndarray) -> np.ndarray:
        """The metric, from the mean of its per-trial values."""
        return np.sqrt(mean) if self.kind == "root mean" else mean

    def interval(self, rows: Arrays) -> Interval:
        """Over these trials; NaN if there are none."""
        if not len(rows["trial"]):
            return Interval(np.nan, np.nan, np.nan)
        values = np.asarray(self.values(rows), float)
        if self.kind == "rate":
            return wilson(values.mean(), len(values))
        if self.kind == "median":
            return median(values)
        return percentile_interval(self.of_mean(resampled_means(values)))


def wilson(rate: float, trials: int) -> Interval:
    """Wilson's interval for a share, which stays wide when nothing was seen."""
    extra = _Z**2 / trials
    centre, half = rate + extra / 2, np.sqrt(extra * rate * (1 - rate) + extra**2 / 4)
    return Interval(
        rate, max(0.0, min(rate, (centre - half) / (1 + extra))), min(1.0, max(rate, (centre + half) / (1 + extra)))
    )


def median(values: np.ndarray) -> Interval:
    """From order statistics, counting each trial's row as one draw, which errs on the wide side."""
    half = min(0.5, _Z / (2 * np.sqrt(len(values))))
    return Interval(*np.quantile(values, [0.5, 0.5 - half, 0.5 + half]))


def resampled_means(values: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
    """The mean, then its bootstrap replicates, over the `counted` trials.

    Arrays of one length are resampled alike, so the replicates of two methods on the same trials are paired.
    """
    counted = np.ones(len(values), bool) if counted is None else counted
    groups = min(len(values), _GROUPS)
    starts = np.arange(groups) * len(values) // groups
    sums = np.add.reduceat(np.stack([np.where(counted, values, 0.0), counted], axis=1), starts)
    totals = _weights(groups) @ sums
    return np.divide(totals[:, 0], totals[:, 1], out=np.full(len(totals), np.nan), where=totals[:, 1] > 0)


def percentile_interval(replicates: np.ndarray) -> Interval:
    """From a value followed by its replicates. NaN replicates, which drew no counted trial, are left out."""
    low, high = np.quantile(replicates[~np.isnan(replicates)], [0.025, 0.975])
    return Interval(replicates[0], min(low, replicates[0]), max(high, replicates[0]))


@lru_cache(maxsize=4)
def _weights(groups: int) -> np.ndarray:
    picks = (
        np.random.default_rng(0).integers(groups, size=(_RESAMPLES, groups)) + groups * np.arange(_RESAMPLES)[:, None]
    )
    return np.vstack([np.ones(groups), np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)])
