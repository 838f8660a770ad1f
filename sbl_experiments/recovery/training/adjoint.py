"""The MAP stage's backward pass, by hand.

With H = A^T C^-1 A = W^T W, the stage's outputs change with the variances as du_i/dg_j = -H_ij u_j and
dq_i/dg_j = -H_ij^2, and with a prior mean as du/dmean = -H.
The forward pass leaves W behind, so nothing is factorised again.
"""

import numpy as np

from sbl_experiments.kernels.simd import WIDTH, fma, load, pad_rows, padded_zeros, splat, store, total
from sbl_experiments.recovery.stage import Scratch
from sbl_experiments.recovery.system import System
from sbl_experiments.recovery.tiles import store_tile, tile_product
from sbl_experiments.support.jit import inline, kernel


def pull_back(
    system: System, scratch: Scratch, u: np.ndarray, u_slope: np.ndarray, q_slope: np.ndarray
) -> dict[str, np.ndarray]:
    """The loss's slopes along `g` and `mean`, from those along u and q. `scratch` has a slot for each problem."""
    problems, columns = len(scratch.work), system.columns
    slopes = pad_rows(u_slope.reshape(problems, -1, columns))
    through_q, strip = padded_zeros(problems, columns), padded_zeros(WIDTH, columns)
    band = system.dictionary.reduced[1].band
    _pull_back(scratch.work, band, slopes, pad_rows(q_slope.reshape(problems, columns)), strip, through_q)
    mean_slope = -slopes[..., :columns]
    g_slope = (mean_slope * u.reshape(mean_slope.shape)).sum(axis=1) - through_q[:, :columns]
    return {"g": g_slope.reshape(q_slope.shape), "mean": mean_slope.reshape(u.shape)}


@kernel
def _pull_back(
    works: np.ndarray, band: int, u_slope: np.ndarray, q_slope: np.ndarray, strip: np.ndarray, out: np.ndarray
) -> None:
    front = works.shape[2] - WIDTH - out.shape[1]
    along = np.empty(works.shape[1])
    for problem in range(len(works)):
        for vector in range(u_slope.shape[1]):
            _through_u(works[problem], front, u_slope[problem, vector], along)
        if q_slope[problem].any():
            _through_q(works[problem], front, band, q_slope[problem], strip, out[problem])


@inline
def _through_u(work: np.ndarray, front: int, slope: np.ndarray, along: np.ndarray) -> None:
    """slope = W^T W slope."""
    for m in range(len(work)):
        terms = splat(0.0)
        for j in range(0, len(slope), WIDTH):
            terms = fma(load(work, (m, front + j)), load(slope, j), terms)
        along[m] = total(terms)
    for j in range(0, len(slope), WIDTH):
        terms = splat(0.0)
        for m in range(len(work)):
            terms = fma(splat(along[m]), load(work, (m, front + j)), terms)
        store(slope, j, terms)


@inline
def _through_q(work: np.ndarray, front: int, band: int, slope: np.ndarray, strip: np.ndarray, out: np.ndarray) -> None:
    """out += (H * H) slope, from the upper tiles of H, a strip at a time."""
    zero = splat(0.0)
    for i in range(0, len(out), WIDTH):
        for j in range(i, len(out), WIDTH):
            store_tile(strip, 0, j, tile_product(work, front + i, work, front + j, max(0, j + 1 - band), len(work)))
        for r in range(WIDTH):
            mirrored, weight = zero, splat(slope[i + r])
            for j in range(i, len(out), WIDTH):
                squares = fma(load(strip, (r, j)), load(strip, (r, j)), zero)
                store(out, j, fma(weight, squares, load(out, j)))
                if j > i:
                    mirrored = fma(squares, load(slope, j), mirrored)
            strip[r, i] = total(mirrored)
        for r in range(WIDTH):
            out[i + r] += strip[r, i]
