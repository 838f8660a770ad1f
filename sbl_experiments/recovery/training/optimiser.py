"""The direction in which a layer's parameters move."""

import jax
import optax

from sbl_experiments.recovery.networks import Network, Shared

# A limit this low gives every batch about the same say.
_GRADIENT_LIMIT = 1e-3
# The RMS of a Muon step, about that of Adam's, so that one rate suits both.
_MUON_SIZE = 0.3
_WEIGHT_DECAY = 0.03


def optimiser(network: Network) -> optax.GradientTransformation:
    """Adam, but Muon for the shared network's matrices.

    That network's features are nearly collinear. Muon's orthogonal steps undo this, and need far fewer batches.
    """
    direction = optax.scale_by_adam(b2=0.99)
    if isinstance(network, Shared):
        muon = optax.chain(
            optax.contrib.scale_by_muon(
                beta=0.9,
                weight_dimension_numbers=lambda tree: jax.tree.map(
                    lambda _: optax.contrib.MuonDimensionNumbers(), tree
                ),
            ),
            optax.stateless_with_tree_map(lambda step, _: step * _MUON_SIZE * max(step.shape) ** 0.5),
            optax.add_decayed_weights(_WEIGHT_DECAY),
        )
        direction = optax.partition({1: direction, 2: muon}, lambda tree: jax.tree.map(lambda part: part.ndim, tree))
    return optax.chain(optax.zero_nans(), optax.clip_by_global_norm(_GRADIENT_LIMIT), direction)
