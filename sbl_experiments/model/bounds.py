"""Cramer-Rao bounds on the places of K sources seen by N sensors over L independent snapshots.

With A the steering matrix, D its derivatives, P the source covariance, R = A P A^H + s2 I and H = D^H (I - A A^+) D,
the Fisher information of the coordinates is (Stoica and Nehorai, 1990)

    deterministic   (2 L / s2) Re(H * P^T)
    stochastic      (2 L / s2) Re(H * (P A^H R^-1 A P)^T)

where a source's row and column of P are repeated for each of its coordinates. The `uncorrelated` bound knows that P is
diagonal. It comes from L tr(R^-1 dR R^-1 dR) over the places, the powers and the noise, and can exist with more sources
than sensors. Independent frequency bins add their information.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.model.spaces import ANGLE_CONVENTION
from sbl_experiments.support.errors import InputError, unknown
from sbl_experiments.support.numbers import real_numbers, sensor_positions

Kind = Literal["stochastic", "deterministic", "uncorrelated"]


def crb(
    positions: ArrayLike,
    angles_deg: ArrayLike,
    source_covariance: ArrayLike,
    noise_variance: float,
    snapshots: int,
    kind: Kind = "stochastic",
    *,
    elevations_deg: ArrayLike | None = None,
    ranges: ArrayLike | None = None,
) -> np.ndarray:
    """The least root-mean-square error of each source's direction, as a great-circle angle in degrees.

    `positions` is N, N x 2 or N x 3, in wavelengths. Off a line along x, `angles_deg` are azimuths. `elevations_deg`
    and `ranges` (in wavelengths) make those unknowns too; without them the sources are known to lie in z = 0, and far.
    `source_covariance` is K x K, or the K powers, or one power for all. Where the bound does not exist, an
    `InputError` says why.
    """
    manifold, points = _posed(positions, angles_deg, elevations_deg, ranges)
    sources, sensors = len(points), len(manifold.positions)
    noise_variance = float(real_numbers("noise_variance", noise_variance, (), "a number"))
    real_numbers("snapshots", snapshots, (), "a number")
    try:
        covariance = np.asarray(source_covariance, complex)
    except (TypeError, ValueError):
        raise InputError("source_covariance must be a rectangular array of numbers") from None
    if kind not in get_args(Kind):
        raise InputError(unknown("kind", kind, get_args(Kind)))
    if covariance.shape in ((), (sources,)):
        covariance = covariance * np.eye(sources)
    if covariance.shape != (sources, sources) or not _is_covariance(covariance):
        raise InputError(f"source_covariance must be {sources} x {sources}, Hermitian and positive semidefinite")
    if not (noise_variance > 0 and snapshots >= 1):
        raise InputError("noise_variance must be positive, and snapshots at least 1")
    if kind == "uncorrelated" and np.abs(np.triu(covariance, 1)).max() > 1e-12 * np.abs(covariance).max():
        raise InputError("the uncorrelated bound does not exist for correlated sources; use kind='stochastic'")
    variances = place_variances(manifold, points, covariance, noise_variance, snapshots, kind)
    if np.isnan(variances).any():
        if kind != "uncorrelated" and sources >= sensors:
            cause = f"it needs fewer sources than the {sensors} sensors; try kind='uncorrelated'"
        elif manifold.space.is_at_rim(points).any():
            cause = "at endfire (90 degrees), or in a flat array's plane, the response does not change with the angle"
        else:
            cause = "the array cannot tell these sources apart (too many, coincident, aliased or without power)"
        raise InputError(f"the {kind} bound does not exist here: {cause}")
    return np.sqrt(variances[:, : manifold.space.angles].sum(axis=1))


def place_variances(
    manifold: Manifold,
    points: np.ndarray,
    covariance: np.ndarray,
    noise: float,
    snapshots: int,
    kind: Kind,
    whitener: np.ndarray | None = None,
) -> np.ndarray:
    """The bound for ... x K points, as ... x K x D, and NaN where it does not exist.

    The unit is square degrees along each of `Space.tangents`, and then the range's unit squared. `covariance` is
    ... x J x K x K, and leading axes broadcast. A ... x N x N `whitener` is what makes the noise white.
    """
    a, d = manifold.response(points), manifold.jacobian(points)
    if whitener is not None:
        a, d = whitener[..., None, :, :] @ a, np.einsum("...mn,...jnkd->...jmkd", whitener, d)
    information = fisher_information(a, d, covariance, noise, kind)
    return in_units(manifold, points, variances_from(snapshots * information))


def in_units(manifold: Manifold, points: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """From ... x K D variances of the parameters of `Manifold.jacobian` to the form of `place_variances`."""
    space = manifold.space
    scales = np.full((*points.shape[:-1], space.dimensions), np.degrees(1.0))
    if space.near:
        scales[..., -1] = points[..., -1]
    return variances.reshape(*variances.shape[:-1], *scales.shape[-2:]) * scales**2


def fisher_information(a: np.ndarray, d: np.ndarray, covariance: np.ndarray, noise: float, kind: Kind) -> np.ndarray:
    """... x K D x K D for one snapshot, from ... x J x N x K responses and ... x J x N x K x D derivatives."""
    owner = np.arange(a.shape[-1]).repeat(d.shape[-1])
    d = d.reshape(*a.shape[:-1], -1)
    if kind == "uncorrelated":
        return _uncorrelated_information(a, d, owner, covariance, noise).sum(axis=-3)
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
    return 2 / noise * (curvature * covariance[..., owner, owner[:, None]]).real.sum(axis=-3)


def variances_from(information: np.ndarray) -> np.ndarray:
    """The diagonal of the inverse; NaN where the matrix is singular."""
    diagonal = np.diagonal(information, 0, -2, -1)
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    # The loading lets a singular matrix through the batch; it then shows as a huge diagonal.
    balanced = information / (scale[..., :, None] * scale[..., None, :]) + 1e-14 * np.eye(scale.shape[-1])
    inflation = np.diagonal(np.linalg.inv(balanced), 0, -2, -1)
    exists = ((inflation > 0) & (inflation < 1e11)).all(axis=-1, keepdims=True)
    return np.where(exists, inflation / scale**2, np.nan)


def _uncorrelated_information(
    a: np.ndarray, d: np.ndarray, owner: np.ndarray, covariance: np.ndarray, noise: float
) -> np.ndarray:
    """In each bin, less what its unknown powers and noise take away."""
    inverse = np.linalg.inv(a @ covariance @ _adjoint(a) + noise * np.eye(a.shape[-2]))
    d = d * np.diagonal(covariance, 0, -2, -1).real[..., None, owner]
    wa, wd = inverse @ a, inverse @ d
    aa, da, dd = _adjoint(a) @ wa, _adjoint(d) @ wa, _adjoint(d) @ wd
    places = 2 * (da[..., owner] * da[..., owner].mT + dd * aa[..., owner, owner[:, None]]).real
    with_noise = np.sum(wd.conj() * wa[..., owner], axis=-2)[..., None]
    cross = 2 * np.concatenate([da * aa.mT[..., owner, :], with_noise], axis=-1).real
    power_noise = np.sum(np.abs(wa) ** 2, axis=-2)[..., None]
    noise_noise = np.sum(np.abs(inverse) ** 2, axis=(-2, -1), keepdims=True)
    others = np.block([[np.abs(aa) ** 2, power_noise], [power_noise.mT, noise_noise]])
    whole = np.block([[places, cross], [cross.mT, others]])
    exists = ~np.isnan(variances_from(whole)[..., :1, None])
    scale = np.sqrt(np.diagonal(others, 0, -2, -1))[..., None, :]
    balanced = others / (scale * scale.mT) + 1e-14 * np.eye(others.shape[-1])
    return exists * (places - (cross / scale) @ np.linalg.solve(balanced, (cross / scale).mT))


def _posed(
    positions: ArrayLike, angles_deg: ArrayLike, elevations_deg: ArrayLike | None, ranges: ArrayLike | None
) -> tuple[Manifold, np.ndarray]:
    manifold = Manifold.of(sensor_positions(positions), elevation=elevations_deg is not None, near=ranges is not None)
    space, columns = manifold.space, [real_numbers("angles_deg", angles_deg, None, "a flat list of numbers")]
    if space.broadside and not (np.abs(columns[0]) <= 90).all():
        raise InputError(f"angles_deg: got {columns[0].tolist()}, but {ANGLE_CONVENTION}")
    if elevations_deg is not None and space.angles < 2:
        raise InputError("a line measures one angle, so no bound exists with `elevations_deg`; leave them out")
    for name, given, low, high in (("elevations_deg", elevations_deg, -90, 90), ("ranges", ranges, 1e-9, 1e15)):
        if given is not None:
            values = real_numbers(name, given, None, "a flat list of numbers")
            if len(values) not in (1, len(columns[0])) or not ((low <= values) & (values <= high)).all():
                raise InputError(f"{name}: give one value, or one for each angle, from {low:g} to {high:g}")
            columns.append(np.broadcast_to(values, len(columns[0])))
    return manifold, np.column_stack(columns)


def _adjoint(matrix: np.ndarray) -> np.ndarray:
    return matrix.conj().mT


def _is_covariance(matrix: np.ndarray) -> bool:
    slack = 1e-9 * np.abs(matrix).max()
    return bool(
        np.isfinite(slack)
        and np.abs(matrix - _adjoint(matrix)).max() <= slack
        and np.linalg.eigvalsh(matrix)[0] >= -slack
    )
