"""A metric against the first swept key, with a panel for each metric and each value of the other keys."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sbl_experiments.experiments.fitting_bounds import fitting_bounds
from sbl_experiments.experiments.plot import reaches_zero
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Bound, Metric
from sbl_experiments.figures import names
from sbl_experiments.figures.lines import Curve, draw_lines, finish_curves, plain_log_ticks, scale_x
from sbl_experiments.figures.panels import MAX_PANELS, Panel, footer, panels, shown_labels, shown_rows, unsettled
from sbl_experiments.figures.sheet import Sheet, near_square
from sbl_experiments.figures.style import DASHES, Style, method_styles, nth_style

_BOUND_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))
_MOST_MARKERS = 20
_FILLS = ("white", "auto", "0.7")


def draw(results: Results) -> Sheet:
    """The figure of a sweep."""
    plot, rows = results.config.plot, shown_rows(results)
    metrics = [results.task.metrics[name] for name in plotted_metrics(results.config)]
    every = panels(results, rows, together=plot.curves)
    layout = [(metric, panel) for metric in metrics for panel in every[:MAX_PANELS]]
    sheet = curve_sheet(results, len(layout), len(every))
    run = min(len(every), MAX_PANELS)
    sheet.share_y(run)
    drawn: list[list[Curve]] = []
    bounds: dict[str, Style] = {}
    kinds: dict[str, int] = {}  # of bound, numbered as they appear
    notes: list[str] = []
    for index, (axes, (metric, panel)) in enumerate(zip(sheet.panels, layout, strict=True)):
        panel = place_on_x(panel)
        drawn.append(curves_of(results, panel, metric.columns, metric.floor, unsettled(panel.rows, metric)))
        draw_lines(axes, drawn[-1], plot)
        fitting = fitting_bounds(results, metric, panel.rows)
        for bound in fitting:
            bounds |= _draw_bound(axes, results, panel, bound, kinds.setdefault(bound.label, len(kinds)))
        notes += _bound_notes(results, metric, panel, fitting)
        label_x(axes, results, panel)
        if index % run == 0 or index % sheet.columns == 0:
            renamed = plot.y_label is not None and metric is metrics[0]
            axes.set_ylabel(names.typed(results, str(plot.y_label)) if renamed else metric.label)
    for metric, axes in zip(metrics, sheet.panels[::run], strict=True):
        notes += _scale_y(axes, results, metric, rows, first=metric is metrics[0])
    note = footer(results, len(every), notes, intervals=plot.bands)
    return finish_curves(sheet, drawn, names.typed(results, results.config.title), note, list(bounds.items()))


def curve_sheet(results: Results, count: int, in_a_row: int) -> Sheet:
    """For `count` panels, of which each `in_a_row` belong together."""
    columns = in_a_row if 1 < in_a_row <= 4 and count > 3 else near_square(count)
    return Sheet(results.config.plot, count, columns, (5.4, 4.1) if columns == 1 else (4.2, 3.4))


def place_on_x(panel: Panel) -> Panel:
    """With a column `x`, and sorted by it. Values that are not numbers are counted off."""
    values = panel.rows[panel.x_key or "method"]
    x = values if _numeric(values) else pd.factorize(values, use_na_sentinel=False)[0]
    return panel._replace(rows=panel.rows.assign(x=x).sort_values("x", kind="stable"))


def series_of(results: Results, rows: pd.DataFrame) -> Iterator[tuple[str, Style, pd.DataFrame]]:
    """The name, line and rows of each method, at each value of the key in `plot.curves`."""
    plot, labels, styles = results.config.plot, shown_labels(results), method_styles(results)
    for label in labels:
        name, own = names.method_name(results, label), rows[rows["method"] == label]
        if plot.curves is None:
            yield name, styles[label], own
            continue
        for number, (value, part) in enumerate(own.groupby(plot.curves, sort=False, dropna=False)):
            if len(labels) > 1:
                style = styles[label] | {"linestyle": DASHES[number % 4], "markerfacecolor": _FILLS[number % 3]}
            else:
                style = nth_style(number) | ({"color": "black"} if plot.black_and_white else {})
            yield f"{name}, {names.setting(results, plot.curves, value)}", style, part


def curves_of(results: Results, panel: Panel, columns: Sequence[str], floor: float, doubtful: pd.Series) -> list[Curve]:
    """For a panel that `place_on_x` has prepared. `columns` hold the value and its limits."""
    curves = []
    for name, style, rows in series_of(results, panel.rows):
        y, low, high = (np.maximum(rows[column].to_numpy(float), floor) for column in columns)
        flags = doubtful[rows.index].to_numpy(bool), rows["failures"].to_numpy() > 0
        marked = np.arange(len(y)) % math.ceil(max(len(y), 1) / _MOST_MARKERS) == 0
        curves.append(Curve(name, style, rows["x"].to_numpy(float), y, low, high, *flags, marked))
    return curves


def label_x(axes: Axes, results: Results, panel: Panel) -> None:
    """The x axis and the title of a panel that `place_on_x` has prepared."""
    plot, values = results.config.plot, panel.rows[panel.x_key or "method"]
    ticks = np.unique(panel.rows["x"])
    if _numeric(values):
        scale_x(axes, ticks, plot)
    else:
        texts = [names.value_text(v) if panel.x_key else names.method_name(results, v) for v in values.unique()]
        axes.set_xticks(ticks, texts, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_xlim(-0.5, len(ticks) - 0.5)
    own_label = names.axis_label(results, panel.x_key) if panel.x_key else ""
    axes.set_xlabel(own_label if plot.x_label is None else names.typed(results, plot.x_label))
    axes.set_title(names.point_name(results, panel.fixed))


def _numeric(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and values.notna().all()


def _draw_bound(axes: Axes, results: Results, panel: Panel, bound: Bound, kind: int) -> dict[str, Style]:
    """Broad and grey, so that it shows from under the curves that reach it. Returns its lines by name."""
    key, lines = results.config.plot.curves, {}
    groups = panel.rows.groupby(key, sort=False, dropna=False) if key else [(None, panel.rows)]
    for number, (value, rows) in enumerate(groups):
        name = bound.label + (f", {names.setting(results, key, value)}" if key else "")
        dashes = _BOUND_DASHES[(kind * len(groups) + number) % len(_BOUND_DASHES)]
        style: Style = {"color": "0.68", "linewidth": 2.2, "linestyle": dashes, "zorder": 1.6, "solid_capstyle": "butt"}
        least, lines[name] = rows.groupby("x")[bound.column].first(), style
        if not panel.x_key or len(least) == 1:
            axes.axhline(least.mean(), label=name, **style)
        else:
            alone = (least.notna() & least.shift(1).isna() & least.shift(-1).isna()).tolist()
            marks: Style = {"marker": "_", "markersize": 12, "markeredgewidth": 2.2, "markevery": alone}
            axes.plot(least.index, least, label=name, **style, **marks)
    return lines


def _bound_notes(results: Results, metric: Metric, panel: Panel, drawn: list[Bound]) -> list[str]:
    run = panel.rows[panel.rows["trials"] > panel.rows["failures"]]
    if metric.bounds and len(run) and not drawn and results.config.plot.bound == ("auto",):
        reason = next(filter(None, (results.cells[index].no_bound for index in run.index)), "")
        return [
            f"No Cramér-Rao bound applies: {reason}." if reason else "No Cramér-Rao bound exists for this scenario."
        ]
    return ["The bound is drawn where it is finite." for bound in drawn if run[bound.column].isna().any()]


def _scale_y(axes: Axes, results: Results, metric: Metric, rows: pd.DataFrame, *, first: bool) -> list[str]:
    """Set the scale that a metric's panels share, and say what it hides."""
    plot, values = results.config.plot, rows[metric.column]
    limits = plot.y_limits if first else (None, None)
    log = metric.kind != "rate" and not reaches_zero(limits) if plot.log_y is None else plot.log_y
    log = log and (values.clip(lower=metric.floor) > 0).any()
    if log:
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
    if any(end is not None for end in limits):
        axes.set_ylim(*limits)
    if log:
        plain_log_ticks(axes.yaxis)
    if (values < metric.floor).any():
        return [f"Values below {metric.floor:g} are drawn there."]
    return ["Zeros lie below the logarithmic axis."] if log and (values == 0).any() else []
