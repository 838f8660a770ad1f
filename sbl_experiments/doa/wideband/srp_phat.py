"""Steered response power with the phase transform."""

from sbl_experiments.doa.wideband.beams import bin_powers
from sbl_experiments.doa.wideband.data import Bins
from sbl_experiments.doa.wideband.problem import Problem
from sbl_experiments.doa.wideband.solver import GridSolver, Scan
from sbl_experiments.support.solver import Card


class SrpPhat(GridSolver):
    """The peaks of sum_j ||a_j^H U_j||^2 / (L N^2), where U_j = X_j / |X_j| entry by entry.

    A bin gives 1 at a lone noiseless source. The resolution is the beamwidth.
    """

    card = Card("Delay and sum on phases alone", "DiBiase, PhD thesis, Brown University, 2000")

    def scan(self, data: Bins, problem: Problem) -> Scan:
        return Scan.summing(bin_powers(data.phase_rows(), problem.band, problem.band.sensors**-2))
