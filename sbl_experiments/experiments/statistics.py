"""Metrics, their 95% intervals, and the resampling that pairs two methods.

Errors are heavy-tailed: one gross error can rule an RMSE, and no interval can see an error that has not yet occurred.
So a mean's interval is skewed and allows for one more trial like the worst, and a mean that a few trials carry is
marked as unsettled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from sbl_experiments.experiments.tasks.base import Arrays

# A mean is unsettled if fewer trials than this carry it.
SETTLED_TRIALS = 10
_Z = 1.959964
_RESAMPLES = 2000
# Past this many trials, runs of them are resampled whole, which bounds the cost.
_GROUPS = 500
# A mean that is wanted to a share p needs this / p trials, so that rare errors have had the chance to occur.
_TRIALS_TIMES_PRECISION = 40
_WORST_DEG = 180.0


class Interval(NamedTuple):
    """A value with its 95% limits."""

    value: float
    low: float
    high: float


NO_INTERVAL = Interval(np.nan, np.nan, np.nan)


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
    bounds: tuple[Bound, ...] = ()  # `fitting_bounds` chooses among them for a figure
    floor: float = 0.0  # a figure draws lower values here, where they are only rounding
    higher_is_better: bool = False
    is_error: bool = True  # and not a cost, such as time
    optional: bool = False  # only some scenarios have it, and the others' summaries leave it out
    on_request: bool = False  # only a summary whose config plots it has it

    @property
    def columns(self) -> tuple[str, str, str]:
        """The summary's names for the value and its limits, with any unit last."""
        stem, unit = (self.column.removesuffix("_deg"), "_deg") if self.column.endswith("_deg") else (self.column, "")
        return self.column, f"{stem}_low{unit}", f"{stem}_high{unit}"

    @property
    def heavy_tailed(self) -> bool:
        """Whether one trial can rule it. The summary's `unsettled` is about these metrics."""
        return self.is_error and self.kind in ("mean", "root mean")

    def of_mean(self, mean: np.ndarray) -> np.ndarray:
        """The metric, from the mean of its per-trial values."""
        return np.sqrt(mean) if self.kind == "root mean" else mean

    def worst(self, values: np.ndarray) -> float:
        """What a trial that raised counts as, beside the `values` of those that did not, so that raising never gains.

        That is a miss for a rate, 180 degrees for an angle, and for a relative error 1, that of answering zero. It is
        never better than the worst of `values`.
        """
        if self.kind == "rate":
            return float(not self.higher_is_better)
        least = _WORST_DEG if self.column.endswith("_deg") else float(self.is_error)
        return float(np.nanmax(values, initial=least**2 if self.kind == "root mean" else least))

    def per_trial(self, rows: Arrays, failures: int = 0) -> np.ndarray:
        """The values of the answered `rows`, then the worst value for each trial that raised."""
        values = np.asarray(self.values(rows), float)
        if not failures:
            return values
        return np.concatenate([values, np.full((failures, *values.shape[1:]), self.worst(values))])

    def interval(self, rows: Arrays, failures: int = 0) -> Interval:
        """Over the answered `rows` and the trials that raised; NaN if none was answered."""
        if not len(rows["trial"]):
            return NO_INTERVAL
        values = self.per_trial(rows, failures)
        if self.kind == "rate":
            return wilson(values.mean(), len(values))
        if self.kind == "median":
            return median(values)
        return Interval(*self.of_mean(np.array(skewed_mean(values))))

    def unsettled(self, rows: Arrays) -> bool:
        """Whether a few of these trials carry the mean, so that another seed could give quite another."""
        if not (self.heavy_tailed and len(rows["trial"])):
            return False
        values = self.per_trial(rows)
        return bool(self.of_mean(values.mean()) > self.floor and carrying_trials(values) < SETTLED_TRIALS)

    def is_precise(self, rows: Arrays, precision: float) -> bool:
        """Whether the interval reaches no farther than this share of the value (for a rate, this many units), and
        rests on enough trials to be trusted. With no answered trial there is nothing to wait for."""
        trials = len(rows["trial"])
        if not trials:
            return True
        if self.heavy_tailed and (trials < _TRIALS_TIMES_PRECISION / precision or self.unsettled(rows)):
            return False
        value, low, high = self.interval(rows)
        return not max(high - value, value - low) > max(precision * (1 if self.kind == "rate" else value), self.floor)


def carrying_trials(values: np.ndarray) -> float:
    """(sum v)^2 / sum v^2 for values >= 0, not all 0: k if k equal values carry the sum."""
    scaled = values / values.max()
    return float(scaled.sum() ** 2 / (scaled @ scaled))


def skewed_mean(values: np.ndarray) -> Interval:
    """For values >= 0: quantiles of the gamma law with the mean's own mean and variance.

    The upper limit is taken with the largest value added once more. This is the idea of Fay and Feuer's interval for
    weighted counts, and for k equal gross errors among small ones it is the exact Poisson interval.
    """
    from scipy.special import gammaincinv  # not at the top, since checking a config should not wait for SciPy

    def quantile(sample: np.ndarray, level: float) -> float:
        mean = sample.mean()
        relative_variance = (sample / mean).var() / max(1, len(sample) - 1) if mean else 0.0
        return mean * relative_variance * gammaincinv(1 / relative_variance, level) if relative_variance else mean

    mean = values.mean()
    return Interval(
        mean, min(mean, quantile(values, 0.025)), max(mean, quantile(np.append(values, values.max()), 0.975))
    )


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


def resampled_means(values: np.ndarray) -> np.ndarray:
    """The mean, then its bootstrap replicates.

    Arrays of one length are resampled alike, so the replicates of two methods on the same trials are paired. A NaN
    is a trial that is not stored yet.
    """
    stored, groups = ~np.isnan(values), min(len(values), _GROUPS)
    starts = np.arange(groups) * len(values) // groups
    totals = _weights(groups) @ np.add.reduceat(np.stack([np.where(stored, values, 0.0), stored], axis=1), starts)
    return np.divide(totals[:, 0], totals[:, 1], out=np.full(len(totals), np.nan), where=totals[:, 1] > 0)


def percentile_interval(replicates: np.ndarray) -> Interval:
    """From a value followed by its replicates. NaN replicates, which drew no stored trial, are left out."""
    low, high = np.quantile(replicates[~np.isnan(replicates)], [0.025, 0.975])
    return Interval(replicates[0], min(low, replicates[0]), max(high, replicates[0]))


@lru_cache(maxsize=4)
def _weights(groups: int) -> np.ndarray:
    picks = (
        np.random.default_rng(0).integers(groups, size=(_RESAMPLES, groups)) + groups * np.arange(_RESAMPLES)[:, None]
    )
    return np.vstack([np.ones(groups), np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)])
