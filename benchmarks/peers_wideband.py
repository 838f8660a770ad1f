"""pyroomacoustics' SRP-PHAT and NormMUSIC, called on one trial of the wideband task."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyroomacoustics

from sbl_experiments.doa.wideband.problem import BandLine, Problem


@lru_cache(maxsize=8)
def prepared(algorithm: str, line: BandLine, sources: int) -> tuple[Any, np.ndarray]:
    """The peer's finder on our grid, and our bins' numbers in its transform.

    The task measures lengths in seconds of travel, so the speed is 1 and the wavenumbers are frequencies. The peer gets
    the shortest transform that holds our bins, and its table of steering vectors is worked out here, off the clock.
    """
    step_hz = line.wavenumbers[1] - line.wavenumbers[0] if line.bins > 1 else line.wavenumbers[0]
    bins = np.rint(line.wavenumbers / step_hz).astype(int)
    length = 2 * int(bins[-1])
    places = np.stack([line.positions[np.argsort(line.order)], np.zeros(line.sensors)])
    finder = pyroomacoustics.doa.algorithms[algorithm](
        places, step_hz * length, length, c=1.0, num_src=sources, azimuth=np.radians(line.grid_deg + 90)
    )
    finder.mode_vec = pyroomacoustics.doa.ModeVector(places, finder.fs, length, 1.0, finder.grid, precompute=True)
    return finder, bins


def locate(algorithm: str, problem: Problem, x: np.ndarray) -> np.ndarray:
    """Sorted angles from broadside, for J x N x L frames. The peer returns fewer than K where it finds fewer peaks."""
    finder, bins = prepared(algorithm, problem.line, problem.sources)
    spectra = np.zeros((x.shape[1], bins[-1] + 1, x.shape[2]), complex)
    spectra[:, bins] = x.swapaxes(0, 1)
    finder.locate_sources(spectra, num_src=problem.sources, freq_bins=bins)
    return np.sort(np.degrees(finder.azimuth_recon) - 90)


PEERS: dict[str, tuple[str, Callable[[Problem, np.ndarray], np.ndarray]]] = {
    "srp-phat": ("pyroomacoustics SRP", partial(locate, "SRP")),
    "norm-music": ("pyroomacoustics NormMUSIC", partial(locate, "NormMUSIC")),
}
