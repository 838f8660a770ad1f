"""Two methods on the same trials. A trial that raised counts as the worst answer, so raising never gains."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sbl_experiments.experiments.config import EQUIVALENT_WITHIN
from sbl_experiments.experiments.plan import Cell
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import NO_INTERVAL, Metric, percentile_interval, resampled_means
from sbl_experiments.experiments.store import answered
from sbl_experiments.experiments.verdicts import FAILS, HOLDS, MIN_TRIALS, verdict
from sbl_experiments.support.errors import InputError, unknown


class Pair(NamedTuple):
    """A metric in two cells. Each array holds the value, then its bootstrap replicates."""

    ours: np.ndarray
    theirs: np.ndarray
    ratio: np.ndarray  # of the losses
    trials: int  # stored for both
    answered: int  # by both
    raised: dict[str, int]  # by label, for those that did

    @property
    def can_be_judged(self) -> bool:
        """Whether enough trials were answered by both."""
        return self.answered >= MIN_TRIALS


class Resampler:
    """Pairs the cells of one result in one metric, reading each cell once."""

    def __init__(self, results: Results, metric: Metric) -> None:
        self._results, self._metric = results, metric
        self._read: dict[tuple[str, int], tuple[np.ndarray, np.ndarray]] = {}

    def pair(self, ours: Cell, theirs: Cell) -> Pair:
        """Over the trials that are stored for both.

        In the ratio, both losses are raised by what the trials cannot resolve: one event for a rate, and the metric's
        floor otherwise.
        """
        metric, count = self._metric, min(self._results.trials[ours.point], self._results.trials[theirs.point])
        sides = self._of(ours), self._of(theirs)
        values, raised = (np.stack([side[part][:count] for side in sides]) for part in (0, 1))
        values[raised] = metric.worst(values)
        stored = ~np.isnan(values).any(axis=0)
        trials, raised = int(stored.sum()), raised & stored
        a, b = (metric.of_mean(resampled_means(np.where(stored, side, np.nan))) for side in values)
        slack = 1 / max(1, trials) if metric.kind == "rate" else metric.floor or 1e-300
        our_loss, their_loss = (1 - a, 1 - b) if metric.higher_is_better else (a, b)
        failures = {
            cell.label: int(side.sum()) for cell, side in zip((ours, theirs), raised, strict=True) if side.any()
        }
        left = trials - int(raised.any(axis=0).sum())
        return Pair(a, b, (our_loss + slack) / (their_loss + slack), trials, left, failures)

    def _of(self, cell: Cell) -> tuple[np.ndarray, np.ndarray]:
        """By trial number: the value, NaN if there is none, and whether the method raised."""
        if (cell.key, cell.point) not in self._read:
            table, count = self._results.rows(cell), self._results.trials[cell.point]
            rows, values, raised = answered(table), np.full(count, np.nan), np.zeros(count, bool)
            raised[table["trial"].to_numpy()] = True
            raised[rows["trial"]] = False
            if len(rows["trial"]):
                values[rows["trial"]] = self._metric.values(rows)
            self._read[cell.key, cell.point] = values, raised
        return self._read[cell.key, cell.point]


def remark(pairs: list[Pair]) -> str:
    """What a reader must know about these pairs: who raised, and whether too few trials are left."""
    trials, parts = sum(pair.trials for pair in pairs), []
    for label in dict.fromkeys(label for pair in pairs for label in pair.raised):
        count = sum(pair.raised.get(label, 0) for pair in pairs)
        parts.append(f"{label} raised errors in {count:,} of {trials:,} trials, which count as the worst answer")
    if not all(pair.can_be_judged for pair in pairs):
        left = min(pair.answered for pair in pairs)
        parts.append(f"too few trials are left to judge: both methods answered {left}, and a point needs {MIN_TRIALS}")
    return "; ".join(parts)


def compare(
    results: Results, method: str, rival: str, metric_name: str | None = None, within: float = EQUIVALENT_WITHIN
) -> pd.DataFrame:
    """At each point: the ratio of the two methods' losses and the difference of their metrics, each with its 95%
    interval, and the better method or else the verdict."""
    metrics = {name: metric for name, metric in results.task.metrics.items() if metric.kind != "median"}
    name = metric_name or next(name for name in (*plotted_metrics(results.config), *metrics) if name in metrics)
    if name not in metrics:
        raise InputError("--metric: " + unknown("paired metric", name, metrics))
    resampler, rows = Resampler(results, metrics[name]), []
    for ours, theirs in zip(results.cells_of(method), results.cells_of(rival), strict=True):
        pair = resampler.pair(ours, theirs)
        ratio = percentile_interval(pair.ratio) if pair.can_be_judged else NO_INTERVAL
        difference = percentile_interval(pair.ours - pair.theirs) if pair.can_be_judged else NO_INTERVAL
        outcome = verdict(ratio, within=within)
        skipped = [f"{cell.label} {cell.skipped}" for cell in (ours, theirs) if cell.skipped]
        row = {"metric": name, "trials": pair.trials, "method_value": pair.ours[0], "rival_value": pair.theirs[0]}
        row |= {"ratio": ratio.value, "ratio_low": ratio.low, "ratio_high": ratio.high}
        row |= {"difference": difference.value, "low": difference.low, "high": difference.high}
        row["better"] = {HOLDS: ours.label, FAILS: theirs.label}.get(outcome, outcome)
        row["note"] = "; ".join(skipped) or remark([pair])
        rows.append(ours.coordinates | row)
    return pd.DataFrame(rows)
