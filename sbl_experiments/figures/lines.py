"""Curves with intervals, drawn so that those which coincide can still be told apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import AutoLocator, LogLocator, MaxNLocator, NullFormatter, NullLocator
from matplotlib.transforms import offset_copy

from sbl_experiments.experiments.plot import Plot
from sbl_experiments.figures.sheet import Sheet
from sbl_experiments.figures.style import Style

# A marker slides at most this share of the way to the next point, and climbs at most this many times its size.
_REACH = 0.4
_MOST_RISE = 1.25


@dataclass(frozen=True)
class Curve:
    """The arrays have one entry a point, in order of x. NaN leaves a gap."""

    name: str
    style: Style
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray
    high: np.ndarray
    unsettled: np.ndarray
    failed: np.ndarray
    marked: np.ndarray  # whether the point has a marker


def unsettled_style() -> Style:
    """A dagger."""
    return {"marker": _dagger(), "markersize": 6, "markeredgewidth": 0, "color": "black", "linestyle": "none"}


def failure_style(plot: Plot) -> Style:
    """A cross that is larger than any method's marker."""
    colour = "black" if plot.black_and_white else "red"
    return {"marker": "x", "markersize": 9, "markeredgewidth": 1.2, "color": colour, "linestyle": "none"}


def flag_entries(plot: Plot, unsettled: bool, failed: bool) -> list[tuple[str, Line2D]]:
    """The legend's lines for the marks that a figure has."""
    marks = [("Unsettled", unsettled_style(), unsettled), ("Trials raised errors", failure_style(plot), failed)]
    return [(name, Line2D([], [], **style)) for name, style, present in marks if present]


def draw_lines(axes: Axes, curves: Sequence[Curve], plot: Plot) -> None:
    """The lines and any bands. The markers wait for the layout: see `finish_curves`."""
    for curve in curves:
        axes.plot(curve.x, curve.y, label=curve.name, **curve.style)[0].set_marker("none")
        if plot.bands:
            # A lower limit near zero would stretch a logarithmic axis, so it may leave the frame.
            low = np.where(curve.y > 0, np.maximum(curve.low, curve.y / 3), curve.low)
            axes.update_datalim(np.column_stack([np.tile(curve.x, 2), np.concatenate([low, curve.high])]))
        if _banded(curves, plot):
            tint = 1 - 0.15 * (1 - np.array(to_rgb(curve.style["color"])))
            # Opaque, since EPS has no transparency.
            axes.fill_between(curve.x, curve.low, curve.high, color=tint, linewidth=0, zorder=0.4)
        if len(lost := curve.x[curve.failed & np.isnan(curve.y)]):
            axes.plot(lost, np.full(len(lost), 0.97), transform=axes.get_xaxis_transform(), **failure_style(plot))


def finish_curves(
    sheet: Sheet, panels: Sequence[Sequence[Curve]], title: str, note: str, others: Sequence[tuple[str, Style]] = ()
) -> Sheet:
    """Add the legend, with `others` after the curves, then the markers, whose places depend on the panels' sizes."""
    curves = [curve for panel in panels for curve in panel]
    named = {
        (curve.name, repr(curve.style)): curve for curve in curves if np.isfinite(curve.y).any() or any(curve.failed)
    }
    entries = [(curve.name, Line2D([], [], **curve.style)) for curve in named.values()]
    entries += [(name, Line2D([], [], **style)) for name, style in others]
    unsettled = any(curve.unsettled.any() for curve in curves)
    entries += flag_entries(sheet.plot, unsettled, any(curve.failed.any() for curve in curves))
    if len(named) > 1 and any(len(curve.x) > 1 and curve.marked.all() for curve in curves):
        note += " Markers that would coincide are spread along their curves."
    sheet.finish(title, note + (" †: a few trials carry the value." if unsettled else ""), entries)
    for axes, panel in zip(sheet.panels, panels, strict=True):
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
        _draw_markers(axes, panel, sheet.plot)
    return sheet


