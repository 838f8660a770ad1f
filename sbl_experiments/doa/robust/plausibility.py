"""Whether a fit is to be believed: the array may be so far from its description that any direction would do."""

import math

import numpy as np

from sbl_experiments.doa.robust.model import Fit
from sbl_experiments.kernels.flawed import GAIN, PHASE

# Phase errors in radians, rms. An array that was built with some care has the first, and beyond the second the errors
# wrap round, so that nothing can be said of the direction.
_ORDINARY_PHASES = 0.2
_MOST_PHASES = 0.6
# Between the two, random phases must be this unlikely to fit as well.
RARE = 0.01
_LEAST_SHARE = 0.5


def explained_share(fit: Fit) -> float:
    """1 - ||R - M||^2 / ||R - Q||^2, from 0 to 1, where M is the covariance of the noise Q and of the estimated signals
    on the array with its phases as described. Channels count alike, and sampling's share of R - M is taken off."""
    sensors, scored = fit.sensors, fit.scored
    white = scored.whitener @ scored.signals.T
    # The signals' second moment, given the data.
    moment = np.eye(white.shape[1]) + white.conj().T @ scored.residual @ white
    weights = sensors.sample.diagonal().real ** -0.5 if sensors.snapshots > 4 else np.ones(sensors.count)
    described = (sensors.responses(fit.model.waves) @ fit.model.mix).T * (weights * np.exp(fit.model.flaws[GAIN]))
    structure = (sensors.sample - scored.noise) * (weights[:, None] * weights)
    missed = structure - described.T @ moment @ described.conj()
    noise, total = (np.sum(matrix.diagonal().real * weights**2) for matrix in (scored.noise, sensors.sample))
    sampling = noise * max(2 * total - noise, noise) / sensors.snapshots
    excess = np.vdot(missed, missed).real - sampling
    return float(np.clip(1 - excess / max(np.vdot(structure, structure).real, 5 * sampling), 0, 1))


def is_plausible(fit: Fit, share: float) -> bool:
    """Whether the sources explain half of the data's structure, or else are clear wavefronts against a background; and
    whether they need no phases or echoes that would fit any data."""
    spread = fit.error(PHASE)
    if spread > _MOST_PHASES or (share < _LEAST_SHARE and not _are_wavefronts(fit)):
        return False
    if fit.model.paths > len(fit.model.leads) + 1 and chance_of_echoes(fit) > 10 * RARE:
        return False
    return bool(spread <= _ORDINARY_PHASES or (not fit.model.linked and _chance_of_phases(fit) < RARE))


def _are_wavefronts(fit: Fit) -> bool:
    """Whether what the sources' beams are correlated with across the array, (R - Q) A, lies in the span of A: by half
    of what is left over the K / N that chance gives. On a misdescribed array it is some other wavefront."""
    sensors, model = fit.sensors, fit.model
    if not model.paths:
        return False
    weights = sensors.sample.diagonal().real[:, None] ** -0.5
    responses = sensors.responses(model.waves) * (weights * np.exp(model.flaws[GAIN, :, None]))
    heard = weights * ((sensors.sample - fit.scored.noise) @ (weights * responses))
    inside = np.linalg.norm(np.linalg.qr(responses)[0].conj().T @ heard) / np.linalg.norm(heard)
    return bool(inside**2 > (1 + model.paths / sensors.count) / 2)


def chance_of_echoes(fit: Fit) -> float:
    """Roughly, that any r signals at all are met as closely by some choice of K among N beams. Each number that the
    paths leave unexplained would be about 1/2."""
    sensors, paths, signals = fit.sensors.count, fit.model.paths, len(fit.model.leads)
    left = 2 * signals * (sensors - paths) - paths * fit.sensors.dimensions
    error = math.hypot(fit.error(GAIN), fit.error(PHASE)) / math.sqrt(2)
    return math.comb(sensors, paths) * min(2 * error, 1) ** max(left, 0)


def _chance_of_phases(fit: Fit) -> float:
    """That N random phases come as near as the learned ones to some wavefront: the volume of a tube about the D
    dimensions of wavefronts, over that of all phases but for a common one."""
    sensors, geometry = fit.sensors.count, fit.sensors.geometry
    dimensions = fit.sensors.dimensions
    if (across := sensors - 1 - dimensions) < 1:
        return 1.0
    extents = np.linalg.svd(geometry.turns[0] * geometry.places[:3], compute_uv=False)[: geometry.axes - geometry.shell]
    fronts = np.sum(np.log(np.pi * (1 + geometry.shell) * extents)) + (geometry.bend > 0) * math.log(extents[0])
    square = np.sum(fit.model.flaws[PHASE] ** 2)
    tube = across / 2 * math.log(np.pi * square + 1e-300) - math.lgamma(across / 2 + 1)
    return math.exp(min(fronts + tube - (sensors - 1) * math.log(2 * np.pi) + math.log(sensors) / 2, 0))
