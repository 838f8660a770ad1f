"""SPICE, IC-SPICE, IAA and NOMP against convex solvers, dense formulas and exact data."""

import numpy as np
import pytest
from scipy.optimize import minimize

from sbl_experiments import estimate
from sbl_experiments.doa.methods.spice import Spice
from tests.support import gaussian, half_wave, posed, response, snapshots

UNIFORM, IRREGULAR = half_wave(6), np.array([0, 0.4, 1.1, 1.55, 2.4, 2.9])
both_lines = pytest.mark.parametrize("positions", [UNIFORM, IRREGULAR], ids=["uniform", "irregular"])
both_criteria = pytest.mark.parametrize("count", [3, 12], ids=["few snapshots", "many snapshots"])
STEP = 10.0
GRID = np.arange(-90, 90, STEP)


def unit_power(positions, count):
    x = snapshots(positions, [-22.4, 31.0], count, 10, seed=4)
    return x / np.sqrt(np.mean(np.abs(x) ** 2))


def spice_criterion(x):
    """F and W such that SPICE minimises tr(F^H C^-1 F) + tr(W C)."""
    sample = x @ x.conj().T / x.shape[1]
    return (sample, np.eye(len(x))) if x.shape[1] < len(x) else (np.linalg.cholesky(sample), np.linalg.inv(sample))


def spice_cost(x, positions, steps):
    a = response(positions, GRID)
    fit = Spice(max_iter=steps, tolerance=0).fit_powers(*posed(x, positions, 2, STEP))
    c = (a * fit.g[0, : len(GRID)]) @ a.conj().T + fit.noise[0] * np.eye(len(x))
    factor, weight = spice_criterion(x)
    return np.trace(factor.conj().T @ np.linalg.solve(c, factor) + weight @ c).real


@both_lines
@both_criteria
def test_spice_never_raises_its_criterion(positions, count):
    x = unit_power(positions, count)
    assert (np.diff([spice_cost(x, positions, steps) for steps in range(1, 30)]) < 0).all()


@both_lines
@both_criteria
def test_spice_reaches_the_optimum_of_its_cone_programme(positions, count):
    cp = pytest.importorskip("cvxpy")
    x, a = unit_power(positions, count), response(positions, GRID)
    factor, weight = spice_criterion(x)
    # Minimising over the powers leaves a weighted group lasso that must fit F exactly.
    rows, rest = cp.Variable((len(GRID), len(x)), complex=True), cp.Variable(factor.shape, complex=True)
    weights = np.sqrt(np.sum(a.conj() * (weight @ a), axis=0).real)
    cost = weights @ cp.norm(rows, 2, axis=1) + np.sqrt(np.trace(weight).real) * cp.norm(rest, "fro")
    optimum = cp.Problem(cp.Minimize(2 * cost), [a @ rows + rest == factor]).solve(solver="CLARABEL")
    assert spice_cost(x, positions, 5000) == pytest.approx(optimum, rel=1e-4)


@both_lines
def test_ic_spice_finds_the_angles_of_an_exact_covariance_where_spice_keeps_to_the_grid(positions):
    angles = [-41.3, 2.6, 27.4]
    a = response(positions, angles)
    x = np.linalg.cholesky((a * [1, 0.3, 2]) @ a.conj().T + 0.1 * np.eye(6))
    assert estimate(x, 3, method="ic-spice", positions=positions, sweeps=40).angles_deg == pytest.approx(
        angles, abs=1e-4
    )
    assert estimate(x, 3, method="spice", positions=positions).angles_deg == pytest.approx([-41, 3, 27])


def test_ic_spice_ends_at_a_maximum_of_the_likelihood():
    x = unit_power(UNIFORM, 5)

    def cost(values):
        a = response(UNIFORM, values[:2])
        c = (a * np.exp(values[2:4])) @ a.conj().T + np.exp(values[4]) * np.eye(6)
        return np.linalg.slogdet(c)[1] + np.trace(x.conj().T @ np.linalg.solve(c, x)).real / 5

    best = minimize(cost, [-22.4, 31.0, 0, 0, -2], options={"gtol": 1e-7}).x[:2]
    assert estimate(x, 2, method="ic-spice").angles_deg == pytest.approx(best, abs=1e-3)


@both_lines
@pytest.mark.parametrize("count", [1, 12])
def test_iaa_is_weighted_least_squares_at_every_angle(positions, count):
    x, a = unit_power(positions, count), response(positions, GRID)
    columns = np.hstack([a, np.eye(6)])
    powers, noise = np.mean(np.abs(a.conj().T @ x / 6) ** 2, axis=1), 1.0
    for _ in range(15):
        weights = np.linalg.solve((a * powers) @ a.conj().T + noise * np.eye(6), columns)
        gains = np.sum(weights.conj() * columns, axis=0).real
        outputs = np.mean(np.abs(weights.conj().T @ x) ** 2, axis=1)
        powers, noise = outputs[:-6] / gains[:-6] ** 2, outputs[-6:].mean() / gains[-6:].mean() ** 2
    found = estimate(x, 2, method="iaa", positions=positions, grid_step_deg=STEP)
    np.testing.assert_allclose(found.spectrum, powers, rtol=1e-7)


def test_iaa_gives_a_strong_source_its_sample_power():
    x = snapshots(UNIFORM, [20], 1, 50)
    assert estimate(x, 1, method="iaa").spectrum.max() == pytest.approx(1, abs=0.02)


def least_squares_residual(x, positions, angles):
    a = response(positions, angles)
    return x - a @ np.linalg.lstsq(a, x)[0]


@both_lines
def test_nomp_without_newton_steps_is_simultaneous_omp(positions):
    x, grid = gaussian(np.random.default_rng(0), 6, 3), np.arange(-90, 90.0)
    chosen, residual = [], x
    for _ in range(4):
        chosen.append(grid[np.linalg.norm(response(positions, grid).conj().T @ residual, axis=1).argmax()])
        residual = least_squares_residual(x, positions, chosen)
    assert estimate(x, 4, method="nomp", positions=positions, off_grid=False).angles_deg == pytest.approx(
        sorted(chosen)
    )


@both_lines
def test_nomp_ends_at_the_least_squares_angles_whatever_the_grid(positions):
    x = unit_power(positions, 3)
    best = minimize(
        lambda angles: np.linalg.norm(least_squares_residual(x, positions, angles)), [-22.4, 31.0], tol=1e-9
    )
    for step in (1, 30):
        found = estimate(x, 2, method="nomp", positions=positions, grid_step_deg=step)
        assert found.angles_deg == pytest.approx(best.x, abs=1e-3)


@pytest.mark.parametrize("angle", [-88.5, 10.4, 88.5])
def test_nomp_finds_one_noiseless_source_exactly(angle):
    assert estimate(snapshots(UNIFORM, [angle], 2, np.inf), 1, method="nomp").angles_deg == pytest.approx([angle])
