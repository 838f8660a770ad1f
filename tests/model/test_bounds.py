import numpy as np
import pytest

from sbl_experiments import InputError, crb
from tests.support import half_wave, response


@pytest.mark.parametrize(("kind", "unknowns"), [("stochastic", 7), ("uncorrelated", 5)])
def test_the_bounds_match_a_numerical_fisher_matrix(kind, unknowns):
    line, truth = np.array([0, 0.4, 1.3, 2.0]), np.array([-20, 15, 1.0, 2.0, 0.3, 0, 0])

    def covariance(v):
        a = response(line, v[:2])
        return a @ [[v[2], v[5] + 1j * v[6]], [v[5] - 1j * v[6], v[3]]] @ a.conj().T + v[4] * np.eye(4)

    steps = 1e-5 * np.eye(7)[:unknowns]
    slopes = [np.linalg.solve(covariance(truth), covariance(truth + h) - covariance(truth - h)) / 2e-5 for h in steps]
    fisher = 9 * np.einsum("aij,bji->ab", slopes, slopes).real
    np.testing.assert_allclose(
        crb(line, [-20, 15], [1, 2], 0.3, 9, kind), np.sqrt(np.diag(np.linalg.inv(fisher))[:2]), rtol=1e-6
    )


def test_one_source_has_the_textbook_bound():
    variance = 6 * 0.1 / (5 * 8 * (8**2 - 1)) / (np.pi * np.cos(np.radians(40))) ** 2
    assert crb(half_wave(8), [40], 1, 0.1, 5, "deterministic") == pytest.approx(np.degrees(np.sqrt(variance)))


@pytest.mark.parametrize(
    ("angles", "cause"),
    [
        (np.linspace(-60, 60, 8), "fewer sources"),
        ([10, 90], "endfire"),
        ([120], "from broadside"),
        ([5, 5], "tell these"),
    ],
)
def test_a_bound_that_does_not_exist_says_why(angles, cause):
    with pytest.raises(InputError, match=cause):
        crb(half_wave(6), angles, 1, 0.1, 10)
