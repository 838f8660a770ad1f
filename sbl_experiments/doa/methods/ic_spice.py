"""SPICE, followed by an iterative correction of its K strongest sources."""

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.off_grid import OffGridSolver
from sbl_experiments.doa.methods.spice import Spice
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.atoms import Phasors, best_power, climb, synthesise_atoms
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Workspace, accumulate, invert
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.kernels.waves import boxes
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

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary, sources = problem.dictionary, problem.sources
        fit = self.fit_powers(data, problem)
        spectrum, trials = fit.g[:, : dictionary.points], np.arange(len(data))[:, None]
        cells, _ = pick_peaks(
            spectrum,
            dictionary.grid.neighbours,
            max(sources, min(2 * sources, dictionary.sensors - 1, dictionary.points)),
        )
        powers, noise = spectrum[trials, cells], np.full(len(data), 0.1)
        work, phasors = dictionary.workspace(data.y.shape[2]), Phasors.create(dictionary.geometry, dictionary.lags)
        waves, space = dictionary.grid.waves[cells], dictionary.space
        _correct(data.y[:, 0], work, phasors, self.sweeps, waves, np.stack([waves, waves], axis=2), powers, noise)
        strongest = np.argsort(-powers, kind="stable")[:, :sources]
        waves, powers = waves[trials, strongest], powers[trials, strongest]
        for _ in range(self.sweeps):
            limits = boxes(space, waves, dictionary.step_deg * self.off_grid)
            _correct(data.y[:, 0], work, phasors, 1, waves, limits, powers, noise)
        return Found(space.points(waves), (powers > 0).all(axis=1), fit.steps + 2 * self.sweeps, spectrum)


@kernel
def _correct(
    y: np.ndarray,
    work: Workspace,
    phasors: Phasors,
    sweeps: int,
    waves: np.ndarray,
    limits: np.ndarray,
    powers: np.ndarray,
    noise: np.ndarray,
) -> None:
    count = waves.shape[1]
    for trial in range(len(y)):
        for _ in range(sweeps):
            # The last turn of a sweep leaves no source out, and is the noise's.
            for k in range(count + 1):
                synthesise_atoms(work, phasors, waves[trial], powers[trial], k)
                invert(work, 1.0, noise[trial])
                trace, energy = accumulate(work, y[trial], 1.0, 1.0)
                if k == count:
                    noise[trial] = max(noise[trial] * energy / trace, NOISE_FLOOR)
                else:
                    ratio, q = climb(work, phasors, waves[trial, k], limits[trial, k])
                    powers[trial, k] = best_power(ratio, q)
