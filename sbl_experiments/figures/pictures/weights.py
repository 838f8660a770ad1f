"""The weight matrices that a dense network learned, beside the EM update that it started from."""

import numpy as np
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure

from sbl_experiments.experiments.readings.weights import matrices
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.style import finish, plain


def draw(results: Results) -> Figure:
    """For the first dense network at the first point."""
    found = matrices(results)
    panels = {"EM, eq. (24)": found.em} | {f"{plain(found.label)}, layer {n}": found.layers[n] for n in found.shown}
    figure = Figure(figsize=(7.0, 2.5 * len(panels) + 0.9), layout="constrained")
    columns, highest = found.em.shape[1], max(np.abs(matrix).max() for matrix in panels.values())
    norm = SymLogNorm(0.1, vmin=-highest, vmax=highest)
    for axes, (title, matrix) in zip(figure.subplots(len(panels)), panels.items(), strict=True):
        # The paper's order, vec(X^T): an entry's vectors lie side by side.
        halves = [
            half.transpose(3, 2, 1, 0).reshape(-1, len(half) * columns) for half in np.split(matrix, [found.vectors])
        ]
        image = axes.imshow(np.hstack(halves), cmap="RdBu_r", norm=norm, aspect="auto", interpolation="nearest")
        axes.axvline(found.vectors * columns - 0.5, color="black", linewidth=0.7)
        axes.set(title=title, ylabel="Output variance")
        axes.grid(False)
    axes.set_xlabel("Input: squared estimates, then error variances")
    figure.colorbar(image, ax=figure.axes, label="Weight", aspect=40)
    note = "The colour scale is linear up to 0.1, and logarithmic beyond. Training moves the near diagonals as wholes."
    return finish(figure, results.config.title, note)
