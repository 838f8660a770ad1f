"""The pictures of `sblx estimate`: a recording's spectrum, and its bearings against time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sbl_experiments.experiments.plot import Plot
from sbl_experiments.figures import sky
from sbl_experiments.figures.names import plain
from sbl_experiments.figures.sheet import Sheet
from sbl_experiments.locating.report import Report
from sbl_experiments.locating.sector import lie_in

_RANGE_DB = 40
_CURVE, _SOURCE = "#0072B2", "#D55E00"


def draw(report: Report) -> Sheet:
    """Bearings against time if there are windows, and otherwise the spectrum: a map if sources have two coordinates."""
    sheet = Sheet(Plot(legend="above" if report.windows else "right"), panel_in=(6.4, 3.3))
    axes = sheet.panels[0]
    if report.windows:
        _draw_windows(axes, report)
    else:
        (_draw_map if report.space.dimensions > 1 else _draw_spectrum)(axes, report)
    name = report.name if len(report.name) <= 70 else "..." + report.name[-67:]
    convention = report.convention
    note = plain(f"{report.description}.\n{convention[0].upper()}{convention[1:]}.")
    handles, labels = axes.get_legend_handles_labels()
    return sheet.finish(plain(f"{name}, by {report.method}"), note, list(zip(labels, handles, strict=True)))


def _draw_spectrum(axes: Axes, report: Report) -> None:
    (angles, heights), (label, ticks) = report.profile, _angle_axis(report)
    axes.plot(angles, sky.levels_db(heights, _RANGE_DB), color=_CURVE, linewidth=1.2, label="Spectrum")
    for at, (angle, spread, doubted) in enumerate(zip(report.angles_deg, report.std_deg, report.doubted, strict=True)):
        axes.axvline(angle, color="0.5" if doubted else _SOURCE, linestyle="--", linewidth=1, label=_label(report, at))
        if np.isfinite(spread) and not doubted:
            axes.axvspan(angle - 2 * spread, angle + 2 * spread, color=_SOURCE, alpha=0.15, linewidth=0)
    if aliases := [alias for others in report.aliases_deg for alias in others]:
        axes.plot(aliases, np.zeros(len(aliases)), "v", color=_SOURCE, markerfacecolor="none", label="Aliases")
    _shade_outside(axes, report, ticks, 1)
    axes.set(xlabel=label, xticks=ticks, xlim=(ticks[0], ticks[-1]), ylabel="Spectrum (dB from its peak)")


def _draw_map(axes: Axes, report: Report) -> None:
    space, points, spectrum = report.space, report.grid_points, report.spectrum
    if space.has_mirror:
        points, spectrum = np.vstack([points, space.mirrored(points)]), np.tile(spectrum, 2)
    coordinates = ["angle" if space.broadside else "azimuth", "elevation" if space.elevation else "range"]
    mesh = sky.draw_sky(axes, coordinates, points, sky.levels_db(spectrum, _RANGE_DB), _RANGE_DB, "Blues")
    axes.figure.colorbar(mesh, label="Spectrum (dB from its peak)")
    if not space.elevation:
        axes.set_ylabel(f"Range ({report.range_unit})")
    for at, doubted in enumerate(report.doubted):
        style = {"color": "0.5" if doubted else _SOURCE, "markeredgewidth": 1.5, "label": _label(report, at)}
        sky.mark(axes, report.points[at : at + 1], sky.TRUTH | style)
    if len(aliases := np.vstack([report.points[:0], *report.alias_points])):
        sky.mark(axes, aliases, sky.TRUTH | {"marker": "v", "markersize": 6, "color": _SOURCE, "label": "Aliases"})
    _shade_outside(axes, report, _angle_axis(report)[1], 0.5)


def _label(report: Report, source: int) -> str:
    spread = report.std_deg[source]
    text = f"{report.angles_deg[source]:.2f}°" + (f" ± {spread:.2g}°" if np.isfinite(spread) else "")
    if report.elevations_deg is not None:
        text += f", elevation {report.elevations_deg[source]:.1f}°"
    if report.ranges is not None:
        text += f", range {report.ranges[source]:.3g}"
    return text + (", not significant" if report.doubted[source] else "")


def _shade_outside(axes: Axes, report: Report, ticks: np.ndarray, opacity: float) -> None:
    if report.sector:
        angles = np.linspace(ticks[0], ticks[-1], 721)
        style: dict[str, Any] = {"color": "0.88", "alpha": opacity, "linewidth": 0, "label": "Outside the sector"}
        axes.fill_between(angles, 0, 1, ~lie_in(report.sector, angles), transform=axes.get_xaxis_transform(), **style)


def _draw_windows(axes: Axes, report: Report) -> None:
    grid, (label, ticks) = report.profile[0], _angle_axis(report)
    # Each window's spectrum sums to 1, so one with no clear source is pale all over.
    shares = np.zeros((len(grid), len(report.windows)), np.float32)
    for column, window in enumerate(report.windows):
        if window.spectrum.any():
            heights = np.interp(grid, *window.profile)
            shares[:, column] = heights / (heights.sum() or 1)
    times = [window.start_s for window in report.windows] + [report.windows[-1].stop_s]
    edges = np.concatenate([ticks[:1], (grid[1:] + grid[:-1]) / 2, ticks[-1:]])
    mesh = axes.pcolormesh(
        times, edges, np.sqrt(shares / (shares.max() or 1)), cmap="Blues", vmin=0, vmax=1, rasterized=True
    )
    axes.figure.colorbar(mesh, label="Spectrum (relative amplitude)")
    for doubted, marker, colour, name in ((False, "o", _SOURCE, "Source"), (True, "x", "0.4", "Not significant")):
        points = [
            ((window.start_s + window.stop_s) / 2, angle)
            for window in report.windows
            for angle in window.angles_deg[window.doubted == doubted]
        ]
        if points:
            size = 4 if len(report.windows) < 100 else 1.5
            axes.plot(*zip(*points, strict=True), marker, color=colour, markersize=size, label=name)
    axes.grid(False)
    axes.set(xlabel="Time (s)", ylabel=label, yticks=ticks, ylim=(ticks[0], ticks[-1]))


def _angle_axis(report: Report) -> tuple[str, np.ndarray]:
    if report.space.broadside:
        return "Angle from broadside (degrees)", np.arange(-90, 91, 30)
    return "Azimuth (degrees)", np.arange(0, 361, 45)
