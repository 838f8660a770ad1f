"""SPICE, followed by an iterative correction of its K strongest sources."""

import numpy as np
from pydantic import Field

from sbl_experiments.doa.methods.off_grid import OffGridSolver
from sbl_experiments.doa.methods.spice import Spice
from sbl_experiments.doa.problem import Problem, Snapshots
from sbl_experiments.doa.solver import Directions
from sbl_experiments.kernels.atoms import Phasors, best_power, climb, synthesise_atoms
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Workspace, accumulate, invert
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card


class IcSpice(Spice, OffGridSolver):
    """Three stages. `spice` proposes up to 2K peaks. Their powers are corrected one at a time, to p = (z/q - 1)/q with
    the others held fixed, and the K strongest stay. The same sweeps then also move each angle to the largest z/q, by
    at most a cell a sweep. Every sweep ends with a fixed-point update of the noise.

    The spectrum is that of `spice`.
    """

    card = Card(
        "SPICE with iterative correction of the powers and angles",
        "a guess: 'SPICE-ML algorithm for direction-of-arrival estimation', Sensors 20(1):119, 2020",
        reconstruction=True,
    )

    sweeps: int = Field(10, ge=1, le=10_000)
    """The number of sweeps over the sources, in each of the two later stages."""

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        line, sources = problem.line, problem.sources
        fit = self.fit_powers(data, problem)
        spectrum, trials = fit.g[:, : line.points], np.arange(len(data))[:, None]
        cells, _ = pick_peaks(spectrum, max(sources, min(2 * sources, line.sensors - 1, line.points)))
        powers, noise = spectrum[trials, cells], np.full(len(data), 0.1)
        work, phasors = line.workspace(data.y.shape[1]), Phasors.create(line.positions, line.lags)
        angles, reach = np.radians(line.grid_deg[cells]), np.radians(line.grid_step_deg) * self.off_grid
        _correct(data.y, work, phasors, 0.0, self.sweeps, angles, powers, noise)
        strongest = np.argsort(-powers, kind="stable")[:, :sources]
        angles, powers = angles[trials, strongest], powers[trials, strongest]
        _correct(data.y, work, phasors, reach, self.sweeps, angles, powers, noise)
        return Directions(np.degrees(angles), (powers > 0).all(axis=1), fit.steps + 2 * self.sweeps, spectrum)


@kernel
def _correct(
    y: np.ndarray,
    work: Workspace,
    phasors: Phasors,
    reach: float,
    sweeps: int,
    angles: np.ndarray,
    powers: np.ndarray,
    noise: np.ndarray,
) -> None:
    count = angles.shape[1]
    sines = np.empty(count)
    for trial in range(len(y)):
        for k in range(count):
            sines[k] = np.sin(angles[trial, k])
        for _ in range(sweeps):
            # The last turn of a sweep leaves no source out, and is the noise's.
            for k in range(count + 1):
                synthesise_atoms(work, phasors, sines, powers[trial], k)
                invert(work, 1.0, noise[trial])
                trace, energy = accumulate(work, y[trial], 1.0, 1.0)
                if k == count:
                    noise[trial] = max(noise[trial] * energy / trace, NOISE_FLOOR)
                else:
                    angle = angles[trial, k]
                    low, high = np.sin(max(angle - reach, -np.pi / 2)), np.sin(min(angle + reach, np.pi / 2))
                    sines[k], ratio, q = climb(work, phasors, sines[k], low, high)
                    angles[trial, k], powers[trial, k] = np.arcsin(sines[k]), best_power(ratio, q)
