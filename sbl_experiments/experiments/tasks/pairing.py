"""Match estimates to the true sources, and measure how far apart they are."""

import numpy as np

from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.tasks.counting import apart_deg, assign, counts
from sbl_experiments.model.placement import TRUTHS
from sbl_experiments.model.spaces import Space

WORST_DEG = 180.0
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


def _assigned(
    space: Space, truths: np.ndarray, points: np.ndarray, stands: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A point for each truth, and its index. One that does not stand is taken only when no other is left."""
    trials = np.arange(len(points))[:, None]
    with np.errstate(all="ignore"):  # a user's method may return anything
        sides = np.stack([points, space.mirrored(points)] if space.has_mirror else [points])
        errors = np.nan_to_num(space.distance(truths[:, :, None], sides[:, :, None]), nan=WORST_DEG)
        costs = errors.min(axis=0) ** 2
        if space.near:  # so that sources in one direction are told apart by their ranges
            costs += (
                np.degrees(np.nan_to_num(space.waves(truths)[:, :, None, 3] - space.waves(points)[:, None, :, 3])) ** 2
            )
    chosen = assign(np.where(stands[:, None] & ~np.isnan(truths[..., :1]), costs, 4 * WORST_DEG**2))
    return sides[errors.argmin(axis=0)[trials, np.arange(truths.shape[1]), chosen], trials, chosen], chosen


def errors_deg(rows: Arrays) -> np.ndarray:
    """trials x K great-circle angles from the estimates to the truths.

    A trial with the wrong count is the worst answer. An absent source takes its trial's root-mean-square error, and
    so changes neither that nor the largest.
    """
    places = np.s_[:, : rows["true_deg"].shape[1]]
    errors = apart_deg(rows, ("true", places), ("estimate", places))
    if errors.shape == rows["estimate_deg"].shape and not np.isnan(errors).any():
        return errors
    sources, estimates = counts(rows)
    typical = np.sqrt(np.nansum(errors**2, axis=1) / np.maximum(sources, 1))[:, None]
    return np.where((sources == estimates)[:, None], np.where(np.isnan(errors), typical, errors), WORST_DEG)


def separations_deg(rows: Arrays) -> np.ndarray:
    """Each trial's least angle between two of its sources; NaN if it has fewer than two."""
    first, second = np.triu_indices(rows["true_deg"].shape[1], 1)
    gaps = apart_deg(rows, ("true", np.s_[:, first]), ("true", np.s_[:, second]))
    return np.fmin.reduce(gaps, axis=1, initial=np.nan)
