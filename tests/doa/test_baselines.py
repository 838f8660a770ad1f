"""Maximum likelihood, subspace fitting, the transforms and the counting rules, against what is known of them."""

import numpy as np
import pytest
from scipy.optimize import minimize

from sbl_experiments import InputError, crb, estimate
from sbl_experiments.doa.counting import count_by_eigenvalues
from sbl_experiments.doa.methods.music import Music
from tests.geometries import GEOMETRIES, errors_deg
from tests.support import gaussian, half_wave, posed, response, snapshots

LINE = half_wave(8)
NESTED = 0.5 * np.array([0, 1, 2, 3, 7, 11])


def exactly(a, sources, noise=0.1):
    """Snapshots whose sample covariance is A P A^H + noise I, but for its scale."""
    return np.linalg.cholesky(a @ sources @ a.conj().T + noise * np.eye(len(a)))


@pytest.mark.parametrize("options", [{"method": "ml"}, {"method": "ml", "kind": "conditional"}, {"method": "wsf"}])
@pytest.mark.parametrize("correlation", [0, 1])
def test_the_bound_is_reached(options, correlation):
    rng, truth = np.random.default_rng(4), np.array([-41.3, 8.2, 19.6])
    sources = correlation + (1 - correlation) * np.eye(3)
    signals = gaussian(rng, 300, 1 if correlation else 3, 100) * np.ones((3, 1))
    x = response(LINE, truth) @ signals + 0.1**0.5 * gaussian(rng, 300, 8, 100)
    errors = estimate(x, 3, **options).angles_deg - truth
    assert np.sqrt(np.mean(errors**2) / np.mean(crb(LINE, truth, sources, 0.1, 100) ** 2)) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("kind", ["stochastic", "conditional"])
def test_ml_is_the_minimum_of_its_dense_cost(kind):
    x = snapshots(LINE, [-12.3, 1.4], 8, 3)
    r = x @ x.conj().T

    def cost(angles):
        inside = response(LINE, angles) @ np.linalg.pinv(response(LINE, angles))
        left = np.trace(r - inside @ r).real
        return (
            left
            if kind == "conditional"
            else np.linalg.slogdet(inside @ r @ inside + left / 6 * (np.eye(8) - inside))[1]
        )

    best = minimize(cost, [-12.3, 1.4], method="Nelder-Mead", options={"xatol": 1e-6, "fatol": 1e-12}).x
    assert estimate(x, 2, method="ml", kind=kind).angles_deg == pytest.approx(best, abs=1e-3)


def test_the_coarray_finds_eight_sources_on_six_sensors():
    truth = [-60.0, -42, -25, -9, 6, 22, 39, 58]
    x = exactly(response(NESTED, truth), np.eye(8))
    assert estimate(x, 8, positions=NESTED, method="coarray-music").angles_deg.tolist() == truth
    found = estimate(x, 8, positions=NESTED, method="root-music", transform="coarray")
    assert found.angles_deg == pytest.approx(truth, abs=1e-4)
    with pytest.raises(InputError, match="12 sources on 12"):
        estimate(x, 12, positions=NESTED, method="coarray-music")


@pytest.mark.parametrize(
    ("transform", "count"), [("forward-backward", 2), ("smoothing", 3), (["forward-backward", "smoothing"], 4)]
)
def test_coherent_sources_are_taken_apart(transform, count):
    truth, gains = [-33.3, -4.1, 17.8, 51.2][:count], np.exp(1j * np.arange(count))
    order = np.random.default_rng(0).permutation(8)
    x = exactly(response(LINE[order], truth), np.outer(gains, gains.conj()))
    found = estimate(x, count, positions=LINE[order], method="esprit", transform=transform)
    assert found.angles_deg == pytest.approx(truth, abs=1e-4)
    assert estimate(x, count, positions=LINE[order], method="esprit").angles_deg != pytest.approx(truth, abs=1)


def test_forward_backward_averaging_works_on_a_rectangle():
    geometry = GEOMETRIES["rectangle"]
    x = exactly(np.exp(2j * np.pi * geometry.leads()), np.array([[1, 1j], [-1j, 1]]))
    found = estimate(x, 2, positions=geometry.positions, method="music", transform="forward-backward", refine="ml")
    assert errors_deg(geometry, found.points).max() < 1e-3


@pytest.mark.parametrize(("transform", "cause"), [("forward-backward", "symmetric"), ("smoothing", "a uniform line")])
def test_a_transform_says_what_it_needs(transform, cause):
    with pytest.raises(InputError, match=f"music needs .*{cause}.*{transform}"):
        estimate(snapshots(NESTED, [10], 20, 20), 1, positions=NESTED, method="music", transform=transform)


@pytest.mark.parametrize("criterion", ["mdl", "aic"])
def test_the_criteria_are_those_of_wax_and_kailath(criterion):
    x = snapshots(LINE, [-20, 0, 9], 30, -3, trials=60)
    expected = []
    for values in np.linalg.eigvalsh(x @ x.conj().mT):
        fits = [30 * (8 - k) * (np.log(values[: 8 - k].mean()) - np.log(values[: 8 - k]).mean()) for k in range(8)]
        expected.append(
            np.argmin(fits + np.arange(8) * (16 - np.arange(8)) * (np.log(30) / 2 if criterion == "mdl" else 1))
        )
    assert len(set(expected)) > 1
    assert count_by_eigenvalues(posed(x, LINE, 1)[0], 30, criterion).tolist() == expected


@pytest.mark.parametrize("count", ["evidence", "mdl"])
def test_each_trial_of_a_batch_gets_its_own_count(count):
    truths = [[], [-30, 10, 40], [25]]
    x = np.array([snapshots(LINE, truth, 200, 10, seed) for seed, truth in enumerate(truths)])
    found = Music(count=count).solve(*posed(x, LINE, 1))
    assert found.count.tolist() == [0, 3, 1]
    np.testing.assert_allclose(found.angles_deg, [truth + [np.nan] * (3 - len(truth)) for truth in truths], atol=1)
