"""Training and validation data."""

from pathlib import Path

import numpy as np

from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.recovery.recipe import Recipe
from sbl_experiments.recovery.system import Dictionary, System
from sbl_experiments.recovery.training.gradient import Batch
from sbl_experiments.support.errors import SettingError

WEIGHTS, TRAINING, VALIDATION = range(3)


class Examples:
    """Batch i depends on the recipe and i alone, so a resumed training sees what an unbroken one would."""

    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self._recipe = recipe
        self.dictionaries = [
            Dictionary(_matrix(recipe, scenario, folder)) if scenario.matrix == "fixed" else None
            for scenario in recipe.scenario
        ]

    def generator(self, purpose: int, number: int) -> np.random.Generator:
        """An experiment's streams have spawn keys of one number, so these, with two, never coincide with them."""
        return np.random.default_rng(np.random.SeedSequence(self._recipe.seed, spawn_key=(purpose, number)))

    def batch(self, purpose: int, number: int) -> Batch:
        """The scenarios take turns."""
        turn = number % len(self.dictionaries)
        scenario, fixed = self._recipe.scenario[turn], self.dictionaries[turn]
        data = scenario.draw(self.generator(purpose, number), self._recipe.batch, fixed.raw if fixed else None)
        return Batch(System(fixed or Dictionary(data["a"]), data["y"], data["noise"]), data["x"])

    @property
    def validation_batches(self) -> int:
        """The same number from each scenario."""
        kinds = len(self.dictionaries)
        return kinds * -(-self._recipe.validation_trials // (kinds * self._recipe.batch))


def _matrix(recipe: Recipe, scenario: SparseScenario, folder: Path) -> np.ndarray:
    if recipe.matrix_file is None:
        return scenario.fixed_matrix()
    path, shape = folder / recipe.matrix_file, (scenario.rows, scenario.columns)
    try:
        a = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError) as error:
        raise SettingError(("matrix_file",), f"cannot read {path} ({error}); write it with numpy.save") from None
    if a.shape != shape or a.dtype.kind not in "iuf" or not np.isfinite(a).all():
        cause = f"{path} holds {a.dtype} of shape {a.shape}; give finite real numbers in the scenario's shape, {shape}"
        raise SettingError(("matrix_file",), cause)
    return np.array(a, float)
