"""Joint l2,0 approximation."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.noise import estimate_noise
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import Workspace, add_sums, evaluate, invert, synthesise
from sbl_experiments.kernels.linalg import abs2, product
from sbl_experiments.kernels.simd import WIDTH, padded_zeros
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit

# The least noise variance, for data of unit power: the grid's misfit counts as noise.
_LEAST_NOISE = 0.005
_LARGEST_EXPONENT = 25.0
# A row's energy is taken from the lag sums only while their terms are within this factor of the squared width.
_LARGEST_TERMS = 1e8
# Keeps the minimum-norm start finite where a bin's dictionary has no full rank.
_START_LOADING = 1e-9


class _Schedule(NamedTuple):
    eta: float
    rho: float
    final_width: float
    max_iter: int


class _State(NamedTuple):
    """One trial's S, which is never formed: S_j = V A_j^H U_j, for U_j = (A_j V A_j^H + loading I)^-1 X_j."""

    solved: np.ndarray  # U, as J x rows x N
    weights: np.ndarray  # v
    last_weights: np.ndarray
    energy: np.ndarray
    # Scratch space for one bin.
    pair: np.ndarray  # its new U, and then its last
    members: np.ndarray  # the rows of S that are worked out entry by entry
    conjugates: np.ndarray  # of their steering vectors, as columns
    correlations: np.ndarray  # of those with `pair`


class JlzaDoa(Method):
    """Minimise F = lam sum_j ||X_j - A_j S_j||^2 - sum_m exp(-e_m / (2 w^2)) while the width w shrinks.

    e_m is the energy of row m over all bins, and lam = 1 / (2 noise J L). From the minimum-norm solution, each step
    sets S_j = V A_j^H (A_j V A_j^H + I / (2 lam w^2))^-1 X_j, with v_m = exp(e_m / (2 w^2)). That minimises a bound on
    F which touches it at the last S, so F cannot rise and the paper's backtracking has nothing to do. The spectrum is
    the power of S_j's rows. The weight lam and the schedule's defaults are ours.
    """

    card = Card(
        "Joint sparsity by a smoothed l2,0 norm",
        "Hyder and Mahata, IEEE Trans. Signal Process., 2010",
        reconstruction=True,
    )
    wideband = True

    eta: float = Field(0.02, gt=0, le=10)
    """Shrink the width after a step shorter than this many widths."""
    rho: float = Field(0.9, gt=0, lt=1)
    """The factor by which it shrinks."""
    final_width: float = Field(0.01, ge=1e-6, le=1)
    """Stop when the width is below this share of its start."""
    max_iter: StepLimit = 300

    def working_bytes(self, problem: Problem) -> int:
        dictionary = problem.dictionary
        return dictionary.table_bytes + 32 * (dictionary.bins + 2) * dictionary.points * dictionary.sensors

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary, y = problem.dictionary, data.y
        rows = y.shape[2]
        # The rows of y are divided by sqrt(L), which takes L out of lam.
        lam = 1 / (2 * dictionary.bins * np.maximum(estimate_noise(data, problem), _LEAST_NOISE))
        weights, last_weights, energy = padded_zeros(3, dictionary.points)
        state = _State(
            np.zeros(y.shape[1:], complex),
            weights,
            last_weights,
            energy,
            padded_zeros(2 * rows, dictionary.sensors, dtype=complex),
            np.zeros(dictionary.points, np.int64),
            padded_zeros(dictionary.sensors, dictionary.points, dtype=complex),
            padded_zeros(2 * rows, dictionary.points, dtype=complex),
        )
        schedule = _Schedule(self.eta, self.rho, self.final_width, self.max_iter)
        power, steps = padded_zeros(len(y), dictionary.bins, dictionary.points), np.zeros(len(y), np.int64)
        _iterate(y, lam, dictionary.workspace(rows), dictionary.tables, dictionary.atoms, state, schedule, power, steps)
        return Found.summing(power, problem, steps)


