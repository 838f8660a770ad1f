"""A network's loss and its gradient.

JAX differentiates one layer, and the compiled MAP stage runs between the layers. So one small compilation serves every
depth and phase, and no factorisation goes through XLA.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sbl_experiments.recovery.networks import Tensors
from sbl_experiments.recovery.recipe import Recipe
from sbl_experiments.recovery.stage import Scratch
from sbl_experiments.recovery.system import System
from sbl_experiments.recovery.training.adjoint import pull_back
from sbl_experiments.recovery.training.parameters import as_weights

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_platforms", "cpu")
# Each call is short and its result is needed at once, so handing it to another thread only costs time.
jax.config.update("jax_cpu_enable_async_dispatch", False)

# A squared error below this counts as exact, so that a loss with a power below 1 has a finite slope.
_EXACT = 1e-6


class Batch(NamedTuple):
    """Problems with their answers."""

    system: System
    x: np.ndarray


class Objective:
    """The mean over a batch of ||x - estimate||^(2 power), eq. (18) for a power of 1, at the last layer given."""

    def __init__(self, recipe: Recipe) -> None:
        self._spared = 1 - recipe.clipped_share
        self._network = network = recipe.architecture
        self._scratch: dict[tuple[int, ...], Scratch] = {}

        def layer(parameters: Tensors, state: Tensors, context: Any) -> Tensors:
            return network.layer(jnp, as_weights(recipe, parameters), state, context)

        def loss(state: Tensors, gain: Any, x: Any, power: Any) -> Any:
            errors = jnp.sum((gain * network.estimate(state) - x) ** 2, axis=(1, 2))
            return jnp.mean((errors + _EXACT) ** power)

        def backward(parameters: Tensors, state: Tensors, context: Any, slopes: Tensors) -> Any:
            # Running the layer again is cheaper than passing its intermediate values out and in.
            return jax.vjp(partial(layer, context=context), parameters, state)[1](slopes)

        self._layer, self._backward, self._loss = jax.jit(layer), jax.jit(backward), jax.jit(jax.value_and_grad(loss))

    def __call__(
        self, layers: list[Tensors], batch: Batch, power: float = 1.0, trained: int = 0
    ) -> tuple[float, dict[int, Tensors]]:
        """The loss, and its gradients for the last `trained` layers by their numbers."""
        system, bayesian = batch.system, self._network.bayesian
        state, context = self._network.start(system)
        states = [state]
        for number, parameters in enumerate(layers):
            state = self._layer(parameters, state, context)
            if bayesian:
                prior = {name: np.asarray(state[name]) for name in ("g", "mean") if name in state}
                state |= system.posterior(**prior, scratch=self._kept(number, system))._asdict()
            states.append(state)
        loss, slopes = self._loss(state, system.gain, batch.x, power)
        gradients = {}
        for number in reversed(range(len(layers) - trained, len(layers))):
            if bayesian:
                found = states[number + 1]["u"], np.asarray(slopes.pop("u")), np.asarray(slopes.pop("q"))
                through = pull_back(system, self._kept(number, system), *found)
                slopes |= {name: np.asarray(slopes[name]) + through[name] for name in through.keys() & slopes}
                if self._spared < 1:
                    slopes = _without_outliers(slopes, states[number + 1], self._spared)
            gradients[number], slopes = self._backward(layers[number], states[number], context, slopes)
        return float(loss), gradients

    def _kept(self, number: int, system: System) -> Scratch:
        """Where this layer's MAP stage leaves what its backward pass needs."""
        operator, groups = system.dictionary.reduced[1], self._network.groups
        key = number, system.trials, system.vectors, system.dictionary.rows, system.columns, operator.band
        if key not in self._scratch:
            self._scratch[key] = Scratch.create(operator, system.vectors // groups, system.trials * groups)
        return self._scratch[key]


def _without_outliers(slopes: Tensors, state: Tensors, spared: float) -> Tensors:
    """Cut the steepest trials' slopes down to the `spared` quantile.

    A nearly singular trial can have a slope a million times the usual one, and would drown the rest of its batch.
    """
    # The network that sets a mean moves log g; the dense ones move g itself.
    parts = (slopes["g"] * np.asarray(state["g"]), slopes["mean"]) if "mean" in slopes else (slopes["g"],)
    sizes = np.sqrt(sum(np.sum(part * part, axis=(1, 2)) for part in parts)) + 1e-100
    shares = np.minimum(1, np.sort(sizes)[int(spared * (len(sizes) - 1))] / sizes)[:, None, None]
    return {name: np.asarray(values) * shares.astype(values.dtype) for name, values in slopes.items()}
