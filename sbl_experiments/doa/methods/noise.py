"""A noise estimate from the data and the number of sources alone, for the methods that cannot learn one."""

from itertools import product

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.kernels.refine import fit_waves
from sbl_experiments.model.spaces import CURVATURE_UNIT

# Complex degrees of freedom at which the eigenvalues alone give the noise to about 20%.
_ENOUGH_FREEDOM = 20
_CELLS_A_BEAM = 6


def estimate_noise(data: Data, problem: Problem) -> np.ndarray:
    """Each trial's noise variance per bin, sensor and snapshot, for data of unit mean power. The grid plays no part.

    A bin's eigenvalues beyond the K-th hold (N - K)(L - K) degrees of freedom of noise. Where those are few or none,
    the estimate is the residual of a least-squares fit of K waves, which holds J L (N - K) - K D / 2. Such a fit can
    miss a source, so it may not exceed the eigenvalues' 99% upper limit. When K waves would leave less than one degree
    of freedom, fewer are fitted, and the estimate includes the weakest sources.
    """
    from scipy.special import gammaincinv

    dictionary, sources, snapshots = problem.dictionary, problem.sources, problem.snapshots
    sensors, columns, dimensions = dictionary.sensors, dictionary.bins * snapshots, dictionary.space.dimensions
    freedom = noise_freedom(problem)
    noise = np.ones(len(data))
    if freedom:
        tail = weakest_energy(data, problem)
        noise = np.minimum(noise, tail / (freedom if freedom >= _ENOUGH_FREEDOM else gammaincinv(freedom, 0.01)))
    waves = min(sources, (2 * columns * sensors - 2) // (2 * columns + dimensions))
    if freedom < _ENOUGH_FREEDOM and waves:
        residual = snapshots * pursue_waves(data.y, dictionary, waves)[1]
        noise = np.minimum(noise, residual / (columns * (sensors - waves) - waves * dimensions / 2))
    return np.maximum(noise, NOISE_FLOOR)


def noise_freedom(problem: Problem) -> int:
    """The complex degrees of freedom of noise in `weakest_energy`."""
    dictionary, sources = problem.dictionary, problem.sources
    return dictionary.bins * max(dictionary.sensors - sources, 0) * max(problem.snapshots - sources, 0)


def weakest_energy(data: Data, problem: Problem) -> np.ndarray:
    """Each trial's energy outside the K strongest eigenvectors of each bin."""
    return problem.snapshots * np.linalg.eigvalsh(data.y @ data.y.conj().mT)[..., : -problem.sources].sum(axis=(1, 2))


def grid_misfit(dictionary: Dictionary) -> float:
    """The share of a source's power that the grid points around it cannot explain.

    A method that must fit the data on the grid to within the noise has to count this as noise too. It is the worst
    case, a source in the middle of a cell where the array is most sensitive.
    """
    space, places = dictionary.space, dictionary.geometry.places
    left, values, _ = np.linalg.svd(places[: space.axes].T, full_matrices=False)
    slopes = (left * values)[:, : space.angles]
    if space.near:
        slopes = np.column_stack([slopes, CURVATURE_UNIT / (2 * space.radius) * (places[3] - places[3].mean())])
    signs = np.array(list(product([-1, 1], repeat=space.dimensions))).T
    corners = np.exp(
        1j * dictionary.geometry.turns.min() * np.sin(np.radians(dictionary.step_deg / 2)) * slopes @ signs
    )
    return max(1 - np.sum(np.abs(np.linalg.qr(corners)[0].sum(axis=0)) ** 2) / dictionary.sensors, 0.0)


def best_addition(y: np.ndarray, dictionary: Dictionary, waves: np.ndarray) -> np.ndarray:
    """trials x 1 x 4: the wave that lowers the least-squares residual most when added to trials x K x 4 others."""
    scan = dictionary.resolving(_CELLS_A_BEAM)
    novelty: np.ndarray | float = 1.001 * scan.sensors
    if waves.shape[1]:
        basis = np.linalg.qr(scan.manifold.response(scan.space.points(waves)))[0]
        y, novelty = y - y @ basis.conj() @ basis.mT, novelty - beam_power(basis.mT, scan, 1.0)
    return scan.grid.waves[np.sum(beam_power(y, scan, 1.0) / novelty, axis=1).argmax(axis=1), None]


def pursue_waves(y: np.ndarray, dictionary: Dictionary, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Add the best wave, refit them all, and repeat. Returns trials x `count` x 4 waves and the residuals."""
    waves = np.empty((len(y), 0, 4))
    for _ in range(count):
        grown = np.concatenate([waves, best_addition(y, dictionary, waves)], axis=1)
        waves, residual = fit_waves(y, dictionary.geometry, grown)
    return waves, residual