def scale_x(axes: Axes, values: np.ndarray, plot: Plot) -> None:
    """For a swept key with these sorted values."""
    if plot.log_x and values[0] > 0:
        axes.set_xscale("log")
        if len(values) <= 12:
            axes.set_xticks(values, [f"{value:g}" for value in values])
            axes.xaxis.set_minor_locator(NullLocator())
    elif len(values) == 1 or (len(values) <= 9 and np.allclose(np.diff(values), values[1] - values[0])):
        axes.set_xticks(values)
    elif (values % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if any(end is not None for end in plot.x_limits):
        axes.set_xlim(*plot.x_limits)


def plain_log_ticks(axis: Axis, subs: tuple[int, ...] = (1, 2, 5)) -> None:
    """Over a few decades, plain numbers at 1, 2 and 5 read better than powers of ten."""
    low, high = sorted(axis.get_view_interval())
    if high / low < 3000 and low > 1e-3:
        axis.set_major_locator(
            LogLocator(subs=subs if high / low > 100 else (1, 2, 5)) if high / low > 5 else AutoLocator()
        )
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


def _banded(curves: Sequence[Curve], plot: Plot) -> bool:
    """Bands that overlap are mud, so several curves get bars."""
    return plot.bands and len(curves) == 1 and np.isfinite(curves[0].y).sum() > 1


def _draw_markers(axes: Axes, curves: Sequence[Curve], plot: Plot) -> None:
    """Each marker stays on its curve, and its bar is the interval at that place."""
    figure: Any = axes.figure
    to_pixels, to_data = axes.transData.transform, axes.transData.inverted().transform
    pixels = [to_pixels(np.column_stack([curve.x, curve.y])) for curve in curves]
    size = mpl.rcParams["lines.markersize"]
    markers = [np.where(curve.marked[:, None], points, np.nan) for curve, points in zip(curves, pixels, strict=True)]
    shifts = _spread(markers, 1.1 * size * figure.dpi / 72)
    beside = offset_copy(axes.transData, figure, 0.9 * size, 0.9 * size, units="points")
    for curve, points, shift in zip(curves, pixels, shifts, strict=True):
        # On a steep stretch a marker would pass for a value that was never measured, so it moves less far.
        rise = np.nan_to_num(np.abs(_slid(points, points[:, 0] + shift)[:, 1] - points[:, 1]), posinf=0)
        across = points[:, 0] + shift / np.maximum(1, rise / (_MOST_RISE * size * figure.dpi / 72))

        def along(values: np.ndarray, x: np.ndarray = curve.x, to: np.ndarray = across) -> np.ndarray:
            return to_data(_slid(to_pixels(np.column_stack([x, values])), to))

        x, y = along(curve.y).T
        inside = axes.bbox.padded(1)
        shown = np.array([inside.contains(*point) for point in _slid(points, across)], bool)
        marked = shown & curve.marked
        (markers_only,) = axes.plot(x[marked], y[marked], **curve.style)
        markers_only.set(linestyle="none", zorder=3, clip_on=False, in_layout=False)
        if plot.bands and not _banded(curves, plot):
            bottom = min(axes.get_ylim())
            low, high = (along(np.maximum(limit, bottom))[marked, 1] for limit in (curve.low, curve.high))
            colour = "0.45" if plot.black_and_white else curve.style["color"]
            axes.vlines(x[marked], low, high, color=colour, linewidth=0.5, zorder=1.8)
        if (flagged := shown & curve.unsettled).any():
            axes.plot(x[flagged], y[flagged], transform=beside, zorder=4, **unsettled_style())
        if (flagged := shown & curve.failed).any():
            axes.plot(x[flagged], y[flagged], zorder=5, **failure_style(plot))


def _spread(curves: Sequence[np.ndarray], size: float) -> list[np.ndarray]:
    """For curves of points x 2 in pixels: how far across to move each marker, off the others that it would cover."""
    moves = [np.zeros(len(points)) for points in curves]
    columns: dict[float, list[tuple[float, int, int]]] = {}
    for number, points in enumerate(curves):
        for index in np.flatnonzero(np.isfinite(points).all(axis=1)):
            columns.setdefault(points[index, 0], []).append((points[index, 1], number, int(index)))
    across = sorted(columns)
    for place, x in enumerate(across):
        left = _REACH * (x - across[place - 1]) if place else 0.0
        right = _REACH * (across[place + 1] - x) if x < across[-1] else 0.0
        if len(across) == 1:
            left = right = size * len(curves)
        column = sorted(columns[x])
        breaks = np.flatnonzero(np.diff([height for height, _, _ in column]) > 0.7 * size) + 1
        for crowd in np.split(np.array(column)[:, 1:].astype(int), breaks):
            span = min(size * (len(crowd) - 1), left + right)
            start = np.clip(-span / 2, -left, right - span)
            shifts = np.linspace(start, start + span, len(crowd))
            for (number, index), shift in zip(sorted(crowd.tolist()), shifts, strict=True):
                moves[number][index] = shift
    return moves


def _slid(points: np.ndarray, across: np.ndarray) -> np.ndarray:
    """The line through `points`, read at `across`. Beside a gap a point keeps its own height."""
    order = np.argsort(points[:, 0])
    heights = np.interp(across, points[order, 0], points[order, 1])
    moved = (across != points[:, 0]) & np.isfinite(heights)
    return np.column_stack([across, np.where(moved, heights, points[:, 1])])


@cache
def _dagger() -> Path:
    glyph = TextPath((0, 0), "†", size=10)
    return Path(glyph.vertices - glyph.get_extents().get_points().mean(axis=0), glyph.codes)
