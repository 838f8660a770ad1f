"""The convex methods: against CVXPY, against their own dual bounds where CVXPY loses accuracy, and as estimators."""

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.stats import chi2

from sbl_experiments import InputError, estimate
from sbl_experiments.doa.methods.l1_sracv import L1Sracv
from sbl_experiments.doa.methods.l1_svd import L1Svd
from sbl_experiments.doa.methods.noise import estimate_noise, grid_misfit
from sbl_experiments.doa.methods.ss_anm import SsAnm
from sbl_experiments.doa.methods.struccovmle import Struccovmle
from sbl_experiments.doa.problem import dictionary_of
from sbl_experiments.kernels.group_lasso import solve_group_lasso
from sbl_experiments.kernels.toeplitz_sdp import LEAST_NOISE, denoise_atomic, fit_toeplitz
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.model.scene import Scene
from tests.doa import convex_oracles
from tests.support import gaussian, half_wave, posed, response, snapshots

SOLVERS = [L1Svd(), L1Sracv(), SsAnm(), Struccovmle()]
every_solver = pytest.mark.parametrize("solver", SOLVERS, ids=lambda solver: type(solver).__name__)
ordinary = pytest.mark.parametrize(
    "scene", [{}, {"snapshots": 1, "snr_db": 10}, {"sensors": 6, "snapshots": 30, "snr_db": 0}], ids=str
)
EXTREMES = [
    {"snapshots": 1},
    {"snapshots": 1, "snr_db": 40},
    {"snapshots": 50, "snr_db": 40},
    {"snr_db": -10},
    {"sensors": 4},
    {"sensors": 32},
    {"sensors": 32, "grid_step_deg": 10},
    {"grid_step_deg": 0.25},
    {"grid_step_deg": 10, "snr_db": 40},
    {"sources": 1},
    {"sources": 7},
    {"correlation": 1},
    {"spacing": 0.2},
]
extreme = pytest.mark.parametrize("scene", EXTREMES, ids=str)


def draw(trials, **values):
    """The data and the problem, then the true angles and the true noise on the data's scale."""
    scene = Scene.parse(values)
    drawn = scene.draw(np.random.default_rng(5), trials)
    data, problem = posed(drawn["x"], scene.sensor_positions, scene.source_count, scene.step_deg)
    return data, problem, np.sort(drawn["true_deg"]), scene.noise_variance / data.power


def lasso(solver, data, problem):
    """Our solution at the solver's defaults, then F, y, the weights and the bound."""
    a = problem.dictionary.steering[0]
    if isinstance(solver, L1Svd):
        (y, bound), weights, whiteners = solver.pose(data, problem), None, None
    else:
        y, weights, whiteners, bound = solver.pose(data, problem)
    rows = solve_group_lasso(a, y, bound, solver.tolerance, solver.max_iter, weights=weights, whiteners=whiteners)
    if whiteners is None:
        return rows, np.broadcast_to(a, (len(y), *a.shape)), y, np.ones(y.shape[:2]), bound
    return rows, whiteners @ a, y, weights, bound


def loaded(t, noise):
    return t + np.multiply.outer(noise, np.eye(t.shape[-1]))


def trace(matrix):
    return np.trace(matrix, axis1=-2, axis2=-1).real


def likelihood_cost(t, noise, covariance):
    return np.linalg.slogdet(loaded(t, noise))[1] + trace(np.linalg.solve(loaded(t, noise), covariance))


def beams(matrix):
    """a^H matrix a, densely over every frequency."""
    a = np.exp(2j * np.pi * np.outer(np.arange(matrix.shape[-1]), np.arange(8192) / 8192))
    return np.sum(a.conj() * (matrix @ a), axis=-2).real


def toeplitz_gap(t, price, noise, covariance):
    """The relative distance from a dual bound: any U with |U^H a|^2 <= a^H B a gives 2 Re tr(U^H Y) - noise |U|^2."""
    inverse = np.linalg.inv(loaded(t, noise))
    misfit, outer = trace(inverse @ covariance), inverse @ covariance @ inverse
    scale = np.minimum(np.sqrt(beams(price) / beams(outer)).min(axis=1), misfit / (noise * trace(outer)))
    return 1 - (2 * scale * misfit - scale**2 * noise * trace(outer)) / (trace(price @ t) + misfit)


