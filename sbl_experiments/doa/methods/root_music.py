"""Root-MUSIC, which also reads the angles off the gridless methods' Toeplitz matrices."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.needs import ENOUGH_SNAPSHOTS, FEWER_SOURCES, UNIFORM_LINE
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card


class RootMusic(Method):
    """The K roots nearest the unit circle of the polynomial a(1/z)^T E E^H a(z), with a_n = z^n and E as in MUSIC."""

    card = Card(
        "MUSIC by polynomial rooting",
        "Barabell, Proc. ICASSP, 1983",
        needs=(UNIFORM_LINE, FEWER_SOURCES, ENOUGH_SNAPSHOTS),
    )

    def locate(self, data: Data, problem: Problem) -> Found:
        return root_music(data.covariance[:, 0], problem.dictionary, problem.sources)


def root_music(covariance: np.ndarray, dictionary: Dictionary, sources: int) -> Found:
    """From trials x P x P covariances of P > K neighbouring sensors of a uniform line."""
    noise = np.linalg.eigh(covariance)[1][..., :-sources]
    roots = np.empty((len(covariance), covariance.shape[1] - 1), complex)
    _inner_roots(noise @ noise.conj().mT, roots)
    sines = sines_of(roots, dictionary)
    # Below half a wavelength some roots match no angle, and they come last.
    nearest = np.argsort(2 * (np.abs(sines) > 1) - np.abs(roots), axis=1)[:, :sources]
    return Found.at_sines(np.take_along_axis(sines, nearest, axis=1), dictionary)


def sines_of(roots: np.ndarray, dictionary: Dictionary) -> np.ndarray:
    """sin(theta) from the phase step z = exp(-j 2 pi spacing sin(theta)) between neighbours."""
    return np.arctan2(roots.imag, roots.real) * (-(dictionary.sensors - 1) / (2 * np.pi * dictionary.aperture))


@inline
def _reciprocal(value: complex) -> complex:
    return value.conjugate() * (1.0 / (abs2(value) + 1e-300))


@kernel
def _inner_roots(projectors: np.ndarray, roots: np.ndarray) -> None:
    """Aberth's iteration. Roots come in pairs z and 1/conj(z), so only the inner one of each is kept."""
    count = roots.shape[1]
    coefficients = np.empty(2 * count + 1, np.complex128)
    mirrors = np.empty(count, np.complex128)
    for trial in range(len(roots)):
        z = roots[trial]
        for power in range(2 * count + 1):
            coefficients[power] = 0.0
        for i in range(count + 1):
            for j in range(count + 1):
                coefficients[count + j - i] += projectors[trial, i, j]
        for k in range(count):
            phase = 2 * np.pi * (k + 0.3) / count
            z[k] = (1 - 1.5 / (count + 2)) * complex(np.cos(phase), np.sin(phase))
            mirrors[k] = _reciprocal(z[k]).conjugate()
        for _ in range(100):
            largest = 0.0
            for k in range(count):
                value = slope = 0j
                for power in range(2 * count, -1, -1):
                    slope = slope * z[k] + value
                    value = value * z[k] + coefficients[power]
                repulsion = 0j
                for i in range(count):
                    repulsion += _reciprocal(z[k] - z[i]) + _reciprocal(z[k] - mirrors[i])
                step = value * _reciprocal(slope - value * repulsion)
                largest = max(largest, abs2(step))
                z[k] -= step
                mirrors[k] = _reciprocal(z[k]).conjugate()
                if abs2(z[k]) > 1:
                    z[k], mirrors[k] = mirrors[k], z[k]
            if largest < 1e-20:
                break
