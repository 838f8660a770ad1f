"""`sbl-blind` against enumeration, dense formulas and known answers."""

from itertools import combinations

import numpy as np
import pytest
from scipy import fft, sparse
from scipy.sparse.linalg import LinearOperator

from sbl_experiments import InputError, recover
from sbl_experiments.recovery.blind import gibbs
from sbl_experiments.recovery.blind.tableau import Tableau
from tests.support import gaussian

EM = {"method": "sbl", "noise": 0, "tolerance": 1e-7, "max_iter": 1000}


def problem(rows, columns, nonzeros, snr_db=None, seed=0, trials=1):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=(rows, columns))
    x = rng.normal(size=(trials, columns)) * (rng.random((trials, columns)).argsort() < nonzeros)
    y = x @ a.T
    noise = np.mean(y**2, axis=1) * (0 if snr_db is None else 10 ** (-snr_db / 10))
    return a, x, y + np.sqrt(noise)[:, None] * rng.normal(size=y.shape), noise


def error(found, x):
    return np.sum(np.abs(found.reshape(x.shape) - x) ** 2) / np.sum(np.abs(x) ** 2)


@pytest.mark.parametrize("field", [float, complex])
def test_the_chain_samples_the_posterior_that_enumeration_gives(field):
    rng, (rows, columns, vectors), noise, ridge = np.random.default_rng(1), (7, 6, 2), 0.3, 0.2
    draw = (lambda *shape: gaussian(rng, *shape)) if field is complex else (lambda *shape: rng.normal(size=shape))
    a = draw(rows, columns) + draw(rows, 1)
    a /= np.linalg.norm(a, axis=0)
    y, half = a[:, :2] @ draw(2, vectors) + 0.4 * draw(rows, vectors), 1.0 if field is complex else 0.5
    model = gibbs.Model(rows, columns, half * vectors, np.linalg.norm(y) ** 2, noise, noise, 1.0)
    total, probability, mean = 0.0, np.zeros(columns), np.zeros((columns, vectors), field)
    for support in (list(chosen) for size in range(columns + 1) for chosen in combinations(range(columns), size)):
        covariance = np.eye(rows) + a[:, support] @ a[:, support].conj().T / ridge
        whitened = np.linalg.solve(covariance, y)
        log_weight = sum(gibbs.log_prior_odds(size, model) for size in range(len(support)))
        log_weight -= half * (vectors * np.linalg.slogdet(covariance)[1] + np.vdot(y, whitened).real / noise)
        total += np.exp(log_weight)
        probability[support] += np.exp(log_weight)
        mean[support] += np.exp(log_weight) * a[:, support].conj().T @ whitened / ridge
    table, size, calls = Tableau.of(a.conj().T @ np.hstack([a, y]), columns), 0, 3000
    tally = gibbs.Tally.of(table)
    for _ in range(calls):  # three sweeps keep the ridge that they are given
        draws = rng.random((3, columns + gibbs.SWAPS)), rng.normal(size=(3, 2))
        size = gibbs.sample(table, size, ridge, model, *draws, tally)[0]
    np.testing.assert_allclose(tally.probability / (3 * calls), probability / total, atol=0.02)
    np.testing.assert_allclose(tally.mean / (3 * calls), mean / total, atol=0.02)


@pytest.mark.parametrize("shape", [(30, 50), (50, 50), (70, 40), (100, 400)])
def test_told_nothing_it_beats_sbl_told_the_noise_and_knows_its_own_error(shape):
    a, x, y, noise = problem(*shape, 6, 20, trials=20)
    found = recover(a, y[..., None])
    told = np.array([recover(a, row, method="sbl", noise=level).x for row, level in zip(y, noise, strict=True)])
    assert error(found.x, x) < 0.7 * error(told, x)
    assert np.median(found.noise_variance / noise) == pytest.approx(1, abs=0.3)
    assert np.sum(found.std**2) / np.sum((found.x[..., 0] - x) ** 2) == pytest.approx(1.1, abs=0.6)
    assert found.probability.sum() / 20 == pytest.approx(6, abs=1)
    assert found.converged.all()


def test_noise_alone_gives_an_empty_answer():
    rng = np.random.default_rng(2)
    found = recover(rng.normal(size=(30, 50)), rng.normal(size=(60, 30, 1)))
    assert np.mean(found.x.any(axis=(1, 2)) | found.support.any(axis=(1, 2))) <= 0.05


def test_without_noise_it_is_exact_where_em_often_is_not():
    a, x, y, _ = problem(30, 50, 18, trials=120)
    wrong = [np.abs(recover(a, y[..., None], **how).x[..., 0] - x).max(axis=1) > 1e-3 for how in ({}, EM)]
    assert wrong[0].sum() < 0.55 * wrong[1].sum()


@pytest.mark.parametrize("options", [{}, {"noise": 0}, {"method": "omp"}, {"method": "m-sbl"}, {"method": "pc-sbl"}])
def test_exact_tall_data_keep_their_small_terms(options):
    x = np.array([3, 0, -1, 0, 0, 0, 0.2, 0])
    a = np.vander(np.linspace(0, 10, 35), 8, increasing=True)
    np.testing.assert_allclose(recover(a, a @ x, **options).x, x, atol=1e-6)


