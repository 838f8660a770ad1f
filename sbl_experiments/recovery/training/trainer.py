"""Algorithm 1 of Peter and Murthy (2019), and then a phase for the whole network.

Layers are added one at a time. Phase 1 trains the new layer alone, and phase 2 all layers so far.
"""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from sbl_experiments.recovery.networks import Tensors
from sbl_experiments.recovery.recipe import Recipe
from sbl_experiments.recovery.training.examples import TRAINING, VALIDATION, WEIGHTS, Examples
from sbl_experiments.recovery.training.gradient import Objective
from sbl_experiments.recovery.training.optimiser import optimiser
from sbl_experiments.recovery.training.parameters import as_weights, initial_parameters
from sbl_experiments.recovery.weights import Weights
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically
from sbl_experiments.support.fingerprint import digest, module_fingerprint

_REPORT_STEPS = 500
_WARM_UP = 0.03


class Phase(NamedTuple):
    """A stretch of batches with one schedule of rates."""

    depth: int
    trained: int  # how many of the last layers move
    steps: int
    power: float


class Report(NamedTuple):
    """A point of the loss curve."""

    step: int
    depth: int
    power: float
    training_loss: float  # the mean since the last report
    validation_loss: float


def phases(recipe: Recipe) -> list[Phase]:
    """In order."""
    growing = [
        Phase(depth, trained, steps, 1.0)
        for depth in range(1, recipe.layers + 1)
        for trained, steps in ((1, recipe.new_layer_steps), (depth, recipe.all_layer_steps))
    ]
    final = Phase(recipe.layers, recipe.layers, recipe.final_steps, recipe.final_loss_power)
    return [phase for phase in (*growing, final) if phase.steps]


class Trainer:
    """A training under way. Paths in the recipe are relative to `folder`."""

    def __init__(self, recipe: Recipe, folder: Path = Path()) -> None:
        self.recipe, self.examples, self.objective = recipe, Examples(recipe, folder), Objective(recipe)
        self.history: list[Report] = []
        self.total_steps = sum(phase.steps for phase in phases(recipe))
        system, rng = self.examples.batch(TRAINING, 0).system, self.examples.generator(WEIGHTS, 0)
        first = [
            recipe.architecture.initial_weights(rng, system.dictionary, system.vectors) for _ in range(recipe.layers)
        ]
        self.layers = jax.tree.map(np.float32, [initial_parameters(recipe, weights) for weights in first])
        rule = optimiser(recipe.architecture)
        self._moments = [rule.init(parameters) for parameters in self.layers]

        def update(parameters: Tensors, moments: Any, gradient: Tensors, rate: float) -> tuple[Tensors, Any]:
            direction, moments = rule.update(gradient, moments, parameters)
            return optax.apply_updates(parameters, jax.tree.map(lambda part: -rate * part, direction)), moments

        self._update = jax.jit(update)

    @property
    def step(self) -> int:
        """The batches done, as of the last report."""
        return self.history[-1].step if self.history else 0

    def run(self) -> Iterator[Report]:
        """Train to the end, pausing at each report; that is the time to `save`."""
        begin = 0
        for phase in phases(self.recipe):
            end = begin + phase.steps
            while self.step < end:
                steps = range(self.step, min(end, self.step + _REPORT_STEPS))
                loss = np.mean([self._advance(phase, step, (step - begin + 0.5) / phase.steps) for step in steps])
                validation = self.validate(phase.depth, phase.power)
                if not np.isfinite(validation):
                    raise InputError(f"the training diverged before step {steps.stop}; lower `learning_rate`")
                self.history.append(Report(steps.stop, phase.depth, phase.power, float(loss), validation))
                yield self.history[-1]
            begin = end

    def validate(self, depth: int, power: float = 1.0) -> float:
        """The loss of the first `depth` layers on the held-out trials."""
        batches = (self.examples.batch(VALIDATION, number) for number in range(self.examples.validation_batches))
        return float(np.mean([self.objective(self.layers[:depth], batch, power)[0] for batch in batches]))

    def weights(self) -> Weights:
        """The network as it stands."""
        layers = [jax.tree.map(np.asarray, as_weights(self.recipe, parameters)) for parameters in self.layers]
        fixed = self.examples.dictionaries[0]
        return Weights(self.recipe, layers, fixed.unit[0] if fixed and self.recipe.network != "l-sbl-shared" else None)

    def save(self, path: Path) -> None:
        """Write a checkpoint."""
        content = io.BytesIO()
        np.savez(content, *jax.tree.leaves((self.layers, self._moments)), history=self.history, stamp=self._stamp())
        write_atomically(path, content.getvalue())

    def resume(self, path: Path) -> bool:
        """Continue from the checkpoint, if there is a sound one from this recipe, matrix and code."""
        leaves, structure = jax.tree.flatten((self.layers, self._moments))
        try:
            with np.load(path) as stored:
                if stored["stamp"] != self._stamp():
                    return False
                leaves, history = [stored[f"arr_{index}"] for index in range(len(leaves))], stored["history"].tolist()
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return False
        self.layers, self._moments = jax.tree.unflatten(structure, leaves)
        self.history = [Report(int(step), int(depth), *rest) for step, depth, *rest in history]
        return True

    def _advance(self, phase: Phase, step: int, progress: float) -> float:
        rate = self.recipe.learning_rate * min(1.0, progress / _WARM_UP) * float(np.cos(np.pi / 2 * progress)) ** 2
        batch = self.examples.batch(TRAINING, step)
        loss, gradients = self.objective(self.layers[: phase.depth], batch, phase.power, phase.trained)
        for at, gradient in gradients.items():
            self.layers[at], self._moments[at] = self._update(self.layers[at], self._moments[at], gradient, rate)
        return loss

    def _stamp(self) -> str:
        """The code's fingerprint serves as the checkpoint's format version."""
        matrices = [digest(fixed.raw.tobytes()) for fixed in self.examples.dictionaries if fixed]
        return digest([self.recipe.model_dump(mode="json"), matrices, module_fingerprint(__name__)])
