"""A collapsed Gibbs sampler for the support, the noise variance and the amplitudes' variance.

The model: k of the N rows of X are non-zero. All k from 1 to M - 1 are equally likely, and so are all supports of
one size. Their entries are Gaussian with the variance noise / ridge. The noise variance has Jeffreys' prior.
The amplitudes are integrated out, so a column with the pivot d that explains the energy e has the Bayes factor

    (ridge / d)^freedom exp(freedom e / (L noise))

where `freedom` is L/2 for real data and L for complex.
"""

import math
from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.recovery.blind.tableau import Tableau, clear, enter, leave, worth
from sbl_experiments.support.jit import inline, kernel

# The most places that a sweep offers to other columns.
SWAPS = 64
# A place is not offered to a column whose log odds are this far below the best.
_HOPELESS = 6.0
# A column this nearly in the members' span may take a place but not add one: the tableau would lose its digits.
_DEPENDENT = 1e-8
_LEAST_RIDGE = 1e-12
# The prior weight of k = 0, over that of any other size.
_EMPTY_WEIGHT = 10.0


class Model(NamedTuple):
    """What the chain holds fixed."""

    rows: int
    columns: int  # of the whole matrix
    freedom: float
    energy: float  # of Y
    least_noise: float
    most_noise: float
    faint: float  # the amplitudes' variance over the noise's, before the data say more


class Tally(NamedTuple):
    """Sums over the sweeps. Each term is an expectation given the other columns, which is steadier than a count."""

    probability: np.ndarray  # W
    mean: np.ndarray  # W x L
    square: np.ndarray  # W x L
    totals: np.ndarray  # of the noise variance's logarithm, and of the support being empty

    @staticmethod
    def of(table: Tableau) -> "Tally":
        """With nothing counted."""
        shape = table.match.shape[::-1]
        return Tally(np.zeros(shape[0]), np.zeros(shape, table.gram.dtype), np.zeros(shape), np.zeros(2))


@inline
def log_prior_odds(size: int, model: Model) -> float:
    """That a given column joins `size` others."""
    return math.log((size + 1 if size else 1 / _EMPTY_WEIGHT) / max(model.columns - size, 1))


