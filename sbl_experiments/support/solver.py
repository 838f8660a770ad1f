"""What every method has in common."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from sbl_experiments.support.fingerprint import module_fingerprint
from sbl_experiments.support.settings import Settings

StepLimit = Annotated[int, Field(ge=1, le=1_000_000, description="The most iterations.")]
Tolerance = Annotated[float, Field(ge=0, lt=1, description="Stop at this relative change between iterations.")]


@dataclass(frozen=True)
class Card:
    """Where a method comes from, for `sblx methods` and the docs."""

    summary: str
    source: str
    reconstruction: bool = False  # we could not check our recipe against the original's equations or program
    needs: tuple[str, ...] = ()  # in words; the task's solver class checks the ones that it defines


class Solver(Settings):
    """A method with its options, which are the fields. It solves batches of trials, with no state and no I/O.

    Each task's subclass adds `solve` and `obstacle`. A trial's answer may not depend on the rest of its batch.
    """

    card: ClassVar[Card]

    def given(self) -> tuple[str, ...]:
        """The truths that the method is told, such as "beta". The results and the legend repeat them."""
        return ()

    def refusal(self, problem: Any) -> str | None:
        """Why the method, with all its options, cannot apply; or None."""
        return self.obstacle(problem)  # type: ignore[attr-defined]

    def relative_to(self, folder: Path) -> Self:
        """The same method, with any option that is a path taken from the config's `folder`."""
        return self

    def outside_seconds(self) -> float:
        """The CPU time that it has spent so far in other processes, which the worker's own clock misses."""
        return 0.0

    def fingerprint(self, problem: Any) -> str:
        """Identify the code, and the weights if any, that would solve this problem."""
        return module_fingerprint(type(self).__module__)
