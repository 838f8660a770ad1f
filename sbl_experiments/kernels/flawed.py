"""The covariance that a flawed array sees, with its derivatives and the priors of its unknowns.

    C = sum_j f_j f_j^H + Q,    f_j = sqrt(p_j) G (a_lead(j) + sum_k t_kj a_k + d_j),    G = diag(exp(gain + j phase)),
    Q_mn = exp(level + (noise_m + noise_n) / 2) (1 if m = n, else pattern_mn colour^reach_mn).

Signal j arrives by a leading path and by any others that are linked to it. Its distortion d_j, where there is one,
stands for flaws that change with direction. The unknowns lie in this order: the K D steps of the paths' waves; ln p;
Re t and Im t in pairs; level; colour; N each of gain, phase and noise; and Re d and Im d in pairs.

But for level and colour, every derivative of C is c u v^H + conj(c) v u^H with u and v from one short table of vectors.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.waves import Geometry, move, trace
from sbl_experiments.support.jit import inline, kernel

GAIN, PHASE, NOISE, DISTORTION = range(4)
# The priors, for data of unit power, as precisions. A wave may be anywhere, a power within some 35 dB of the data's,
# and an echo up to about as strong as its leading path.
WAVE_PRECISION = 0.5
_POWER_PRECISION, _POWER_CENTRE = 1 / 16, -2.0
_LINK_PRECISION = 4.0
_LEVEL_PRECISION = 0.01
_COLOUR_PRECISION = 4.0
# Noise that neighbours share more than this is a source at broadside.
_MOST_COLOUR = 0.95


class Unknowns(NamedTuple):
    """The unknowns, and the structure that says what they are."""

    waves: np.ndarray  # K x 4
    values: np.ndarray  # all the others, in the order above
    spreads: np.ndarray  # the prior's standard deviations of gain, phase, noise and distortion
    leads: np.ndarray  # each signal's leading path
    links: np.ndarray  # n x 2: a path, and the signal that it carries
    colouring: np.ndarray  # 2 x N x N: pattern and reach


@inline
def _respond(geometry: Geometry, wave: np.ndarray, response: np.ndarray) -> None:
    trace(geometry, wave)
    for n in range(len(response)):
        phase = geometry.turns[0] * geometry.paths[0, n]
        response[n] = complex(np.cos(phase), np.sin(phase))


@kernel
def respond(geometry: Geometry, waves: np.ndarray, responses: np.ndarray) -> None:
    """Fill K x N `responses`, with the phase 0 at the array's centre."""
    for k in range(len(waves)):
        _respond(geometry, waves[k], responses[k])


@kernel
def displace(geometry: Geometry, waves: np.ndarray, steps: np.ndarray, box: np.ndarray, moved: np.ndarray) -> None:
    """Fill `moved` with each of the waves after its step along the tangents."""
    for k in range(len(waves)):
        move(geometry, waves[k], steps[k], box, moved[k])


@inline
def first_flaw(model: Unknowns) -> int:
    """Where the gains begin in `values`."""
    return len(model.leads) + 2 * len(model.links) + 2


@inline
def tabulate(
    geometry: Geometry, model: Unknowns, table: np.ndarray, pairs: np.ndarray, weights: np.ndarray, noise: np.ndarray
) -> None:
    """Fill the table; each unknown's rows u and v of it and its c; and `noise` with Q and dQ / d colour.

    The rows are r of f_j, K of G a_k, K of sum_j conj(df_j / da_k) f_j, K D of G da_k, and N each of e_n, (C - Q) e_n
    and Q e_n. Entries that are always 0 are left alone.
    """
    values, sensors, flaws = model.values, table.shape[1], first_flaw(model)
    paths, signals, dimensions = len(model.waves), len(model.leads), len(geometry.tangents)
    moves, slopes, units = paths * dimensions, signals + 2 * paths, len(table) - 3 * sensors
    for n in range(sensors):
        size, phase = np.exp(values[flaws + n]), values[flaws + sensors + n]
        table[units, n] = complex(size * np.cos(phase), size * np.sin(phase))
    gains = table[units]
    for k in range(paths):
        _respond(geometry, model.waves[k], table[signals + k])
        for n in range(sensors):
            table[signals + k, n] *= gains[n]
            table[signals + paths + k, n] = 0.0
        for d in range(dimensions):
            i = k * dimensions + d
            pairs[i, 0], pairs[i, 1], weights[i] = slopes + i, signals + paths + k, 1.0
            for n in range(sensors):
                table[slopes + i, n] = (
                    complex(0.0, geometry.turns[0] * geometry.paths[1 + d, n]) * table[signals + k, n]
                )
    for j in range(signals):
        pairs[moves + j, 0], pairs[moves + j, 1], weights[moves + j] = j, j, 0.5
        amplitude = np.exp(0.5 * values[j])
        for n in range(sensors):
            table[j, n] = amplitude * table[signals + model.leads[j], n]
            i = flaws + 3 * sensors + 2 * (j * sensors + n)
            if i < len(values):
                table[j, n] += amplitude * gains[n] * complex(values[i], values[i + 1])
                _pair(pairs, weights, moves + i, units + n, j, amplitude * gains[n])
    for link in range(len(model.links)):
        k, j, i = model.links[link, 0], model.links[link, 1], signals + 2 * link
        amplitude = np.exp(0.5 * values[j])
        _pair(pairs, weights, moves + i, signals + k, j, amplitude + 0j)
        _add(table[j], amplitude * complex(values[i], values[i + 1]), table[signals + k])
    for j in range(signals):
        _add(table[signals + paths + model.leads[j]], np.exp(0.5 * values[j]) + 0j, table[j])
    for link in range(len(model.links)):
        k, j, i = model.links[link, 0], model.links[link, 1], signals + 2 * link
        _add(table[signals + paths + k], np.exp(0.5 * values[j]) * complex(values[i], -values[i + 1]), table[j])
    _fill_noise(model, noise)
    for n in range(sensors):
        for group in range(3):
            i = moves + flaws + group * sensors + n
            pairs[i, 0], pairs[i, 1] = units + n, units + n + max(group, 1) * sensors
            weights[i] = 0.5 + 0j if group == NOISE else complex(1 - group, group)
        for m in range(sensors):
            table[units + n, m] = 1.0 if m == n else 0.0
            table[units + sensors + n, m] = 0.0
            table[units + 2 * sensors + n, m] = noise[0, m, n]
        for j in range(signals):
            _add(table[units + sensors + n], table[j, n].conjugate(), table[j])


