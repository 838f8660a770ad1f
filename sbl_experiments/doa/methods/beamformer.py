"""The conventional beamformer, which is also where the iterative methods start, and its form on phases alone."""

from functools import lru_cache
from threading import get_ident

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.evidence import Shortcut, Workspace, add_sums, evaluate
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card


class Beamformer(Method):
    """The peaks of a^H R a / N^2 for the sample covariance R, summed over the bins."""

    card = Card("Delay and sum (Bartlett)", "Van Trees, Optimum Array Processing, 2002")
    wideband = True

    def locate(self, data: Data, problem: Problem) -> Found:
        return Found.summing(beam_power(data.y, problem.dictionary, problem.dictionary.sensors**-2), problem)


class SrpPhat(Method):
    """The peaks of sum_j ||a_j^H U_j||^2 / (L N^2), where U_j = X_j / |X_j| entry by entry.

    A bin gives 1 at a lone noiseless source. The resolution is the beamwidth.
    """

    card = Card("Delay and sum on phases alone", "DiBiase, PhD thesis, Brown University, 2000")
    wideband = True

    def locate(self, data: Data, problem: Problem) -> Found:
        return Found.summing(beam_power(data.phase_rows(), problem.dictionary, problem.dictionary.sensors**-2), problem)


def beam_power(y: np.ndarray, dictionary: Dictionary, scale: float, shortcut: Shortcut | None = None) -> np.ndarray:
    """scale sum_l |a_jm^H y_jl|^2 for trials x J x rows x N data, as trials x J x M with padded rows: z for C = I."""
    power = padded_zeros(len(y), dictionary.bins, dictionary.points)
    if shortcut is not None:  # the first row of each form holds the covariance's lag sums
        sums = shortcut.forms[:, 0, : dictionary.sensors] * np.where(np.arange(dictionary.sensors), 2 * scale, scale)
        np.matmul(sums.view(float).reshape(len(y), dictionary.bins, 1, -1), dictionary.tables, out=power[:, :, None])
        return np.maximum(power, 0, out=power)
    _scan(np.ascontiguousarray(y), scan_workspace(dictionary, y.shape[2]), dictionary.tables, float(scale), power)
    return power


def scan_workspace(dictionary: Dictionary, rows: int) -> Workspace:
    """For the evidence step with C = I. Making one costs more than a small scan, so each thread keeps its own."""
    return _kept_workspace(dictionary, rows, get_ident())


@lru_cache(maxsize=4)
def _kept_workspace(dictionary: Dictionary, rows: int, thread: int) -> Workspace:
    work = dictionary.workspace(rows)
    np.fill_diagonal(work.inverse, 1.0)
    return work


@kernel
def _scan(y: np.ndarray, work: Workspace, tables: np.ndarray, scale: float, power: np.ndarray) -> None:
    # A bin's table stays in the cache for all the trials.
    for j in range(len(tables)):
        for trial in range(len(y)):
            for lag in range(len(work.z_sums)):
                work.z_sums[lag] = 0.0
            for row in range(y.shape[2]):
                for n in range(y.shape[3]):
                    work.solved[row, n] = y[trial, j, row, n]
            add_sums(work, y.shape[2], 0.0, scale)
            evaluate(work, tables[j])
            for m in range(power.shape[2]):
                power[trial, j, m] = max(work.z[m], 0.0)
