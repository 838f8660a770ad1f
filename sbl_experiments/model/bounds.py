"""Cramer-Rao bounds on the angles of K sources seen by a line of N sensors over L independent snapshots.

With A the steering matrix, D its derivative, P the source covariance, R = A P A^H + s2 I and H = D^H (I - A A^+) D,
the Fisher information of the angles is (Stoica and Nehorai, 1990)

    deterministic   (2 L / s2) Re(H * P^T)
    stochastic      (2 L / s2) Re(H * (P A^H R^-1 A P)^T)

The `uncorrelated` bound knows that P is diagonal. It comes from L tr(R^-1 dR R^-1 dR) over the angles, the powers and
the noise, and can exist with more sources than sensors.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.model.arrays import ANGLE_CONVENTION, steering, steering_derivative
from sbl_experiments.support.errors import InputError, unknown
from sbl_experiments.support.numbers import real_numbers

Kind = Literal["stochastic", "deterministic", "uncorrelated"]


def crb(
    positions: ArrayLike,
    angles_deg: ArrayLike,
    source_covariance: ArrayLike,
    noise_variance: float,
    snapshots: int,
    kind: Kind = "stochastic",
) -> np.ndarray:
    """The least standard deviation of each angle, in degrees. `positions` are in wavelengths.

    `source_covariance` is K x K, or the K powers, or one power for all. Where the bound does not exist, an
    `InputError` says why.
    """
    places = real_numbers("positions", positions, None, "a flat list of numbers")
    angles = real_numbers("angles_deg", angles_deg, None, "a flat list of numbers")
    noise_variance = float(real_numbers("noise_variance", noise_variance, (), "a number"))
    real_numbers("snapshots", snapshots, (), "a number")
    try:
        covariance = np.asarray(source_covariance, complex)
    except (TypeError, ValueError):
        raise InputError("source_covariance must be a rectangular array of numbers") from None
    if kind not in get_args(Kind):
        raise InputError(unknown("kind", kind, get_args(Kind)))
    if not (np.abs(angles) <= 90).all():
        raise InputError(f"angles_deg: got {angles.tolist()}, but {ANGLE_CONVENTION}")
    if covariance.shape in ((), angles.shape):
        covariance = covariance * np.eye(len(angles))
    if covariance.shape != 2 * angles.shape or not _is_covariance(covariance):
        raise InputError(
            f"source_covariance must be {len(angles)} x {len(angles)}, Hermitian and positive semidefinite"
        )
    if not (noise_variance > 0 and snapshots >= 1):
        raise InputError("noise_variance must be positive, and snapshots at least 1")
    if kind == "uncorrelated" and np.abs(np.triu(covariance, 1)).max() > 1e-12 * np.abs(covariance).max():
        raise InputError("the uncorrelated bound does not exist for correlated sources; use kind='stochastic'")
    variances = angle_variances(places, angles, covariance, noise_variance, snapshots, kind)
    if np.isnan(variances).any():
        if kind != "uncorrelated" and len(angles) >= len(places):
            cause = f"it needs fewer sources than the {len(places)} sensors; try kind='uncorrelated'"
        elif (np.abs(angles) == 90).any():
            cause = "at endfire (90 degrees) the array's response does not change with the angle"
        else:
            cause = "the array cannot tell these sources apart (too many, coincident, aliased or without power)"
        raise InputError(f"the {kind} bound does not exist here: {cause}")
    return np.sqrt(variances)


def angle_variances(
    positions: np.ndarray, angles_deg: np.ndarray, covariance: np.ndarray, noise: float, snapshots: int, kind: Kind
) -> np.ndarray:
    """The bound in square degrees, ... x K, and NaN where it does not exist. Leading axes broadcast."""
    information = fisher_information(positions, angles_deg, covariance, noise, snapshots, kind)
    return variances_from(information)[..., : angles_deg.shape[-1]]


def fisher_information(
    positions: np.ndarray, angles_deg: np.ndarray, covariance: np.ndarray, noise: float, snapshots: int, kind: Kind
) -> np.ndarray:
    """Per square radian, with the angles first. Independent frequency bins add theirs, unless `uncorrelated`."""
    a = steering(positions, angles_deg)
    d = steering_derivative(positions, angles_deg) * (np.abs(angles_deg) < 90)[..., None, :]
    if kind == "uncorrelated":
        return snapshots * _uncorrelated_information(a, d, covariance, noise)
    basis, triangle = np.linalg.qr(a)
    outside = d - basis @ (_adjoint(basis) @ d)
    identifiable = (np.abs(np.diagonal(triangle, 0, -2, -1)).min(axis=-1) > 1e-9) & (a.shape[-1] < a.shape[-2])
    if kind == "stochastic":
        # In the signal subspace, so that a tiny noise power does not make R singular.
        seen = triangle @ covariance
        values, vectors = np.linalg.eigh(seen @ _adjoint(triangle))
        seen = _adjoint(vectors) @ seen
        covariance = _adjoint(seen) @ (seen / (np.maximum(values, 0) + noise)[..., None])
    curvature = _adjoint(outside) @ outside * identifiable[..., None, None]
    return 2 * snapshots / noise * (curvature * covariance.mT).real


def variances_from(information: np.ndarray) -> np.ndarray:
    """The diagonal of the inverse, in square degrees; NaN where the matrix is singular."""
    diagonal = np.diagonal(information, 0, -2, -1)
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    # The loading lets a singular matrix through the batch; it then shows as a huge diagonal.
    balanced = information / (scale[..., :, None] * scale[..., None, :]) + 1e-14 * np.eye(scale.shape[-1])
    inflation = np.diagonal(np.linalg.inv(balanced), 0, -2, -1)
    exists = ((inflation > 0) & (inflation < 1e11)).all(axis=-1, keepdims=True)
    return np.where(exists, inflation / scale**2, np.nan) * np.degrees(1.0) ** 2


def _uncorrelated_information(a: np.ndarray, d: np.ndarray, covariance: np.ndarray, noise: float) -> np.ndarray:
    inverse = np.linalg.inv(a @ covariance @ _adjoint(a) + noise * np.eye(a.shape[-2]))
    d = d * np.diagonal(covariance, 0, -2, -1).real[..., None, :]
    wa, wd = inverse @ a, inverse @ d
    aa, da, dd = _adjoint(a) @ wa, _adjoint(d) @ wa, _adjoint(d) @ wd
    angle_power = 2 * (da * aa.mT).real
    angle_noise = 2 * np.sum(wd.conj() * wa, axis=-2).real[..., None]
    power_noise = np.sum(np.abs(wa) ** 2, axis=-2)[..., None]
    return np.block(
        [
            [2 * (da * da.mT + dd * aa.mT).real, angle_power, angle_noise],
            [angle_power.mT, np.abs(aa) ** 2, power_noise],
            [angle_noise.mT, power_noise.mT, np.sum(np.abs(inverse) ** 2, axis=(-2, -1), keepdims=True)],
        ]
    )


def _adjoint(matrix: np.ndarray) -> np.ndarray:
    return matrix.conj().mT


def _is_covariance(matrix: np.ndarray) -> bool:
    slack = 1e-9 * np.abs(matrix).max()
    return bool(
        np.isfinite(slack)
        and np.abs(matrix - _adjoint(matrix)).max() <= slack
        and np.linalg.eigvalsh(matrix)[0] >= -slack
    )
