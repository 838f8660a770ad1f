"""The methods' spatial spectra on one trial, a panel each."""

import numpy as np
from matplotlib.figure import Figure

from sbl_experiments.experiments.replay import Replay, replay
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.style import finish, legend_label, method_styles, trial_note

_RANGE_DB = 60


def draw(results: Results) -> Figure:
    """The first trial of the first point."""
    return draw_trial(results, replay(results, point=0, trial=0))


def draw_trial(results: Results, trial: Replay) -> Figure:
    """Each spectrum is scaled to its own peak, and a wideband one is summed over its bins."""
    styles, count = method_styles(results), max(1, len(trial.answers))
    columns = min(5, int(np.ceil(np.sqrt(count))))
    rows = -(-count // columns)
    figure = Figure(figsize=(max(5.0, 2.7 * columns), 1.7 * rows + 1.2), layout="constrained")
    for index, (label, found) in enumerate(trial.answers.items()):
        axes, colour = figure.add_subplot(rows, columns, index + 1), styles[label]["color"]
        for angle in trial.data["true_deg"][0]:
            axes.axvline(angle, color="black", linewidth=0.7, linestyle=(0, (3, 2)))
        if found.spectrum is None:
            axes.vlines(found.angles_deg[0], -_RANGE_DB, 0, color=colour, linewidth=1.2)
        else:
            power = found.spectrum[0].reshape(found.spectrum.shape[1], -1).sum(axis=1)
            level = 10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (-_RANGE_DB / 10)))
            axes.plot(trial.problem.line.grid_deg, level, color=colour, linewidth=1.1)
        axes.plot(found.angles_deg[0], np.full(found.angles_deg.shape[1], 5), "v", color=colour, markersize=4)
        axes.set(
            title=legend_label(results, label), xlim=(-90, 90), ylim=(-_RANGE_DB - 2, 10), xticks=range(-90, 91, 45)
        )
        axes.set_xlabel("Angle (degrees)" * (index + columns >= count))
        axes.set_ylabel("Power (dB)" * (index % columns == 0))
    note = f"{trial_note(trial)} Dashed lines are the true angles, and triangles the estimates."
    return finish(figure, results.config.title, note + " A method with no spectrum is drawn as stems.")
