"""Match estimates to the true sources."""

import itertools
import math

import numpy as np

from sbl_experiments.model.placement import TRUTHS
from sbl_experiments.model.spaces import Space

WORST_DEG = 180.0
_FEW_PAIRINGS = 24
ESTIMATES = {coordinate: name.replace("true", "estimate") for coordinate, name in TRUTHS.items()}


def pair(space: Space, truths: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Reorder trials x K points for the least squared error, which on a line matches them by rank.

    Where the array cannot tell a point from its mirror image, the one on the side of its source stands for both.
    """
    trials = np.arange(len(points))[:, None]
    if space.broadside and not space.near:
        return np.sort(points, axis=1)[trials, np.argsort(np.argsort(truths[..., 0]))]
    return _assigned(space, truths, points, np.ones(points.shape[:2], bool))[0]


def pair_any(space: Space, truths: np.ndarray, points: np.ndarray, found: np.ndarray) -> np.ndarray:
    """As `pair`, where a truth may be NaN and only each trial's first `found` points stand.

    The first K places hold the sources' estimates, and the points that are left over follow. Empty places are masked.
    """
    (trials, sources, coordinates), rows = truths.shape, np.arange(len(truths))[:, None]
    width = max(sources, points.shape[1])
    points = np.concatenate([points, np.full((trials, width - points.shape[1], coordinates), np.nan)], axis=1)
    stands = np.arange(width) < found[:, None]
    paired, chosen = _assigned(space, truths, points, stands)
    used = stands[rows, chosen] & ~np.isnan(truths[..., 0])
    stands[rows, chosen] &= ~used
    left = np.argsort(~stands, axis=1, kind="stable")[:, : stands.sum(axis=1).max()]
    whole, there = np.hstack([paired, points[rows, left]]), np.hstack([used, stands[rows, left]])
    return np.ma.array(whole, mask=np.repeat(~there[..., None], coordinates, axis=2))


def covered_share(
    space: Space, truths: np.ndarray, paired: np.ndarray, points: np.ndarray, std_deg: np.ndarray
) -> np.ndarray:
    """For each trial, the share of its sources whose angle is within two deviations of their `paired` estimate.

    `std_deg` is in the order of `points`. A source with no estimate is not covered, and a trial with no source is.
    """
    if not std_deg.size:
        return np.isnan(truths[..., 0]).all(axis=1).astype(float)
    paired = np.ma.filled(paired, np.nan)[:, : truths.shape[1]]
    sides = np.stack([points, space.mirrored(points)] if space.has_mirror else [points])
    gaps = np.nan_to_num(space.distance(paired[:, :, None], sides[:, :, None]), nan=WORST_DEG).min(axis=0)
    errors = np.abs((paired[..., 0] - truths[..., 0] + 180) % 360 - 180)
    missed = ~np.isnan(truths[..., 0]) & ~(errors <= 2 * np.take_along_axis(std_deg, gaps.argmin(axis=2), axis=1))
    return 1 - missed.sum(axis=1) / np.maximum(np.sum(~np.isnan(truths[..., 0]), axis=1), 1)


def _assigned(
    space: Space, truths: np.ndarray, points: np.ndarray, stands: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A point for each truth, and its index. One that does not stand is taken only when no other is left."""
    trials = np.arange(len(points))[:, None]
    with np.errstate(all="ignore"):  # a user's method may return anything
        sides = np.stack([points] if space.shell or space.broadside else [points, space.mirrored(points)])
        errors = np.nan_to_num(space.distance(truths[:, :, None], sides[:, :, None]), nan=WORST_DEG)
        costs = errors.min(axis=0) ** 2
        if space.near:  # so that sources in one direction are told apart by their ranges
            costs += (
                np.degrees(np.nan_to_num(space.waves(truths)[:, :, None, 3] - space.waves(points)[:, None, :, 3])) ** 2
            )
    chosen = assign(np.where(stands[:, None] & ~np.isnan(truths[..., :1]), costs, 4 * WORST_DEG**2))
    return sides[errors.argmin(axis=0)[trials, np.arange(truths.shape[1]), chosen], trials, chosen], chosen


def assign(costs: np.ndarray) -> np.ndarray:
    """For trials x K x W costs, K <= W: trials x K different columns, with the least sum."""
    trials, rows, columns = costs.shape
    if math.perm(columns, rows) <= _FEW_PAIRINGS:
        pairings = np.array(list(itertools.permutations(range(columns), rows)))
        totals = np.zeros((trials, len(pairings)))
        for row in range(rows):
            totals += costs[:, row, pairings[:, row]]
        return pairings[totals.argmin(axis=1)]
    from scipy.optimize import linear_sum_assignment

    return np.array([linear_sum_assignment(cost)[1] for cost in costs], int).reshape(trials, rows)
