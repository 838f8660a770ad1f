"""MUSIC."""

from dataclasses import replace

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.needs import ENOUGH_SNAPSHOTS, FEWER_SOURCES
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.subspace import signal_subspace
from sbl_experiments.support.solver import Card


class Music(Method):
    """The peaks of 1 / ||E^H a||^2, where E holds the N - K weakest eigenvectors of the sample covariance."""

    card = Card(
        "Multiple signal classification",
        "Schmidt, IEEE Trans. Antennas Propag. 34(3), 1986",
        needs=(FEWER_SOURCES, ENOUGH_SNAPSHOTS),
    )

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary = problem.dictionary
        # ||E^H a||^2 / N is what the K strongest eigenvectors leave of 1.
        held = beam_power(signal_subspace(data.y, problem.sources), dictionary, 1 / dictionary.sensors)
        heights = 1 / np.maximum(1 - held[..., : dictionary.points], 1e-15)
        return Found.summing(heights / heights.max(axis=2, keepdims=True) if self.wideband else heights, problem)


class NormMusic(Music):
    """The peaks of sum_j P_j / max P_j, where P_j is `music`'s spectrum in bin j."""

    card = replace(
        Music.card,
        summary="Incoherent MUSIC, each bin scaled to its own peak",
        source="Salvati, Drioli and Foresti, IEEE Signal Process. Lett. 21(5), 2014",
    )
    wideband = True
