"""Random supports. Each function gives a mask of trials x 1 x N if the vectors share it, or else trials x L x N."""

import numpy as np


def scattered(rng: np.random.Generator, counts: np.ndarray, columns: int) -> np.ndarray:
    """`counts[t]` entries of trial t, anywhere."""
    return _lowest(rng.random((len(counts), 1, columns)), counts)


def in_blocks(rng: np.random.Generator, counts: np.ndarray, columns: int, blocks: int) -> np.ndarray:
    """For random shares r_j that sum to 1, block j has ceil(K r_j) entries, somewhere in a segment of ceil(N r_j).

    The last block and segment take what is left, so there are at most `blocks` runs.
    """
    shares = 1 - rng.random((len(counts), blocks))
    shares /= shares.sum(axis=1, keepdims=True)
    wanted = np.ceil(counts[:, None] * shares).astype(int)
    sizes = _rationed(wanted, counts)
    slack = _rationed(np.ceil(columns * shares).astype(int) - wanted, columns - counts)
    starts = np.cumsum(sizes + slack, axis=1) - sizes - rng.integers(slack + 1)
    place = np.arange(columns) - starts[..., None]
    return ((place >= 0) & (place < sizes[..., None])).any(axis=1, keepdims=True)


def moving(rng: np.random.Generator, counts: np.ndarray, resting: np.ndarray, columns: int, vectors: int) -> np.ndarray:
    """`resting[t]` of trial t's entries stand still. The others move up one index a vector, and never meet those."""
    keys = rng.random((2, len(counts), 1, columns))
    keys[0, ..., columns - vectors + 1 :] = np.inf
    first = _lowest(keys[0], counts - resting)
    movers = np.concatenate([np.roll(first, shift, axis=2) for shift in range(vectors)], axis=1)
    return movers | _lowest(np.where(movers.any(axis=1, keepdims=True), np.inf, keys[1]), resting)


def jumping(
    rng: np.random.Generator, counts: np.ndarray, resting: np.ndarray, columns: int, vectors: int
) -> np.ndarray:
    """`resting[t]` of trial t's entries stand still, and the others are drawn anew for each vector."""
    still = scattered(rng, resting, columns)
    return _lowest(np.where(still, -1.0, rng.random((len(counts), vectors, columns))), counts)


def _lowest(keys: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(keys)) < counts[:, None, None]


def _rationed(wanted: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Grant each row's wishes in turn while its total lasts; the last takes the remainder."""
    return np.diff(np.minimum(np.cumsum(wanted[:, :-1], axis=1), totals[:, None]), prepend=0, append=totals[:, None])
