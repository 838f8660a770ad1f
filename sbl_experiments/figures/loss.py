"""A training's loss curve."""

from collections.abc import Sequence

import numpy as np

from sbl_experiments.experiments.plot import Plot
from sbl_experiments.figures.names import plain
from sbl_experiments.figures.sheet import Sheet


def draw_loss(title: str, history: Sequence[tuple[int, int, float, float, float]]) -> Sheet:
    """From rows of step, depth, the loss's power, training loss and validation loss. Each power gets a panel."""
    table = np.array(history)
    powers = list(dict.fromkeys(table[:, 2]))
    sheet = Sheet(Plot(), len(powers), len(powers), (3.6, 3.2))
    for axes, power in zip(sheet.panels, powers, strict=True):
        step, depth, _, training, validation = table[table[:, 2] == power].T
        lines = axes.semilogy(step, training, ".-", step, validation, ".--")
        for layer in np.flatnonzero(np.diff(depth)):
            axes.axvline(step[layer], color="0.6", linewidth=0.6)
        axes.set(xlabel="Batches", ylabel="Mean squared error" if power == 1 else f"Mean of squared error ^ {power:g}")
    return sheet.finish(
        plain(title), "A vertical line marks a new layer.", [("Training", lines[0]), ("Validation", lines[1])]
    )
