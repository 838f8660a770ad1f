"""Standard deviations that allow for flaws whose size is itself uncertain."""

from dataclasses import replace

import numpy as np

from sbl_experiments.doa.robust.model import Fit
from sbl_experiments.kernels.flawed import GAIN, PHASE, WAVE_PRECISION, displace
from sbl_experiments.model.spaces import Space

_SPREADS = np.concatenate([[1e-9], np.geomspace(1e-5, 2, 31)])
_WIDTHS = np.geomspace(0.1, 3e4, 90)
# A Gaussian error is within this many deviations with this chance.
_REACH, _WITHIN = 1.812, 0.93
_NUDGE = 1e-7
_ANYWHERE = np.array([[-2.0] * 4, [2.0] * 4])


def _prior_of_spreads() -> np.ndarray:
    """Over those of gain and of phase: both are 0, or they are alike, or unrelated; mostly from 0.2% to 30%."""
    either = np.exp(-_SPREADS / 0.3) * _SPREADS / (_SPREADS + 0.002)
    unrelated = np.outer(either, either)
    alike = np.sqrt(unrelated) * np.exp(-2 * np.log(_SPREADS[:, None] / _SPREADS) ** 2)
    prior = 0.4 * alike / alike.sum() + 0.1 * unrelated / unrelated.sum()
    prior[0, 0] = 0.5
    return prior


_PRIOR = _prior_of_spreads()


def deviations(fit: Fit, space: Space) -> np.ndarray:
    """K x coordinates: the standard deviations of a Gaussian that has the posterior's 93% interval. Infinite where the
    data say nothing."""
    model, dimensions = fit.model, fit.sensors.dimensions
    if fit.dispersion > 1:
        # What the model misses counts as noise that more snapshots do not lower.
        worth = fit.sensors.snapshots / max(size / freedom for size, freedom in fit.residuals)
        fit = Fit.of(replace(fit.sensors, snapshots=worth), model, fit.flexible, steps=0, spreads=fit.spreads)
    if fit.cost == np.inf or not model.paths:
        return np.full((model.paths, len(space.coordinates)), np.inf)
    own = np.arange(model.paths * dimensions).reshape(-1, dimensions)
    variances, axes = np.linalg.eigh(fit.covariance[own[:, :, None], own[:, None]])
    spans = np.sqrt(np.maximum(variances, 0)) * (_widening(fit)[:, None] if fit.flexible else 1)
    spans = np.hypot(spans, np.einsum("kd,kda->ka", _coupling_bias(fit), axes))
    # An angle is not linear in its wave near endfire or the horizon, so the ends of an interval are mapped. With two
    # angles a shorter one is taken, as an end that passed overhead would turn the azimuth round.
    reach = 2 / space.angles
    steps = np.multiply.outer([-1.0, 1.0], axes.mT * (reach * spans[..., None]))
    starts, ends = np.zeros((2, *steps.shape[:3], 4))
    starts += model.waves[:, None]
    displace(fit.sensors.geometry, starts.reshape(-1, 4), steps.reshape(-1, dimensions), _ANYWHERE, ends.reshape(-1, 4))
    errors = differences(space, *space.points(np.array([starts, ends]))).max(axis=0)
    # The range of a far source is unknown, and its direction none the worse.
    blind = spans[:, space.angles - 1] ** 2 * WAVE_PRECISION > 0.25
    return np.where(blind[:, None], np.inf, np.sqrt(np.sum(errors**2, axis=1)) / reach)


