"""Scoring for the tasks that find directions."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from sbl_experiments.doa.solver import Directions
from sbl_experiments.experiments.statistics import Arrays, Bound, Metric
from sbl_experiments.experiments.tasks.base import TIME, Task

OUTLIER_DEG = 5.0


def pair(true_deg: np.ndarray, estimate_deg: np.ndarray) -> np.ndarray:
    """Reorder each trial's estimates for the least squared error, which on a line matches them by rank."""
    return np.take_along_axis(np.sort(estimate_deg), np.argsort(np.argsort(true_deg)), axis=-1)


def errors_deg(rows: Arrays) -> np.ndarray:
    """trials x K absolute errors."""
    return np.abs(rows["estimate_deg"] - rows["true_deg"])


def _separated(rows: Arrays) -> np.ndarray:
    """Every error is under half the smallest gap between sources."""
    gap = np.diff(np.sort(rows["true_deg"])).min(
        axis=1, initial=2 * OUTLIER_DEG if rows["true_deg"].shape[1] < 2 else 180
    )
    return errors_deg(rows).max(axis=1) < gap / 2


class DirectionTask(Task):
    """Subclasses draw `true_deg`."""

    scalar_columns = ("crb_deg2", "conditional_crb_deg2")
    list_columns = ("true_deg", "estimate_deg")
    pictures: ClassVar[tuple[str, ...]] = ("spectra", "bias")
    trial_picture = "spectra"
    metrics = {  # noqa: RUF012
        "rmse": Metric(
            "rmse_deg",
            "RMSE (degrees)",
            "root mean",
            lambda rows: np.mean(errors_deg(rows) ** 2, axis=1),
            (
                Bound("conditional_crb_deg", "Conditional CRB", "conditional_crb_deg2"),
                Bound("crb_deg", "Stochastic CRB", "crb_deg2"),
            ),
            floor=1e-6,
        ),
        "median": Metric("median_abs_deg", "Median error (degrees)", "median", errors_deg, floor=1e-6),
        "outliers": Metric(
            "outlier_rate",
            f"Share of trials over {OUTLIER_DEG:g} degrees off",
            "rate",
            lambda rows: errors_deg(rows).max(axis=1) > OUTLIER_DEG,
        ),
        "resolution": Metric("resolution_rate", "Probability of resolution", "rate", _separated, higher_is_better=True),
        "time": TIME,
    }
    axis_labels = {  # noqa: RUF012
        "snr_db": "SNR (dB)",
        "sensors": "Sensors, N",
        "snapshots": "Snapshots, L",
        "sources": "Sources, K",
        "spacing": "Spacing (wavelengths)",
        "grid_step_deg": "Grid step (degrees)",
        "separation_deg": "Separation (degrees)",
        "correlation": "Temporal correlation, |β|",
        "correlation_phase_deg": "Phase of β (degrees)",
        "position_error": "Position error (wavelengths)",
    }

    @abstractmethod
    def bounds(self, scenario: Any, data: Arrays) -> tuple[np.ndarray | float, np.ndarray | float]:
        """The stochastic and the conditional bound's mean variance, for each trial or for all; NaN if there is none."""

    def reference(self, scenario: Any, data: Arrays) -> Arrays:
        variances = (np.nan, np.nan) if scenario.angles_can_degenerate else self.bounds(scenario, data)
        columns = (np.broadcast_to(variance, len(data["x"])) for variance in variances)
        return {"true_deg": data["true_deg"], **dict(zip(self.scalar_columns, columns, strict=True))}

    def score(self, data: Arrays, answer: Directions) -> Arrays:
        paired = pair(data["true_deg"], answer.angles_deg)
        return {"estimate_deg": paired, "iterations": answer.iterations, "resolved": answer.resolved}


def user_directions(value: Any, sources: int) -> Directions:
    """Check what a user's function returned for one trial."""
    angles = np.asarray(getattr(value, "angles_deg", value))
    if angles.dtype.kind not in "iuf" or angles.size != sources:
        got = "None" if value is None else f"{angles.size} values of type {angles.dtype}"
        raise ValueError(f"the function must return {sources} real angles in degrees, but returned {got}")
    return Directions(angles.astype(float).reshape(1, sources), np.ones(1, bool), np.zeros(1, int))
