"""The default method for audio."""

from collections.abc import Iterable

import numpy as np

from sbl_experiments.doa.audio.cells import CellPicker
from sbl_experiments.doa.audio.mixture import Mixture
from sbl_experiments.kernels.sky import Sky, aperture
from sbl_experiments.support.solver import Card, Solver


class Onset(Solver):
    """Find talkers in a room from the time-frequency cells where the power has just risen, before the echoes arrive.

    A cell is compared with a plane wave after whitening by the coherence of a diffuse field, so that what remains of
    the reverberation favours no direction. The cells are shared out among the sources, and each source's direction, off
    the grid, is where its cells agree most. It takes a line or a plane, and can count the sources.

    It assumes that one source dominates a cell, as in speech. Steady sources within a beamwidth of each other suit the
    wideband methods better. It runs on recordings, and not in sweeps.
    """

    card = Card(
        "Onsets against a diffuse field; the default of `sblx estimate` for audio",
        "This project",
        needs=("audio",),
    )

    def listen(
        self, runs: Iterable[np.ndarray], positions: np.ndarray, wavenumbers: np.ndarray, sky: Sky
    ) -> Mixture | None:
        """From runs of J x N x T frames and N x D positions, in the unit of which `wavenumbers` are the inverse.

        None if the sensors that hear anything span no distance.
        """
        picker = CellPicker(wavenumbers)
        for frames in runs:
            picker.add(frames)
        cells = picker.cells()
        if not (cells.live.any() and aperture(positions[cells.live])):
            return None
        return Mixture(cells, positions, wavenumbers, sky)
