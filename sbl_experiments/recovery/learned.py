"""What the trained methods share: finding weights that fit the problem, or saying how to train them."""

import shlex
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import yaml

from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.recovery.solver import Problem, ScaledSolver, Signals, Truths
from sbl_experiments.recovery.system import System
from sbl_experiments.recovery.weights import SHIPPED, Weights
from sbl_experiments.support.errors import InputError, unknown
from sbl_experiments.support.fingerprint import digest

PAPER = "Peter and Murthy, arXiv:1909.08185, 2019"
TRAINED_WEIGHTS = "real data, and weights trained for the scenario"


@cache
def shipped(prefix: str) -> dict[str, Weights]:
    """The package's weights by name. Those for a fixed matrix come before those for any."""
    found = {path.stem: Weights.load(path) for path in sorted(SHIPPED.glob(f"{prefix}_*.npz"))}
    return dict(sorted(found.items(), key=lambda item: item[1].matrix is None))


class Learned(ScaledSolver):
    """A network. Its depth is that of its weights."""

    network: ClassVar[str]  # as in a training config
    prefix: ClassVar[str]  # of its shipped files

    weights: str | None = None
    """An .npz file from `sblx train`, relative to the config, or the name of shipped weights. The default is the
    shipped set that fits."""

    def relative_to(self, folder: Path) -> Self:
        is_file = self.weights and self.weights.endswith(".npz")
        moved = self.model_copy(update={"weights": str((folder / str(self.weights)).resolve())}) if is_file else self
        moved._candidates()  # so that a bad name is reported with its line
        return moved

    def fingerprint(self, problem: Problem) -> str:
        return digest([super().fingerprint(problem), self.weights_for(problem).fingerprint])

    def weights_for(self, problem: Problem) -> Weights:
        """The first that fit. There are some, unless there is an `obstacle`."""
        return next(weights for weights in self._candidates() if not self._misfits(weights, problem))

    def is_joint(self, problem: Problem) -> bool:
        """Whether the weights were trained on vectors that share their support."""
        return self.weights_for(problem).recipe.scenario[0].joint

    def takes_noise(self, problem: Problem) -> bool:
        """Weights that never saw noise are only matched with scenarios that have none. A user's data may have some."""
        trained = self.weights_for(problem).recipe.scenario
        return problem.scenario is None or any(scenario.snr_db is not None for scenario in trained)

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        weights = self.weights_for(problem)
        x = weights.recipe.architecture.run(weights.layers, system)
        return Signals(x, np.full(system.trials, len(weights.layers)))

    def obstacle(self, problem: Problem) -> str | None:
        if problem.is_complex:
            return "takes real data only; for complex data use an untrained method, such as sbl-blind"
        if self.network == "lista" and problem.dictionary is None:
            return "is tied to one matrix, and here each trial has its own"
        misfits = min((self._misfits(weights, problem) for weights in self._candidates()), key=len)
        if misfits:
            whose = "its weights" if self.weights else "the nearest shipped ones"
            return f"needs weights for this problem, but {whose} are {' and '.join(misfits)}. {self._remedy(problem)}"
        return super().obstacle(problem)

    def _candidates(self) -> list[Weights]:
        if self.weights is None:
            return list(shipped(self.prefix).values())
        if self.weights.endswith(".npz"):
            return [Weights.load(Path(self.weights))]
        if self.weights not in shipped(self.prefix):
            raise InputError(unknown("weights", self.weights, shipped(self.prefix)) + " (a file's name ends in .npz)")
        return [shipped(self.prefix)[self.weights]]

    def _misfits(self, weights: Weights, problem: Problem) -> list[str]:
        """How the problem differs from the nearest scenario that the weights were trained on.

        K, the amplitudes and the noise level may differ: how a network copes with that is worth measuring.
        """
        if weights.recipe.network != self.network:
            return [f"for {weights.recipe.network}"]
        return min((self._differences(weights, trained, problem) for trained in weights.recipe.scenario), key=len)

    def _differences(self, weights: Weights, trained: SparseScenario, problem: Problem) -> list[str]:
        any_size, scenario, found = self.network == "l-sbl-shared", problem.scenario, []
        if not any_size and (trained.rows, trained.columns) != (problem.rows, problem.columns):
            found.append(f"for {trained.rows} x {trained.columns}")
        elif weights.matrix is not None and not (
            problem.dictionary and np.abs(problem.dictionary.unit[0] - weights.matrix).max() < 1e-5
        ):
            found.append("for another matrix")
        any_count = any_size and trained.joint and min(trained.vectors, problem.vectors) > 1
        if trained.vectors != problem.vectors and not any_count:
            found.append(f"for L = {trained.vectors}")
        # A user's own data has no stated pattern: naming the weights states it, and so does a matrix that is theirs.
        implied = trained.pattern if self.weights or weights.matrix is not None else "plain"
        if trained.pattern != (scenario.pattern if scenario else implied):
            found.append(f"for the {trained.pattern} pattern")
        elif scenario and trained.radar != scenario.radar:
            found.append("for another radar")
        if scenario and (trained.snr_db is None) != (scenario.snr_db is None):
            found.append("for noiseless data" if trained.snr_db is None else "for noisy data")
        return found

    def _remedy(self, problem: Problem) -> str:
        recipe: dict[str, Any] = {"network": self.network}
        if problem.scenario:
            keys = problem.scenario.model_dump(exclude_defaults=True, exclude={"matrix_digest"})
            recipe |= {"matrix_file": problem.scenario.matrix_file} if problem.scenario.matrix_file else {}
        else:
            keys = {"rows": problem.rows, "columns": problem.columns, "vectors": problem.vectors}
            keys["nonzeros"] = max(1, min(problem.rows, problem.columns) // 2)
            recipe["matrix_file"] = "a.npy"
        recipe["scenario"] = keys if keys.get("pattern") == "radar" else {"min_nonzeros": 1} | keys
        text = shlex.quote(yaml.safe_dump(recipe, default_flow_style=True, sort_keys=False, width=10_000).strip())
        first = "Train them" if problem.scenario else "Save the matrix with numpy.save('a.npy', a), train them"
        return f"{first} with `echo {text} > mine.yaml && sblx train mine.yaml`, and set `weights` to weights/mine.npz"