@pytest.mark.parametrize("shape", [(30, 50), (100, 600)])
def test_entries_far_below_the_others_are_exact_and_the_rest_are_zero(shape):
    a, x = problem(*shape, 1)[0], np.zeros(shape[1])
    x[3:8] = 1, -1e-2, 1e-4, 1e-6, -1e-9
    found = recover(a, a @ x)
    np.testing.assert_allclose(found.x, x, rtol=1e-5)
    assert (found.noise_variance, found.converged, found.probability.sum(), found.std.max()) == (0, True, 5, 0)


def test_a_noisy_square_blur_needs_no_noise_level():
    a, x = np.exp(-0.5 * (np.subtract.outer(*[np.arange(64)] * 2) / 4) ** 2), np.zeros(64)
    x[[12, 27, 50]] = 1, -0.7, 0.5
    y = a @ x + 0.003 * np.random.default_rng(3).normal(size=64)
    assert error(recover(a, y).x, x) < 1e-4


def test_an_exact_blur_is_not_patched_with_more_columns():
    a = np.exp(-0.5 * (np.subtract.outer(*[np.arange(300)] * 2) / 4) ** 2)
    x = np.zeros(300)
    x[[20, 27, 90, 99, 105, 180, 186, 250]] = 1, 0.8, -1, -0.7, 0.5, 2, 1, -1
    np.testing.assert_allclose(recover(a, a @ x).x, x, atol=1e-6)


def test_an_exact_fit_that_others_equal_is_not_passed_off_as_certain():
    a, x, y, _ = problem(20, 30, 3)
    first = np.flatnonzero(x)[0]
    twin = recover(np.column_stack([a, -a[:, first]]), y[0])
    np.testing.assert_allclose(twin.probability[[first, 30]], 0.5)
    np.testing.assert_allclose(twin.x[[first, 30]], x[0, first] * np.array([0.5, -0.5]))
    repeated = np.tile(a[:10], (3, 1))
    assert not recover(repeated, repeated @ np.arange(30.0)).converged


def test_it_finds_a_large_support_in_which_no_column_stands_out():
    a, x, _, _ = problem(150, 700, 32, seed=4)
    np.testing.assert_allclose(recover(a, a @ np.sign(x[0])).x, np.sign(x[0]), atol=1e-9)


def test_said_to_have_no_noise_it_fits_even_a_dense_signal():
    a, _, y, _ = problem(12, 20, 20)
    found = recover(a, y[0], noise=0)
    np.testing.assert_allclose(a @ found.x, y[0], atol=1e-6)
    assert not found.converged


def test_the_step_limit_is_reported():
    a, _, y, _ = problem(30, 50, 8, 10)
    for method in ("sbl-blind", "sbl", "sbl-fixed-point", "eb-sbl", "bp"):
        found = recover(a, y[0], method=method, max_iter=4)
        assert (found.converged, found.iterations) == (False, 4)
    assert recover(a, y[0], method="sbl-fixed-point", tolerance=1e-4, max_iter=5000).converged


@pytest.mark.parametrize("phase", [1, 1j])
def test_a_sparse_matrix_gives_the_dense_ones_answer(phase):
    a, x, _, _ = problem(120, 500, 8, seed=5)
    a *= np.random.default_rng(5).random(a.shape) < 0.2
    y = phase * (a @ x[0] + 0.01 * np.random.default_rng(6).normal(size=120))
    found = recover(sparse.coo_matrix(a), y)
    np.testing.assert_allclose(found.x, recover(a, y).x, atol=1e-8)
    assert error(found.x, phase * x) < 1e-4


def test_an_operator_costs_a_few_products_for_each_non_zero():
    rng, length, products = np.random.default_rng(7), 8192, []
    kept, x = rng.permutation(length)[:600], np.zeros(length)
    x[rng.permutation(length)[:50]] = rng.normal(size=50)

    def forward(values):
        products.append(1)
        return fft.dct(values.ravel(), norm="ortho")[kept]

    def backward(values):
        products.append(1)
        return fft.idct(np.bincount(kept, values.ravel(), length), norm="ortho")

    found = recover(LinearOperator((600, length), forward, backward), forward(x) + 1e-3 * rng.normal(size=600))
    assert error(found.x, x) < 1e-3
    assert len(products) < 15 * 50


@pytest.mark.parametrize(
    ("a", "message"),
    [
        (LinearOperator((3, 3), np.cumsum, dtype=float), "no rmatvec"),
        (LinearOperator((3, 3), np.cumsum, np.cumsum, dtype=float), "not the conjugate transpose"),
        (LinearOperator((3, 3), fft.fft, fft.ifft, dtype=float), "dtype=complex"),
        (sparse.csr_array(np.diag([1, np.nan, 1])), r"a\[1, 1\] is a NaN"),
        (sparse.csr_array((3, 3)), "all zeros"),
    ],
)
def test_a_faulty_operator_or_sparse_matrix_is_refused(a, message):
    with pytest.raises(InputError, match=message):
        recover(a, [1, 0, 0])
