import numpy as np

from sbl_experiments import estimate


def on_signs(x, sources, positions, method):
    """A built-in method, given snapshots scaled to unit length, so that no impulse outweighs the others."""
    return estimate(x / np.linalg.norm(x, axis=1, keepdims=True), sources, method=method, positions=positions)


on_signs.batched = True
