"""The default method for audio, as a wideband solver."""

import numpy as np

from sbl_experiments.solvers.base import Card
from sbl_experiments.solvers.doa.solver import Directions
from sbl_experiments.solvers.onset.cells import CellPicker
from sbl_experiments.solvers.onset.mixture import Mixture
from sbl_experiments.solvers.sky import Sky, angles_of
from sbl_experiments.solvers.wideband.data import Bins
from sbl_experiments.solvers.wideband.problem import Problem
from sbl_experiments.solvers.wideband.solver import WidebandSolver


class Onset(WidebandSolver):
    """Find talkers in a room from the time-frequency cells where the power has just risen, before the echoes arrive.

    A cell is compared with a plane wave after whitening by the coherence of a diffuse field, so that what remains of
    the reverberation favours no direction. The cells are shared out among the sources, and each source's angle, off
    the grid, is where its cells agree most. It assumes that one source dominates a cell, as in speech. Steady sources
    that overlap within a beamwidth suit the covariance methods better.
    """

    card = Card(
        "Onsets against a diffuse field; the default of `sblx estimate` for audio",
        "This project",
        needs=("frames in order of time",),
    )

    def obstacle(self, problem: Problem) -> str | None:
        if not problem.has_frames:
            return "needs frames in order of time, and these data hold covariances alone"
        return super().obstacle(problem)

    def locate(self, data: Bins, problem: Problem) -> Directions:
        line, sky = problem.line, Sky(problem.line.grid_step_deg)
        angles, spectra = [], []
        for frames in data.x:
            picker = CellPicker(line.wavenumbers)
            picker.add(frames)
            mixture = Mixture(picker.cells(), line.positions[:, None], line.wavenumbers, sky)
            angles.append(angles_of(mixture.find(problem.sources).directions))
            spectra.append(mixture.spectrum().T)
        return Directions(np.array(angles), np.ones(len(data), bool), np.zeros(len(data), np.int64), np.array(spectra))
