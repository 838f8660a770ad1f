"""Algorithm 4 of Li et al. (2024), in which all bins have the same amplitudes.

Eq. (57) stacks the bins into one dictionary Psi of N J rows. Those rows sample one aperture more and more densely, so
Psi's rank stays near twice the aperture in wavelengths, plus a dozen, however many bins there are. The iteration runs
in an orthonormal basis of its range. Outside it the covariance is the noise alone, and only the data's energy matters.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.block_model import (
    START_NOISE,
    Ascent,
    Posterior,
    Schedule,
    advance,
    start_ascent,
    temporal_modes,
)
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.doa.read_out import Refinement, refine_points
from sbl_experiments.kernels.linalg import abs2, invert_hermitian, product
from sbl_experiments.kernels.peaks import PeakFit, peaks_moved, residual_noise
from sbl_experiments.kernels.simd import pad_rows, padded_zeros
from sbl_experiments.kernels.waves import Geometry
from sbl_experiments.support.jit import inline, kernel

# Singular values below this share of the largest are dropped, which changes the variances by about that share.
_RANK_CUT = 1e-8


class _Range(NamedTuple):
    """Psi in the basis of its range, of dimension r, in the layouts that the products want."""

    atoms: np.ndarray  # M x r
    adjoint: np.ndarray  # their conjugates, padded
    conjugate: np.ndarray  # r x M, padded
    height: int  # N J


class _Scratch(NamedTuple):
    """For one step. Square matrices are transposed, as the data are rows."""

    weighted: np.ndarray  # the atoms times their variances
    signal: np.ndarray  # Psi G Psi^H
    inverse: np.ndarray
    factor: np.ndarray
    mean_inverse: np.ndarray  # mean_l lam_l C_l^-1
    solved: np.ndarray  # row l is C_l^-1 y_l
    seen: np.ndarray  # rows x M
    q: np.ndarray
    z: np.ndarray


def stacked_bytes(problem: Problem) -> int:
    """About what Psi and its singular vectors take."""
    dictionary = problem.dictionary
    return 16 * dictionary.points * (3 * dictionary.bins * dictionary.sensors + problem.snapshots)


def refine_stacked(x: np.ndarray, problem: Problem, points: np.ndarray, kind: Refinement) -> np.ndarray:
    """Eq. (66): the stacked bins are one long array, with each bin's sensors at their places in its wavelengths."""
    dictionary = problem.dictionary
    places = np.kron(dictionary.manifold.wavenumbers[:, None], dictionary.in_frame - dictionary.in_frame[0])
    geometry = Geometry.of(places, replace(dictionary.manifold, wavenumbers=np.ones(1)))
    return refine_points(x.reshape(len(x), 1, -1, x.shape[3]).mT, geometry, problem, points, kind)


def locate_stacked(x: np.ndarray, beta: complex, problem: Problem, schedule: Schedule, use_residual: bool) -> Found:
    """Eqs. (58)-(65) for trials x J x N x L frames."""
    bins, points = problem.dictionary.bins, problem.dictionary.points
    basis, dictionary = _compressed(problem.dictionary)
    lam, modes = temporal_modes(beta, x.shape[3]) if beta else (np.ones(1), None)
    y = np.multiply((x if modes is None else x @ modes.conj()).mT, x.shape[3] ** -0.5, order="C")
    stacked = y.swapaxes(1, 2).reshape(len(y), -1, dictionary.height)
    inside = stacked @ basis.conj()
    outside = np.square((stacked - inside @ basis.T).view(float)).sum(axis=(1, 2))
    rank = basis.shape[1]
    if len(lam) == 1 and inside.shape[1] > rank:
        inside = np.ascontiguousarray(np.linalg.qr(inside, mode="r"))
    g = np.sum(np.abs(inside @ dictionary.conjugate) ** 2, axis=1) / (dictionary.height * points)
    state = Posterior(g, np.full(len(y), START_NOISE), np.zeros(len(y), np.int64))
    rows, power = inside.shape[1], np.empty_like(g)
    scratch = _Scratch._make(
        [
            padded_zeros(points, rank, dtype=complex),
            *padded_zeros(4, rank, rank, dtype=complex),
            padded_zeros(rows, rank, dtype=complex),
            padded_zeros(max(rows, rank), points, dtype=complex),
            *padded_zeros(2, points),
        ]
    )
    fit = PeakFit.create(problem.dictionary.grid.neighbours, problem.sources, rank, rows)
    ascent = Ascent.create(points, not (use_residual and problem.sources < rank))
    _iterate(inside, outside, lam, dictionary, scratch, fit, schedule, ascent, state, power)
    return Found.at_peaks(g, problem, state.steps, np.broadcast_to(power[:, None], (len(y), bins, power.shape[1])))


