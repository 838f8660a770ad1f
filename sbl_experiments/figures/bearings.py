"""The pictures of `sblx estimate`: a recording's spectrum, and its bearings against time."""

import numpy as np
from matplotlib.axes import Axes

from sbl_experiments.experiments.plot import Plot
from sbl_experiments.figures.names import plain
from sbl_experiments.figures.sheet import Sheet
from sbl_experiments.recordings.report import Report

_RANGE_DB = 40
_CURVE, _SOURCE = "#0072B2", "#D55E00"


def draw(report: Report) -> Sheet:
    """Bearings against time if there are windows, and otherwise the spectrum."""
    sheet = Sheet(Plot(legend="above" if report.windows else "right"), panel_in=(6.4, 3.3))
    axes = sheet.panels[0]
    (_draw_windows if report.windows else _draw_spectrum)(axes, report)
    name = report.name if len(report.name) <= 70 else "..." + report.name[-67:]
    convention = report.geometry.convention
    note = plain(f"{report.description}.\n{convention[0].upper()}{convention[1:]}.")
    handles, labels = axes.get_legend_handles_labels()
    return sheet.finish(plain(f"{name}, by {report.method}"), note, list(zip(labels, handles, strict=True)))


def _draw_spectrum(axes: Axes, report: Report) -> None:
    finding, (label, ticks) = report.whole, _angle_axis(report)
    levels = finding.levels_db(_RANGE_DB)
    axes.plot(finding.grid_deg, levels, color=_CURVE, linewidth=1.2, label="Spectrum")
    for source in finding.sources:
        angle, spread, doubted = source.angle_deg, source.std_deg, source.significant is False
        text = f"{angle:.2f}°" + (f" ± {spread:.2g}°" if np.isfinite(spread) else "") + ", not significant" * doubted
        axes.axvline(angle, color="0.5" if doubted else _SOURCE, linestyle="--", linewidth=1, label=text)
        if np.isfinite(spread) and not doubted:
            axes.axvspan(angle - 2 * spread, angle + 2 * spread, color=_SOURCE, alpha=0.15, linewidth=0)
    if aliases := [alias for source in finding.sources for alias in source.aliases_deg]:
        axes.plot(aliases, np.zeros(len(aliases)), "v", color=_SOURCE, markerfacecolor="none", label="Aliases")
    if report.sector:
        low, width = report.sector[0], (report.sector[1] - report.sector[0]) % 360 or 360
        outside = (finding.grid_deg - low) % 360 > width
        full_height = axes.get_xaxis_transform()
        axes.fill_between(
            finding.grid_deg, 0, 1, outside, transform=full_height, color="0.92", label="Outside the sector", zorder=0
        )
    axes.set(xlabel=label, xticks=ticks, xlim=(ticks[0], ticks[-1]), ylabel="Spectrum (dB from its peak)")


def _draw_windows(axes: Axes, report: Report) -> None:
    grid, (label, ticks) = report.whole.grid_deg, _angle_axis(report)
    # Each window's spectrum sums to 1, so one with no clear source is pale all over.
    shares = np.zeros((len(grid), len(report.windows)), np.float32)
    for column, window in enumerate(report.windows):
        if window.finding.spectrum.any():
            shares[:, column] = window.finding.spectrum / window.finding.spectrum.sum()
    times = [window.start_s for window in report.windows] + [report.windows[-1].stop_s]
    edges = np.concatenate([ticks[:1], (grid[1:] + grid[:-1]) / 2, ticks[-1:]])
    mesh = axes.pcolormesh(
        times, edges, np.sqrt(shares / (shares.max() or 1)), cmap="Blues", vmin=0, vmax=1, rasterized=True
    )
    axes.figure.colorbar(mesh, label="Spectrum (relative amplitude)")
    for doubted, marker, colour, name in ((False, "o", _SOURCE, "Source"), (True, "x", "0.4", "Not significant")):
        points = [
            ((start + stop) / 2, source.angle_deg)
            for start, stop, finding in report.windows
            for source in finding.sources
            if (source.significant is False) == doubted
        ]
        if points:
            size = 4 if len(report.windows) < 100 else 1.5
            axes.plot(*zip(*points, strict=True), marker, color=colour, markersize=size, label=name)
    axes.grid(False)
    axes.set(xlabel="Time (s)", ylabel=label, yticks=ticks, ylim=(ticks[0], ticks[-1]))


def _angle_axis(report: Report) -> tuple[str, np.ndarray]:
    if report.geometry.in_azimuth:
        return "Azimuth (degrees)", np.arange(0, 361, 45)
    return "Angle from broadside (degrees)", np.arange(-90, 91, 30)
