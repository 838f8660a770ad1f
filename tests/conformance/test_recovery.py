"""Awkward inputs, put to every recovery method through `recover`."""

import numpy as np
import pytest

from sbl_experiments import InputError, recover
from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.registry import METHODS
from tests.support import gaussian

NETWORKS = ["l-sbl", "l-sbl-nw2", "l-sbl-shared", "lista"]
OFFERED = [name for name in METHODS["recovery"] if name != "oracle-mmse"]
SPARSE = [name for name in OFFERED if name not in (*NETWORKS, "least-squares")]
every_method = pytest.mark.parametrize("method", OFFERED)
any_matrix = pytest.mark.parametrize("method", [*SPARSE, "l-sbl-shared"])


def solve(a, y, method, **options):
    return recover(a, y, method=method, **options | ({"nonzeros": 3} if method == "cosamp" else {})).x


def familiar(method):
    """The matrix that the shipped weights know, and three trials of y for it."""
    moving = {"pattern": "moving", "rows": 15, "columns": 30} if method == "l-sbl-nw2" else {}
    scenario = SparseScenario.parse(moving | {"nonzeros": 3})
    a = scenario.fixed_matrix()
    return a, scenario.draw(np.random.default_rng(0), 3, a)["y"].mT


def own(rows=24, columns=37):
    x = np.zeros(columns)
    x[5:8] = 1, -0.6, 2
    return np.random.default_rng(1).normal(size=(rows, columns)), x


@every_method
def test_units_do_not_matter(method):
    a, y = familiar(method)
    expected = solve(a, y, method)
    for a_scale, y_scale in ((1, 1e-9), (1, 1e9), (1e-9, 1), (1e9, 1e-9)):
        np.testing.assert_allclose(solve(a_scale * a, y_scale * y, method) * a_scale / y_scale, expected, atol=1e-5)


@every_method
def test_zeros_give_zeros_and_leave_the_other_trials_alone(method):
    a, y = familiar(method)
    expected = solve(a, y, method)
    y[1] = expected[1] = 0
    np.testing.assert_equal(solve(a, y, method), expected)


@any_matrix
@pytest.mark.parametrize("case", ["wide", "tall", "square", "uneven columns", "dead column", "repeated row"])
def test_a_users_own_matrix(method, case):
    a, x = own(*{"tall": (40, 20), "square": (16, 16)}.get(case, ()))
    if case == "uneven columns":
        a *= np.geomspace(30, 0.03, 37)
    a[:, 0] *= case != "dead column"
    a[1] = a[0] if case == "repeated row" else a[1]
    np.testing.assert_allclose(solve(a, a @ x, method), x, atol=5e-3)


@any_matrix
def test_a_matrix_for_each_trial_and_several_vectors(method):
    a, x = np.random.default_rng(2).normal(size=(2, 24, 37)), np.outer(own()[1], [1, -2])
    np.testing.assert_allclose(solve(a, a @ x, method), [x, x], atol=1e-2)


@pytest.mark.parametrize("method", [name for name in [*SPARSE, "l-sbl-shared"] if name not in ("bp", "cosamp")])
def test_the_noise_is_estimated_unless_it_is_stated(method):
    a, x = own()
    y = (a @ x + 0.3 * np.random.default_rng(3).normal(size=(40, 24)))[..., None]
    told, untold, denied = (recover(a, y, method=method, noise=noise) for noise in (0.09, "auto", 0))
    errors = [np.mean((found.x[..., 0] - x) ** 2) for found in (told, untold, denied)]
    assert errors[0] < 0.8 * errors[2]
    assert errors[1] < 1.3 * errors[0]
    assert np.median(untold.noise_variance) == pytest.approx(0.09, rel=0.4)


@pytest.mark.parametrize("method", SPARSE)
@pytest.mark.parametrize("real_matrix", [False, True])
def test_untrained_methods_take_complex_data(method, real_matrix):
    a, x = own()
    a, x = a if real_matrix else gaussian(np.random.default_rng(4), *a.shape), x * np.exp(1j * np.arange(37))
    np.testing.assert_allclose(solve(a, a @ x, method), x, atol=1e-3)


@pytest.mark.parametrize("method", NETWORKS)
def test_networks_refuse_complex_data(method):
    a, y = familiar(method)
    with pytest.raises(InputError, match="real data only"):
        recover(a, 1j * y, method=method)


@pytest.mark.parametrize(
    ("a", "y", "options", "message"),
    [
        (np.eye(3), [1, np.nan, 0], {}, r"y\[1\] is a NaN"),
        ([[1, 2], [np.inf, 0]], [1, 0], {}, r"a\[1, 0\] is a NaN or infinity"),
        (np.zeros((2, 3)), [1, 0], {}, "a is all zeros"),
        (np.zeros((0, 3)), [], {}, "a is empty"),
        (np.eye(3), [1, 0], {}, r"a has shape \(3, 3\) and y has \(2,\)"),
        ([1, 2], [1], {}, "give M x N"),
        ("text", [1], {}, "array of numbers"),
        (np.eye(2), [1e200, 0], {}, "rescale"),
        (np.eye(2), [1, 0], {"method": "cosamp"}, "give `nonzeros` a number"),
        (np.eye(2), [1, 0], {"method": "oracle-mmse"}, "only a simulation"),
        (np.eye(2), [1, 0], {"method": "eb-sbl"}, "a window of at most 2"),
        (np.eye(2), [1, 0], {"method": "l-sbl", "weights": "nw1_plan"}, "did you mean 'nw1_plain'"),
        (np.eye(2), [1, 0], {"method": "l-sbl", "weights": "absent.npz"}, "cannot read absent.npz"),
    ],
)
def test_bad_input_is_refused_by_place_or_cause(a, y, options, message):
    with pytest.raises(InputError, match=message):
        recover(a, y, **options)


def test_the_default_converges_on_amplitudes_of_very_different_sizes():
    scenario = SparseScenario(amplitudes="gaussian")
    a = scenario.fixed_matrix()
    data = scenario.draw(np.random.default_rng(5), 50, a)
    found = recover(a, data["y"].mT)
    assert np.mean(np.abs(found.x.mT - data["x"]).max(axis=(1, 2)) < 1e-3) > 0.95
    assert np.median(found.iterations) < 2000
