"""Paired comparisons between methods, and verdicts on a config's claims."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sbl_experiments.experiments.config import Claim
from sbl_experiments.experiments.plan import Cell
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Interval, Metric, percentile_interval, resampled_means
from sbl_experiments.experiments.store import answered
from sbl_experiments.experiments.sweep import point_matches
from sbl_experiments.support.errors import InputError, unknown

HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "too close to call"
NOT_JUDGED = "not judged"  # a method was left out, or had too few trials
# With fewer trials, the bootstrap's interval is too narrow to decide anything.
MIN_TRIALS = 20


class Finding(NamedTuple):
    """One comparison behind a claim: a row of claims.csv."""

    claim: str
    method: str
    rival: str
    metric: str
    points: int
    ratio: float  # the method's loss over the rival's
    ratio_low: float
    ratio_high: float
    limit: float  # the ratio below which the claim holds
    verdict: str


def verdict(interval: Interval, limit: float) -> str:
    """Whether the value is below `limit`, as far as its interval can tell."""
    if np.isnan(interval.value):
        return NOT_JUDGED
    return HOLDS if interval.high < limit else FAILS if interval.low > limit else UNDECIDED


def overall(verdicts: Sequence[str]) -> str:
    """A claim holds if all its comparisons do, and does not if any fails."""
    if len(kinds := set(verdicts)) == 1:
        return kinds.pop()
    return FAILS if FAILS in kinds else UNDECIDED


class _Resampler:
    """Bootstrap replicates of a metric in two cells, over the trials that both answered."""

    def __init__(self, results: Results, metric: Metric) -> None:
        self._results, self._metric = results, metric
        self._values: dict[tuple[str, int], np.ndarray] = {}

    def pair(self, ours: Cell, theirs: Cell) -> tuple[np.ndarray, np.ndarray, int]:
        count = min(self._results.trials[ours.point], self._results.trials[theirs.point])
        a, b = self._of(ours)[:count], self._of(theirs)[:count]
        both = ~np.isnan(a + b)
        return (
            self._metric.of_mean(resampled_means(a, both)),
            self._metric.of_mean(resampled_means(b, both)),
            both.sum(),
        )

    def _of(self, cell: Cell) -> np.ndarray:
        if (cell.key, cell.point) not in self._values:
            rows = answered(self._results.rows(cell))
            values = self._values[cell.key, cell.point] = np.full(self._results.trials[cell.point], np.nan)
            if len(rows["trial"]):
                values[rows["trial"]] = self._metric.values(rows)
        return self._values[cell.key, cell.point]


def compare(results: Results, method: str, rival: str, metric_name: str | None = None) -> pd.DataFrame:
    """At each point, the metric of `method` less that of `rival` on the same trials, with its 95% interval."""
    metrics = {name: metric for name, metric in results.task.metrics.items() if metric.kind != "median"}
    name = metric_name or next(name for name in (*plotted_metrics(results.config), *metrics) if name in metrics)
    if name not in metrics:
        raise InputError("--metric: " + unknown("paired metric", name, metrics))
    resampler, rows = _Resampler(results, metrics[name]), []
    for ours, theirs in zip(results.cells_of(method), results.cells_of(rival), strict=True):
        a, b, trials = resampler.pair(ours, theirs)
        difference = percentile_interval(a - b) if trials else Interval(np.nan, np.nan, np.nan)
        lower = verdict(difference, 0) if trials >= MIN_TRIALS else UNDECIDED
        better = (
            UNDECIDED
            if lower == UNDECIDED
            else (ours, theirs)[(lower == HOLDS) == metrics[name].higher_is_better].label
        )
        row = {"metric": name, "trials": trials, "method_value": a[0], "rival_value": b[0]}
        row |= {"difference": difference.value, "low": difference.low, "high": difference.high, "better": better}
        rows.append(ours.coordinates | row)
    return pd.DataFrame(rows)


def judge(results: Results) -> list[Finding]:
    """Every comparison that the config's claims call for, among the methods that were run."""
    findings = []
    for claim in results.config.claims:
        name = claim.metric or plotted_metrics(results.config)[0]
        resampler = _Resampler(results, results.task.metrics[name])
        rivals = claim.beat or [label for label in results.config_labels if label not in claim.methods]
        for method in claim.methods:
            for rival in rivals:
                ratio, points = _pooled_ratio(results, claim, resampler, results.task.metrics[name], method, rival)
                limit = 1 + claim.margin
                findings.append(Finding(claim.text, method, rival, name, points, *ratio, limit, verdict(ratio, limit)))
    return findings


def _pooled_ratio(
    results: Results, claim: Claim, resampler: _Resampler, metric: Metric, method: str, rival: str
) -> tuple[Interval, int]:
    """The geometric mean over points of the ratio of losses, so that no point's scale rules the others.

    Both losses are raised by what the trials cannot resolve: one event for a rate, and the metric's floor otherwise.
    Points share their random numbers, and one resampling of the trial numbers serves them all.
    """
    ours = _select(results, method, claim.where)
    theirs = _select(results, rival, claim.where if claim.beat_where is None else claim.beat_where)
    if len(theirs) == 1:
        theirs *= len(ours)
    logs = []
    for our_cell, their_cell in zip(ours, theirs, strict=False):
        a, b, trials = resampler.pair(our_cell, their_cell)
        if trials >= MIN_TRIALS:
            a, b = (1 - a, 1 - b) if metric.higher_is_better else (a, b)
            slack = 1 / trials if metric.kind == "rate" else metric.floor or 1e-300
            logs.append(np.log((a + slack) / (b + slack)))
    return (percentile_interval(np.exp(np.mean(logs, axis=0))) if logs else Interval(np.nan, np.nan, np.nan)), len(logs)


def _select(results: Results, label: str, where: Mapping[str, Sequence[Any]]) -> list[Cell]:
    return [cell for cell in results.cells if cell.label == label and point_matches(cell.coordinates, where)]
