"""Real linear algebra in 8 x 8 tiles that stay in registers. All arrays are padded to whole tiles."""

from typing import Any

import numpy as np

from sbl_experiments.kernels.simd import WIDTH, fma, load, splat, store
from sbl_experiments.support.jit import inline


@inline
def tile_product(left: np.ndarray, i: int, right: np.ndarray, j: int, start: int, stop: int) -> Any:
    """The eight rows of left[start:stop, i:i+8]^T right[start:stop, j:j+8]."""
    r0 = r1 = r2 = r3 = r4 = r5 = r6 = r7 = splat(0.0)
    columns = left[:, i:]
    # Unsigned, so that indexing does not test for a negative index.
    for k in range(np.uint64(start), np.uint64(stop)):
        row = load(right, (k, j))
        r0, r1 = fma(splat(columns[k, 0]), row, r0), fma(splat(columns[k, 1]), row, r1)
        r2, r3 = fma(splat(columns[k, 2]), row, r2), fma(splat(columns[k, 3]), row, r3)
        r4, r5 = fma(splat(columns[k, 4]), row, r4), fma(splat(columns[k, 5]), row, r5)
        r6, r7 = fma(splat(columns[k, 6]), row, r6), fma(splat(columns[k, 7]), row, r7)
    return r0, r1, r2, r3, r4, r5, r6, r7


@inline
def store_tile(out: np.ndarray, i: int, j: int, tile: Any) -> None:
    """out[i:i+8, j:j+8] = tile."""
    for r in range(WIDTH):
        store(out, (i + r, j), tile[r])


@inline
def whiten(work: np.ndarray, length: int, band: int, inverse: np.ndarray) -> None:
    """Turn work[:, :length] = [C, B] into [scratch, R^-T B], where C = R^T R. Only C's upper tiles are read.

    Row i of `work` must be zero from column i + `band` on, and stays so. `inverse` is 8 x 8 scratch.
    """
    for i in range(0, len(work), WIDTH):
        end = min(length, i + WIDTH - 1 + band)
        for j in range(i, end, WIDTH):
            known = tile_product(work, i, work, j, min(i, max(0, j + 1 - band)), i)
            for r in range(WIDTH):
                store(work, (i + r, j), fma(splat(-1.0), known[r], load(work, (i + r, j))))
        strip = work[i : i + WIDTH]
        _invert_factor(strip, i, inverse)
        for j in range(i + WIDTH, end, WIDTH):
            store_tile(strip, 0, j, tile_product(inverse.T, 0, strip, j, 0, WIDTH))


@inline
def _invert_factor(strip: np.ndarray, j: int, inverse: np.ndarray) -> None:
    """inverse = R^-T for the tile R^T R at column j, by elimination."""
    zero = splat(0.0)
    for k in range(WIDTH):
        store(inverse, (k, 0), zero)
        inverse[k, k] = 1.0
    pivots = strip[:, j:]
    for k in range(WIDTH):
        reciprocal = 1.0 / pivots[k, k]
        row, inverse_row = load(strip, (k, j)), load(inverse, (k, 0))
        for r in range(k + 1, WIDTH):
            factor = splat(-reciprocal * pivots[k, r])
            store(strip, (r, j), fma(factor, row, load(strip, (r, j))))
            store(inverse, (r, 0), fma(factor, inverse_row, load(inverse, (r, 0))))
        store(inverse, (k, 0), fma(splat(np.sqrt(reciprocal)), inverse_row, zero))
