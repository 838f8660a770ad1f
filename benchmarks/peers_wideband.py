"""pyroomacoustics' wideband methods, called on one trial of the wideband task."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyroomacoustics

from sbl_experiments.doa.problem import Dictionary, Problem


@lru_cache(maxsize=8)
def prepared(algorithm: str, dictionary: Dictionary, sources: int) -> tuple[Any, np.ndarray]:
    """The peer's finder on our grid, and our bins' numbers in its transform.

    With a speed of 1 the wavenumbers are frequencies. The peer gets the shortest transform that holds our bins, and its
    table of steering vectors is worked out here, off the clock.
    """
    manifold, points = dictionary.given, np.radians(dictionary.grid.points)
    step = np.diff(manifold.wavenumbers, prepend=0)[-1]
    bins = np.rint(manifold.wavenumbers / step).astype(int)
    length, places = 2 * int(bins[-1]), manifold.positions.T
    ring = {"azimuth": points[:, 0] + np.pi / 2 * manifold.space.broadside}
    grid = {"dim": 3, "n_grid": len(points)} if manifold.space.elevation else ring
    finder = pyroomacoustics.doa.algorithms[algorithm](places, step * length, length, c=1.0, num_src=sources, **grid)
    if manifold.space.elevation:  # its own arguments would cross every azimuth with every colatitude
        finder.grid = pyroomacoustics.doa.GridSphere(
            spherical_points=np.array([points[:, 0], np.pi / 2 - points[:, 1]])
        )
    finder.mode_vec = pyroomacoustics.doa.ModeVector(places, finder.fs, length, 1.0, finder.grid, precompute=True)
    return finder, bins


def locate(algorithm: str, problem: Problem, x: np.ndarray) -> np.ndarray:
    """Sorted angles, for J x N x L frames. The peer returns fewer than K where it finds fewer peaks."""
    finder, bins = prepared(algorithm, problem.dictionary, problem.sources)
    spectra = np.zeros((x.shape[1], bins[-1] + 1, x.shape[2]), complex)
    spectra[:, bins] = x.swapaxes(0, 1)
    finder.locate_sources(spectra, num_src=problem.sources, freq_bins=bins)
    return np.sort(np.degrees(finder.azimuth_recon) % 360 - 90 * problem.dictionary.space.broadside)


PEERS: dict[str, tuple[str, Callable[[Problem, np.ndarray], np.ndarray]]] = {
    "srp-phat": ("pyroomacoustics SRP", partial(locate, "SRP")),
    "norm-music": ("pyroomacoustics NormMUSIC", partial(locate, "NormMUSIC")),
    "cssm": ("pyroomacoustics CSSM", partial(locate, "CSSM")),
    "tops": ("pyroomacoustics TOPS", partial(locate, "TOPS")),
}
