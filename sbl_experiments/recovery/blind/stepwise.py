"""Stepwise least squares, for the support that chance would least easily explain."""

import math

import numpy as np

from sbl_experiments.recovery.blind.tableau import Tableau, clear, enter, leave, worth
from sbl_experiments.support.jit import inline, kernel

# A unit column with less energy than this outside the members' span would make the fit mostly rounding.
_DEPENDENT = 1e-11
_SPANNED = 1e-9
_RIDGE = 1e-30


@inline
def chance(size: int, share: float, rows: int, columns: int, freedom: float) -> float:
    """The logarithm of a bound on the chance that some `size` columns leave only this `share` of pure noise.

    It is ln C(N, k) - freedom M KL(1 - k/M || share): Chernoff's bound on a beta variable, for each support.
    `freedom` is half the real numbers in a row of Y.
    """
    if size == 0:
        return 0.0
    used = size / rows
    share = min(share, 1 - used)
    divergence = used * math.log(used / (1 - share))
    if size < rows:
        divergence += (1 - used) * math.log((1 - used) / share)
    supports = math.lgamma(columns + 1.0) - math.lgamma(size + 1.0) - math.lgamma(columns - size + 1.0)
    return supports - freedom * rows * divergence


@kernel
def step_through(
    table: Tableau,
    start: np.ndarray,
    known: np.ndarray,
    energies: tuple[float, float, float],
    shape: tuple[int, int, float],
    patience: int,
    x: np.ndarray,
) -> tuple[float, float, float]:
    """From the support `start`, add the best column while that may pay, then drop the worst; fill `x` (W x L).

    The table's Y is the data less A `known`, a W x L fit on `start`, so that small residuals keep their digits.
    `energies` are the data's, that residual's, and the least that can be told from zero. `shape` is as in `chance`.
    Each direction goes `patience` steps past its best. Returns the best support's `chance`, its residual energy, and
    its least pivot.
    """
    total, left, floor = energies
    width, size, queued = len(table.gram), 0, 0
    best, best_left, best_pivot, idle, growing = np.inf, left, 1.0, 0, True
    clear(table)
    while True:
        if queued < len(start):
            column, queued = start[queued], queued + 1
        else:
            if queued == len(start):
                queued += 1
                for slot in range(size):
                    for vector in range(x.shape[1]):
                        table.rows[slot, width + vector] += known[table.members[slot], vector]
            score = chance(size, max(left, floor) / total, shape[0], shape[1], shape[2])
            idle += 1
            if score < best:
                best, best_left, best_pivot, idle = score, left, _read(table, size, x), 0
            column = -1
            if growing and idle < patience and left > floor and size < len(table.members):
                column = _most_useful(table)
            if column < 0:
                # The way back first undoes the idle steps.
                idle, growing = -idle if growing else idle, False
                if size == 0 or idle >= patience:
                    return best, best_left, best_pivot
                left = max(left, 0.0) + leave(table, size, _least_useful(table, size), _RIDGE)
                size -= 1
                continue
        if table.spare[column] > _DEPENDENT and size < len(table.members):
            left -= enter(table, size, column, _RIDGE)
            size += 1


@inline
def _most_useful(table: Tableau) -> int:
    chosen, most = -1, 0.0
    for n in range(len(table.gram)):
        if table.slots[n] < 0 and table.spare[n] > _DEPENDENT:
            energy = worth(table, n, _RIDGE)[1]
            if energy > most:
                chosen, most = n, energy
    return chosen


@inline
def _least_useful(table: Tableau, size: int) -> int:
    chosen, least = table.members[0], np.inf
    for slot in range(size):
        energy = worth(table, table.members[slot], _RIDGE)[1]
        if energy < least:
            chosen, least = table.members[slot], energy
    return chosen


@inline
def _read(table: Tableau, size: int, x: np.ndarray) -> float:
    """Copy the fit, and return its least pivot; or 0 if it spans all the other columns, so that many would do."""
    largest, spanning = 1.0, size < len(x)
    for n in range(len(x)):
        slot = table.slots[n]
        for vector in range(x.shape[1]):
            x[n, vector] = table.rows[slot, len(x) + vector] if slot >= 0 else 0.0
        largest = max(largest, table.rows[slot, n].real if slot >= 0 else 1.0)
        spanning &= slot >= 0 or table.spare[n] < _SPANNED
    return 0.0 if spanning else 1 / largest
