"""Sparse recovery."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sbl_experiments.experiments.tasks.base import Arrays, Task
from sbl_experiments.experiments.tasks.matrix_file import FileScenario
from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.recovery.solver import Measurements, Problem, RecoverySolver, Signals
from sbl_experiments.recovery.system import Dictionary, power


@lru_cache(maxsize=4)
def _problem(scenario: SparseScenario) -> Problem:
    kind = complex if scenario.is_complex else float
    dictionary = Dictionary(np.asarray(scenario.fixed_matrix(), kind)) if scenario.matrix == "fixed" else None
    return Problem(scenario.rows, scenario.columns, scenario.vectors, dictionary, scenario, scenario.is_complex)


def support_missed(x: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """Whether a trial's K largest magnitudes are anything but its true support; a tie is a miss.

    Vectors that share a support are judged by their row norms, and others one by one.
    """
    support, sizes = x != 0, power(estimate)
    joint = (support == support[:, :1]).all(axis=(1, 2), keepdims=True)
    sizes = np.where(joint, sizes.sum(axis=1, keepdims=True), sizes)
    return (np.where(support, sizes, np.inf).min(axis=2) <= np.where(support, 0, sizes).max(axis=2)).any(axis=1)


class RecoveryTask(Task):
    """Y = A X + noise, with a sparse X."""

    scenario = SparseScenario
    scalar_columns = ("relative_squared_error", "support_missed")
    list_columns = ()

    def scenario_from(self, values: Mapping[str, Any], folder: Path) -> SparseScenario:
        return FileScenario.read(values, folder) if values.get("matrix_file") else SparseScenario.parse(values)

    def trial_bytes(self, scenario: SparseScenario) -> int:
        matrix = scenario.rows * scenario.columns * (scenario.matrix == "fresh")
        return 8 * (1 + scenario.is_complex) * (matrix + scenario.vectors * (scenario.rows + 4 * scenario.columns))

    def draw(self, scenario: SparseScenario, rng: np.random.Generator, trials: int) -> Arrays:
        dictionary = _problem(scenario).dictionary
        return scenario.draw(rng, trials, dictionary.raw if dictionary else None)

    def problem(self, scenario: SparseScenario, given: tuple[str, ...]) -> Problem:
        """The truths differ from trial to trial, so they travel with the data."""
        return _problem(scenario)

    def setup(self, problem: Problem) -> Arrays:
        return {"a": problem.dictionary.raw} if problem.dictionary else {}

    def solve(self, solver: RecoverySolver, problem: Problem, data: Arrays) -> Signals:
        truths = {name: _truth(name, data) for name in solver.given()}
        return solver.solve(Measurements(data["y"], data.get("a"), truths), problem)

    def score(self, data: Arrays, answer: Signals) -> Arrays:
        x = data["x"]
        with np.errstate(over="ignore"):
            errors, missed = power(answer.x - x).sum(axis=(1, 2)), support_missed(x, answer.x)
        return {
            "relative_squared_error": errors / power(x).sum(axis=(1, 2)),
            "support_missed": missed.astype(float),
            "iterations": answer.iterations,
            "resolved": np.ones(len(x), bool) if answer.converged is None else answer.converged,
        }


def _truth(name: str, data: Arrays) -> np.ndarray:
    if name == "noise":
        return data["noise"]
    return np.count_nonzero(data["x"][:, 0], axis=1) if name == "nonzeros" else data["x"] != 0
