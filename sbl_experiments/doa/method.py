"""The base of the direction finders: what they need, and the transforms, counting and refinement that they share."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, cast

import numpy as np
from pydantic import Field

from sbl_experiments.doa import transforms
from sbl_experiments.doa.counting import count_by_eigenvalues
from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.needs import CHECKS
from sbl_experiments.doa.problem import Problem
from sbl_experiments.doa.read_out import Refinement, best_fitting, refine_points
from sbl_experiments.registry import solver_class
from sbl_experiments.support.fingerprint import digest
from sbl_experiments.support.settings import Several
from sbl_experiments.support.solver import Solver

MAX_WORKING_BYTES = 2**31

Refine = Annotated[
    Refinement,
    Field(
        description="Off-grid step, of at most a cell or a fifth of a beam: `none`, `taylor` (one step) or `ml` (to "
        "convergence)."
    ),
]
SparePeaks = Annotated[
    int,
    Field(
        ge=0,
        le=16,
        description="Try this many further peaks of the spectrum, if there is one, in place of the highest, and keep "
        "those that fit the data best.",
    ),
]


class Method(Solver):
    """A direction finder. Subclasses write `locate`."""

    wideband: ClassVar[bool] = False  # whether it takes more than one bin

    refine: Refine = "none"
    spare_peaks: SparePeaks = 0
    count: Literal["given", "evidence", "mdl", "aic"] = "given"
    """Whether the number of sources is given, or found from the evidence of `sbl-gridless` or from the eigenvalues."""
    transform: Several[transforms.Name] = ()
    """Any of `forward-backward`, `smoothing` and `coarray`, applied in turn before the method runs."""
    smoothing_length: int | None = Field(None, ge=2)
    """The sensors in each subarray of `smoothing`. By default three fifths of them."""

    @property
    def transforms(self) -> tuple[transforms.Name, ...]:
        """All that the data go through."""
        return self.transform

    @abstractmethod
    def locate(self, data: Data, problem: Problem) -> Found:
        """The method's own estimate of `problem.sources` points, in any order."""

    def solve(self, data: Data, problem: Problem) -> Found:
        """Count the sources unless that is given, and find them."""
        if self.count == "given":
            return self.solve_given(data, problem)
        counts = self.count_sources(
            *transforms.transformed(self.transforms, data, problem, self.smoothing_length), problem
        )
        most = counts.max()
        while most > 1 and self.obstacle_at(replace(problem, sources=most)):
            most -= 1
        return self.solve_each(data, problem, np.minimum(counts, most))

    def count_sources(self, data: Data, problem: Problem, original: Problem) -> np.ndarray:
        """One number a trial, from transformed data. Transforms add no independent snapshots to the `original`'s."""
        if self.count in ("mdl", "aic"):
            return count_by_eigenvalues(data, original.snapshots, self.count)
        return _counter().count_sources(data, problem, original)

    def solve_given(self, data: Data, problem: Problem) -> Found:
        """Transform, locate, refine and sort by angle."""
        seen = transforms.transformed(self.transforms, data, problem, self.smoothing_length)
        found = self.locate(*seen)
        # The data as given have the whole aperture, but a least-squares fit to them needs a sensor to spare.
        fitted = (data, problem) if problem.sources < problem.dictionary.sensors else seen
        points = found.points
        if self.spare_peaks and found.spectrum is not None:
            points = best_fitting(*fitted, points, found.spectrum, self.spare_peaks)
        if self.refine != "none":
            points = self.refined(points, *fitted)
        return found.sorted_as(points, problem.dictionary.space)

    def solve_each(self, data: Data, problem: Problem, counts: np.ndarray) -> Found:
        """`solve_given`, where each trial has its own number of sources, which may be 0."""
        parts, groups = [], [np.flatnonzero(counts == count) for count in np.unique(counts)]
        for trials in groups:
            count = int(counts[trials[0]])
            found = self.solve_given(data[trials], replace(problem, sources=max(count, 1)))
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

    def fingerprint(self, problem: Problem) -> str:
        own = super().fingerprint(problem)
        return digest([own, _counter().fingerprint(problem)]) if self.count == "evidence" else own

    def refusal(self, problem: Problem) -> str | None:
        """Why the method cannot apply with its transforms and its way of counting, or None."""
        if self.count == "evidence" and (reason := _counter().obstacle(replace(problem, sources=1))):
            return f"{reason} for `count: evidence`; take `mdl` or `aic`"
        return self.obstacle_at(problem if self.count == "given" else replace(problem, sources=1))

    def obstacle_at(self, problem: Problem) -> str | None:
        """`obstacle`, after the transforms."""
        try:
            return self.obstacle(transforms.transformed_problem(self.transforms, problem, self.smoothing_length))
        except transforms.Unsuitable as need:
            return f"needs {need}"

    def obstacle(self, problem: Problem) -> str | None:
        """Why `locate` cannot apply, or None."""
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


def _counter() -> Method:
    # By name, so that editing it does not make every method's results stale.
    return cast(Method, solver_class("doa", "sbl-gridless")())
