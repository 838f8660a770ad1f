"""What the engine needs to know about a kind of experiment."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from sbl_experiments.support.settings import Settings

if TYPE_CHECKING:
    from sbl_experiments.experiments.metrics.view import View
    from sbl_experiments.experiments.statistics import Metric

Arrays = dict[str, np.ndarray]

_BLOCK_TRIALS = 50
_BLOCK_BYTES = 2**24


class Task(ABC):
    """Simulates, calls a solver and scores it. `data` and the columns are arrays whose first axis is the trial."""

    scenario: ClassVar[type[Settings]]
    scalar_columns: ClassVar[tuple[str, ...]]  # stored for each trial, as floats
    list_columns: ClassVar[tuple[str, ...]]  # and as lists of floats
    public_names: ClassVar[Mapping[str, str]] = {}  # of data that `simulate` renames

    @property
    def view(self) -> "View":
        """From the module in `metrics/` that is named like the task's own."""
        return import_module(type(self).__module__.replace(".tasks.", ".metrics.")).VIEW

    @property
    def metrics(self) -> Mapping[str, "Metric"]:
        """The view's."""
        return self.view.metrics

    def scenario_from(self, values: Mapping[str, Any], folder: Path) -> Settings:
        """Check a scenario's keys. Files that they name are in the config's `folder`."""
        return self.scenario.parse(values)

    @abstractmethod
    def trial_bytes(self, scenario: Any) -> int:
        """About the size of one trial's data. It sets the block length, so it may depend on the physics alone."""

    @abstractmethod
    def draw(self, scenario: Any, rng: np.random.Generator, trials: int) -> Arrays:
        """Simulate fresh trials."""

    @abstractmethod
    def problem(self, scenario: Any, given: tuple[str, ...]) -> Any:
        """What a solver is told apart from the data, with only those truths that it declared. Must be cheap."""

    @abstractmethod
    def solve(self, solver: Any, problem: Any, data: Arrays) -> Any:
        """Call a solver. This is what is timed."""

    @abstractmethod
    def score(self, data: Arrays, answer: Any) -> Arrays:
        """The method's columns, with `iterations` and `resolved`. A non-finite value makes its trial an error.

        A list has one length in a scenario. Mask the entries that a trial leaves unused: they are stored as NaN.
        """

    def reference(self, scenario: Any, data: Arrays) -> Arrays:
        """The columns that no method affects: the truth and the bounds."""
        return {}

    def why_no_bound(self, scenario: Any) -> str:
        """In a few words, if the scenario rules out every bound."""
        return ""

    def setup(self, problem: Any) -> Arrays:
        """What an exported trial needs beside its data, such as the sensors' positions."""
        return {}

    def sensor_positions(self, scenario: Any) -> np.ndarray | None:
        """In wavelengths, for the manifest; None if the task has no array."""
        return None

    def block_length(self, scenario: Any) -> int:
        """How many trials share one seed."""
        return max(1, min(_BLOCK_TRIALS, _BLOCK_BYTES // self.trial_bytes(scenario)))

    def simulate(self, scenario: Any, seed: int, start: int, stop: int) -> Arrays:
        """Trials `start` to `stop`.

        Blocks are seeded by their number alone, so trial i never depends on which others are asked for. The points of a
        sweep share their random numbers, which keeps curves smooth and makes comparisons between points paired.
        """
        length = self.block_length(scenario)
        first = start // length
        blocks = [
            self.draw(scenario, np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(block,))), length)
            for block in range(first, -(-stop // length))
        ]
        wanted = slice(start - first * length, stop - first * length)
        return {name: np.concatenate([block[name] for block in blocks])[wanted] for name in blocks[0]}
