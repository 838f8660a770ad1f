"""Fisher scoring for the model of `kernels.flawed`, with the evidence by Laplace's approximation.

The whitened Gram matrix of that model's table gives the whole information matrix L tr(C^-1 dC C^-1 dC'). The spreads
of the flaws are learned on the way, as SBL learns variances (MacKay's update).
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.cholesky import factorise, log_determinant, substitute
from sbl_experiments.kernels.flawed import DISTORTION, NOISE, Unknowns, advance, first_flaw, tabulate, weigh_prior
from sbl_experiments.kernels.linalg import abs2, invert_hermitian
from sbl_experiments.kernels.simd import WIDTH, fma, load, splat, store
from sbl_experiments.kernels.waves import Geometry, copy_wave, is_blocked
from sbl_experiments.support.jit import inline, kernel

# A priori the spreads are exponential, with this mean.
_TYPICAL_SPREAD = 0.4
# The search ends when a step promises fewer nats than this, or the spreads' update 30 times as many.
_SETTLED = 2e-3


class Aim(NamedTuple):
    """How `score` is to search."""

    flexible: bool  # whether the flaws may move
    cohesion: float  # see `weigh_prior`
    steps: int  # at most
    bar: float  # give up on a fit whose misfit and complexity cannot get below this


class Scored(NamedTuple):
    """The outcome of `score`. Costs are in nats."""

    misfit: float  # L (ln det C + tr(C^-1 R))
    complexity: float  # what Laplace's approximation adds to that, to make minus the log evidence
    steps: int
    root: np.ndarray  # padded; root^T root is the posterior covariance of the unknowns that were free
    determined: np.ndarray  # how many unknowns the data determine, in each group of flaws
    whitener: np.ndarray  # T, with T C T^H = I
    residual: np.ndarray  # T R T^H - I
    signals: np.ndarray  # the f_j, as rows
    noise: np.ndarray  # Q


@inline
def _inform(gram: np.ndarray, pairs: np.ndarray, weights: np.ndarray, snapshots: float, out: np.ndarray) -> None:
    """The upper triangle of the information between the unknowns of the table, from gram[a, b] = a^H C^-1 b."""
    for i in range(len(out)):
        u, v = gram[pairs[i, 0]], gram[pairs[i, 1]]
        for j in range(i, len(out)):
            first, second = pairs[j, 0], pairs[j, 1]
            both = weights[j] * v[first] * u[second].conjugate() + v[second] * (weights[j] * u[first]).conjugate()
            out[i, j] = 2 * snapshots * (weights[i] * both).real


@inline
def _overlap(first: np.ndarray, second: np.ndarray) -> complex:
    total = 0j
    for n in range(len(first)):
        total += first[n].conjugate() * second[n]
    return total


@inline
def _invert_factor(factor: np.ndarray, root: np.ndarray, variances: np.ndarray) -> None:
    """root = U^-T, which is lower triangular, and the diagonal of root^T root."""
    for i in range(len(root)):
        for column in range(0, i, WIDTH):
            row = splat(0.0)
            for k in range(column, i):
                row = fma(splat(-factor[k, i] * factor[i, i]), load(root, (k, column)), row)
            store(root, (i, column), row)
        root[i, i], variances[i] = factor[i, i], 0.0
        for j in range(i + 1):
            variances[j] += root[i, j] * root[i, j]


@kernel
def score(sample: np.ndarray, snapshots: float, geometry: Geometry, model: Unknowns, aim: Aim) -> tuple:
    """Move `model` to the posterior's nearest mode for the sample covariance R, and return the fields of `Scored`."""
    sensors, paths, signals, dimensions = len(sample), len(model.waves), len(model.leads), len(geometry.tangents)
    moves = paths * dimensions
    unknowns, flaws, units = moves + len(model.values), moves + first_flaw(model), signals + 2 * paths + moves
    free, rows = (unknowns, units + 3 * sensors) if aim.flexible else (flaws, units + 1)
    tables = np.zeros((4, units + 3 * sensors, sensors), np.complex128)
    table, white, adjoint, image = tables[0], tables[1][:rows], tables[2][:rows], tables[3][:rows]
    squares = np.zeros((9, sensors, sensors), np.complex128)
    whitener, conjugate, between, dense, whitened = squares[0], squares[1], squares[2], squares[3:6], squares[6:]
    padded = np.zeros((2, sensors, -(-sensors // WIDTH) * WIDTH), np.complex128)
    gram, weights = np.zeros((1, rows, rows), np.complex128)[0], np.zeros((1, 1, unknowns), np.complex128)[0, 0]
    matrices = np.zeros((3, free, -(-free // WIDTH) * WIDTH), np.float64)
    information, factor, root = matrices[0], matrices[1], matrices[2]
    vectors = np.zeros((1, 5, free), np.float64)[0]
    gradient, precision, pull, step, variances = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    small, pairs = np.zeros((1, paths + 5, 4), np.float64)[0], np.zeros((1, unknowns, 2), np.int64)[0]
    kept = np.zeros((1, 1, len(model.values)), np.float64)[0, 0]
    accepted = Unknowns(small[5:], kept, model.spreads, model.leads, model.links, model.colouring)
    determined, former_spreads = small[3], small[4]
    coloured = False
    for m in range(sensors):
        for n in range(sensors):
            dense[2, m, n] = sample[m, n]
            coloured |= model.colouring[0, m, n] != 0
    least, share, misfit, complexity, steps, stuck, sound = np.inf, 1.0, np.inf, np.inf, 0, False, False
    # The unknowns that are fitted take their share of the noise, and the level is held up by as much (as in REML).
    lift, level = 0.0, flaws - 2 - moves
    while True:
        if steps:
            advance(geometry, accepted, step, 0.0 if stuck else share, small, model)
        steps += 1
        tabulate(geometry, model, table, pairs, weights, dense)
        for m in range(sensors):
            for n in range(sensors):
                padded[0, m, n] = dense[0, m, n] + table[units + sensors + n, m]
        invert_hermitian(padded[0], padded[1], sensors)
        for m in range(sensors):
            for n in range(sensors):
                whitener[m, n], conjugate[m, n] = padded[1, m, n], padded[1, m, n].conjugate()
        for which in range(0, 3, 2 - coloured):
            np.dot(conjugate, dense[which].T, between)
            np.dot(whitener, between.T, whitened[which])
        misfit = unexplained = 0.0
        for n in range(sensors):
            misfit += snapshots * (whitened[2, n, n].real - 2 * np.log(whitener[n, n].real))
            whitened[2, n, n] -= 1.0
            for m in range(sensors):
                unexplained += snapshots * abs2(whitened[2, n, m]) / (sensors * sensors)
        exponent = weigh_prior(model, moves, aim.cohesion, precision, pull)
        if steps > 1 and not (stuck or misfit + exponent - lift * model.values[level] <= least):
            share *= 0.3
            stuck = share < 1e-4 or steps >= aim.steps
            continue
        for k in range(paths):
            copy_wave(model.waves[k], accepted.waves[k])
        for i in range(len(kept)):
            kept[i] = model.values[i]

        np.dot(table[:rows], whitener.T, white)
        for row in range(rows):
            for n in range(sensors):
                adjoint[row, n] = white[row, n].conjugate()
        np.dot(adjoint, white.T, gram)
        _inform(gram, pairs, weights, snapshots, information)
        # The same sums give the information with level, that with colour, and minus the gradient.
        for which in range(0, 3, 2 - coloured):
            np.dot(white, whitened[which].T, image)
            for i in range(free):
                along = 2 * (weights[i] * _overlap(white[pairs[i, 1]], image[pairs[i, 0]])).real
                for n in range(sensors if flaws - 2 <= i < flaws else 0):
                    along += _overlap(whitened[which, n], whitened[i - flaws + 2, n]).real
                if which == 2:
                    gradient[i] = -snapshots * along
                else:
                    information[min(i, flaws - 2 + which), max(i, flaws - 2 + which)] = snapshots * along

        # The first round weighs the present spreads and updates them; the second finds the step for the new ones.
        drift = promise = 0.0
        for second in range(2):
            for i in range(free):
                step[i] = -gradient[i] - pull[i]
                for j in range(i - i % WIDTH, factor.shape[1]):
                    factor[i, j] = information[i, j]
                factor[i, i] += precision[i] + 1e-11 * information[i, i]
                if moves <= i < moves + signals:
                    # The information leaves out the curvature of exp, which is all that a fading signal has.
                    factor[i, i] += min(max(gradient[i], 0.0), 1.0) + aim.cohesion
                    for j in range(i, moves + signals):
                        factor[i, j] -= aim.cohesion / signals
                if second and i < moves and is_blocked(geometry, model.waves[i // dimensions], i % dimensions, step[i]):
                    factor[i, i] *= 1e12
            sound = factorise(factor, free)
            substitute(factor, step, free)
            if second or not sound:
                break
            _invert_factor(factor, root, variances)
            complexity, lift = exponent + 0.5 * log_determinant(factor, free), 0.0
            for i in range(free):
                complexity -= 0.5 * np.log(precision[i])
                if i < moves or moves + signals <= i < flaws - 2 or (i >= flaws and (i - flaws) // sensors != NOISE):
                    lift += 0.5 * (1.0 - precision[i] * variances[i])
            for group in range(4):
                spread, count, energy, sharpness = model.spreads[group], 0.0, 0.0, 1.0
                first, former_spreads[group] = flaws + group * sensors, spread
                if first >= free:
                    continue
                last = free if group == DISTORTION else first + sensors
                for i in range(first, last):
                    count += 1.0 - precision[i] * variances[i]
                    energy += (kept[i - moves] + step[i]) * (kept[i - moves] + step[i])
                    sharpness += information[i, i] / (last - first)
                determined[group] = count = max(count, 1e-9)
                # A flaw that shows costs about 2 nats, for the prior's share of spreads like its own.
                complexity += spread / _TYPICAL_SPREAD + 2 * count / (2 + count)
                # Far below what the data can show, one spread is as good as another.
                updated = max(np.sqrt(energy / (count + spread / _TYPICAL_SPREAD)), 0.05 / np.sqrt(sharpness))
                model.spreads[group] = updated = min(max(updated, 0.1 * spread), 2.0)
                drift += abs((count - energy / (spread * spread)) * np.log(updated / spread))
            least = misfit + weigh_prior(model, moves, aim.cohesion, precision, pull) - lift * kept[level]
            pull[flaws - 2] -= lift
        for i in range(free):
            promise -= 0.5 * step[i] * (gradient[i] + pull[i])
        hopeless = steps > 2 and misfit + complexity - 3 * (promise + drift) - 3 > aim.bar
        if stuck or hopeless or steps >= aim.steps or not promise + drift / 30 > _SETTLED * max(unexplained, 1.0):
            break
        if not sound:
            break
        share = min(1.0, 2 * share)
    # The posterior that is handed back belongs to the spreads before their last update.
    for group in range(4 if sound else 0):
        model.spreads[group] = former_spreads[group]
    complexity = complexity if sound else np.inf
    return misfit, complexity, steps, root, determined, whitener, whitened[2], table[:signals], dense[0]
