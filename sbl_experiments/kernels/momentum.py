"""Nesterov's momentum with restarts, for iterations that raise the evidence by rescaling positive variances.

Such an iteration spends most of its steps moving power between neighbouring cells, each step nearly like the last.
Momentum takes that in about the square root of the steps. It acts on ratios, so variances stay positive, and it is
dropped whenever a move goes against the evidence's slope. The fixed points are the iteration's own.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import inline

# Just after a restart the steps are short, and say little about how far there is to go.
_STEPS_TO_TRUST = 3
_MOST_GROWTH = 2.0


class Momentum(NamedTuple):
    """A step sets `fresh` and `slope` at the present variances, and then calls `push`."""

    fresh: np.ndarray  # the plain update's result
    slope: np.ndarray  # the evidence's derivative, or anything of its sign and rough size
    last: np.ndarray  # the result of the step before
    streak: np.ndarray  # one number: the steps since the last restart

    @staticmethod
    def create(size: int) -> "Momentum":
        """For this many variances."""
        fresh, slope, last = padded_zeros(3, size)[:, :size]
        return Momentum(fresh, slope, last, np.zeros(1))


@inline
def begin(momentum: Momentum, g: np.ndarray) -> None:
    """Start a trial at the variances `g`."""
    for m in range(len(momentum.last)):
        momentum.last[m] = g[m]
    momentum.streak[0] = 0.0


@inline
def push(momentum: Momentum, g: np.ndarray, tolerance: float, other_gain: float) -> tuple[float, bool]:
    """Set `g` to the update, carried on along its last move. Returns the momentum's weight, and whether the relative
    l2 change is within the tolerance; then `g` is the update itself.

    `other_gain` is slope times move, summed over any other unknowns, which the caller moves with `carried`.
    """
    fresh, last = momentum.fresh, momentum.last
    change = size = 0.0
    gain = other_gain
    for m in range(len(fresh)):
        move = fresh[m] - last[m]
        change += move * move
        size += fresh[m] * fresh[m]
        gain += momentum.slope[m] * move
    streak = momentum.streak[0] = momentum.streak[0] + 1 if gain >= 0 else 0.0
    settled = not change > (tolerance if streak > _STEPS_TO_TRUST else 0.01 * tolerance) ** 2 * size
    weight = 0.0 if settled else streak / (streak + 3)
    for m in range(len(fresh)):
        g[m] = carried(fresh[m], last[m], weight)
        last[m] = fresh[m]
    return weight, settled


@inline
def carried(fresh: float, last: float, weight: float) -> float:
    """About fresh (fresh / last)^weight, without the cost of a power."""
    return fresh * (1 + weight * (min(fresh / (last + 1e-300), _MOST_GROWTH) - 1))
