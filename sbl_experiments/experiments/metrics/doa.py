"""The errors of directions, and the names of a scene's keys."""

import numpy as np

from sbl_experiments.experiments.metrics import counting
from sbl_experiments.experiments.metrics.counting import apart_deg, counts
from sbl_experiments.experiments.metrics.view import TIME, View
from sbl_experiments.experiments.statistics import Arrays, Bound, Metric
from sbl_experiments.experiments.tasks.pairing import WORST_DEG

OUTLIER_DEG = 5.0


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


def _separated(rows: Arrays) -> np.ndarray:
    """Every error is under half the smallest gap between sources."""
    gap = np.nan_to_num(separations_deg(rows), nan=2 * OUTLIER_DEG)
    return errors_deg(rows).max(axis=1) < gap / 2


def _wrapped_squares(rows: Arrays) -> np.ndarray:
    """Each trial's mean squared error with broadside angles on a circle of 180 degrees, where +90 is -90.

    On a circle the best pairing is one of the cyclic shifts of the sorted angles. A trial with a wrong or varying
    count keeps its plain error.
    """
    plain, truths = np.mean(errors_deg(rows) ** 2, axis=1), np.sort(rows["true_deg"])
    estimates = np.sort((rows["estimate_deg"][:, : truths.shape[1]] + 90) % 180 - 90)
    shifts = (np.roll(estimates, shift, axis=1) for shift in range(truths.shape[1]))
    wrapped = np.min([np.mean(((shifted - truths + 90) % 180 - 90) ** 2, axis=1) for shifted in shifts], axis=0)
    return np.where(np.equal(*counts(rows)), np.fmin(wrapped, plain), plain)


def _range_errors(rows: Arrays) -> np.ndarray:
    if "true_range" not in rows:
        return np.full(len(rows["true_deg"]), np.nan)
    squares = (rows["estimate_range"][:, : rows["true_range"].shape[1]] - rows["true_range"]) ** 2
    # With the wrong count, every source is as far off as its range.
    squares = np.where(np.equal(*counts(rows))[:, None], squares, rows["true_range"] ** 2)
    return np.nansum(squares, axis=1) / np.maximum(counts(rows)[0], 1)


_METRICS = {
    "rmse": Metric(
        "rmse_deg",
        "RMSE (degrees)",
        "root mean",
        lambda rows: np.mean(errors_deg(rows) ** 2, axis=1),
        (
            Bound("conditional_crb_deg", "Conditional CRB", "conditional_crb_deg2"),
            Bound("crb_deg", "Stochastic CRB", "crb_deg2"),
            Bound("uncorrelated_crb_deg", "Uncorrelated CRB", "uncorrelated_crb_deg2"),
        ),
        floor=1e-6,
    ),
    # For a half-wavelength line, whose responses at the two endfires are the same.
    "wrapped": Metric(
        "wrapped_rmse_deg",
        "RMSE with ±90° joined (degrees)",
        "root mean",
        _wrapped_squares,
        floor=1e-6,
        on_request=True,
    ),
    "median": Metric("median_abs_deg", "Median error (degrees)", "median", errors_deg, floor=1e-6),
    "outliers": Metric(
        "outlier_rate",
        f"Share of trials over {OUTLIER_DEG:g} degrees off",
        "rate",
        lambda rows: errors_deg(rows).max(axis=1) > OUTLIER_DEG,
    ),
    "resolution": Metric("resolution_rate", "Probability of resolution", "rate", _separated, higher_is_better=True),
    "range": Metric(
        "range_rmse",
        "Range RMSE (wavelengths)",
        "root mean",
        _range_errors,
        (Bound("range_crb", "Stochastic CRB", "range_crb2"),),
        optional=True,
    ),
    **counting.METRICS,
    "time": TIME,
}
_AXIS_LABELS = {
    "snr_db": "SNR (dB)",
    "sensors": "Sensors, N",
    "snapshots": "Snapshots, L",
    "sources": "Sources, K",
    "spacing": "Spacing (wavelengths)",
    "grid_step_deg": "Grid step (degrees)",
    "separation_deg": "Separation (degrees)",
    "correlation": "Temporal correlation, |β|",
    "correlation_phase_deg": "Phase of β (degrees)",
    "elevations_deg": "Elevation (degrees)",
    "ranges": "Range (wavelengths)",
    "position_error": "Position error (wavelengths)",
    "gain_error_db": "Gain error (dB)",
    "phase_error_deg": "Phase error (degrees)",
    "noise_spread_db": "Spread of the noise levels (dB)",
    "noise_correlation": "Noise correlation of neighbours",
    "noise_shape": "Shape of the noise",
    "dead_sensors": "Dead sensors",
    "bits": "Bits",
}

VIEW = View(_METRICS, _AXIS_LABELS, pictures=("spectra", "bias"), trial_picture="spectra")
