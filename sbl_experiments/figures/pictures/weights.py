"""The weight matrices that a dense network learned, beside the EM update that it started from."""

import numpy as np
from matplotlib.colors import SymLogNorm

from sbl_experiments.experiments.exhibits import Weights
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures import names
from sbl_experiments.figures.sheet import Sheet


def draw(results: Results, weights: Weights) -> Sheet:
    """All on one scale of colours."""
    plot, name = results.config.plot, names.method_name(results, weights.label)
    matrices = {"EM, eq. (24)": weights.em} | {f"{name}, layer {n}": layer for n, layer in weights.layers.items()}
    sheet = Sheet(plot, len(matrices), 1, (7.0, 2.5))
    columns, highest = weights.em.shape[1], max(np.abs(matrix).max() for matrix in matrices.values())
    norm, colours = SymLogNorm(0.1, vmin=-highest, vmax=highest), "Greys" if plot.black_and_white else "RdBu_r"
    for axes, (title, matrix) in zip(sheet.panels, matrices.items(), strict=True):
        # The paper's order, vec(X^T): an entry's vectors lie side by side.
        halves = [
            half.transpose(3, 2, 1, 0).reshape(-1, len(half) * columns) for half in np.split(matrix, [weights.vectors])
        ]
        image = axes.imshow(np.hstack(halves), cmap=colours, norm=norm, aspect="auto", interpolation="nearest")
        axes.axvline(weights.vectors * columns - 0.5, color="black", linewidth=0.7)
        axes.set_title(title)
        axes.grid(False)
    sheet.label_edges("Input: squared estimates, then error variances", "Output variance")
    sheet.colorbar(image, ax=sheet.panels, label="Weight", aspect=40)
    note = "The colour scale is linear up to 0.1, and logarithmic beyond. Training moves the near diagonals as wholes."
    return sheet.finish(names.typed(results, results.config.title), note)
