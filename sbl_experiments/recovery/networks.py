"""The networks' layers, written once: `xp` is NumPy when a network runs, and jax.numpy when it is trained.

A layer maps a state, which is a dict of arrays, to the next. In a Bayesian network it sets the prior variances `g`, and
the MAP stage then adds `u` and `q`. Products keep the trial as a stacking axis, so that NumPy does the same arithmetic
on a trial whatever its batch. The arithmetic has the precision of the weights.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sbl_experiments.recovery.system import Dictionary, System

Tensors = dict[str, Any]

_FEATURES = 8
_MEMORY = 16
_SPOKEN_MEMORY = 4
_TINY = 1e-10


@dataclass(frozen=True)
class Network(ABC):
    """An architecture, without its weights."""

    groups: int = 1  # 1, or L if each vector has variances of its own
    neighbours: tuple[int, ...] = ()
    width: int = 32

    bayesian: ClassVar[bool] = True

    @abstractmethod
    def initial_weights(self, rng: np.random.Generator, dictionary: Dictionary, vectors: int) -> Tensors:
        """One layer before training."""

    @abstractmethod
    def layer(self, xp: Any, weights: Tensors, state: Tensors, context: Any) -> Tensors:
        """The next state, less what the MAP stage adds."""

    def start(self, system: System) -> tuple[Tensors, Any]:
        """The first layer's input, which says x = 0 and phi = 1, and the context that all layers get."""
        g = np.ones((system.trials, self.groups, system.columns))
        return {"g": g, "u": np.zeros((system.trials, system.vectors, system.columns)), "q": np.zeros(g.shape)}, None

    def estimate(self, state: Tensors) -> Any:
        """trials x L x N."""
        return state["g"] * state["u"]

    def run(self, layers: list[Tensors], system: System) -> np.ndarray:
        """The estimate after these layers."""
        state, context = self.start(system)
        for weights in layers:
            state = self.layer(np, weights, state, context)
            if self.bayesian:
                state |= system.posterior(state["g"], state.get("mean"))._asdict()
        return self.estimate(state)


