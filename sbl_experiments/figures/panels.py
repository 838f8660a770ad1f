"""Which rows of a summary are shown, how they fall into panels, and the footer that says what they rest on."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from sbl_experiments.experiments.exhibits import Trial
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Metric
from sbl_experiments.experiments.sweep import point_matches
from sbl_experiments.figures import names

MAX_PANELS = 24


class Panel(NamedTuple):
    """The rows of a summary that share an x axis."""

    rows: pd.DataFrame
    x_key: str | None  # None if nothing is swept
    fixed: dict[str, Any]  # the other swept keys' values


def shown_labels(results: Results) -> list[str]:
    """In the figure's order."""
    return list(results.config.plot.chosen(results.labels))


def shown_rows(results: Results) -> pd.DataFrame:
    """The summary's rows for the methods and points that `plot` chooses. Row i is that of `results.cells[i]`."""
    labels, where = shown_labels(results), results.config.plot.where
    return results.summary[[cell.label in labels and point_matches(cell.coordinates, where) for cell in results.cells]]


def panels(results: Results, rows: pd.DataFrame, together: str | None = None) -> list[Panel]:
    """One for each value of the later swept keys, bar `together`, or with separate sweeps one for each key."""
    keys = [key for key in results.config.sweep if key != together]
    if keys and results.config.sweep_mode == "separate":
        return [Panel(own, key, {}) for key, own in rows.groupby("sweep", sort=False)]
    if len(keys) < 2:
        return [Panel(rows, keys[0] if keys else None, {})]
    groups = rows.groupby(keys[1:], sort=False, dropna=False)
    return [Panel(own, keys[0], dict(zip(keys[1:], values, strict=True))) for values, own in groups]


def unsettled(rows: pd.DataFrame, metric: Metric) -> pd.Series:
    """Whether a few trials carry each row's value. A summary from before that column was added marks none."""
    return rows.get("unsettled", pd.Series(False, rows.index)) & metric.heavy_tailed


def trial_count(rows: pd.DataFrame) -> str:
    """As `200 trials a point`."""
    counts = rows["trials"][rows["skipped"] == ""].tolist() or [0]
    most = f" to {max(counts):,}" if max(counts) > min(counts) else ""
    return f"{min(counts):,}{most} trials a point"


def footer(
    results: Results,
    panel_count: int,
    notes: Iterable[str] = (),
    *,
    intervals: bool = False,
    failures: str = "count as the worst answer",
) -> str:
    """For a figure of all the trials."""
    rows = shown_rows(results)
    parts = [trial_count(rows) + (", with 95% intervals." if intervals else "."), *dict.fromkeys(notes)]
    if rows["failures"].any():
        parts.append(f"Trials that raised errors {failures}.")
    if skipped := [names.method_name(results, label) for label in rows["method"][rows["skipped"] != ""].unique()]:
        parts.append(f"Left out where they cannot apply: {', '.join(skipped)}.")
    if panel_count > MAX_PANELS:
        parts.append(f"Only the first {MAX_PANELS} panels are drawn.")
    if shortfall := results.shortfall():
        parts.insert(0, f"UNFINISHED RUN: {shortfall}.")
    return " ".join(parts)


def trial_footer(results: Results, trial: Trial) -> str:
    """Which trial a picture shows, and who is missing from it."""
    place = f" at {names.point_name(results, trial.coordinates)}" if trial.coordinates else ""
    raised = ", ".join(names.method_name(results, label) for label in trial.raised)
    return f"Trial {trial.number}{place}." + (f" Left out, having raised errors: {raised}." if raised else "")