@inline
def _pair(pairs: np.ndarray, weights: np.ndarray, i: int, u: int, v: int, weight: complex) -> None:
    """For the real and the imaginary part of one complex unknown."""
    pairs[i, 0], pairs[i, 1], weights[i] = u, v, weight
    pairs[i + 1, 0], pairs[i + 1, 1], weights[i + 1] = u, v, 1j * weight


@inline
def _add(total: np.ndarray, weight: complex, vector: np.ndarray) -> None:
    for n in range(len(total)):
        total[n] += weight * vector[n]


@inline
def _fill_noise(model: Unknowns, noise: np.ndarray) -> None:
    sensors, flaws = noise.shape[1], first_flaw(model)
    level, colour = model.values[flaws - 2], model.values[flaws - 1]
    for n in range(sensors):
        noise[0, n, n] = np.exp(level + model.values[flaws + 2 * sensors + n])
        for m in range(n):
            pattern, reach = model.colouring[0, m, n], model.colouring[1, m, n]
            if pattern != 0:
                share = pattern * np.sqrt(noise[0, m, m].real * noise[0, n, n].real) * colour ** (reach - 1)
                noise[0, m, n] = noise[0, n, m] = share * colour
                noise[1, m, n] = noise[1, n, m] = share * reach


@inline
def weigh_prior(model: Unknowns, moves: int, cohesion: float, precision: np.ndarray, pull: np.ndarray) -> float:
    """Fill the precisions and the prior's gradient for as many unknowns as they hold, and return its exponent.

    `cohesion` is the precision of a further prior, on each ln p about their mean.
    """
    values, signals, flaws, sensors = model.values, len(model.leads), first_flaw(model), model.colouring.shape[1]
    mean = cost = 0.0
    for j in range(signals):
        mean += values[j] / signals
    for i in range(-moves, len(precision) - moves):
        offset = values[i] if i >= 0 else 0.0
        if i < 0:
            own = WAVE_PRECISION
        elif i < signals:
            own, offset = _POWER_PRECISION, offset - _POWER_CENTRE
        elif i < flaws - 2:
            own = _LINK_PRECISION
        elif i < flaws:
            own = _LEVEL_PRECISION if i == flaws - 2 else _COLOUR_PRECISION
        else:
            own = 1 / model.spreads[min((i - flaws) // sensors, DISTORTION)] ** 2
        precision[moves + i], pull[moves + i] = own, own * offset
        cost += 0.5 * own * offset * offset
        if 0 <= i < signals:
            pull[moves + i] += cohesion * (values[i] - mean)
            cost += 0.5 * cohesion * (values[i] - mean) * (values[i] - mean)
    return cost


@inline
def advance(
    geometry: Geometry, start: Unknowns, step: np.ndarray, share: float, scratch: np.ndarray, model: Unknowns
) -> None:
    """model = start + share step, with no unknown going further than a quadratic can be trusted. `scratch` is 3 x 4."""
    dimensions, sensors, flaws = len(geometry.tangents), geometry.places.shape[1], first_flaw(start)
    moves = len(start.waves) * dimensions
    for k in range(len(start.waves)):
        for d in range(4):
            scratch[0, d], scratch[1, d] = -2.0, 2.0
        for d in range(dimensions):
            scratch[2, d] = min(max(share * step[k * dimensions + d], -geometry.stride), geometry.stride)
        move(geometry, start.waves[k], scratch[2], scratch, model.waves[k])
    for i in range(len(step) - moves):
        change, group = share * step[moves + i], (i - flaws) // sensors
        # C is linear in a variance, not in its logarithm.
        if i < len(start.leads) or i == flaws - 2 or group == NOISE:
            model.values[i] = start.values[i] + np.log(max(1 + change, 0.05))
        else:
            model.values[i] = start.values[i] + min(max(change, -0.7), 0.7)
        if i == flaws - 1:
            model.values[i] = min(max(model.values[i], -_MOST_COLOUR), _MOST_COLOUR)
        if group == PHASE and abs(model.values[i]) > np.pi:
            model.values[i] -= 2 * np.pi * np.sign(model.values[i])
