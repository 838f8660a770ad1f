"""The base of the narrowband methods: what they may need, and the read-out and refinement that they share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Protocol

import numpy as np
from pydantic import Field

from sbl_experiments.doa.problem import Problem, Snapshots
from sbl_experiments.kernels.peaks import read_peaks
from sbl_experiments.kernels.refine import Refinement, refine
from sbl_experiments.support.solver import Card, Solver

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
        return unmet_need(self.card, problem.line, problem.sources, problem.line.table_bytes)


class Scanned(Protocol):
    """An array with its grid."""

    sensors: int
    points: int
    spacing: float | None


def unmet_need(card: Card, array: Scanned, sources: int, working_bytes: int) -> str | None:
    """The obstacles that narrowband and wideband methods share."""
    if UNIFORM_LINE in card.needs and not array.spacing:
        return f"needs {UNIFORM_LINE}, and these sensors do not form one"
    if FEWER_SOURCES in card.needs and sources >= array.sensors:
        return f"needs {FEWER_SOURCES}, and there are {sources} sources on {array.sensors} sensors"
    if sources > array.points:
        return f"needs a grid point for each of {sources} sources; lower grid_step_deg"
    if working_bytes > MAX_TABLE_BYTES:
        return f"needs {working_bytes / 2**30:.1f} GB here, over 2; take fewer grid points, sensors or bins"
    return None
