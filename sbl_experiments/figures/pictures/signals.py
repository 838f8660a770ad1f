"""One trial's true and recovered signals, a panel a method: stems for one vector, and otherwise images."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from sbl_experiments.experiments.exhibits import Signals
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures import names
from sbl_experiments.figures.panels import trial_footer
from sbl_experiments.figures.sheet import Sheet, near_square
from sbl_experiments.figures.style import colour_map, method_styles


def draw(results: Results, signals: Signals) -> Sheet:
    """Each method's title gives its relative squared error on this trial."""
    titles = {
        label: f"{names.method_name(results, label)}\nrelative error² {error:.2g}"
        for label, error in signals.errors.items()
    }
    draw_panels = _stems if len(signals.truth) == 1 and signals.radar_angles_deg is None else _images
    sheet, note = draw_panels(results, signals, titles)
    return sheet.finish(names.typed(results, results.config.title), f"{trial_footer(results, signals.trial)} {note}")


def _stems(results: Results, signals: Signals, titles: dict[str, str]) -> tuple[Sheet, str]:
    sheet = Sheet(results.config.plot, len(titles), near_square(len(titles), 3), (3.3, 2.1), least_in=1.7)
    height, y_label = (np.abs, "Magnitude") if np.iscomplexobj(signals.truth) else (np.real, "Amplitude")
    truth, styles = height(signals.truth[0]), method_styles(results)
    for axes, (label, title) in zip(sheet.panels, titles.items(), strict=False):
        axes.vlines(np.arange(len(truth)), 0, height(signals.estimates[label][0]), color=styles[label]["color"])
        axes.plot(np.flatnonzero(truth), truth[truth != 0], "o", color="black", markersize=4, markerfacecolor="none")
        axes.set(title=title, xlabel="Index", ylabel=y_label)
    return sheet, "Circles are the true non-zeros, and stems the estimate."


def _images(results: Results, signals: Signals, titles: dict[str, str]) -> tuple[Sheet, str]:
    images = [("Truth", signals.truth), *((title, signals.estimates[label]) for label, title in titles.items())]
    if signals.radar_angles_deg is None:
        across, labels = np.arange(signals.truth.shape[1]), ("Index", "Vector")
        note = "Each row is one of the trial's vectors."
    else:
        across, labels = signals.radar_angles_deg, ("Angle (degrees)", "Range bin")
        note = "Magnitudes are RMS over the sweeps."
    plot, highest = results.config.plot, np.abs(signals.truth).max()
    sheet = Sheet(plot, len(images), near_square(len(images), 3), (3.4, 2.2), least_in=1.7)
    for axes, (title, image) in zip(sheet.panels, images, strict=True):
        rows, colours = 1 + np.arange(len(image)), colour_map(plot, "Blues")
        mesh = axes.pcolormesh(across, rows, np.abs(image), cmap=colours, vmin=0, vmax=highest, rasterized=True)
        axes.set_title(title)
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
        axes.grid(False)
    sheet.label_edges(*labels)
    sheet.colorbar(mesh, ax=sheet.panels, label="Magnitude", aspect=30, pad=0.02)
    return sheet, note