@ordinary
def test_l1_svd_reaches_cvxpy(scene):
    data, problem, *_ = draw(2, **scene)
    rows, a, y, _, bound = lasso(L1Svd(), data, problem)
    for trial in range(2):
        value, norms = convex_oracles.l1_svd(a[trial], y[trial].T, bound[trial])
        assert rows.norms[trial].sum() == pytest.approx(value, rel=1e-4)
        assert rows.norms[trial] == pytest.approx(norms, abs=0.02 * norms.max())


@ordinary
def test_l1_sracv_reaches_cvxpy_on_the_problem_in_its_matrix_form(scene):
    data, problem, *_ = draw(1, grid_step_deg=2, **scene)
    line, fit = problem.dictionary, L1Sracv().pose(data, problem)
    noise = estimate_noise(data, problem)[0] + grid_misfit(line)
    value, _ = convex_oracles.l1_sracv(line.steering[0], data.covariance[0, 0], noise, fit.whiteners[0], fit.budget[0])
    assert L1Sracv().solve(data, problem).spectrum.sum() == pytest.approx(value, rel=1e-4)


@ordinary
def test_ss_anm_reaches_cvxpy(scene):
    data, problem, *_ = draw(2, **scene)
    gram, tau = SsAnm().pose(data, problem)
    matrices, size = denoise_atomic(gram, tau, SsAnm().tolerance).matrix, gram.shape[1]
    for x, t, weight in zip(data.x[:, 0], matrices, tau, strict=True):
        y = convex_oracles.smoothed(x, size)
        z = t @ np.linalg.solve(loaded(t, weight), y)
        ours = np.sum(np.abs(y - z) ** 2) / 2 + weight / 2 * (
            trace(t) / size + trace(z.conj().T @ np.linalg.solve(t, z))
        )
        assert ours == pytest.approx(convex_oracles.atomic_denoising(y, weight, eps=1e-7)[0], rel=1e-4)


@ordinary
def test_struccovmle_starts_and_ends_at_cvxpy_optima(scene):
    data, problem, *_ = draw(1, **scene)
    solver, noise, identity = Struccovmle(), estimate_noise(data, problem), np.eye(problem.dictionary.sensors)
    first, last = (
        fit_toeplitz(data.covariance[:, 0], noise, solver.tolerance, n).matrix[0] for n in (1, solver.rounds)
    )
    for t, start in ((first, identity), (last, loaded(last, noise[0]))):
        ours = trace(np.linalg.solve(start, t) + np.linalg.solve(loaded(t, noise[0]), data.covariance[0, 0]))
        value, _ = convex_oracles.likelihood_rounds(data.y[0, 0].T, noise[0], start, 1, eps=1e-6)
        assert ours == pytest.approx(value, rel=1e-3)


def test_inexact_rounds_end_where_exact_ones_do():
    data, problem, *_ = draw(1, sensors=6, snapshots=10, snr_db=10)
    solver, noise = Struccovmle(), estimate_noise(data, problem)
    ours = fit_toeplitz(data.covariance[:, 0], noise, solver.tolerance, solver.rounds).matrix[0]
    _, exact = convex_oracles.likelihood_rounds(data.y[0, 0].T, noise[0], np.eye(6), solver.rounds, eps=1e-6)
    cost, least = (likelihood_cost(t, noise[0], data.covariance[0, 0]) for t in (ours, exact))
    assert cost == pytest.approx(least, abs=1e-3)


@extreme
@pytest.mark.parametrize("solver", SOLVERS[:2], ids=["l1-svd", "l1-sracv"])
def test_the_group_lasso_meets_its_bound_and_closes_its_duality_gap(solver, scene):
    data, problem, *_ = draw(6, **scene)
    rows, *posed = lasso(solver, data, problem)
    assert rows.steps.max() < solver.max_iter
    for g, lam, f, y, w, bound in zip(rows.norms, rows.multiplier, *posed, strict=True):
        if not g.any():
            assert np.sum(np.abs(y.T) ** 2 / w) <= bound
            continue
        u = np.linalg.solve(loaded(f * g @ f.conj().T, lam * w), y[..., None])[..., 0].T
        correlations = f.conj().T @ u
        s = g[:, None] * correlations
        least = np.sum(np.abs(y.T - f @ np.linalg.lstsq(f, y.T)[0]) ** 2 / w)
        assert np.sum(np.abs(y.T - f @ s) ** 2 / w) == pytest.approx(max(bound, least), rel=1e-4)
        if least > bound:
            continue
        u /= np.linalg.norm(correlations, axis=1).max()
        dual = np.vdot(u, y.T).real - np.sqrt(bound * np.sum(w * np.abs(u) ** 2))
        assert np.linalg.norm(s, axis=1).sum() == pytest.approx(dual, rel=1e-3)


