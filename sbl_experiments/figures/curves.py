"""A metric against the first swept key, with a panel for each metric and each value of the other keys."""

import math
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import AutoLocator, LogLocator, MaxNLocator, NullFormatter, NullLocator

from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Bound, Metric
from sbl_experiments.figures import tables
from sbl_experiments.figures.style import axis_label, finish, legend_label, method_styles, plain

MAX_PANELS = 24
_BOUND_STYLE: dict[str, Any] = {"color": "black", "linewidth": 1.0, "linestyle": (0, (4, 1.5)), "zorder": 1.5}
_FAILURE_STYLE: dict[str, Any] = {"color": "red", "marker": "x", "markersize": 10, "linestyle": "none", "zorder": 5}


def draw(results: Results) -> Figure:
    """The figure of a sweep."""
    metrics = [results.task.metrics[name] for name in plotted_metrics(results.config)]
    panels = tables.panels(results)
    layout = [(metric, panel) for metric in metrics for panel in panels[:MAX_PANELS]]
    columns = (
        len(layout)
        if len(layout) <= 3
        else len(panels)
        if 1 < len(panels) <= 4
        else min(4, math.isqrt(len(layout) - 1) + 1)
    )
    rows = -(-len(layout) // columns)
    width = 5.4 if columns == 1 else 4.0
    height = max(3.3 * rows + 0.8, min(5.6, 0.185 * len(results.labels) + 1.5))
    figure = Figure(figsize=(width * columns, height), layout="constrained")
    styles, summary = method_styles(results), results.summary
    legend = {legend_label(results, label): Line2D([], [], **style) for label, style in styles.items()}
    first_axes: dict[str, Axes] = {}
    for index, (metric, panel) in enumerate(layout):
        axes = figure.add_subplot(rows, columns, index + 1, sharey=first_axes.get(metric.column))
        first_axes.setdefault(metric.column, axes)
        bound = _usable_bound(metric, summary)
        _draw_panel(axes, results, panel, metric, bound, styles)
        if bound:
            legend[bound.label] = Line2D([], [], **_BOUND_STYLE)
    for metric in metrics:
        _finish_y_axis(first_axes[metric.column], metric, summary)
    if summary["failures"].any():
        legend["Some trials raised errors"] = Line2D([], [], **_FAILURE_STYLE)
    note = _note(results, metrics) + (f" Only the first {MAX_PANELS} panels are drawn." * (len(panels) > MAX_PANELS))
    return finish(figure, results.config.title, note, list(legend.values()), list(legend))


def _usable_bound(metric: Metric, summary: pd.DataFrame) -> Bound | None:
    run = summary[summary["trials"] > summary["failures"]]
    everywhere = [bound for bound in metric.bounds if len(run) and run[bound.column].notna().all()]
    return next(
        iter(everywhere or [bound for bound in reversed(metric.bounds) if run[bound.column].notna().any()]), None
    )


def _draw_panel(
    axes: Axes,
    results: Results,
    panel: tables.Panel,
    metric: Metric,
    bound: Bound | None,
    styles: dict[str, dict[str, Any]],
) -> None:
    values = panel.rows[panel.x_key or "method"]
    numeric = pd.api.types.is_numeric_dtype(values) and values.notna().all()
    values = values if numeric else values.astype(object).fillna("none")
    rows = panel.rows.assign(x=values if numeric else pd.factorize(values)[0]).sort_values("x", kind="stable")
    many, single = len(styles) > 8, rows["x"].nunique() == 1 or not panel.x_key
    for label, style in styles.items():
        own = rows[rows["method"] == label]
        value, low, high = (own[column].clip(lower=metric.floor) for column in metric.columns)
        axes.plot(own["x"], value, **style, markevery=max(1, len(own) // 20), clip_on=metric.kind != "rate")
        if single:
            axes.vlines(own["x"], low, high, color=style["color"], linewidth=1.3)
        else:
            axes.fill_between(own["x"], low, high, color=style["color"], alpha=0.07 if many else 0.14, linewidth=0)
        failed = own["failures"] > 0
        axes.plot(own["x"][failed], value[failed], **_FAILURE_STYLE)
        lost = own["x"][failed & value.isna()]
        axes.plot(lost, np.full(len(lost), 0.97), transform=axes.get_xaxis_transform(), **_FAILURE_STYLE)
    if bound:
        least = rows.groupby("x")[bound.column].first()
        if single and least.notna().any():
            axes.axhline(least.mean(), **_BOUND_STYLE)
        else:
            axes.plot(least.index, least, **_BOUND_STYLE)
    ticks = np.unique(rows["x"])
    if not numeric:
        axes.set_xticks(ticks, [_tick(value) for value in values.unique()], rotation=30, ha="right")
    elif results.config.plot.log_x and ticks[0] > 0:
        axes.set_xscale("log")
        if len(ticks) <= 12:
            axes.set_xticks(ticks, [_tick(tick) for tick in ticks])
            axes.xaxis.set_minor_locator(NullLocator())
    elif pd.api.types.is_integer_dtype(values):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    title = "\n".join(f"{axis_label(results, key)}: {_tick(value)}" for key, value in panel.fixed.items())
    axes.set(xlabel=axis_label(results, panel.x_key) if panel.x_key else "", ylabel=metric.label, title=title)


def _finish_y_axis(axes: Axes, metric: Metric, summary: pd.DataFrame) -> None:
    if metric.kind == "rate":
        axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
    elif (summary[metric.column].clip(lower=metric.floor) > 0).any():
        axes.set_yscale("log")
        low, high = axes.get_ylim()
        # Over a few decades, plain numbers at 1, 2 and 5 read better than powers of ten.
        if high / low < 3000 and low > 1e-3:
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high / low > 5 else AutoLocator())
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(NullFormatter())


def _tick(value: Any) -> str:
    return plain(shorten(value, 30, placeholder=" …")) if isinstance(value, str) else f"{value:g}"


def _note(results: Results, metrics: list[Metric]) -> str:
    summary = results.summary
    note = f"{tables.trial_count(summary)}, with 95% intervals."
    if shortfall := results.shortfall():
        note = f"UNFINISHED RUN: {shortfall}. {note}"
    for metric in metrics:
        if (summary[metric.column] < metric.floor).any():
            note += f" Values below {metric.floor:g} are drawn there."
    if any(metric.bounds and _usable_bound(metric, summary) is None for metric in metrics):
        note += " No Cramer-Rao bound applies to this scenario."
    if skipped := summary["method"][summary["skipped"] != ""].unique().tolist():
        note += f" Left out where they cannot apply: {plain(', '.join(skipped))}."
    return note
