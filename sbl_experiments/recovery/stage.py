"""The MAP stage, eq. (4) of Peter and Murthy (2019), which every Bayesian method and network here repeats.

For a prior covariance G and C = A G A^T + noise I, it finds

    u_l = A^T C^-1 y_l          H = A^T C^-1 A

so that the posterior has the mean G u_l and the covariance G - G H G. G may be banded, and the same bands of H are
returned; usually that is the diagonal, q. One elimination whitens A and Y together, W = R^-T A, and then H = W^T W.
Entries with no prior variance are left out of C, and so are the zeros of a matrix in echelon form.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.simd import WIDTH, fma, load, padded, padded_zeros, splat, store
from sbl_experiments.recovery.tiles import store_tile, tile_product, whiten
from sbl_experiments.support.jit import inline, kernel


class Operator(NamedTuple):
    """One real matrix, or one for each trial, padded both ways."""

    rows: np.ndarray  # matrices x M x N
    atoms: np.ndarray  # matrices x N x M, with only M padded
    band: int  # row i is zero from column i + band on

    @staticmethod
    def of(a: np.ndarray, band: int) -> "Operator":
        """From matrices x M x N."""
        count, height, length = a.shape
        rows, atoms = padded_zeros(count, padded(height), length), padded_zeros(count, length, height)
        rows[:, :height, :length], atoms[:, :, :height] = a, a.mT
        return Operator(rows, atoms, band)


class Scratch(NamedTuple):
    """Where the stage works."""

    work: np.ndarray  # slots x M x [C, Y, A, a spare tile]; with a slot for each problem, all W are left here
    live: np.ndarray  # the atoms that have a variance, and then their rows of G A^T
    counts: np.ndarray  # how many of those lie before each column
    inverse: np.ndarray
    line: np.ndarray

    @staticmethod
    def create(operator: Operator, vectors: int, slots: int = 1) -> "Scratch":
        """For problems in which this many `vectors` share a prior."""
        _, height, length = operator.rows.shape
        work = padded_zeros(slots, height, height + padded(vectors) + length + WIDTH)
        live, counts = padded_zeros(2, length, height), np.zeros(length + 1, np.int64)
        return Scratch(work, live, counts, padded_zeros(WIDTH, WIDTH), padded_zeros(length))


@kernel
def run_stage(
    operator: Operator,
    y: np.ndarray,
    noise: np.ndarray,
    trials: np.ndarray,
    prior: np.ndarray,
    scratch: Scratch,
    u: np.ndarray,
    h: np.ndarray,
) -> None:
    """Fill `u` (B x L x N) and `h` for these B `trials` of `y` (all trials x L x M).

    `prior` and `h` are B x groups x bands x N, with entry (n, n + d) at [d, n]. There is one group, or one a vector.
    """
    groups, columns = prior.shape[1], prior.shape[3]
    vectors, height = y.shape[1] // groups, scratch.work.shape[1]
    front = scratch.work.shape[2] - WIDTH - operator.rows.shape[2]
    for index in range(len(trials)):
        trial = trials[index]
        matrix = trial if len(operator.rows) > 1 else 0
        for group in range(groups):
            work = scratch.work[(index * groups + group) % len(scratch.work)]
            _covariance(operator.atoms[matrix], operator.band, prior[index, group], scratch, work)
            for m in range(height):
                work[m, m] += noise[trial]
                for j in range(0, min(columns, m - m % WIDTH + WIDTH - 1 + operator.band), WIDTH):
                    store(work, (m, front + j), load(operator.rows, (matrix, m, j)))
            for vector in range(vectors):
                for m in range(height):
                    work[m, height + vector] = y[trial, group * vectors + vector, m] if m < y.shape[2] else 0.0
            whiten(work, front + columns, front + operator.band, scratch.inverse)
            for vector in range(vectors):
                _correlate(work, front, height + vector, scratch.line, u[index, group * vectors + vector])
            for offset in range(h.shape[2]):
                _overlap(work, front, offset, scratch.line, h[index, group, offset])


@inline
def _covariance(atoms: np.ndarray, band: int, prior: np.ndarray, scratch: Scratch, work: np.ndarray) -> None:
    """The upper tiles of A G A^T."""
    columns, height = atoms.shape
    kept, scaled, count = scratch.live[0], scratch.live[1], 0
    for n in range(columns):
        for m in range(0, height, WIDTH):
            atom = load(atoms, (n, m))
            store(kept, (count, m), atom)
            store(scaled, (count, m), fma(splat(prior[0, n]), atom, splat(0.0)))
        for other in range(max(0, n + 1 - len(prior)), min(columns, n + len(prior)) if len(prior) > 1 else 0):
            weight = splat(prior[abs(other - n), min(other, n)] if other != n else 0.0)
            for m in range(0, height, WIDTH):
                store(scaled, (count, m), fma(weight, load(atoms, (other, m)), load(scaled, (count, m))))
        count += prior[0, n] != 0.0
        scratch.counts[n + 1] = count
    for i in range(0, height, WIDTH):
        reach = scratch.counts[min(columns, i + WIDTH - 1 + band)]
        for j in range(i, height, WIDTH):
            store_tile(work, i, j, tile_product(kept, i, scaled, j, 0, reach))


@inline
def _correlate(work: np.ndarray, front: int, column: int, line: np.ndarray, out: np.ndarray) -> None:
    """out = W^T work[:, column]."""
    for j in range(0, len(out), WIDTH):
        even = odd = splat(0.0)
        for m in range(0, len(work), 2):
            even = fma(splat(work[m, column]), load(work, (m, front + j)), even)
            odd = fma(splat(work[m + 1, column]), load(work, (m + 1, front + j)), odd)
        store(line, j, fma(splat(1.0), even, odd))
    for n in range(len(out)):
        out[n] = line[n]


@inline
def _overlap(work: np.ndarray, front: int, offset: int, line: np.ndarray, out: np.ndarray) -> None:
    """out[n] = w_n . w_(n + offset), for an offset of at most 8."""
    for j in range(0, len(out), WIDTH):
        even = odd = splat(0.0)
        for m in range(0, len(work), 2):
            even = fma(load(work, (m, front + j)), load(work, (m, front + j + offset)), even)
            odd = fma(load(work, (m + 1, front + j)), load(work, (m + 1, front + j + offset)), odd)
        store(line, j, fma(splat(1.0), even, odd))
    for n in range(len(out)):
        out[n] = line[n]