@kernel
def sample(
    table: Tableau, size: int, ridge: float, model: Model, uniforms: np.ndarray, normals: np.ndarray, tally: Tally
) -> tuple[int, float]:
    """Sweep from the table's first `size` members; return the last size, and a ridge to go on with.

    A sweep offers each column to enter or leave, and then some members' places to other columns, without which
    neighbours in a coherent matrix would seldom change. It uses W + `SWAPS` `uniforms` and 2 `normals`.
    """
    width, vectors, capacity = len(table.gram), len(table.match), len(table.members)
    weights, left, noise = np.empty(width), 0.0, 0.0
    # A new ridge rebuilds the tableau, and the more members there are, the less it changes.
    between_ridges = 3 + size // 3
    for sweep in range(len(uniforms)):
        if sweep % between_ridges == 0:
            if sweep:
                ridge = _draw_ridge(table, size, noise, model, normals[sweep, 1])
            clear(table)
            left = model.energy
            for slot in range(size):
                left -= enter(table, slot, table.members[slot], ridge)
        noise = left / (vectors * model.rows * _chi_square(2 * model.freedom * model.rows, normals[sweep, 0]))
        noise = min(max(noise, model.least_noise), model.most_noise)
        sharpness = model.freedom / (vectors * noise)
        odds_in, odds_out = log_prior_odds(max(size - 1, 0), model), log_prior_odds(size, model)
        for move in range(width + SWAPS):
            entering = leaving = -1
            if move < width:
                inside = table.slots[move] >= 0
                if not inside and (size == capacity or table.spare[move] < _DEPENDENT):
                    continue
                pivot, energy = worth(table, move, ridge)
                odds = (odds_in if inside else odds_out) + sharpness * energy - model.freedom * math.log(pivot / ridge)
                probability = 1 / (1 + math.exp(-odds))
                _count(table, move, probability, pivot, noise, tally)
                if (uniforms[sweep, move] < probability) == inside:
                    continue
                entering, leaving = (-1, move) if inside else (move, -1)
            elif move - width < min(size, 3 + size // 8):
                slot, uniform = divmod(uniforms[sweep, move] * size, 1.0)
                leaving = table.members[int(slot)]
                entering = _successor(table, leaving, ridge, sharpness, model.freedom, uniform, weights)
                if entering == leaving:
                    continue
            else:
                break
            if leaving >= 0:
                left += leave(table, size, leaving, ridge)
                size -= 1
            if entering >= 0:
                left -= enter(table, size, entering, ridge)
                size += 1
            odds_in, odds_out = log_prior_odds(max(size - 1, 0), model), log_prior_odds(size, model)
        tally.totals[0] += math.log(noise)
        tally.totals[1] += size == 0
    return size, _draw_ridge(table, size, noise, model, normals[0, 1])


@inline
def _count(table: Tableau, column: int, probability: float, pivot: float, noise: float, tally: Tally) -> None:
    slot, width, reciprocal = table.slots[column], len(table.gram), 1 / pivot
    tally.probability[column] += probability
    for vector in range(len(table.match)):
        mean = table.rows[slot, width + vector] if slot >= 0 else table.match[vector, column] * reciprocal
        tally.mean[column, vector] += probability * mean
        tally.square[column, vector] += probability * (abs2(mean) + noise * reciprocal)


@inline
def _successor(
    table: Tableau, member: int, ridge: float, sharpness: float, freedom: float, uniform: float, weights: np.ndarray
) -> int:
    """Draw the column that holds this member's place, from it and all outsiders, without changing the table."""
    width, row, spare = len(weights), table.rows[table.slots[member]], table.spare
    pivot, energy = worth(table, member, ridge)
    own = sharpness * energy - freedom * math.log(pivot / ridge)
    for n in range(width):
        weights[n] = 0.0
    for vector in range(len(table.match)):
        match, amplitude = table.match[vector], pivot * row[width + vector]
        for n in range(width):
            weights[n] += abs2(match[n] + amplitude * row[n].conjugate())
    for n in range(width):
        weights[n] *= sharpness / (abs(spare[n]) + pivot * abs2(row[n]) + ridge)
    # One pass draws it: each candidate replaces the choice with its share of the weight so far.
    chosen, top, total = member, own, 1.0
    for n in range(width):
        if weights[n] > top - _HOPELESS and table.slots[n] < 0:
            odds = weights[n] - freedom * math.log(1 + (abs(spare[n]) + pivot * abs2(row[n])) / ridge)
            if odds > top:
                total, top = total * math.exp(top - odds), odds
            weight = math.exp(odds - top)
            total += weight
            share = weight / total
            if uniform < share:
                chosen, uniform = n, uniform / share
            else:
                uniform = (uniform - share) / (1 - share)
    return chosen


@inline
def _draw_ridge(table: Tableau, size: int, noise: float, model: Model, normal: float) -> float:
    """From the amplitudes' expected energy, and two imagined real amplitudes of the variance `faint`."""
    width, vectors, energy = len(table.gram), len(table.match), 0.0
    for slot in range(size):
        for vector in range(vectors):
            energy += abs2(table.rows[slot, width + vector]) / noise + abs(table.rows[slot, table.members[slot]].real)
    count = 2 * model.freedom * size + 2
    variance = (2 * model.freedom * energy / vectors + 2 * model.faint) / (count * _chi_square(count, normal))
    return max(1 / max(variance, model.faint / 4), _LEAST_RIDGE)


@inline
def _chi_square(count: float, normal: float) -> float:
    """A chi-square variable over its degrees of freedom, by Wilson and Hilferty's cube."""
    return max(1 - 2 / (9 * count) + normal * math.sqrt(2 / (9 * count)), 0.2) ** 3