@lru_cache(maxsize=1)
def _compressed(dictionary: Dictionary) -> tuple[np.ndarray, _Range]:
    from_first = dictionary.steering * dictionary.steering[:, :1].conj()
    basis, values, rest = np.linalg.svd(from_first.reshape(-1, dictionary.points), full_matrices=False)
    rank = np.count_nonzero(values > _RANK_CUT * values[0])
    psi = values[:rank, None] * rest[:rank]
    return basis[:, :rank], _Range(psi.T.copy(), pad_rows(psi.T.conj()), pad_rows(psi.conj()), len(basis))


@inline
def _evidence(
    dictionary: _Range, work: _Scratch, g: np.ndarray, noise: float, y: np.ndarray, lam: np.ndarray
) -> tuple[float, float]:
    """Fill q and z, each weighted by lam; return mean_l tr C_l^-1 and sum_l ||C_l^-1 y_l||^2, within the range."""
    points, rank = dictionary.atoms.shape
    size = len(y) // len(lam)
    for m in range(points):
        work.q[m] = work.z[m] = 0.0
        for i in range(rank):
            atom = dictionary.adjoint[m, i]
            work.weighted[m, i] = complex(g[m] * atom.real, -g[m] * atom.imag)
    product(dictionary.adjoint.T, work.weighted, work.signal, rank, points, 1.0)
    trace = energy = 0.0
    for group in range(len(lam)):
        for i in range(rank):
            for k in range(rank):
                work.inverse[i, k] = lam[group] * work.signal[i, k]
            work.inverse[i, i] += noise
        invert_hermitian(work.inverse, work.factor, rank)
        for i in range(rank):
            trace += work.inverse[i, i].real / len(lam)
            for k in range(rank):
                earlier = work.mean_inverse[i, k] if group else 0j
                work.mean_inverse[i, k] = earlier + lam[group] / len(lam) * work.inverse[i, k]
        product(y[group * size :], work.inverse, work.solved, size, rank, 1.0)
        product(work.solved, dictionary.conjugate, work.seen, size, rank, 1.0)
        for row in range(size):
            for i in range(rank):
                energy += abs2(work.solved[row, i])
            for m in range(points):
                work.z[m] += lam[group] * abs2(work.seen[row, m])
    product(work.mean_inverse, dictionary.conjugate, work.seen, rank, rank, 1.0)
    for i in range(rank):
        for m in range(points):
            work.q[m] += (dictionary.conjugate[i, m].conjugate() * work.seen[i, m]).real
    return trace, energy


@kernel
def _iterate(
    y: np.ndarray,
    outside: np.ndarray,
    lam: np.ndarray,
    dictionary: _Range,
    work: _Scratch,
    fit: PeakFit,
    schedule: Schedule,
    ascent: Ascent,
    state: Posterior,
    power: np.ndarray,
) -> None:
    rank = dictionary.atoms.shape[1]
    sources = len(fit.cells)
    for trial in range(len(y)):
        g, noise = state.g[trial], state.noise[trial]
        fit.last_cells[0] = -1
        start_ascent(ascent, g, noise)
        for _ in range(schedule.max_iter):
            state.steps[trial] += 1
            trace, energy = _evidence(dictionary, work, g, noise, y[trial], lam)
            for m in range(len(g)):
                power[trial, m] = g[m] * g[m] * work.z[m]
            trace += (dictionary.height - rank) / noise
            energy += outside[trial] / noise**2
            noise, settled = advance(ascent, schedule, g, work.q, work.z, noise, trace, energy, dictionary.height)
            if not ascent.learns_noise and peaks_moved(fit, g):
                left = (rank - sources) * residual_noise(fit, dictionary.atoms, y[trial])
                noise = (left + outside[trial]) / (dictionary.height - sources)
            if settled:
                break