class Dense(Network):
    """g = abs([x^2, phi] W + b): NW-1 with one group, and NW-2 with L. W is (L + groups) N x groups N."""

    def initial_weights(self, rng: np.random.Generator, dictionary: Dictionary, vectors: int) -> Tensors:
        """The EM update, eq. (24)."""
        own = np.eye(self.groups)
        pooling = np.repeat(own, vectors // self.groups, axis=0) * self.groups / vectors
        weight = np.kron(np.vstack([pooling, own]), np.eye(dictionary.columns))
        return {"weight": weight, "bias": np.zeros(weight.shape[1])}

    def layer(self, xp: Any, weights: Tensors, state: Tensors, context: Any) -> Tensors:
        g, x = state["g"], self.estimate(state)
        inputs = xp.concatenate([x * x, g * (1 - g * state["q"])], axis=1, dtype=weights["weight"].dtype)
        outputs = inputs.reshape(len(g), 1, -1) @ weights["weight"] + weights["bias"]
        return {"g": xp.abs(outputs).reshape(g.shape).astype(float)}


class Shared(Network):
    """One perceptron, applied to each entry, sets its prior mean and corrects log((x - mean)^2 + phi/2).

    It reads eight features of the entry's posterior, its column's gain, and 16 values that it left there a layer
    before; the means of all these over the entries; each neighbour's, with 4 of its values; the noise variance and 1/L.
    The mean is a blend of x and of the estimate without the entry's own prior, so a change of sign passes through.
    """

    def initial_weights(self, rng: np.random.Generator, dictionary: Dictionary, vectors: int) -> Tensors:
        own = _FEATURES * self.groups + 1 + _MEMORY
        local = own + 2 * len(self.neighbours) * (own - _MEMORY + _SPOKEN_MEMORY)
        output = rng.normal(0, 0.5 * self.width**-0.5, (self.width, 3 * self.groups + _MEMORY))
        output[:, : 3 * self.groups] = 0
        return {
            "local": rng.normal(0, local**-0.5, (local, self.width)),
            "global": rng.normal(0, 0.5 * own**-0.5, (own + 2, self.width)),
            "bias": np.zeros(self.width),
            "output": output,
        }

    def start(self, system: System) -> tuple[Tensors, Any]:
        memory = np.zeros((system.trials, system.columns, _MEMORY), np.float32)
        overall = np.stack([np.log(system.noise) / 8 + 1, np.full(system.trials, 1 / system.vectors)], axis=1)
        gains = np.broadcast_to(5 * system.dictionary.log_gains, (system.trials, 1, system.columns)).astype(np.float32)
        state = super().start(system)[0]
        return state | {"mean": state["u"], "memory": memory}, (overall[:, None], gains)

    def layer(self, xp: Any, weights: Tensors, state: Tensors, context: Any) -> Tensors:
        kind, groups = weights["local"].dtype, self.groups

        def pooled(values: Any) -> Any:
            return (values * values if values.shape[1] == groups else (values * values).mean(1, keepdims=True)) + _TINY

        # 1 - g q cancels, so it is formed before the precision drops.
        doubt = xp.maximum(1 - state["g"] * state["q"], _TINY).astype(kind)
        g, u, q, mean = (state[name].astype(kind) for name in ("g", "u", "q", "mean"))
        x, pull, phi = mean + g * u, u / (q + _TINY), g * doubt
        unbiased = mean + pull
        energy, unbiased_energy = pooled(x), pooled(unbiased)
        logs = [xp.log(values) / 4 for values in (g, energy, phi, pooled(pull) * q + 1e-4, unbiased_energy + phi)]
        sizes = [xp.sqrt(xp.minimum(values, 100)) / 2 for values in (energy, unbiased_energy)]
        features = xp.concatenate([*logs, *sizes, 1 - 2 * doubt, context[1]], axis=1, dtype=kind)
        own = xp.concatenate([features.mT, state["memory"]], axis=2, dtype=kind)
        overall = xp.concatenate([own.mean(axis=1, keepdims=True), context[0]], axis=2, dtype=kind)
        hidden = self._with_neighbours(xp, own) @ weights["local"] + (overall @ weights["global"] + weights["bias"])
        outputs = xp.maximum(hidden, 0) @ weights["output"]
        correction, keep, follow = (outputs[..., part * groups : (part + 1) * groups].mT for part in range(3))
        mean = xp.tanh(keep) * x + xp.tanh(follow) * unbiased
        logarithm = xp.clip(xp.log(pooled(x - mean) + phi / 2) + 2 * correction, -25, 9)
        memory = xp.tanh(outputs[..., 3 * groups :])
        return {"g": xp.exp(logarithm).astype(float), "mean": mean.astype(float), "memory": memory}

    def estimate(self, state: Tensors) -> Any:
        return state["mean"] + super().estimate(state)

    def _with_neighbours(self, xp: Any, own: Any) -> Any:
        if not self.neighbours:
            return own
        reach, columns = max(self.neighbours), own.shape[1]
        spoken = xp.pad(own[..., : _SPOKEN_MEMORY - _MEMORY], ((0, 0), (reach, reach), (0, 0)))
        starts = [reach + sign * offset for offset in self.neighbours for sign in (-1, 1)]
        return xp.concatenate([own, *(spoken[:, start : start + columns] for start in starts)], axis=2)


class Shrinkage(Network):
    """x <- soft(x S + (y A) B, threshold), on each vector alone. A has full row rank, so y A loses nothing of y."""

    bayesian = False

    def initial_weights(self, rng: np.random.Generator, dictionary: Dictionary, vectors: int) -> Tensors:
        """A step of ISTA."""
        a, identity = dictionary.unit[0], np.eye(dictionary.columns)
        step = 1 / (1.01 * np.linalg.norm(a, 2) ** 2)
        weight = np.vstack([identity - step * a.T @ a, step * identity])
        return {"weight": weight, "threshold": np.full(dictionary.columns, 0.5 * step)}

    def start(self, system: System) -> tuple[Tensors, Any]:
        matched = system.y @ system.dictionary.unit
        return {"x": np.zeros(matched.shape, np.float32)}, matched

    def layer(self, xp: Any, weights: Tensors, state: Tensors, context: Any) -> Tensors:
        linear = xp.concatenate([state["x"], context], axis=2, dtype=weights["weight"].dtype) @ weights["weight"]
        threshold = xp.abs(weights["threshold"])
        return {"x": linear - xp.clip(linear, -threshold, threshold)}

    def estimate(self, state: Tensors) -> Any:
        return state["x"]