def differences(space: Space, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between points, coordinate by coordinate and without sign. Azimuths wrap round."""
    gaps = np.abs(first - second)
    if not space.broadside:
        gaps[..., 0] = np.minimum(gaps[..., 0], 360 - gaps[..., 0])
    return gaps


def _widening(fit: Fit) -> np.ndarray:
    """K factors that take the deviations at the learned spreads of gain and phase to those over all spreads.

    Few sensors leave the spreads unsure, and the errors' tails are then long, as Student's are. The posterior is
    Gaussian near its mode, so another prior precision for a group changes it, and the evidence, in closed form.
    """
    from scipy.special import erf

    paths, sensors, covariance = fit.model.paths, fit.sensors.count, fit.covariance
    moves = paths * fit.sensors.dimensions
    groups = moves + len(fit.model.leads) + 2 * len(fit.links) + 2 + np.arange(2 * sensors).reshape(2, -1)
    values, vectors = np.linalg.eigh(covariance[groups[:, :, None], groups[:, None]])
    values, now, other = np.maximum(values, 0)[:, None], fit.spreads[:2, None, None] ** -2, _SPREADS[:, None] ** -2
    scales = np.maximum(1 - values * now, 0) + np.maximum(values * other, 1e-300)  # group x spread x sensor
    means, weights = fit.model.flaws[:2, None] @ vectors, (other - now) / scales
    evidence = 0.5 * np.sum(np.log(other / (now * scales)) - weights * means**2, axis=2)
    joint = np.log(_PRIOR + 1e-300) + evidence[GAIN, :, None] + evidence[PHASE]
    joint = np.exp(joint - joint.max())
    chances = np.array([joint.sum(axis=1), joint.sum(axis=0)]) / joint.sum()
    coupling = vectors.mT @ covariance[groups, :moves]
    changes = ((weights * means) @ coupling) ** 2 - weights @ coupling**2
    ratios = 1 + changes.reshape(2, -1, paths, moves // paths).sum(axis=3) / _per_path(covariance.diagonal(), fit)
    within = erf(_REACH / np.sqrt(2 * np.maximum(ratios, 1e-4))[..., None] * _WIDTHS)
    covered = np.einsum("gs,gskw->kgw", chances, within)
    return np.array([np.interp(_WITHIN, gain, _WIDTHS) * np.interp(_WITHIN, phase, _WIDTHS) for gain, phase in covered])


def _coupling_bias(fit: Fit) -> np.ndarray:
    """K x D steps by which leakage between neighbours may have moved the waves.

    Leakage errs alike on every channel, and part of it tilts a wavefront unseen. Its one complex coefficient is
    regressed from the errors that were learned, and shrunk by how likely independent errors are to give as much.
    """
    model, sensors = fit.model, fit.sensors
    paths, dimensions = model.paths, sensors.dimensions
    freedom = (2 * sensors.count - 2 - dimensions) * (1 if model.distortions is None else paths) - 2
    if not (fit.flexible and fit.flawed) or model.linked or freedom < 2:
        return np.zeros((paths, dimensions))
    responses = sensors.responses(model.waves).T
    errors = np.zeros_like(responses) + model.flaws[GAIN] + 1j * model.flaws[PHASE]
    if model.distortions is not None:
        errors[model.leads] += model.distortions / responses[model.leads]
    leaks = responses @ sensors.layout.neighbours / responses
    # The errors, and those of a real and of an imaginary coefficient; less what a source's amplitude and place take up.
    parts = np.array([errors, leaks, 1j * leaks])
    parts -= parts.mean(axis=2, keepdims=True)
    steps = np.tile(_NUDGE * np.eye(dimensions), (paths, 1))
    nudged = np.empty((len(steps), 4))
    # Inwards too, as the rim stops a step outwards.
    turns = []
    for sign in (1, -1):
        displace(sensors.geometry, np.repeat(model.waves, dimensions, axis=0), sign * steps, _ANYWHERE, nudged)
        turns.append(sensors.responses(nudged).T.reshape(paths, dimensions, -1))
    slopes = np.angle(turns[0] / turns[1]) / (2 * _NUDGE)
    slopes -= slopes.mean(axis=2, keepdims=True)
    inverse = np.linalg.inv(slopes @ slopes.mT + WAVE_PRECISION * 1e-3 * np.eye(dimensions))
    tilts = np.einsum("kde,ken,pkn->pkd", inverse, slopes, parts.imag)
    seen, *patterns = (parts - 1j * np.einsum("pkd,kdn->pkn", tilts, slopes)).reshape(3, -1).view(float)
    coefficient = np.linalg.lstsq(np.transpose(patterns), seen, rcond=1e-6)[0]
    explained = np.sum((coefficient @ patterns) ** 2)
    chance = 2 * (seen @ seen - explained) / freedom
    return max(1 - 2 * chance / (explained + 1e-300), 0) * np.tensordot(coefficient, tilts[1:], 1)


def _per_path(variances: np.ndarray, fit: Fit) -> np.ndarray:
    return variances[: fit.model.paths * fit.sensors.dimensions].reshape(fit.model.paths, -1).sum(axis=1)
