"""Scores for answers with any number of sources. NaN stands for a source or an estimate that is not there."""

from typing import Any

import numpy as np

from sbl_experiments.experiments.statistics import Arrays, Metric
from sbl_experiments.experiments.tasks.pairing import assign
from sbl_experiments.model.spaces import angle_between, unit_vectors

# An estimate farther than this from a source does not detect it.
CUT_OFF_DEG = 5.0
_PIECE_ENTRIES = 2**18


def apart_deg(rows: Arrays, *ends: tuple[str, Any]) -> np.ndarray:
    """Great-circle angles between two sets of points, each given as `true` or `estimate` and an index into those."""
    angles = [rows[f"{kind}_deg"][index] for kind, index in ends]
    if "true_elevation_deg" not in rows or np.isnan(rows["true_elevation_deg"]).all():
        turn = np.abs(angles[0] - angles[1]) % 360
        return np.minimum(turn, 360 - turn)
    elevations = [rows[f"{kind}_elevation_deg"][index] for kind, index in ends]
    return angle_between(*map(unit_vectors, angles, elevations))


def counts(rows: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's number of sources, and of estimates."""
    sources, estimates = (np.sum(~np.isnan(rows[name]), axis=1) for name in ("true_deg", "estimate_deg"))
    return sources, estimates


def _detections(rows: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's number of sources with their own estimate within the cut-off, and the sum of those squared errors.

    The pairing is the one that gives the least GOSPA. It is kept in `rows`, since three metrics need it.
    """
    if "detections" not in rows:
        limit, places = CUT_OFF_DEG**2, np.s_[:, : rows["true_deg"].shape[1]]
        costs = np.fmin(apart_deg(rows, ("true", places), ("estimate", places)) ** 2, limit)
        # The stored pairing has the least squares, so it is the best here too unless giving up a pair could pay.
        doubtful = np.flatnonzero(costs.sum(axis=1) >= limit)
        step = max(1, _PIECE_ENTRIES // rows["estimate_deg"].shape[1] ** 2)
        for some in (doubtful[start : start + step] for start in range(0, len(doubtful), step)):
            table = np.fmin(
                apart_deg(rows, ("true", np.s_[some, :, None]), ("estimate", np.s_[some, None])) ** 2, limit
            )
            costs[some] = np.take_along_axis(table, assign(table)[..., None], axis=2)[..., 0]
        hits = costs < limit
        rows["detections"] = np.stack([hits.sum(axis=1), (hits * costs).sum(axis=1)], axis=1)
    return rows["detections"][:, 0], rows["detections"][:, 1]


def _gospa_squared(rows: Arrays) -> np.ndarray:
    """Rahmathullah, Garcia-Fernandez and Svensson (2017), with p = alpha = 2: a miss or a false alarm costs c^2 / 2."""
    detected, squares = _detections(rows)
    return squares + CUT_OFF_DEG**2 / 2 * (np.add(*counts(rows)) - 2 * detected)


METRICS = {
    "count": Metric(
        "count_right_rate",
        "Share of trials with the right count",
        "rate",
        lambda rows: np.equal(*counts(rows)),
        higher_is_better=True,
    ),
    "detection": Metric(
        "detection_rate",
        "Share of trials with every source detected",
        "rate",
        lambda rows: _detections(rows)[0] == counts(rows)[0],
        higher_is_better=True,
    ),
    "false_alarms": Metric(
        "false_alarm_rate",
        "Share of trials with a false alarm",
        "rate",
        lambda rows: _detections(rows)[0] < counts(rows)[1],
    ),
    "coverage": Metric(
        "coverage_rate",
        "Share of errors within two deviations",
        "rate",
        lambda rows: rows["covered"],
        higher_is_better=True,
        on_request=True,
    ),
    "gospa": Metric("gospa_deg", "GOSPA (degrees)", "root mean", _gospa_squared, floor=1e-6),
}
