"""The base of the narrowband methods: what they may need, and the read-out and refinement that they share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from sbl_experiments.solvers.base import Solver
from sbl_experiments.solvers.doa.problem import Problem, Snapshots
from sbl_experiments.solvers.steps.peaks import read_peaks
from sbl_experiments.solvers.steps.refine import Refinement, refine

UNIFORM_LINE = "a uniform line"
FEWER_SOURCES = "fewer sources than sensors"
MAX_TABLE_BYTES = 2**31

Refine = Annotated[
    Refinement,
    Field(description="Off-grid step, of one cell at most: `none`, `taylor` (one step) or `ml` (to convergence)."),
]


@dataclass(frozen=True)
class Directions:
    """A method's answer for a batch."""

    angles_deg: np.ndarray  # trials x K
    resolved: np.ndarray  # trials: False where the method found fewer than K and the rest were filled in
    iterations: np.ndarray  # trials
    spectrum: np.ndarray | None = None  # trials x M, or trials x M x bins, in the method's own unit
    std_deg: np.ndarray | None = None  # trials x K, from a method that has its own

    @staticmethod
    def at_peaks(
        spectrum: np.ndarray, grid_deg: np.ndarray, sources: int, iterations: np.ndarray | int = 0
    ) -> "Directions":
        """Read the highest peaks off trials x M spectra, which may be padded. A spectrum with a NaN gives NaN."""
        _, angles, resolved = read_peaks(spectrum, grid_deg, sources)
        return Directions(angles, resolved, np.zeros(len(spectrum), int) + iterations, spectrum[:, : len(grid_deg)])


class DoaSolver(Solver):
    """A narrowband method. Subclasses write `locate`."""

    refine: Refine = "none"

    @abstractmethod
    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        """The method's own estimate, in any order."""

    def solve(self, data: Snapshots, problem: Problem) -> Directions:
        """Locate, refine and sort."""
        found, line = self.locate(data, problem), problem.line
        angles = found.angles_deg
        if self.refine != "none":
            angles = refine(data.y[:, None], line.positions[None], angles, self.refine, line.grid_step_deg)
        std = None if found.std_deg is None else np.take_along_axis(found.std_deg, np.argsort(angles), axis=1)
        return Directions(np.sort(angles), found.resolved, found.iterations, found.spectrum, std)

    def obstacle(self, problem: Problem) -> str | None:
        """Why the method cannot apply, or None."""
        line = problem.line
        if UNIFORM_LINE in self.card.needs and not line.spacing:
            return f"needs {UNIFORM_LINE}, and these sensors are unevenly spaced"
        if FEWER_SOURCES in self.card.needs and problem.sources >= line.sensors:
            return f"needs {FEWER_SOURCES}, and there are {problem.sources} sources on {line.sensors} sensors"
        if problem.sources > line.points:
            return f"needs a grid point for each of {problem.sources} sources; lower grid_step_deg"
        if line.table_bytes > MAX_TABLE_BYTES:
            return f"needs {line.table_bytes / 2**30:.1f} GB for this array and grid, over 2; raise grid_step_deg"
        return None
