"""A summary as tables, a method to a row, for the terminal and for LaTeX."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.sweep import as_text

_LATEX = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "β": r"$\beta$",
}


class Panel(NamedTuple):
    """The rows of a summary that share an x axis."""

    rows: pd.DataFrame
    x_key: str | None  # None if nothing is swept
    fixed: dict[str, Any]  # the other swept keys' values


class Table(NamedTuple):
    """Ready to print."""

    caption: str
    header: list[Any]
    rows: list[list[Any]]


def panels(results: Results) -> list[Panel]:
    """One for each value of the later swept keys, or with separate sweeps for each key."""
    summary, keys = results.summary, list(results.config.sweep)
    if keys and results.config.sweep_mode == "separate":
        return [Panel(summary[summary["sweep"] == key], key, {}) for key in keys]
    if len(keys) < 2:
        return [Panel(summary, keys[0] if keys else None, {})]
    groups = summary.groupby(keys[1:], sort=False, dropna=False)
    return [Panel(rows, keys[0], dict(zip(keys[1:], values, strict=True))) for values, rows in groups]


def tables(results: Results) -> list[Table]:
    """Each plotted metric in each panel."""
    made = []
    for metric in (results.task.metrics[name] for name in plotted_metrics(results.config)):
        for rows, x_key, fixed in panels(results):
            marks = np.where(rows["failures"] > 0, "*", "")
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
                    if rows[bound.column].notna().any()
                ]
            caption = metric.label + (f" against {x_key}" if x_key else "") + (f", {place_of(fixed)}" if fixed else "")
            caption += f"; {trial_count(rows)}" + " (* trials that raised errors count as the worst answer)" * any(
                marks
            )
            made.append(Table(caption, ["method", *header], lines))
    return made


def latex(results: Results) -> str:
    """The tables as `table` environments that need no package."""
    text = ""
    for caption, header, rows in tables(results):
        head, *body = (" & ".join(f"{{{_escaped(value)}}}" for value in row) + r" \\" for row in (header, *rows))
        lines = [r"\begin{table}", r"\centering", rf"\caption{{{_escaped(caption)}.}}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\hline", head, r"\hline", *body, r"\hline"]
        text += "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])
    return text


def given_note(results: Results, label: str) -> str:
    """What follows the label of a method that was told a truth."""
    cells = results.cells_of(label)
    given = ", ".join(dict.fromkeys(truth for cell in cells for truth in cell.given))
    return f" (given true {given}{' at some points' * any(not cell.given for cell in cells)})" if given else ""


def trial_count(summary: pd.DataFrame) -> str:
    """As `200 trials a point`."""
    counts = summary["trials"][summary["skipped"] == ""].tolist() or [0]
    return f"{min(counts):,}" + f" to {max(counts):,}" * (max(counts) > min(counts)) + " trials a point"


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


def _escaped(value: Any) -> str:
    return cell_text(value).translate(str.maketrans(_LATEX))
