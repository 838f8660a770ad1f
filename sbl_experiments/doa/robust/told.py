"""Find as many sources as the user says there are, where the data alone show fewer or leave the last in doubt.

Likelihood alone tends to merge a close pair and spend the spare source on noise. A prior that keeps the powers alike
parts the pair instead, and Jeffreys' prior keeps it from parting a source into two that the data cannot tell apart.
"""

from dataclasses import replace

import numpy as np

from sbl_experiments.doa.robust import moves
from sbl_experiments.doa.robust.model import Fit

# The precision of each ln power about their mean: a standard deviation of 5 dB.
_COHESION = 1.15**-2
_MOST_SPLITS = 4
# Flaws may have taken up what the missing sources should, so they are kept only if they still gain this many nats.
_REAL_FLAWS = 3.0


def with_count(counted: Fit, sources: int) -> Fit:
    """The best fit with at least this many paths."""
    sensors, model = counted.sensors, counted.model
    is_settled = model.linked or not sensors.few_snapshots or sources < 2
    if model.paths > sources or (model.paths == sources and is_settled):
        return counted
    plain = replace(model, flaws=0 * model.flaws, colouring=0, colour=0.0, distortions=None)
    flawless = Fit.of(sensors, plain, flexible=False)
    best = _grown(flawless, sources)
    if counted.beats(flawless, _REAL_FLAWS):
        frozen = Fit.of(sensors, model, flexible=False)
        flawed, price = _grown(frozen, sources), counted.cost - frozen.cost
        if flawed.cost + price + _REAL_FLAWS < best.cost:
            return flawed
    return best


def _grown(fit: Fit, sources: int) -> Fit:
    """Add or part a source at a time, with the flaws as they are. If none is missing, the weakest is found anew."""
    sensors, starts = fit.sensors, []
    if fit.model.paths == sources:
        kept = np.arange(sources)[:, None] != fit.model.powers.argmin()
        starts, fit = [fit.model], Fit.of(sensors, fit.model.reduced(fit.model.mix * kept), flexible=False)
    while fit.model.paths < sources:
        starts += [next(moves.added(fit, always=True))]
        starts += [moves.split(fit, path) for path in np.argsort(-fit.model.powers)[:_MOST_SPLITS]]
        fit = min((Fit.of(sensors, start, False, _COHESION) for start in starts), key=_cost)
        starts = []
    return fit


def _cost(fit: Fit) -> float:
    """Minus the log posterior at the mode. Jeffreys' prior is the root of the information's determinant, so it turns
    round the sign of the volume that Laplace's approximation charges."""
    if fit.cost == np.inf:
        return np.inf
    logarithms = np.log(fit.model.powers)
    unlike = 0.5 * _COHESION * np.sum((logarithms - logarithms.mean()) ** 2)
    return float(fit.scored.misfit + unlike - (fit.scored.complexity - unlike))
