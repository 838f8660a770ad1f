"""Match estimates to the true sources, and measure how far apart they are."""

import numpy as np

from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.model.placement import TRUTHS
from sbl_experiments.model.spaces import Space, angle_between, unit_vectors

ESTIMATES = {coordinate: name.replace("true", "estimate") for coordinate, name in TRUTHS.items()}


def pair(space: Space, truths: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Reorder trials x K points for the least squared error, which on a line matches them by rank.

    Where the array cannot tell a point from its mirror image, the one on the side of its source stands for both.
    """
    trials = np.arange(len(points))[:, None]
    if space.broadside and not space.near:
        return np.sort(points, axis=1)[trials, np.argsort(np.argsort(truths[..., 0]))]
    from scipy.optimize import linear_sum_assignment

    with np.errstate(all="ignore"):  # a user's method may return anything
        sides = np.stack([points, space.mirrored(points)] if space.has_mirror else [points])
        errors = np.nan_to_num(space.distance(truths[:, :, None], sides[:, :, None]), nan=180.0)
        costs = errors.min(axis=0) ** 2
        if space.near:  # so that sources in one direction are told apart by their ranges
            costs += (
                np.degrees(np.nan_to_num(space.waves(truths)[:, :, None, 3] - space.waves(points)[:, None, :, 3])) ** 2
            )
    chosen = np.array([linear_sum_assignment(cost)[1] for cost in costs])
    return sides[errors.argmin(axis=0)[trials, np.arange(truths.shape[1]), chosen], trials, chosen]


def errors_deg(rows: Arrays) -> np.ndarray:
    """trials x K great-circle angles from the estimates to the truths."""
    return _apart(
        rows["true_deg"], rows["estimate_deg"], rows.get("true_elevation_deg"), rows.get("estimate_elevation_deg")
    )


def separations_deg(rows: Arrays) -> np.ndarray:
    """Each trial's least angle between two of its sources."""
    first, second = np.triu_indices(rows["true_deg"].shape[1], 1)
    angles, elevations = rows["true_deg"], rows.get("true_elevation_deg")
    heights = (None, None) if elevations is None else (elevations[:, first], elevations[:, second])
    return _apart(angles[:, first], angles[:, second], *heights).min(axis=1)


def _apart(
    first: np.ndarray, second: np.ndarray, first_elevation: np.ndarray | None, second_elevation: np.ndarray | None
) -> np.ndarray:
    if first_elevation is None or second_elevation is None or np.isnan(first_elevation).all():
        turn = np.abs(first - second) % 360
        return np.minimum(turn, 360 - turn)
    return angle_between(unit_vectors(first, first_elevation), unit_vectors(second, second_elevation))
