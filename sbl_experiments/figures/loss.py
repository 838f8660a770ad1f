"""A training's loss curve."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from sbl_experiments.figures.style import finish


def draw_loss(title: str, history: Sequence[tuple[int, int, float, float, float]]) -> Figure:
    """From rows of step, depth, the loss's power, training loss and validation loss. Each power gets a panel."""
    table = np.array(history)
    powers = list(dict.fromkeys(table[:, 2]))
    figure = Figure(figsize=(2.0 + 3.0 * len(powers), 3.6), layout="constrained")
    for axes, power in zip(figure.subplots(1, len(powers), squeeze=False)[0], powers, strict=True):
        step, depth, _, training, validation = table[table[:, 2] == power].T
        lines = axes.semilogy(step, training, ".-", step, validation, ".--")
        for layer in np.flatnonzero(np.diff(depth)):
            axes.axvline(step[layer], color="0.6", linewidth=0.6)
        axes.set(xlabel="Batches", ylabel="Mean squared error" if power == 1 else f"Mean of squared error ^ {power:g}")
    return finish(figure, title, "A vertical line marks a new layer.", lines, ["Training", "Validation"])
