"""The base of the recovery methods: what they are told, and the batching and scaling that they share."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.recovery.system import NOISE_FLOOR, Dictionary, System
from sbl_experiments.support.solver import Solver

# By name: `noise` and `nonzeros` are one number a trial, and `support` is trials x 1 x N or trials x L x N.
Truths = dict[str, np.ndarray]

Count = Annotated[int, Field(ge=1)]

MAX_WORK_BYTES = 2**31
# A piece of a batch holds about this many entries of x, or of its matrices, so that it stays in the cache.
_PIECE_ENTRIES = 2**14
_PIECE_MATRIX_ENTRIES = 2**18


@dataclass(frozen=True)
class Problem:
    """The sizes, and the matrix unless each trial has its own."""

    rows: int
    columns: int
    vectors: int
    dictionary: Dictionary | None
    scenario: SparseScenario | None = None  # only to match a network's weights against; a user's data has none
    is_complex: bool = False


@dataclass(frozen=True)
class Measurements:
    """A batch in the user's units."""

    y: np.ndarray  # trials x L x M
    a: np.ndarray | None = None  # trials x M x N, if the problem has no matrix
    truths: Truths = field(default_factory=dict)  # only those that the method declared


class Signals(NamedTuple):
    """A method's answer for a batch. What a method does not find out is None."""

    x: np.ndarray  # trials x L x N
    iterations: np.ndarray  # trials
    converged: np.ndarray | None = None  # trials; False where the step limit ended an estimate that was still moving
    noise: np.ndarray | None = None  # trials: the variance that was found or assumed
    probability: np.ndarray | None = None  # trials x L x N, of being non-zero
    std: np.ndarray | None = None  # trials x L x N


class RecoverySolver(Solver):
    """Subclasses write `solve_piece`."""

    takes_operators: ClassVar[bool] = False  # sparse matrices and linear operators, as they are

    @abstractmethod
    def solve_piece(self, dictionary: Dictionary, y: np.ndarray, problem: Problem, truths: Truths) -> Signals:
        """The answer for a few trials, in the user's units."""

    def solve(self, data: Measurements, problem: Problem) -> Signals:
        """The answer for any number of trials."""
        length = max(1, _PIECE_ENTRIES // (problem.columns * problem.vectors))
        if data.a is not None:
            length = max(1, min(length, _PIECE_MATRIX_ENTRIES // (problem.rows * problem.columns)))
        answers = []
        for start in range(0, len(data.y), length):
            piece = slice(start, start + length)
            dictionary = problem.dictionary if data.a is None else Dictionary(data.a[piece])
            assert dictionary is not None
            truths = {name: values[piece] for name, values in data.truths.items()}
            answers.append(self.solve_piece(dictionary, data.y[piece], problem, truths))
        if len(answers) == 1:
            return answers[0]
        fields: list[Any] = [None if part[0] is None else np.concatenate(part) for part in zip(*answers, strict=True)]
        return Signals(*fields)

    def obstacle(self, problem: Problem) -> str | None:
        """Why the method cannot apply, or None."""
        # The matrix is held about eight times over, in its several forms.
        needed = 8 * 8 * problem.rows * problem.columns * (4 if problem.is_complex else 1)
        if needed > MAX_WORK_BYTES and not self.takes_operators:
            return f"needs about {needed / 2**30:.1f} GB for a matrix of this size, over 2; use sbl-blind"
        return None


class ScaledSolver(RecoverySolver):
    """A method that works in the units of a `System`. Subclasses write `infer`."""

    noise_floor: ClassVar[float] = NOISE_FLOOR

    @abstractmethod
    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        """The estimate, in the system's units."""

    def solve_piece(self, dictionary: Dictionary, y: np.ndarray, problem: Problem, truths: Truths) -> Signals:
        return self.solve_system(System(dictionary, y, truths.get("noise"), self.noise_floor), problem, truths)

    def solve_system(self, system: System, problem: Problem, truths: Truths) -> Signals:
        """`infer`, with the answer in the user's units."""
        found = self.infer(system, problem, truths)
        noise = None if found.noise is None else found.noise * system.scale**2
        return Signals(system.gain * found.x, found.iterations, found.converged, noise)


class NoiseOption(RecoverySolver):
    """A method that can be told the noise variance."""

    noise: Annotated[float, Field(ge=0)] | Literal["auto", "known"] = "auto"
    """The variance of the noise in an entry of y. `auto` estimates it, `known` takes the scenario's, and 0 says that
    there is none."""

    def given(self) -> tuple[str, ...]:
        return ("noise",) if self.noise == "known" else ()

    def told_noise(self, trials: int, truths: Truths) -> np.ndarray | None:
        """The trials' variances, or None if they are to be estimated."""
        return truths.get("noise") if isinstance(self.noise, str) else np.full(trials, self.noise)


class PathSolver(NoiseOption, ScaledSolver):
    """A method that goes from an empty answer to a close fit, and can tell by itself where the noise begins."""

    noise_floor = 0.0

    def solve_piece(self, dictionary: Dictionary, y: np.ndarray, problem: Problem, truths: Truths) -> Signals:
        told = self.told_noise(len(y), truths)
        found = self.solve_system(System(dictionary, y, told, self.noise_floor), problem, truths)
        return found if told is None else found._replace(noise=told)
