"""The wideband methods' spectra over angle and frequency, as in Fig. 8 of Li et al. (2024)."""

import numpy as np

from sbl_experiments.experiments.exhibits import Spectra
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures import names, sky
from sbl_experiments.figures.panels import shown_labels, trial_footer
from sbl_experiments.figures.sheet import Sheet, near_square
from sbl_experiments.figures.style import colour_map

_RANGE_DB = 50


def draw(results: Results, spectra: Spectra) -> Sheet:
    """A panel for each method that has a spectrum, with its sum over frequency above it.

    The methods' units differ, so each spectrum is scaled to a total of 1 a bin. All panels then share their scales,
    and a higher spike is one that holds more of the power.
    """
    plot, count, ticks = results.config.plot, len(spectra.power), sky.TICKS[spectra.coordinates[0]]
    sheet = Sheet(plot, count, near_square(count, 5), (2.7, 2.8), least_in=1.4, strips=True)
    angles, angle_of = np.unique(spectra.grid[:, 0], return_inverse=True)
    for index, (axes, (label, power)) in enumerate(zip(sheet.panels, spectra.power.items(), strict=False)):
        share = np.zeros((len(angles), power.shape[1]))
        np.add.at(share, angle_of, power / (power.sum() or 1))
        # A spectrum that is not resolved in frequency fills the band.
        level = np.broadcast_to(
            sky.levels_db(share * share.shape[1], _RANGE_DB, 1), (len(angles), len(spectra.frequencies_hz))
        )
        colours = colour_map(plot, "Blues")
        mesh = axes.pcolormesh(
            angles, spectra.frequencies_hz, level.T, cmap=colours, vmin=-_RANGE_DB, vmax=0, rasterized=True
        )
        axes.set(xticks=ticks, xlim=ticks[[0, -1]])
        axes.set_xlim(*plot.x_limits)
        axes.grid(False)
        strip = sheet.strips[index]
        strip.set(ylim=(0, 1), yticks=[0, 0.5, 1])
        strip.plot(angles, share.sum(axis=1), color="black", linewidth=0.8)
        strip.plot(spectra.truth[:, 0], np.full(len(spectra.truth), 0.92), "v", color="0.45", markersize=4)
        strip.set(title=names.method_name(results, label), ylabel="Share" if index % sheet.columns == 0 else "")
        strip.tick_params(labelbottom=False, labelleft=index % sheet.columns == 0)
    sheet.label_edges(sky.LABELS[spectra.coordinates[0]], "Frequency (Hz)")
    if count:
        sheet.colorbar(
            mesh, ax=sheet.panels + sheet.strips, label="Share of a bin's mean power (dB)", aspect=30, pad=0.015
        )
    note = f"{trial_footer(results, spectra.trial)} Above each map: the share of all its power at each angle."
    note += " Triangles mark the true angles."
    if absent := [names.method_name(results, label) for label in shown_labels(results) if label not in spectra.power]:
        note += f" No spectrum from: {', '.join(absent)}."
    return sheet.finish(names.typed(results, results.config.title), note)
