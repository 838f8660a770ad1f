"""How a metric is distributed over single trials, with a panel for each point of the sweep."""

import numpy as np
from matplotlib.axes import Axes

from sbl_experiments.experiments.exhibits import Distribution
from sbl_experiments.experiments.plot import Plot, reaches_zero
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures import names
from sbl_experiments.figures.curves import curve_sheet, series_of
from sbl_experiments.figures.lines import Curve, draw_lines, finish_curves, plain_log_ticks
from sbl_experiments.figures.panels import MAX_PANELS, footer, shown_rows
from sbl_experiments.figures.sheet import Sheet
from sbl_experiments.figures.style import Style

# For one trial's value of a metric, where the metric's own label would mislead.
_LABELS = {"rmse": "RMS error of a trial (degrees)", "median": "Error (degrees)", "mse": "Relative squared error"}
_MARKS = 8


def draw(results: Results, distributions: dict[int, Distribution]) -> Sheet:
    """The share at or below each value; with `log_y`, the share above it, which shows the rare gross errors."""
    plot, rows, name = results.config.plot, shown_rows(results), plotted_metrics(results.config)[0]
    points: dict[str, list[int]] = {}
    for index in rows.index:
        place = {key: value for key, value in results.cells[index].coordinates.items() if key != plot.curves}
        points.setdefault(names.point_name(results, place), []).append(index)
    sheet, drawn = curve_sheet(results, min(len(points), MAX_PANELS), 1), []
    x_label = _LABELS.get(name, results.task.metrics[name].label)
    sheet.share_y(len(sheet.panels))
    for axes in sheet.panels[1:]:
        axes.sharex(sheet.panels[0])
    for axes, (title, indices) in zip(sheet.panels, points.items(), strict=False):
        series = series_of(results, rows.loc[indices])
        known = [
            (text, style, distributions[i]) for text, style, own in series for i in own.index if i in distributions
        ]
        drawn.append([_curve(*each, tail=bool(plot.log_y)) for each in known])
        draw_lines(axes, drawn[-1], plot)
        axes.set_title(title)
    _scale(sheet.panels[0], plot, list(distributions.values()))
    y_label = "Share above this" if plot.log_y else "Share at or below this"
    sheet.label_edges(
        x_label if plot.x_label is None else names.typed(results, plot.x_label),
        y_label if plot.y_label is None else names.typed(results, plot.y_label),
    )
    lost = rows["method"][(rows["failures"] > 0) & ~rows.index.isin(list(distributions))].unique()
    notes = [f"{names.method_name(results, label)} has no curve where all its trials raised errors." for label in lost]
    note = footer(results, len(points), notes, intervals=plot.bands)
    return finish_curves(sheet, drawn, names.typed(results, results.config.title), note)


def _curve(name: str, style: Style, distribution: Distribution, *, tail: bool) -> Curve:
    values, *shares = distribution
    y, low, high = (1 - shares[0], 1 - shares[2], 1 - shares[1]) if tail else shares
    # As a staircase, rising at each value from the share before it.
    x, start = np.repeat(values, 2), float(tail)
    y, low, high = (np.concatenate([[start], np.repeat(share, 2)[:-1]]) for share in (y, low, high))
    if tail:
        y, low, high = (np.where(y > 0, share, np.nan) for share in (y, low, high))
    # Markers are evenly spaced in height, since the values crowd.
    heights = np.log(y) if tail else y
    wanted = np.linspace(np.nanmin(heights), np.nanmax(heights), _MARKS + 2)[1:-1]
    marked = np.isin(np.arange(len(x)), np.nanargmin(np.abs(heights - wanted[:, None]), axis=1))
    return Curve(name, style, x, y, low, high, np.zeros(len(x), bool), np.zeros(len(x), bool), marked)


def _scale(axes: Axes, plot: Plot, distributions: list[Distribution]) -> None:
    if distributions and all(each.values[0] > 0 for each in distributions) and not reaches_zero(plot.x_limits):
        axes.set_xscale("log")
        # The few least errors may be decades below the rest, and are of no interest.
        least = min(each.values[np.searchsorted(each.shares, 0.01 * each.shares[-1])] for each in distributions)
        axes.set_xlim(least / 1.5, 1.5 * max(each.values[-1] for each in distributions))
    axes.set_xlim(*plot.x_limits)
    if axes.get_xscale() == "log":
        plain_log_ticks(axes.xaxis, subs=(1,))
    if plot.log_y:
        axes.set_yscale("log")
    else:
        axes.set_ylim(0, 1.02)
    axes.set_ylim(*plot.y_limits)
