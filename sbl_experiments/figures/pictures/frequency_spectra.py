"""The wideband methods' spectra over angle and frequency."""

import numpy as np
from matplotlib.figure import Figure

from sbl_experiments.experiments.replay import replay
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.style import finish, legend_label, trial_note

_RANGE_DB = 50


def draw(results: Results) -> Figure:
    """The first trial of the first point, a panel for each method that has a spectrum."""
    trial = replay(results, point=0, trial=0)
    spectra = {label: found.spectrum[0] for label, found in trial.answers.items() if found.spectrum is not None}
    columns = min(len(spectra), 3 if len(spectra) in (5, 6, 9) else 4 if len(spectra) < 9 else 5) or 1
    rows = -(-len(spectra) // columns) or 1
    figure = Figure(figsize=(max(5.0, 2.7 * columns + 0.8), 2.2 * rows + 1.0), layout="constrained")
    line, half_bin = trial.problem.line, trial.scenario.sample_rate_hz / trial.scenario.frame_length / 2
    frequencies, half_cell = trial.scenario.frequencies_hz, line.grid_step_deg / 2
    extent = (-90 - half_cell, line.grid_deg[-1] + half_cell, frequencies[0] - half_bin, frequencies[-1] + half_bin)
    true_deg = trial.data["true_deg"][0]
    for index, (label, power) in enumerate(spectra.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        level = 10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (-_RANGE_DB / 10)))
        image = axes.imshow(
            level.T,
            "magma_r",
            vmin=-_RANGE_DB,
            vmax=0,
            origin="lower",
            extent=extent,
            aspect="auto",
            interpolation="none",
        )
        # Outside the frame, since a line would hide a spike that is one cell wide.
        above = np.full(len(true_deg), 1.03)
        axes.plot(true_deg, above, "kv", markersize=4, transform=axes.get_xaxis_transform(), clip_on=False)
        axes.set_title(legend_label(results, label), pad=10)
        axes.set(xticks=range(-90, 91, 45), xlabel="Angle (degrees)" * (index + columns >= len(spectra)))
        axes.set_ylabel("Frequency (Hz)" * (index % columns == 0))
        axes.tick_params(labelleft=index % columns == 0)
        axes.grid(False)
    if spectra:
        figure.colorbar(image, ax=figure.axes, label="Power relative to the panel's peak (dB)", aspect=30, pad=0.015)
    note = f"{trial_note(trial)} Triangles mark the true angles."
    if absent := [legend_label(results, label) for label in results.labels if label not in spectra]:
        note += f" No spectrum from: {', '.join(absent)}."
    return finish(figure, results.config.title, note)
