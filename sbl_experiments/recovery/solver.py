"""The base of the recovery methods: what they are told, and the batching and scaling that they share."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.recovery.system import Dictionary, System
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


@dataclass(frozen=True)
class Signals:
    """A method's answer for a batch."""

    x: np.ndarray  # trials x L x N
    iterations: np.ndarray  # trials


class RecoverySolver(Solver):
    """Subclasses write `infer`."""

    @abstractmethod
    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        """The estimate, in the system's units."""

    def noise_variances(self, trials: int, truths: Truths) -> np.ndarray | None:
        """What the system is told of the noise."""
        return truths.get("noise")

    def solve(self, data: Measurements, problem: Problem) -> Signals:
        """The estimate, in the user's units."""
        length = _PIECE_ENTRIES // (problem.columns * problem.vectors)
        if data.a is not None:
            length = min(length, _PIECE_MATRIX_ENTRIES // (problem.rows * problem.columns))
        x = np.empty((len(data.y), problem.vectors, problem.columns), data.y.dtype)
        iterations = np.empty(len(x), int)
        for start in range(0, len(x), max(1, length)):
            piece = slice(start, start + max(1, length))
            y, truths = data.y[piece], {name: values[piece] for name, values in data.truths.items()}
            dictionary = problem.dictionary if data.a is None else Dictionary(data.a[piece])
            assert dictionary is not None
            system = System(dictionary, y, self.noise_variances(len(y), truths))
            found = self.infer(system, problem, truths)
            x[piece], iterations[piece] = system.gain * found.x, found.iterations
        return Signals(x, iterations)

    def obstacle(self, problem: Problem) -> str | None:
        """Why the method cannot apply, or None."""
        # The matrix is held about eight times over, in its several forms.
        needed = 8 * 8 * problem.rows * problem.columns * (4 if problem.is_complex else 1)
        if needed > MAX_WORK_BYTES:
            return f"needs about {needed / 2**30:.1f} GB for a matrix of this size, over 2; use a smaller one"
        return None


class NoiseAware(RecoverySolver):
    """A method that takes the noise variance as an input, as in Peter and Murthy (2019)."""

    noise: Annotated[float, Field(ge=0)] | Literal["auto", "known"] = "auto"
    """The variance of an entry's noise, in y's unit squared; `known` takes the scenario's. `auto` takes a tall
    matrix's least-squares residual, and otherwise assumes no noise. The least that is used is 1e-6 M/N of y's power."""

    def given(self) -> tuple[str, ...]:
        return ("noise",) if self.noise == "known" else ()

    def noise_variances(self, trials: int, truths: Truths) -> np.ndarray | None:
        return truths.get("noise") if isinstance(self.noise, str) else np.full(trials, self.noise)
