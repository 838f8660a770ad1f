import numpy as np


def estimate(x, sources, steering, grid_deg):
    """Pick the loudest direction, project the picks out of the data, and repeat."""
    picks, residual = [], x
    for _ in range(sources):
        picks.append(np.linalg.norm(steering.conj().T @ residual, axis=1).argmax())
        residual = x - steering[:, picks] @ np.linalg.pinv(steering[:, picks]) @ x
    return grid_deg[picks]
