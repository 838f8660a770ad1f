"""What the tasks that find directions share: all but the size of their data and a user's arguments."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Problem, dictionary_of
from sbl_experiments.experiments.statistics import Arrays, Bound, Metric
from sbl_experiments.experiments.tasks.base import TIME, Task
from sbl_experiments.experiments.tasks.pairing import ESTIMATES, errors_deg, pair, separations_deg
from sbl_experiments.model.bounds import Kind, place_variances
from sbl_experiments.model.placement import TRUTHS, true_points
from sbl_experiments.model.scene import Scene
from sbl_experiments.model.signals import source_covariance

OUTLIER_DEG = 5.0
_SOLVE_BYTES = 2**26


def _separated(rows: Arrays) -> np.ndarray:
    """Every error is under half the smallest gap between sources."""
    gap = separations_deg(rows) if rows["true_deg"].shape[1] > 1 else 2 * OUTLIER_DEG
    return errors_deg(rows).max(axis=1) < gap / 2


def _range_errors(rows: Arrays) -> np.ndarray:
    if "true_range" not in rows:
        return np.full(len(rows["true_deg"]), np.nan)
    return np.mean((rows["estimate_range"] - rows["true_range"]) ** 2, axis=1)


class DirectionTask(Task):
    """X_j = A_j S_j + noise in each bin j, on any array."""

    scalar_columns = ("crb_deg2", "conditional_crb_deg2", "uncorrelated_crb_deg2", "range_crb2")
    list_columns = (*TRUTHS.values(), *ESTIMATES.values())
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
                Bound("uncorrelated_crb_deg", "Uncorrelated CRB", "uncorrelated_crb_deg2"),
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
        "range": Metric(
            "range_rmse",
            "Range RMSE (wavelengths)",
            "root mean",
            _range_errors,
            (Bound("range_crb", "Stochastic CRB", "range_crb2"),),
        ),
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
        "elevations_deg": "Elevation (degrees)",
        "ranges": "Range (wavelengths)",
        "position_error": "Position error (wavelengths)",
    }

    def draw(self, scenario: Scene, rng: np.random.Generator, trials: int) -> Arrays:
        return scenario.draw(rng, trials)

    def problem(self, scenario: Scene, given: tuple[str, ...]) -> Problem:
        truths = {"beta": scenario.beta, "noise": scenario.noise_variance}
        return Problem(
            dictionary_of(scenario.manifold, scenario.step_deg),
            scenario.source_count,
            scenario.snapshots,
            {name: truths[name] for name in given},
            frequencies_hz=getattr(scenario, "frequencies_hz", None),
        )

    def solve(self, solver: Method, problem: Problem, data: Arrays) -> Found:
        """A batch whose spectra and working arrays would be large is solved in parts, and keeps no spectra."""
        x, dictionary = data["x"], problem.dictionary
        x = x.reshape(len(x), dictionary.bins, *x.shape[-2:])
        step = max(1, _SOLVE_BYTES // solver.trial_bytes(problem))
        if len(x) <= step:
            return solver.solve(Data.of_snapshots(x, dictionary.order), problem)
        groups = np.split(np.arange(len(x)), range(step, len(x), step))
        parts = (self.solve(solver, problem, {"x": x[trials]}) for trials in groups)
        return Found.joined([replace(part, spectrum=None, by_bin=None) for part in parts], groups)

    def setup(self, problem: Problem) -> Arrays:
        return problem.setup()

    def reference(self, scenario: Scene, data: Arrays) -> Arrays:
        """The bounds are those of the flawless array, and take the snapshots and the bins as independent."""
        columns = dict.fromkeys(self.scalar_columns, np.array(np.nan))
        if "signals" in data and not scenario.angles_can_degenerate:
            columns |= _bounds(scenario, data)
        truths = {name: data[name] for name in TRUTHS.values() if name in data}
        return truths | {name: np.broadcast_to(value, len(data["x"])) for name, value in columns.items()}

    def score(self, data: Arrays, answer: Found) -> Arrays:
        space = answer.space
        assert space is not None
        paired = pair(space, true_points(data), answer.points)
        columns = {ESTIMATES[name]: paired[..., index] for index, name in enumerate(space.coordinates)}
        return columns | {"iterations": answer.iterations, "resolved": answer.resolved}


def _bounds(scenario: Scene, data: Arrays) -> Arrays:
    """Each bound's mean over the sources, for each trial or for all."""
    manifold, snapshots = scenario.manifold, scenario.snapshots
    points = true_points(data)[: 1 if scenario.angles_are_fixed else None]
    expected = source_covariance(scenario.powers, scenario.source_correlation)
    kinds: dict[str, tuple[np.ndarray, Kind]] = {"crb_deg2": (expected, "stochastic")}
    if not scenario.source_correlation:
        kinds["uncorrelated_crb_deg2"] = expected, "uncorrelated"
    # With one amplitude a source, the variance goes as 1/|s|^2, which has no finite mean.
    if len(manifold.wavenumbers) > 1 or (snapshots > 1 and scenario.correlation < 1):
        signals = data["signals"].reshape(len(data["x"]), -1, *data["signals"].shape[-2:])
        kinds["conditional_crb_deg2"] = signals @ signals.conj().mT / snapshots, "deterministic"
    columns = {}
    for name, (covariance, kind) in kinds.items():
        variances = place_variances(manifold, points, covariance, scenario.noise_variance, snapshots, kind).mean(axis=1)
        columns[name] = variances[:, : manifold.space.angles].sum(axis=1)
        if manifold.space.near and kind == "stochastic":
            columns["range_crb2"] = variances[:, -1]
    return columns
