"""The untrained methods against dense textbook formulas and other libraries."""

import cvxpy
import numpy as np
import pytest

from sbl_experiments import recover
from sbl_experiments.experiments.tasks.recovery import RecoveryTask
from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.recovery.methods.oracle_mmse import OracleMmse
from sbl_experiments.recovery.system import Dictionary, System
from tests.support import gaussian

both_fields = pytest.mark.parametrize("field", [float, complex])
NOISE = 0.01


def draw(rng, field, *shape):
    return gaussian(rng, *shape) if field is complex else rng.normal(size=shape)


def problem(field, rows=13, columns=21, vectors=2, nonzeros=6, seed=0):
    """With unit columns and vectors of mean energy N, which are the solvers' own units."""
    rng = np.random.default_rng(seed)
    a = draw(rng, field, rows, columns)
    a /= np.linalg.norm(a, axis=0)
    y = a[:, 3 : 3 + nonzeros] @ draw(rng, field, nonzeros, vectors)
    return a, y * np.sqrt(columns * vectors) / np.linalg.norm(y)


def posterior(a, y, covariance):
    weighted = a.conj().T @ np.linalg.inv(a @ covariance @ a.conj().T + NOISE * np.eye(len(a)))
    return covariance @ weighted @ y, covariance - covariance @ weighted @ a @ covariance


@both_fields
@pytest.mark.parametrize("shape", [(1, 2), (8, 16), (13, 21), (30, 50), (21, 13), (17, 17)])
@pytest.mark.parametrize(("fresh", "groups"), [(False, 1), (True, 9)])
def test_the_map_stage_equals_the_dense_formula(field, shape, fresh, groups):
    rng = np.random.default_rng(1)
    a, y = draw(rng, field, *(2,) * fresh, *shape), draw(rng, field, 2, 9, shape[0])
    g = rng.random((2, groups, shape[1])) * (rng.random((2, groups, shape[1])) < 0.8)
    system = System(Dictionary(a), y, np.array([0.1, 0.2]))
    u, q = system.posterior(g)
    unit = system.dictionary.unit[-1]
    inverse = np.linalg.inv(unit * g[1, -1] @ unit.conj().T + system.noise[1] * np.eye(shape[0]))
    np.testing.assert_allclose(u[1, -1], unit.conj().T @ inverse @ system.y[1, -1], atol=1e-9)
    np.testing.assert_allclose(q[1, -1], np.diag(unit.conj().T @ inverse @ unit).real, atol=1e-9)


def coupled(values):
    return np.convolve(values, [1, 1, 1], "same")


@both_fields
@pytest.mark.parametrize(
    ("method", "rule"),
    [
        ("m-sbl", lambda g, energy, phi: energy + phi),
        ("sbl-fixed-point", lambda g, energy, phi: energy / (1 - phi / g)),
        ("pc-sbl", lambda g, energy, phi: 1 / coupled(0.5 / (coupled(energy + phi) / 2 + 1e-10))),
    ],
)
def test_an_update_rule_follows_its_equations(field, method, rule):
    a, y = problem(field)
    g = np.ones(21)
    for _ in range(4):
        x, errors = posterior(a, y, np.diag(g))
        g = rule(g, np.mean(np.abs(x) ** 2, axis=1), np.diag(errors).real)
    np.testing.assert_allclose(recover(a, y, method=method, max_iter=4, noise=NOISE).x, x, atol=1e-8)


def test_the_em_methods_coincide_where_they_should():
    a, y = problem(float, vectors=1)
    expected = recover(a, y, method="sbl", max_iter=9).x
    np.testing.assert_allclose(recover(a, y, method="pc-sbl", beta=0, b=0, max_iter=9).x, expected, atol=1e-8)
    np.testing.assert_allclose(recover(a, y * [1, -1], method="m-sbl", max_iter=9).x, expected * [1, -1], atol=1e-8)
    other = problem(float, vectors=1, nonzeros=2)[1]
    np.testing.assert_allclose(
        recover(a, np.hstack([y, other]), method="sbl", max_iter=9).x[:, :1], expected, atol=1e-8
    )


@both_fields
def test_eb_sbl_equals_block_sbl_on_the_expanded_matrix(field):
    a, y = problem(field)
    starts, lags = range(21 - 3), np.abs(np.subtract.outer(np.arange(4), np.arange(4)))
    g, r = np.full(len(starts), 0.25), 0.9
    for _ in range(3):
        b, blocks = r**lags, [a[:, start : start + 4] for start in starts]
        inverse = np.linalg.inv(NOISE * np.eye(13) + sum(g[i] * blocks[i] @ b @ blocks[i].conj().T for i in starts))
        x, moments = np.zeros((21, 2), field), np.zeros((4, 4))
        for i, block in enumerate(blocks):
            u, h = block.conj().T @ inverse @ y, block.conj().T @ inverse @ block
            mean = g[i] * b @ u
            x[i : i + 4] += mean
            moments += (g[i] * b - g[i] ** 2 * b @ h @ b + mean @ mean.conj().T / 2).real / g[i]
            g[i] *= np.sqrt(np.trace(u.conj().T @ b @ u).real / 2 / np.trace(h @ b).real)
        r = np.diag(moments, 1).mean() / np.diag(moments).mean()
    np.testing.assert_allclose(recover(a, y, method="eb-sbl", correlation=0.9, max_iter=3, noise=NOISE).x, x, atol=1e-8)


