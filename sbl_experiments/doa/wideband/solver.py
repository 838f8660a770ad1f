"""The base of the wideband methods: what they may need, and the read-out and refinement that they share."""

from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.solver import Directions, Refine, unmet_need
from sbl_experiments.doa.wideband.data import Bins
from sbl_experiments.doa.wideband.problem import Problem
from sbl_experiments.kernels.refine import refine
from sbl_experiments.support.solver import Solver


class WidebandSolver(Solver):
    """A wideband method. Subclasses write `locate`."""

    refine: Refine = "none"

    @abstractmethod
    def locate(self, data: Bins, problem: Problem) -> Directions:
        """The method's own estimate on a line, in any order, with a trials x M x J spectrum."""

    def solve(self, data: Bins, problem: Problem) -> Directions:
        """Locate, refine and sort."""
        found = self.locate(data, problem)
        angles = found.angles_deg if self.refine == "none" else self.refined(found.angles_deg, data, problem)
        return replace(found, angles_deg=np.sort(angles))

    def refined(self, angles_deg: np.ndarray, data: Bins, problem: Problem) -> np.ndarray:
        """One set of angles for all bins, with each bin's own amplitudes."""
        return refine(data.y, problem.line.bin_positions, angles_deg, self.refine, problem.line.grid_step_deg)

    def working_bytes(self, problem: Problem) -> int:
        """About the memory that one trial takes."""
        return problem.band.table_bytes

    def obstacle(self, problem: Problem) -> str | None:
        """Why the method cannot apply, or None."""
        return unmet_need(self.card, problem.band, problem.sources, self.working_bytes(problem))


class Scan(NamedTuple):
    """A batch's spectra over the candidate directions. The last axes may be padded."""

    height: np.ndarray  # trials x M: the sources are its peaks
    by_bin: np.ndarray  # trials x J x M
    iterations: np.ndarray | int = 0

    @staticmethod
    def summing(by_bin: np.ndarray, iterations: np.ndarray | int = 0) -> "Scan":
        """The height is the sum over the bins."""
        return Scan(by_bin.sum(axis=1), by_bin, iterations)


class GridSolver(WidebandSolver):
    """A method that rates candidate directions, and so works on any `Band`. Subclasses write `scan`."""

    @abstractmethod
    def scan(self, data: Bins, problem: Problem) -> Scan:
        """Rate the directions of `problem.band`."""

    def locate(self, data: Bins, problem: Problem) -> Directions:
        scan, line = self.scan(data, problem), problem.line
        found = Directions.at_peaks(scan.height, line.grid_deg, problem.sources, scan.iterations)
        return replace(found, spectrum=scan.by_bin[..., : line.points].mT)