def test_the_group_lasso_settles_on_nearly_parallel_atoms():
    data, problem, *_ = draw(50, sensors=5, spacing=0.1, sources=3, correlation=1, snr_db=200)
    assert L1Svd().solve(data, problem).iterations.max() < 400


def test_the_group_lasso_takes_any_dictionary_and_stops_on_a_bound_that_cannot_be_met():
    rng = np.random.default_rng(0)
    a, y = gaussian(rng, 10, 40), gaussian(rng, 1, 2, 10)
    rows = solve_group_lasso(a, y, [0.5], 1e-6, 1000)
    assert rows.norms.sum() == pytest.approx(convex_oracles.l1_svd(a, y[0].T, 0.5)[0], rel=1e-5)
    rows = solve_group_lasso(a[:, :3], y, [0.5], 1e-6, 1000)
    assert rows.norms[0] == pytest.approx(np.linalg.norm(np.linalg.lstsq(a[:, :3], y[0].T)[0], axis=1), rel=1e-2)


@extreme
def test_the_toeplitz_solver_stays_in_the_cone_and_closes_its_duality_gap(scene):
    data, problem, *_ = draw(6, **scene)
    noise, identity = np.maximum(estimate_noise(data, problem), LEAST_NOISE), np.eye(problem.dictionary.sensors)
    t = fit_toeplitz(data.covariance[:, 0], noise, Struccovmle().tolerance).matrix
    np.testing.assert_allclose(t[0], toeplitz(t[0, :, 0]), atol=1e-12)
    assert np.linalg.eigvalsh(t).min() > -1e-13
    # The bound falls short by the first power of T's error, and the objective by its square.
    assert toeplitz_gap(t, identity[None], noise, data.covariance[:, 0]).max() < 0.01


@extreme
def test_rounds_never_raise_the_likelihood_cost(scene):
    data, problem, *_ = draw(3, **scene)
    noise = np.maximum(estimate_noise(data, problem), LEAST_NOISE)
    fits = [fit_toeplitz(data.covariance[:, 0], noise, 1e-5, rounds).matrix for rounds in (1, 3, 10, 30)]
    costs = np.array([likelihood_cost(t, noise, data.covariance[:, 0]) for t in fits])
    assert np.diff(costs, axis=0).max() < 1e-3
    assert (costs[-1] < costs[0]).all()


@every_solver
def test_the_baseline(solver):
    data, problem, truth, _ = draw(300)
    errors = np.abs(solver.solve(data, problem).angles_deg - truth)
    assert np.median(errors) < 0.5
    assert np.mean(errors.max(axis=1) < 5) >= 0.95


@every_solver
@extreme
def test_the_ends_of_the_sweeps_give_angles(solver, scene):
    data, problem, *_ = draw(6, **scene)
    assert solver.obstacle(problem) is None
    assert (np.abs(solver.solve(data, problem).angles_deg) <= 90).all()


def test_l1_svd_keeps_the_signal_subspace_and_bounds_the_noise_in_it():
    data, problem, *_ = draw(1, snapshots=50)
    y, bound = L1Svd().pose(data, problem)
    u, singular, _ = np.linalg.svd(data.x[0, 0] / np.sqrt(50))
    np.testing.assert_allclose(y[0].T @ y[0].conj(), u[:, :3] * singular[:3] ** 2 @ u[:, :3].conj().T, atol=1e-10)
    noise = estimate_noise(data, problem)[0] / 50
    assert bound[0] - 8 * grid_misfit(problem.dictionary) == pytest.approx(noise / 2 * chi2.ppf(0.99, 2 * 8 * 3))


