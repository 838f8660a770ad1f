"""What the tasks that find directions share: all but the size of their data and a user's arguments."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Problem, dictionary_of
from sbl_experiments.experiments.statistics import Arrays, Bound, Metric
from sbl_experiments.experiments.tasks import counting
from sbl_experiments.experiments.tasks.base import TIME, Task
from sbl_experiments.experiments.tasks.direction_bounds import bound_columns, why_no_bound
from sbl_experiments.experiments.tasks.pairing import ESTIMATES, errors_deg, pair, pair_any, separations_deg
from sbl_experiments.model.placement import TRUTHS, true_points
from sbl_experiments.model.scene import Scene

OUTLIER_DEG = 5.0
_SOLVE_BYTES = 2**26


def _separated(rows: Arrays) -> np.ndarray:
    """Every error is under half the smallest gap between sources."""
    gap = np.nan_to_num(separations_deg(rows), nan=2 * OUTLIER_DEG)
    return errors_deg(rows).max(axis=1) < gap / 2


def _range_errors(rows: Arrays) -> np.ndarray:
    if "true_range" not in rows:
        return np.full(len(rows["true_deg"]), np.nan)
    squares = (rows["estimate_range"][:, : rows["true_range"].shape[1]] - rows["true_range"]) ** 2
    # With the wrong count, every source is as far off as its range.
    squares = np.where(np.equal(*counting.counts(rows))[:, None], squares, rows["true_range"] ** 2)
    return np.nansum(squares, axis=1) / np.maximum(counting.counts(rows)[0], 1)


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
        **counting.METRICS,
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
        "gain_error_db": "Gain error (dB)",
        "phase_error_deg": "Phase error (degrees)",
        "noise_spread_db": "Spread of the noise levels (dB)",
        "noise_correlation": "Noise correlation of neighbours",
        "noise_shape": "Shape of the noise",
        "dead_sensors": "Dead sensors",
        "bits": "Bits",
    }
    public_names = {"true_deg": "angles_deg", "true_elevation_deg": "elevations_deg", "true_range": "ranges"}  # noqa: RUF012

    def draw(self, scenario: Scene, rng: np.random.Generator, trials: int) -> Arrays:
        return scenario.draw(rng, trials)

    def simulate(self, scenario: Scene, seed: int, start: int, stop: int) -> Arrays:
        data = super().simulate(scenario, seed, start, stop)
        if scenario.function is None:
            return data
        names = {name: self.public_names.get(name, name) for name in data}
        shared = dict(scenario) | self.setup(self.problem(scenario, ()))
        altered = scenario.function({names[name]: values for name, values in data.items()}, shared, seed, start)
        return {name: altered[public] for name, public in names.items()}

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
            batch, present = Data.of_snapshots(x, dictionary.order), ~np.isnan(data["true_deg"])
            if present.all() or getattr(solver, "count", "given") != "given":
                return solver.solve(batch, problem)
            return solver.solve_each(batch, problem, present.sum(axis=1))
        groups = np.split(np.arange(len(x)), range(step, len(x), step))
        parts = (
            self.solve(solver, problem, {"x": x[trials], "true_deg": data["true_deg"][trials]}) for trials in groups
        )
        return Found.joined([replace(part, spectrum=None, by_bin=None) for part in parts], groups)

    def setup(self, problem: Problem) -> Arrays:
        return problem.setup()

    def reference(self, scenario: Scene, data: Arrays) -> Arrays:
        columns = dict.fromkeys(self.scalar_columns, np.array(np.nan))
        if not why_no_bound(scenario):
            columns |= bound_columns(scenario, data)
        truths = {name: data[name] for name in TRUTHS.values() if name in data}
        return truths | {name: np.broadcast_to(value, len(data["x"])) for name, value in columns.items()}

    def why_no_bound(self, scenario: Scene) -> str:
        return why_no_bound(scenario)

    def score(self, data: Arrays, answer: Found) -> Arrays:
        space = answer.space
        assert space is not None
        truths = true_points(data)
        if answer.count is None:
            paired = pair(space, truths, answer.points)
        else:
            paired = pair_any(space, truths, answer.points, answer.count)
        columns = {ESTIMATES[name]: paired[..., index] for index, name in enumerate(space.coordinates)}
        return columns | {"iterations": answer.iterations, "resolved": answer.resolved}