@inline
def _solve_bin(
    y: np.ndarray, work: Workspace, table: np.ndarray, loading: float, state: _State, u: np.ndarray
) -> float:
    """Renew one bin's U. Leaves |a_m^H U|^2 in `work.z`, and the same of U's change in `work.q`.

    Returns the squared norms of the two, added.
    """
    rows, sensors = y.shape
    synthesise(work, table, state.weights)
    invert(work, 1.0, loading)
    product(y, work.inverse, state.pair, rows, sensors, 1.0)
    mass = 0.0
    for whole in range(2):
        for lag in range(len(work.z_sums)):
            work.q_sums[lag], work.z_sums[lag] = work.z_sums[lag], 0.0
        for row in range(rows):
            for n in range(sensors):
                if whole:
                    state.pair[rows + row, n] = u[row, n]
                    u[row, n] = work.solved[row, n] = state.pair[row, n]
                else:
                    work.solved[row, n] = state.pair[row, n] - u[row, n]
        mass += add_sums(work, rows, 0.0, 1.0)[1]
    evaluate(work, table)
    return mass


@inline
def _renew_power(work: Workspace, atoms: np.ndarray, heaviest: float, state: _State, power: np.ndarray) -> float:
    """Set the power of one bin's rows of S, and return their squared change.

    A source has a huge v and a tiny a^H U, whose square is lost in the rounding of the lag sums. So the rows with a v
    above `heaviest` are worked out entry by entry.
    """
    (points, sensors), rows = atoms.shape, len(state.pair) // 2
    count, change = 0, 0.0
    for m in range(points):
        v, last = state.weights[m], state.last_weights[m]
        if max(v, last) > heaviest:
            state.members[count] = m
            for n in range(sensors):
                state.conjugates[n, count] = atoms[m, n].conjugate()
            count += 1
        else:
            # |v c - v' c'|^2 = (v - v') (v |c|^2 - v' |c'|^2) + v v' |c - c'|^2
            change += (v - last) * (v * work.z[m] - power[m] / last) + v * last * work.q[m]
            power[m] = v * v * abs(work.z[m])
    width = -(-count // WIDTH) * WIDTH
    product(state.pair, state.conjugates[:, :width], state.correlations, 2 * rows, sensors, 1.0)
    for place in range(count):
        m, energy = state.members[place], 0.0
        for row in range(rows):
            amplitude = state.weights[m] * state.correlations[row, place]
            change += abs2(amplitude - state.last_weights[m] * state.correlations[rows + row, place])
            energy += abs2(amplitude)
        power[m] = energy
    return change


@kernel
def _iterate(
    y: np.ndarray,
    lam: np.ndarray,
    work: Workspace,
    tables: np.ndarray,
    atoms: np.ndarray,
    state: _State,
    schedule: _Schedule,
    power: np.ndarray,
    steps: np.ndarray,
) -> None:
    bins, points, sensors = atoms.shape
    for trial in range(len(y)):
        for m in range(points):
            state.energy[m] = 0.0
        width = narrowest = 1.0
        # Step 0 has V = I and next to no loading, so it gives the minimum-norm solution. Its length is not used.
        for step in range(schedule.max_iter + 1):
            steps[trial] = step
            for m in range(points):
                state.last_weights[m] = state.weights[m]
                state.weights[m] = np.exp(min(0.5 * state.energy[m] / width**2, _LARGEST_EXPONENT))
                state.energy[m] = 0.0
            loading = 0.5 / (lam[trial] * width**2) if step else _START_LOADING * points
            length = highest = 0.0
            for j in range(bins):
                mass = _solve_bin(y[trial, j], work, tables[j], loading, state, state.solved[j])
                heaviest = width * np.sqrt(_LARGEST_TERMS / (bins * sensors * mass)) if step else 0.0
                length += _renew_power(work, atoms[j], heaviest, state, power[trial, j])
                for m in range(points):
                    state.energy[m] += power[trial, j, m]
            if not step:
                for m in range(points):
                    highest = max(highest, state.energy[m])
                width = np.sqrt(highest)
                narrowest = schedule.final_width * width
            elif length < (schedule.eta * width) ** 2:
                width *= schedule.rho
            if not width >= narrowest:
                break
