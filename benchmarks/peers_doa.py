"""Other programs' versions of the narrowband methods, behind one signature.

`PEERS` maps our name for a method to (peer's name, function) pairs. A function takes one trial, as
`(x, sources, positions, grid_deg)` with x sensors x snapshots and positions in wavelengths, and returns sorted degrees
in our convention. A peer needs a uniform line where our method does.

What depends on the array and grid alone is built once, as it is for our methods. The CVXPY models solve the very
problems that we do, so they take their noise estimates and bounds from us.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pyroomacoustics
from doa_py import algorithm, arrays
from scipy.signal import find_peaks

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.methods.l1_sracv import L1Sracv
from sbl_experiments.doa.methods.l1_svd import L1Svd
from sbl_experiments.doa.methods.noise import estimate_noise, grid_misfit
from sbl_experiments.doa.methods.root_music import root_music
from sbl_experiments.doa.methods.ss_anm import SsAnm
from sbl_experiments.doa.methods.struccovmle import Struccovmle
from sbl_experiments.doa.problem import Problem, dictionary_of
from sbl_experiments.model.manifolds import Manifold
from tests.doa import convex_oracles

Peer = Callable[[np.ndarray, int, np.ndarray, np.ndarray], np.ndarray]


def _peaks(spectrum: np.ndarray, sources: int, grid_deg: np.ndarray) -> np.ndarray:
    """The highest local maxima, ends included, and then the highest other cells."""
    is_peak = np.zeros(len(spectrum), bool)
    is_peak[find_peaks(np.concatenate([[-np.inf], spectrum, [-np.inf]]))[0] - 1] = True
    return np.sort(grid_deg[np.lexsort((spectrum, is_peak))[-sources:]])


@lru_cache
def _doa_py_array(positions: tuple[float, ...]) -> arrays.Array:
    """Along y, in metres; at the frequency `arrays.C` a metre is a wavelength."""
    zeros = np.zeros(len(positions))
    return arrays.Array(zeros, np.array(positions), zeros)


def _doa_py_gridless(method: Callable[..., np.ndarray]) -> Peer:
    return lambda x, sources, positions, grid_deg: method(x, sources, _doa_py_array(tuple(positions)), arrays.C)


def _doa_py_on_grid(method: Callable[..., np.ndarray]) -> Peer:
    return lambda x, sources, positions, grid_deg: method(
        x, sources, _doa_py_array(tuple(positions)), arrays.C, grid_deg
    )


def _doa_py_spectral(method: Callable[..., np.ndarray]) -> Peer:
    spectrum = _doa_py_on_grid(method)
    return lambda x, sources, positions, grid_deg: _peaks(spectrum(x, sources, positions, grid_deg), sources, grid_deg)


@lru_cache
def _room_finder(positions: tuple[float, ...], grid: bytes) -> pyroomacoustics.doa.MUSIC:
    """Bin 1 of this transform has a wavelength of a metre."""
    places = np.array([positions, np.zeros(len(positions))])
    return pyroomacoustics.doa.MUSIC(places, fs=2, nfft=2, c=1, azimuth=np.radians(np.frombuffer(grid) + 90))


def _room_music(x: np.ndarray, sources: int, positions: np.ndarray, grid_deg: np.ndarray) -> np.ndarray:
    finder = _room_finder(tuple(positions), np.asarray(grid_deg, float).tobytes())
    finder.locate_sources(np.stack([x, x], axis=1), num_src=sources, freq_bins=[1])
    # Its own read-out returns fewer angles than sources when peaks merge.
    return _peaks(finder.grid.values, sources, grid_deg)


def _posed(x: np.ndarray, sources: int, positions: np.ndarray, grid_deg: np.ndarray) -> tuple[Data, Problem]:
    dictionary = dictionary_of(Manifold.of(positions), float(grid_deg[1] - grid_deg[0]))
    return Data.of_snapshots(x[None, None], dictionary.order), Problem(dictionary, sources, x.shape[1])


def _cvxpy_l1_svd(x: np.ndarray, sources: int, positions: np.ndarray, grid_deg: np.ndarray) -> np.ndarray:
    data, problem = _posed(x, sources, positions, grid_deg)
    y, bound = L1Svd().pose(data, problem)
    return _peaks(convex_oracles.l1_svd(problem.dictionary.steering[0], y[0].T, bound[0])[1], sources, grid_deg)


def _cvxpy_l1_sracv(x: np.ndarray, sources: int, positions: np.ndarray, grid_deg: np.ndarray) -> np.ndarray:
    data, problem = _posed(x, sources, positions, grid_deg)
    line, fit = problem.dictionary, L1Sracv().pose(data, problem)
    noise = estimate_noise(data, problem)[0] + grid_misfit(line)
    _, norms = convex_oracles.l1_sracv(line.steering[0], data.covariance[0, 0], noise, fit.whiteners[0], fit.budget[0])
    return _peaks(norms, sources, grid_deg)


def _cvxpy_ss_anm(x: np.ndarray, sources: int, positions: np.ndarray, grid_deg: np.ndarray) -> np.ndarray:
    data, problem = _posed(x, sources, positions, grid_deg)
    gram, tau = SsAnm().pose(data, problem)
    _, toeplitz = convex_oracles.atomic_denoising(convex_oracles.smoothed(data.x[0, 0], gram.shape[1]), tau[0])
    return np.sort(root_music(toeplitz[None], problem.dictionary, sources).angles_deg[0])


def _cvxpy_struccovmle(x: np.ndarray, sources: int, positions: np.ndarray, grid_deg: np.ndarray) -> np.ndarray:
    data, problem = _posed(x, sources, positions, grid_deg)
    noise = estimate_noise(data, problem)[0]
    _, toeplitz = convex_oracles.likelihood_rounds(data.y[0, 0].T, noise, np.eye(len(x)), Struccovmle().rounds)
    return np.sort(root_music(toeplitz[None], problem.dictionary, sources).angles_deg[0])


# Their peers go through CVXPY, which takes too long beyond the small scene.
CONVEX = ("l1-svd", "l1-sracv", "ss-anm", "struccovmle")
PEERS: dict[str, list[tuple[str, Peer]]] = {
    "music": [("doa_py MUSIC", _doa_py_spectral(algorithm.music)), ("pyroomacoustics MUSIC", _room_music)],
    "root-music": [("doa_py root-MUSIC", _doa_py_gridless(algorithm.root_music))],
    "esprit": [("doa_py ESPRIT", _doa_py_gridless(algorithm.esprit))],
    # The nearest thing to NOMP: the same greedy search, on the grid and without the Newton steps.
    "nomp": [("doa_py OMP", _doa_py_on_grid(algorithm.omp))],
    # doa_py penalises the residual with a fixed weight instead of bounding it, and needs as many snapshots as sources.
    "l1-svd": [("CVXPY l1-SVD", _cvxpy_l1_svd), ("doa_py l1-SVD", _doa_py_spectral(algorithm.l1_svd))],
    "l1-sracv": [("CVXPY l1-SRACV", _cvxpy_l1_sracv)],
    "ss-anm": [("CVXPY SS-ANM", _cvxpy_ss_anm)],
    "struccovmle": [("CVXPY StrucCovMLE", _cvxpy_struccovmle)],
}