def test_l1_sracv_is_the_original_at_many_snapshots_and_resolves_coherent_sources():
    data, problem, truth, _ = draw(1, snapshots=50_000, snr_db=0, source_correlation=1)
    fit = L1Sracv().pose(data, problem)
    np.testing.assert_allclose(fit.whiteners[0] @ data.covariance[0, 0] @ fit.whiteners[0], np.eye(8), atol=0.03)
    assert fit.budget[0] == pytest.approx(chi2.ppf(0.999, 64) / 50_000)
    assert L1Sracv().solve(data, problem).angles_deg == pytest.approx(truth, abs=0.6)


def test_the_atomic_residual_touches_tau_at_the_estimates_and_nowhere_exceeds_it():
    data, problem, *_ = draw(1, snapshots=20)
    gram, tau = SsAnm().pose(data, problem)
    shrink = tau[0] * np.linalg.inv(loaded(denoise_atomic(gram, tau, 1e-7).matrix[0], tau[0]))
    residual = shrink @ gram[0] @ shrink
    a = response(half_wave(6), SsAnm().solve(data, problem).angles_deg[0])
    assert np.sqrt(np.diag(a.conj().T @ residual @ a).real) == pytest.approx([tau[0]] * 3, rel=1e-3)
    assert np.sqrt(beams(residual).max()) <= 1.001 * tau[0]


def test_struccovmle_returns_an_exact_covariance_unchanged():
    a = response(half_wave(8), [-3, 3, 40])
    signal = a * [0.5, 0.3, 0.1] @ a.conj().T
    fit = fit_toeplitz(loaded(signal, np.array([0.1])), np.array([0.1]), 1e-9, 200)
    np.testing.assert_allclose(fit.matrix[0], signal, atol=2e-3)


@pytest.mark.parametrize("method", ["ss-anm", "struccovmle"])
def test_the_gridless_methods_ignore_the_grid(method):
    x = snapshots(half_wave(8), [-20.53, 10.1], 2, 50)
    fine, coarse = (estimate(x, 2, method=method, grid_step_deg=step).angles_deg for step in (1, 10))
    np.testing.assert_array_equal(fine, coarse)
    assert fine == pytest.approx([-20.53, 10.1], abs=0.05)


@pytest.mark.parametrize("solver", [L1Svd(confidence=1 - 1e-15), SsAnm()], ids=["l1-svd", "ss-anm"])
def test_a_solution_with_too_few_atoms_is_unresolved_and_falls_back_on_the_beam(solver):
    a = response(half_wave(8), [25])
    found = solver.solve(*posed(np.linalg.cholesky(np.eye(8) + 0.02 * a @ a.conj().T), half_wave(8), 1))
    assert not found.resolved[0]
    assert found.angles_deg[0] == pytest.approx([25], abs=0.5)


@pytest.mark.parametrize("subarray", [2, 9])
def test_an_impossible_subarray_is_refused(subarray):
    with pytest.raises(InputError, match=f"subarray .* not {subarray}"):
        estimate(snapshots(half_wave(8), [-20, 10], 4, 20), 2, method="ss-anm", subarray=subarray)


@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"snapshots": 1},
        {"snapshots": 3},
        {"snapshots": 50},
        {"snr_db": 50},
        {"correlation": 1},
        {"array": "nested"},
    ],
    ids=str,
)
def test_the_noise_estimate_is_near_the_truth(scene):
    data, problem, _, noise = draw(200, **scene)
    low, middle, high = np.quantile(estimate_noise(data, problem) / noise, [0.1, 0.5, 0.9])
    assert middle == pytest.approx(1, abs=0.15)
    assert 0.3 < low < high < 2.2


@pytest.mark.parametrize("scene", [{"sources": 9}, {"sensors": 2, "snapshots": 1}], ids=str)
def test_the_noise_estimate_exists_with_more_sources_than_sensors(scene):
    noise = estimate_noise(*draw(20, **scene)[:2])
    assert ((noise > 0) & (noise <= 1)).all()


def test_no_direction_lies_farther_from_the_grid_than_its_misfit():
    line = dictionary_of(Manifold.of(half_wave(8)), 5.0)
    shares = [
        np.linalg.lstsq(response(half_wave(8), angle // 5 * 5 + np.array([0, 5])), response(half_wave(8), [angle]))[1]
        for angle in np.arange(-60.25, 60, 0.5)
    ]
    assert np.max(shares) / 8 == pytest.approx(grid_misfit(line), rel=0.05)
