"""The errors of sparse recovery, and the names of its scenario's keys."""

from sbl_experiments.experiments.metrics.view import TIME, View
from sbl_experiments.experiments.statistics import Metric

# A relative error of 0.1%. Below it, the noise floor decides more than the method does.
EXACT = 1e-6

_METRICS = {
    "mse": Metric("relative_mse", "Relative MSE", "mean", lambda rows: rows["relative_squared_error"], floor=EXACT),
    "failure": Metric("failure_rate", "Failure rate", "rate", lambda rows: rows["support_missed"]),
    "inexact": Metric(
        "inexact_rate",
        "Share of trials over 0.1% off",
        "rate",
        lambda rows: rows["relative_squared_error"] > EXACT,
    ),
    "time": TIME,
}
_AXIS_LABELS = {
    "nonzeros": "Non-zeros, K",
    "rows": "Measurements, M",
    "columns": "Signal length, N",
    "vectors": "Vectors, L",
    "still": "Share that stands still",
    "correlation": "Correlation of neighbouring columns",
    "blur_width": "Width of the blur (entries)",
    "snr_db": "SNR (dB)",
}

VIEW = View(_METRICS, _AXIS_LABELS, pictures=("signals", "weights"), trial_picture="signals")
