"""The base of the direction finders: what they need, and the counting and refinement that they share."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.needs import CHECKS
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.refine import TO_CONVERGENCE, fit_waves
from sbl_experiments.kernels.waves import Geometry, boxes
from sbl_experiments.support.solver import Solver

MAX_WORKING_BYTES = 2**31

Refinement = Literal["none", "taylor", "ml"]
Refine = Annotated[
    Refinement,
    Field(description="Off-grid step, of one cell at most: `none`, `taylor` (one step) or `ml` (to convergence)."),
]


class Method(Solver):
    """A direction finder. Subclasses write `locate`."""

    wideband: ClassVar[bool] = False  # whether it takes more than one bin

    refine: Refine = "none"

    @abstractmethod
    def locate(self, data: Data, problem: Problem) -> Found:
        """The method's own estimate of `problem.sources` points, in any order."""

    def solve(self, data: Data, problem: Problem) -> Found:
        """Locate, refine and sort by angle."""
        found = self.locate(data, problem)
        points = found.points if self.refine == "none" else self.refined(found.points, data, problem)
        order = np.arange(len(points))[:, None], np.argsort(points[..., 0])
        std = None if found.std_deg is None else found.std_deg[order]
        return replace(found, points=points[order], std_deg=std, space=problem.dictionary.space)

    def solve_each(self, data: Data, problem: Problem, counts: np.ndarray) -> Found:
        """`solve`, where each trial has its own number of sources, which may be 0."""
        parts, groups = [], [np.flatnonzero(counts == count) for count in np.unique(counts)]
        for trials in groups:
            count = int(counts[trials[0]])
            found = self.solve(data[trials], replace(problem, sources=max(count, 1)))
            if not count:
                std = None if found.std_deg is None else found.std_deg[:, :0]
                found = replace(found, points=found.points[:, :0], resolved=np.ones(len(trials), bool), std_deg=std)
            parts.append(found)
        return replace(Found.joined(parts, groups), count=counts)

    def refined(self, points: np.ndarray, data: Data, problem: Problem) -> np.ndarray:
        """The step that `refine` asks for: one set of points for all bins, with each bin's own amplitudes."""
        return refine_points(data.y, problem.dictionary.geometry, problem, points, self.refine)

    def working_bytes(self, problem: Problem) -> int:
        """About the memory that one trial takes."""
        return problem.dictionary.table_bytes

    def trial_bytes(self, problem: Problem) -> int:
        """About the memory that each further trial of a batch takes."""
        dictionary = problem.dictionary
        return self.working_bytes(problem) if dictionary.bins > 1 else 64 * dictionary.points

    def obstacle(self, problem: Problem) -> str | None:
        """Why the method cannot apply, or None."""
        if problem.dictionary.bins > 1 and not self.wideband:
            return "needs narrowband data"
        for need in self.card.needs:
            if need in CHECKS and (reason := CHECKS[need](problem)):
                return f"needs {need}, and {reason}"
        if (size := self.working_bytes(problem)) > MAX_WORKING_BYTES:
            return f"needs {size / 2**30:.1f} GB here, over 2; take fewer grid points, sensors or bins"
        if problem.sources > problem.dictionary.points:
            return f"needs a grid point for each of {problem.sources} sources; lower grid_step_deg"
        return None


def refine_points(
    y: np.ndarray,
    geometry: Geometry,
    problem: Problem,
    points: np.ndarray,
    kind: Refinement,
    reach_deg: float | None = None,
) -> np.ndarray:
    """Move trials x K points by at most `reach_deg`, by default a cell, to fit trials x J x rows x N data.

    With K >= N every set of points fits, and none moves.
    """
    if kind == "none" or not 0 < points.shape[1] < y.shape[3]:
        return points
    space = problem.dictionary.space
    waves = space.waves(points)
    limits = boxes(space, waves, reach_deg or problem.dictionary.step_deg)
    return space.points(fit_waves(y, geometry, waves, limits, 1 if kind == "taylor" else TO_CONVERGENCE)[0])
