"""Choose the number of sources from the evidence."""

import math
from collections.abc import Callable


def count_sources(
    cost: Callable[[int], float], sensors: int, snapshots: int, most: int, coordinates: int, patience: int
) -> int:
    """The K up to `most` with the least penalised cost, where `cost(K)` is ln det C + tr(C^-1 R) at its best fit.

    A source has a power and `coordinates` angles, and must raise the log evidence by (coordinates + 2) / 2 ln(N L).
    Strong sources may pay only once all of them are in the model, so the search looks `patience` past the best so far.
    """
    best, least = 0, snapshots * cost(0)
    for sources in range(1, min(most, sensors - 1) + 1):
        # As the angles use up the residual's degrees of freedom, some set of them fits any data, so the price rises.
        spare = 1 - (coordinates + 0.5) / 2 * sources / (snapshots * (sensors - sources))
        if spare <= 0 or sources > best + patience:
            break
        penalised = snapshots * cost(sources) + (coordinates + 2) / 2 * math.log(sensors * snapshots) * sources / spare
        if penalised < least:
            best, least = sources, penalised
    return best
