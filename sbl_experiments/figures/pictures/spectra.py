"""The methods' spatial spectra on one trial, a panel each: a curve over one coordinate, and a map over two."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sbl_experiments.experiments.exhibits import Spectra
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures import names, sky
from sbl_experiments.figures.panels import trial_footer
from sbl_experiments.figures.sheet import Sheet, near_square
from sbl_experiments.figures.style import colour_map, method_styles

_CURVE_RANGE_DB = 60
_MAP_RANGE_DB = 40


def draw(results: Results, spectra: Spectra) -> Sheet:
    """Each spectrum is scaled to its own peak, and a wideband one is summed over its bins."""
    plot, count, mapped = results.config.plot, len(spectra.estimates), len(spectra.coordinates) > 1
    size = (4.2, 2.3) if mapped else (2.7, 1.8)
    sheet = Sheet(plot, count, near_square(count, 3 if mapped else 5), size, least_in=2.3 if mapped else 1.4)
    for axes, label in zip(sheet.panels, spectra.estimates, strict=False):
        axes.set_title(names.method_name(results, label))
    title, note = names.typed(results, results.config.title), trial_footer(results, spectra.trial)
    if mapped:
        _draw_maps(sheet, spectra)
        blank = " A method with no spectrum has a blank map." if len(spectra.power) < count else ""
        keys = [("True", Line2D([], [], **sky.TRUTH)), ("Estimated", Line2D([], [], **sky.ESTIMATE))]
        return sheet.finish(title, note + blank, keys, "below")
    styles = method_styles(results)
    for axes, label in zip(sheet.panels, spectra.estimates, strict=False):
        _draw_curve(axes, spectra, label, styles[label]["color"])
        axes.set_xlim(*plot.x_limits)
        axes.set_ylim(*plot.y_limits)
    sheet.label_edges(sky.LABELS[spectra.coordinates[0]], "Power (dB)")
    stems = " A method with no spectrum is drawn as stems." if len(spectra.power) < count else ""
    return sheet.finish(title, f"{note} Dashed lines are the true angles, and triangles the estimates.{stems}")


def _draw_curve(axes: Axes, spectra: Spectra, label: str, colour: str) -> None:
    found, ticks = spectra.estimates[label][:, 0], sky.TICKS[spectra.coordinates[0]]
    for angle in spectra.truth[:, 0]:
        axes.axvline(angle, color="0.45", linewidth=0.7, linestyle=(0, (3, 2)), zorder=1.5)
    if label in spectra.power:
        order = np.argsort(spectra.grid[:, 0])
        level = sky.levels_db(spectra.power[label].sum(axis=1), _CURVE_RANGE_DB)
        axes.plot(spectra.grid[order, 0], level[order], color=colour)
    else:
        axes.vlines(found, -_CURVE_RANGE_DB, 0, color=colour)
    axes.plot(found, np.full(len(found), 5), "v", color=colour, markersize=4)
    axes.set(xticks=ticks, xlim=ticks[[0, -1]], ylim=(-_CURVE_RANGE_DB - 2, 10))


def _draw_maps(sheet: Sheet, spectra: Spectra) -> None:
    colours, blank = colour_map(sheet.plot, "Blues"), np.zeros((len(spectra.grid), 1))
    for axes, (label, found) in zip(sheet.panels, spectra.estimates.items(), strict=False):
        level = sky.levels_db(spectra.power.get(label, blank).sum(axis=1), _MAP_RANGE_DB)
        mesh = sky.draw_sky(axes, spectra.coordinates, spectra.grid, level, _MAP_RANGE_DB, colours)
        sky.mark(axes, spectra.truth, sky.TRUTH)
        sky.mark(axes, found, sky.ESTIMATE)
    if spectra.estimates:
        sheet.colorbar(mesh, ax=sheet.panels, label="Power from the peak (dB)", aspect=25, pad=0.02)
    sheet.label_edges(*(sky.LABELS[name] for name in spectra.coordinates[:2]))