@both_fields
def test_omp_equals_greedy_least_squares(field):
    a, y = problem(field, vectors=1, nonzeros=9)
    chosen, x = [], np.zeros((21, 1), field)
    for _ in range(7):
        chosen.append(np.abs(a.conj().T @ (y - a @ x)).argmax())
        x[chosen] = np.linalg.lstsq(a[:, chosen], y)[0]
    np.testing.assert_allclose(recover(a, y, method="omp", nonzeros=7).x, x, atol=1e-10)


@both_fields
@pytest.mark.parametrize("nonzeros", [3, 6])
def test_cosamp_follows_its_recipe(field, nonzeros):
    a, y = problem(field, vectors=1, nonzeros=9)
    x = np.zeros(21, field)
    for _ in range(3):
        best = np.argsort(-np.abs(a.conj().T @ (y[:, 0] - a @ x)))[: 2 * nonzeros]
        joined, x = np.union1d(best, np.flatnonzero(x)), np.zeros(21, field)
        x[joined] = np.linalg.pinv(a[:, joined]) @ y[:, 0]
        x[np.argsort(-np.abs(x))[nonzeros:]] = 0
    x[x != 0] = np.linalg.pinv(a[:, x != 0]) @ y[:, 0]
    np.testing.assert_allclose(recover(a, y[:, 0], method="cosamp", nonzeros=nonzeros, max_iter=3).x, x, rtol=1e-3)


@both_fields
@pytest.mark.parametrize("nonzeros", [2, 6, 13])
def test_basis_pursuit_reaches_the_optimum_that_cvxpy_finds(field, nonzeros):
    a, y = problem(field, nonzeros=nonzeros, seed=nonzeros)
    a *= np.geomspace(0.2, 5, 21)
    found, unknown = recover(a, y, method="bp").x, cvxpy.Variable((21, 2), complex=field is complex)
    least = cvxpy.Problem(cvxpy.Minimize(cvxpy.sum(cvxpy.abs(unknown))), [a @ unknown == y]).solve(cvxpy.CLARABEL)
    np.testing.assert_allclose(a @ found, y, atol=1e-6)
    assert np.abs(found).sum() == pytest.approx(least, rel=1e-6)


@both_fields
@pytest.mark.parametrize("shape", [(13, 21), (21, 13)])
def test_least_squares_equals_lapack(field, shape):
    rng = np.random.default_rng(2)
    a, y = draw(rng, field, *shape), draw(rng, field, shape[0], 2)
    np.testing.assert_allclose(recover(a, y, method="least-squares").x, np.linalg.lstsq(a, y)[0], atol=1e-10)
    a = a[:, :5] @ draw(rng, field, 5, shape[1])  # of rank 5
    np.testing.assert_allclose(recover(a, y, method="least-squares").x, np.linalg.lstsq(a, y)[0], atol=1e-10)


def test_the_oracle_is_ridge_regression_on_the_support():
    task, scenario = RecoveryTask(), SparseScenario.parse({"pattern": "radar", "snr_db": 0})
    data = task.simulate(scenario, 0, 0, 1)
    support = data["x"][0, 0] != 0
    a, expected = scenario.fixed_matrix()[:, support], np.zeros((100, 2))
    expected[support] = np.linalg.solve(a.T @ a + 2 * data["noise"][0] * np.eye(support.sum()), a.T @ data["y"][0].T)
    np.testing.assert_allclose(task.solve(OracleMmse(), task.problem(scenario, ()), data).x[0].T, expected, atol=1e-10)


def test_a_tall_matrix_gives_the_noise_away_so_sbl_beats_least_squares():
    rng = np.random.default_rng(3)
    a, x = rng.normal(size=(80, 40)), np.eye(40)[:, :4].sum(axis=1)
    y = a @ x + 0.3 * rng.normal(size=(50, 80))
    errors = {
        name: np.mean((recover(a, y[..., None], method=name).x[..., 0] - x) ** 2) for name in ("sbl", "least-squares")
    }
    assert errors["sbl"] < 0.5 * errors["least-squares"]


@both_fields
def test_the_lasso_reaches_the_optimum_that_cvxpy_finds(field):
    a, y = problem(field, vectors=1)
    a, y, unknown = a * np.geomspace(0.3, 3, 21), y[:, 0], cvxpy.Variable(21, complex=field is complex)
    loss = cvxpy.sum_squares(y - a @ unknown) / (2 * 13) + 0.01 * cvxpy.sum(cvxpy.abs(unknown))
    cvxpy.Problem(cvxpy.Minimize(loss)).solve(cvxpy.CLARABEL)
    np.testing.assert_allclose(recover(a, y, method="lasso", alpha=0.01).x, unknown.value, atol=1e-3)


def test_a_method_that_knows_the_structure_proves_data_noiseless_where_the_search_alone_cannot():
    scenario = SparseScenario.parse({"rows": 40, "columns": 100, "pattern": "block", "nonzeros": 25})
    a = scenario.fixed_matrix()
    y = scenario.draw(np.random.default_rng(4), 10, a)["y"].mT
    exact = [np.sum(recover(a, y, method=method).noise_variance == 0) for method in ("pc-sbl", "sbl-blind")]
    assert exact[0] >= 7 > exact[1]
