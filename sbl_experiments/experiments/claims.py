"""Judge a config's claims from its stored trials."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from sbl_experiments.experiments.comparison import Resampler, remark
from sbl_experiments.experiments.config import Claim
from sbl_experiments.experiments.plan import Cell
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import NO_INTERVAL, Interval, percentile_interval
from sbl_experiments.experiments.sweep import point_matches
from sbl_experiments.experiments.verdicts import Finding, verdict


def judge(results: Results) -> list[Finding]:
    """Every comparison that the config's claims call for, then any that are read off its picture."""
    resamplers = {name: Resampler(results, metric) for name, metric in results.task.metrics.items()}
    findings = []
    for claim in results.config.claims:
        name, limit = claim.metric or plotted_metrics(results.config)[0], 1 + claim.margin
        rivals = claim.beat or [label for label in results.config_labels if label not in claim.methods]
        for method in claim.methods:
            for rival in rivals:
                ratio, points, note = _pooled_ratio(results, claim, resamplers[name], method, rival)
                outcome = verdict(ratio, limit, claim.equivalent_within), note, claim.equivalent_within
                findings.append(Finding(claim.text, method, rival, name, points, *ratio, limit, *outcome))
    reading = f"{__package__}.readings.{results.config.plot.picture}"
    if results.config.plot.picture and find_spec(reading):
        findings += import_module(reading).findings(results)
    return findings


def _pooled_ratio(
    results: Results, claim: Claim, resampler: Resampler, method: str, rival: str
) -> tuple[Interval, int, str]:
    """The geometric mean over points of the ratio of losses, so that no point's scale rules the others; the number of
    points; and a note.

    Points share their random numbers, and one resampling of the trial numbers serves them all. A point where a method
    cannot apply is left out. One with too few answers is not, or a method could gain by raising where it does badly.
    """
    ours = _select(results, method, claim.where)
    theirs = _select(results, rival, claim.where if claim.beat_where is None else claim.beat_where)
    if not (ours and theirs):
        return NO_INTERVAL, 0, f"{rival if ours else method} was not run"
    if len(theirs) == 1:
        theirs *= len(ours)
    pairs = [resampler.pair(*cells) for cells in zip(ours, theirs, strict=True) if all(cell.key for cell in cells)]
    if not pairs:
        return NO_INTERVAL, 0, next(f"{cell.label} {cell.skipped}" for cell in (*ours, *theirs) if cell.skipped)
    if not all(pair.can_be_judged for pair in pairs):
        return NO_INTERVAL, 0, remark(pairs)
    pooled = np.exp(np.mean([np.log(pair.ratio) for pair in pairs], axis=0))
    return percentile_interval(pooled), len(pairs), remark(pairs)


def _select(results: Results, label: str, where: Mapping[str, Sequence[Any]]) -> list[Cell]:
    return [cell for cell in results.cells if cell.label == label and point_matches(cell.coordinates, where)]
