"""A summary as tables, a method to a row, for the terminal and for Markdown."""

from typing import Any, NamedTuple

import numpy as np

from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.sweep import as_text
from sbl_experiments.figures.names import given_note
from sbl_experiments.figures.panels import panels, trial_count, unsettled


class Table(NamedTuple):
    """Ready to print."""

    caption: str
    header: list[Any]
    rows: list[list[Any]]


def tables(results: Results) -> list[Table]:
    """Each plotted metric in each panel."""
    made = []
    for metric in (results.task.metrics[name] for name in plotted_metrics(results.config)):
        for rows, x_key, fixed in panels(results, results.summary):
            doubtful, failed = unsettled(rows, metric), rows["failures"] > 0
            marks = np.where(doubtful, "?", "") + np.where(failed, "*", "")
            rows = rows.assign(
                shown=[cell_text(value) + mark for value, mark in zip(rows[metric.column], marks, strict=True)]
            )
            methods = [(label + given_note(results, label), own) for label, own in rows.groupby("method", sort=False)]
            if x_key is None:
                header = ["value", "95% low", "95% high"]
                lines = [[label, *own[["shown", *metric.columns[1:]]].iloc[0]] for label, own in methods]
            else:
                header, by_x = (
                    [as_text(value) for value in rows[x_key].unique()],
                    rows.groupby(x_key, sort=False, dropna=False),
                )
                lines = [[label, *own["shown"]] for label, own in methods]
                lines += [
                    [bound.label, *by_x[bound.column].first()]
                    for bound in metric.bounds
                    if bound.column in rows and rows[bound.column].notna().any()
                ]
            caption = metric.label + (f" against {x_key}" if x_key else "") + (f", {place_of(fixed)}" if fixed else "")
            caption += f"; {trial_count(rows)}"
            caption += " (? unsettled: a few trials carry the value)" if doubtful.any() else ""
            caption += " (* trials that raised errors count as the worst answer)" if failed.any() else ""
            made.append(Table(caption, ["method", *header], lines))
    return made


def cell_text(value: Any) -> str:
    """Three significant digits, and a dash for what does not exist."""
    if isinstance(value, float | np.floating):
        value = float(value)
        return "-" if value != value else f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    return str(value)


def place_of(coordinates: dict[str, Any]) -> str:
    """A point, as `snr_db=10, sensors=8`."""
    return ", ".join(f"{key}={value}" for key, value in coordinates.items() if key != "sweep") or "the only point"


def markdown(header: list[str], rows: list[list[Any]]) -> str:
    """A table of cells that are Markdown already."""
    return "\n".join("| " + " | ".join(map(cell_text, row)) + " |" for row in (header, ["---"] * len(header), *rows))
