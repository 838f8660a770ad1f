"""How far a direction that was found from onsets may be off."""

import math
from dataclasses import dataclass

import numpy as np

from sbl_experiments.doa.audio.delays import phase_error_of
from sbl_experiments.doa.audio.field import Field
from sbl_experiments.doa.audio.search import Search
from sbl_experiments.doa.audio.source import PHASE_ERROR, SPEED_ERROR, quantiles

_BANDS, _DRAWS = 8, 100
# Early echoes shift a source by about this many beamwidths, times the share of its cells that is not direct sound.
_ECHO_SHIFT = 0.08
# In radians. A mouth or a loudspeaker is no point, and what it and the array stand on reflects too early to be seen.
_BLUR = math.radians(0.7)
# The share of both that is left where no reverberation shows, since noise may hide it and the ground still reflects.
_OUTSIDE = 0.5


@dataclass(frozen=True)
class Uncertainty:
    """For the C cells of a field. An echo shifts all cells of a band of frequency alike, so bands are taken whole, and
    a long recording does not average it out."""

    field: Field
    search: Search
    wavenumbers: np.ndarray  # of the field's bins
    segments: np.ndarray  # C
    affinities: np.ndarray  # C x M, to the grid

    def of(self, wave: np.ndarray, own: np.ndarray, unclaimed: np.ndarray, fit: float) -> tuple[np.ndarray, np.ndarray]:
        """A source's deviations and its aliases, from the weights of its own cells and of all that could be."""
        own, unclaimed = own + 1e-300, np.maximum(unclaimed, 1e-300)
        field = self.field
        # A bin tells of the source by the cube of its cells' mean excess agreement, which is about 0 in noise.
        excess = field.agreement(wave[None])[:, 0] - 1 / field.sensors
        sums = np.bincount(field.bins, unclaimed * excess).clip(0)
        used = quantiles(
            self.wavenumbers,
            sums**3 / np.bincount(field.bins, unclaimed).clip(1e-100) ** 2,
            np.linspace(0.05, 0.95, 10),
        )
        # Over an octave or more, each bin's aliases lie elsewhere, and none is left.
        aliases = self.search.aliases(wave, used) if used[-1] < 2 * used[0] else np.empty((0, 4))
        local = self.search.deviations(wave, self._covariance(wave, own / own.sum(), float(used.mean()), fit))
        return np.hypot(local, self._rivalry(np.vstack([wave, aliases]), unclaimed / unclaimed.sum())), aliases

    def _covariance(self, wave: np.ndarray, weights: np.ndarray, wavenumber: float, fit: float) -> np.ndarray:
        """D x D: a sandwich estimate, from how far bands of frequency and segments of time pull in different ways.

        What shifts them all alike shows in no scatter, and is added: the floor's and the ceiling's echoes, the array's
        tolerances, and errors in its phases as large as would explain the misfit.
        """
        field = self.field
        pulls = weights * self.search.slopes(lambda waves: field.agreement(waves).T, wave)
        direct = max((field.sensors * weights @ field.agreement(wave[None])[:, 0] - 1) / (field.sensors - 1), 1e-3)
        yielding = np.linalg.pinv(direct * field.information(wave, weights), hermitian=True)
        scatter = np.zeros_like(yielding)
        for groups in (_bands(weights), self.segments):
            sums = np.array([np.bincount(groups, pull) for pull in pulls])
            scatter += sums @ sums.T
        shift = math.hypot(_ECHO_SHIFT * (1 - direct) * field.beamwidth(weights), _BLUR)
        shift *= 1 if field.in_room else _OUTSIDE
        phase_error = math.hypot(PHASE_ERROR, phase_error_of(fit))
        return (
            yielding @ scatter @ yielding
            + shift**2 * np.eye(len(scatter))
            + self.search.tolerance(wave, phase_error / wavenumber, SPEED_ERROR)
        )

    def _rivalry(self, places: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Deviations from how far the best grid point jumps from these waves when the bands are weighted at random.

        That shows a rival far away, such as a strong echo, which no derivative can.
        """
        heights = ((_bands(weights) == np.arange(_BANDS)[:, None]) * weights).astype(np.float32) @ self.affinities
        draws = np.random.default_rng(0).exponential(size=(_DRAWS, _BANDS)).astype(np.float32)
        best = self.search.grid.waves[np.argmax(draws @ heights, axis=1)]
        is_far = np.linalg.norm(best[:, None] - places, axis=2).min(axis=1) > self.field.beamwidth(weights) / 3
        return np.quantile(self.search.offsets_from_nearest(best, places) * is_far[:, None], 0.9, axis=0) / 2


def _bands(weights: np.ndarray) -> np.ndarray:
    """For cells in order of frequency, with weights that sum to 1, the numbers of a few bands of equal weight."""
    return (np.cumsum(weights) * _BANDS * (1 - 1e-9)).astype(int)
