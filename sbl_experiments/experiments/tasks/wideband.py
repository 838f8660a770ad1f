"""Wideband direction finding."""

import numpy as np

from sbl_experiments.doa.solver import Directions
from sbl_experiments.doa.wideband.data import Frames
from sbl_experiments.doa.wideband.problem import Problem, prepared_band
from sbl_experiments.doa.wideband.solver import WidebandSolver
from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.tasks.base import UserCall
from sbl_experiments.experiments.tasks.directions import DirectionTask, user_directions
from sbl_experiments.model.arrays import steering
from sbl_experiments.model.bounds import Kind, fisher_information, variances_from
from sbl_experiments.model.signals import source_covariance
from sbl_experiments.model.wideband_scene import WidebandScene

_SOLVE_BYTES = 2**26


class WidebandTask(DirectionTask):
    """X_j = A_j S_j + noise on a line, in each bin j of a band."""

    scenario = WidebandScene
    pictures = (*DirectionTask.pictures, "frequency_spectra")
    user_arguments = ("positions", "frequencies_hz", "grid_deg", "steering")
    axis_labels = {  # noqa: RUF012
        **DirectionTask.axis_labels,
        "snapshots": "Snapshots (frames), L",
        "snr_db": "SNR within the band (dB)",
        "frame_length": "Frame length (samples)",
    }

    def trial_bytes(self, scenario: WidebandScene) -> int:
        """The tapered frames in time and their transform, which outweigh the bins that are kept."""
        sources = scenario.source_count
        return 16 * scenario.frame_length * (scenario.sensors + sources) * max(scenario.snapshots, sources)

    def draw(self, scenario: WidebandScene, rng: np.random.Generator, trials: int) -> Arrays:
        return scenario.draw(rng, trials)

    def problem(self, scenario: WidebandScene, given: tuple[str, ...]) -> Problem:
        # With lengths in seconds of travel, a bin's wavenumber is its frequency.
        seconds = scenario.sensor_positions / scenario.band_hz[1]
        band = prepared_band(tuple(seconds.tolist()), tuple(scenario.frequencies_hz.tolist()), scenario.grid_step_deg)
        truths = {"beta": scenario.beta}
        return Problem(band, scenario.source_count, scenario.snapshots, {name: truths[name] for name in given})

    def solve(self, solver: WidebandSolver, problem: Problem, data: Arrays) -> Directions:
        """A batch whose spectra and working arrays would be large is solved in parts, and keeps no spectra."""
        x, step = data["x"], max(1, _SOLVE_BYTES // solver.working_bytes(problem))
        if len(x) <= step:
            return solver.solve(Frames(x, problem.band.order), problem)
        parts = (self.solve(solver, problem, {"x": x[start : start + step]}) for start in range(0, len(x), step))
        columns = zip(*((part.angles_deg, part.resolved, part.iterations) for part in parts), strict=True)
        return Directions(*map(np.concatenate, columns))

    def call_user(self, call: UserCall, problem: Problem, data: Arrays) -> Directions:
        setup, grid_deg = self.setup(problem), problem.line.grid_deg
        offered = {
            "positions": setup["positions"].copy,
            "frequencies_hz": setup["frequencies_hz"].copy,
            "grid_deg": grid_deg.copy,
            "steering": lambda: steering(setup["positions"], grid_deg),
        }
        return user_directions(call((data["x"][0].copy(), problem.sources), offered), problem.sources)

    def setup(self, problem: Problem) -> Arrays:
        """`positions` is J x N, in each bin's wavelengths."""
        band = problem.band
        positions = np.outer(band.wavenumbers, band.positions[np.argsort(band.order)])
        return {"positions": positions, "frequencies_hz": band.wavenumbers}

    def bounds(self, scenario: WidebandScene, data: Arrays) -> tuple[np.ndarray | float, np.ndarray | float]:
        """They take bins and frames as independent, which only Gaussian bins are; other waveforms get none."""
        if scenario.waveform != "gaussian":
            return np.nan, np.nan
        angles, snapshots = data["true_deg"][: 1 if scenario.angles_are_fixed else None], scenario.snapshots
        expected = source_covariance(scenario.powers, scenario.source_correlation)
        stochastic = _mean_variance(scenario, angles, expected, "stochastic")
        if len(scenario.bins) == 1 and (snapshots == 1 or scenario.correlation == 1):  # no finite mean, as in `doa`
            return stochastic, np.nan
        drawn = data["signals"] @ data["signals"].conj().mT / snapshots
        return stochastic, _mean_variance(scenario, angles, drawn, "deterministic")


def _mean_variance(scenario: WidebandScene, angles_deg: np.ndarray, covariance: np.ndarray, kind: Kind) -> np.ndarray:
    """The bound in square degrees, averaged over the sources. The bins' information adds."""
    positions = np.outer(scenario.wavenumbers, scenario.sensor_positions)
    noise, snapshots = scenario.noise_variance, scenario.snapshots
    information = fisher_information(positions, angles_deg[:, None], covariance, noise, snapshots, kind)
    return variances_from(information.sum(axis=1)).mean(axis=1)
