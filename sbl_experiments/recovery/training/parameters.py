"""What the optimiser moves, and how that becomes a layer's weights.

Nearly all that a dense layer has to learn is the same for every entry, but Adam would learn it N times over, each from
a noisy slope. So a dense matrix is trained as a sum: its first value, one number for each near diagonal and one for
the whole of each N x N block, and a free matrix that moves more slowly. Only the sum is stored.
"""

import jax.numpy as jnp
import numpy as np

from sbl_experiments.recovery.networks import Shared, Tensors
from sbl_experiments.recovery.recipe import Recipe

_NEIGHBOUR_RATE = 0.3
_OFFSET_RATE = 0.1


def initial_parameters(recipe: Recipe, weights: Tensors) -> Tensors:
    """Parameters that `as_weights` turns into these."""
    if isinstance(recipe.architecture, Shared):
        return weights
    columns = recipe.scenario[0].columns
    inputs, outputs = (length // columns for length in weights["weight"].shape)
    tied = {"diagonals": np.zeros((len(_patterns(recipe)), inputs, outputs)), "offset": np.zeros(outputs)}
    return {name: values / recipe.entry_rate for name, values in weights.items()} | tied


def as_weights(recipe: Recipe, parameters: Tensors) -> Tensors:
    """One layer's weights."""
    if isinstance(recipe.architecture, Shared):
        return parameters
    matrix, diagonals = parameters["weight"], parameters["diagonals"]
    tied = jnp.einsum("pio,pmn->imon", diagonals, _patterns(recipe).astype(matrix.dtype)).reshape(matrix.shape)
    offsets = _OFFSET_RATE * jnp.repeat(parameters["offset"], recipe.scenario[0].columns)
    (vector,) = parameters.keys() - {"weight", "diagonals", "offset"}  # the bias, or LISTA's threshold
    return {"weight": recipe.entry_rate * matrix + tied, vector: recipe.entry_rate * parameters[vector] + offsets}


def _patterns(recipe: Recipe) -> np.ndarray:
    columns = recipe.scenario[0].columns
    near = [_NEIGHBOUR_RATE * np.eye(columns, k=sign * offset) for offset in recipe.neighbours for sign in (-1, 1)]
    return np.stack([np.eye(columns), np.full((columns, columns), _OFFSET_RATE / columns), *near])
