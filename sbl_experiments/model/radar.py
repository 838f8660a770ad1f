"""The MIMO radar of Peter and Murthy (2019), eqs. (25) to (34), with their single Doppler bin."""

from dataclasses import dataclass

import numpy as np

from sbl_experiments.model.manifolds import Manifold

SECTOR_DEG = 45.0
TARGET_ANGLE_BINS = (2, 4)
TARGET_RANGE_BINS = (1, 3)


@dataclass(frozen=True)
class Radar:
    """Two half-wavelength lines. Each transmitter sends a row of the shortest Hadamard code that has enough."""

    transmitters: int
    receivers: int
    angle_bins: int
    range_bins: int

    @property
    def angles_deg(self) -> np.ndarray:
        """The centres of the angle bins."""
        return np.linspace(-SECTOR_DEG, SECTOR_DEG, self.angle_bins)

    @property
    def code_length(self) -> int:
        """Q."""
        return 1 << (self.transmitters - 1).bit_length()

    @property
    def shape(self) -> tuple[int, int]:
        """Of the real matrix."""
        return 2 * self.receivers * (self.code_length + self.range_bins - 1), 2 * self.range_bins * self.angle_bins

    def matrix(self) -> np.ndarray:
        """[[Re U, -Im U], [Im U, Re U]]. Column (r, a) of U, with a fastest, is vec(b_a a_a^T S J_r).

        a and b steer the transmitters and the receivers, S is the code padded with zeros, and J_r delays by r samples.
        """
        code = (-1.0) ** np.bitwise_count(np.arange(self.transmitters)[:, None] & np.arange(self.code_length))
        sent = self._steering(self.transmitters).T @ code
        delayed = np.stack([np.pad(sent, ((0, 0), (r, self.range_bins - 1 - r))) for r in range(self.range_bins)])
        received = self._steering(self.receivers)
        echoes = np.einsum("rat,ma->tmra", delayed, received).reshape(-1, self.range_bins * self.angle_bins)
        return np.block([[echoes.real, -echoes.imag], [echoes.imag, echoes.real]])

    def draw_targets(self, rng: np.random.Generator, trials: int) -> np.ndarray:
        """trials x 1 x N supports: one rectangle of bins, in the real parts and again in the imaginary parts."""

        def extent(bins: int, lengths: tuple[int, int]) -> np.ndarray:
            length = np.minimum(rng.integers(*lengths, (trials, 1), endpoint=True), bins)
            place = np.arange(bins) - rng.integers(bins - length + 1)
            return (place >= 0) & (place < length)

        ranges, angles = extent(self.range_bins, TARGET_RANGE_BINS), extent(self.angle_bins, TARGET_ANGLE_BINS)
        return np.tile((ranges[:, :, None] & angles[:, None, :]).reshape(trials, 1, -1), 2)

    def image(self, x: np.ndarray) -> np.ndarray:
        """Range bins x angle bins: the scatterers' magnitudes in a real L x N signal, as RMS over the sweeps."""
        return np.sqrt((x.reshape(-1, self.range_bins, self.angle_bins) ** 2).sum(axis=0) / len(x))

    def _steering(self, antennas: int) -> np.ndarray:
        return Manifold.of(0.5 * np.arange(antennas)).response(self.angles_deg[:, None])[0]
