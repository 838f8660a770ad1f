"""The inputs that trip other direction finders, put to every narrowband method through `estimate`."""

import numpy as np
import pytest

from sbl_experiments import InputError, estimate
from sbl_experiments.doa.needs import FEWER_SOURCES, UNIFORM_LINE
from sbl_experiments.registry import METHODS, solver_class
from tests.support import gaussian, half_wave, response, snapshots

every_method = pytest.mark.parametrize("method", METHODS["doa"])
sbl_methods = pytest.mark.parametrize(
    "method", [name for name in METHODS["doa"] if "sbl" in name or name in ("rvm-doa", "hsl", "ogsbi")]
)
LINE = half_wave(8)
IRREGULAR = np.array([0, 0.4, 1.1, 1.55, 2.4, 2.9, 3.75])
PAIR = [-31.0, 17.0]


def needs(method):
    return solver_class("doa", method).card.needs


@every_method
def test_unusable_data_is_refused_by_place_or_cause(method):
    x = snapshots(LINE, PAIR, 10, 20)
    x[2, 5] = np.nan
    for data, cause in ((x, "sensor 2, snapshot 5"), (np.zeros((8, 10)), "all zeros"), (np.zeros((8, 0)), "empty")):
        with pytest.raises(InputError, match=cause):
            estimate(data, 2, method=method)


@every_method
def test_units_do_not_matter(method):
    x = snapshots(LINE, [-31.3, 17.4], 10, 15, trials=3)
    expected = estimate(x, 2, method=method).angles_deg
    assert np.abs(expected - [-31.3, 17.4]).max() < 2.5
    for scale in (1e-9, 1e9):
        np.testing.assert_allclose(estimate(scale * x, 2, method=method).angles_deg, expected, atol=1e-5)


@every_method
def test_the_sign_convention_survives_a_shift_and_a_permutation(method):
    x, order = snapshots(LINE, [30], 20, 30), np.random.default_rng(1).permutation(8)
    np.testing.assert_allclose(response(LINE[:4], [30])[:, 0], [1, -1j, -1, 1j], atol=1e-12)
    for data, positions in ((x, None), (x, LINE + 10), (x[order], LINE[order])):
        assert estimate(data, 1, method=method, positions=positions).angles_deg == pytest.approx([30], abs=0.3)


@every_method
def test_an_irregular_line_works_or_is_refused(method):
    x = snapshots(IRREGULAR, PAIR, 30, 25)
    if method == "coarray-music":
        with pytest.raises(InputError, match="multiples of the least"):
            estimate(x, 2, method=method, positions=IRREGULAR)
    elif any(UNIFORM_LINE in need for need in needs(method)):
        with pytest.raises(InputError, match=UNIFORM_LINE):
            estimate(x, 2, method=method, positions=IRREGULAR)
    else:
        assert estimate(x, 2, method=method, positions=IRREGULAR).angles_deg == pytest.approx(PAIR, abs=1.1)


@every_method
def test_as_many_sources_as_sensors_works_or_is_refused(method):
    x = snapshots(half_wave(4), [-50, -15, 15, 50], 30, 20)
    if FEWER_SOURCES in needs(method):
        with pytest.raises(InputError, match="4 sources on 4 sensors"):
            estimate(x, 4, method=method)
    else:
        assert (np.abs(estimate(x, 4, method=method).angles_deg) <= 90).all()


@every_method
def test_aliases_are_named(method):
    found = estimate(snapshots(2 * LINE, [20], 20, 30), 1, method=method, spacing=1.0)
    twin = np.degrees(np.arcsin(np.sin(np.radians(20)) - 1))
    assert sorted([*found.angles_deg, *found.aliases_deg[0]]) == pytest.approx([twin, 20], abs=1)


@every_method
def test_sources_that_are_not_there_are_not_significant(method):
    found = estimate(snapshots(LINE, [12], 20, 20), 3, method=method)
    assert found.angles_deg[found.significant] == pytest.approx([12], abs=1.1)


@every_method
@pytest.mark.parametrize("sensors", [4, 16])
def test_a_unit_power_source_is_reported_as_such(method, sensors):
    found = estimate(snapshots(half_wave(sensors), [12], 400, 20), 1, method=method)
    assert found.powers == pytest.approx([1], abs=0.15)
    assert found.noise_variance == pytest.approx(0.01, rel=0.3)


@every_method
@pytest.mark.parametrize("snr_db", [80, np.inf])
def test_nearly_and_wholly_noiseless_data(method, snr_db):
    assert estimate(snapshots(LINE, PAIR, 12, snr_db), 2, method=method).angles_deg == pytest.approx(PAIR, abs=1.1)


@sbl_methods
@pytest.mark.parametrize("case", ["coherent", "one snapshot", "dead channel", "duplicated channel"])
def test_sbl_answers_where_subspace_methods_cannot(method, case):
    rng, positions, slack = np.random.default_rng(3), half_wave(12), 1.5
    x = snapshots(positions, PAIR, 20, 25)
    if case == "coherent":
        x = response(positions, PAIR) @ np.outer([1, 0.8j], gaussian(rng, 20)) + 0.05 * gaussian(rng, 12, 20)
    elif case == "one snapshot":
        x = response(positions, PAIR) @ [[1], [0.8j]] + 0.03 * gaussian(rng, 12, 1)
    else:
        x[4], slack = (0 if case == "dead channel" else x[3]), 3
    assert estimate(x, 2, method=method).angles_deg == pytest.approx(PAIR, abs=slack)


@pytest.mark.parametrize("method", ["esprit", "root-music"])
def test_an_exact_covariance_gives_the_exact_angles(method):
    a = response(LINE, [-3, 3])
    factor = np.linalg.cholesky(a @ a.conj().T + 0.1 * np.eye(8))
    assert estimate(factor, 2, method=method).angles_deg == pytest.approx([-3, 3], abs=1e-4)


def test_a_noisy_source_at_endfire_is_never_placed_on_the_wrong_side_alone():
    found = estimate(snapshots(LINE, [90], 4, 10, trials=100), 1)
    assert (
        np.mean(
            [
                max(*angles, *aliases[0], -90) > 60
                for angles, aliases in zip(found.angles_deg, found.aliases_deg, strict=True)
            ]
        )
        > 0.97
    )


def test_the_default_grid_follows_a_long_array():
    positions = [0, 0.5, 1.7, 9.1, 33.3, 70.2, 151.4, 300]
    assert estimate(
        snapshots(positions, [20.3], 20, 20), 1, method="sbl", positions=positions
    ).angles_deg == pytest.approx([20.3], abs=0.03)


def test_positions_in_single_precision_are_still_uniform():
    positions = LINE.astype("f4") * np.float32(0.9)
    assert estimate(
        snapshots(positions, [20], 20, 40), 1, method="esprit", positions=positions
    ).angles_deg == pytest.approx([20], abs=0.05)


@pytest.mark.parametrize(
    "bad", [{"spacing": None}, {"spacing": -1}, {"grid_step_deg": "1"}, {"positions": [0, [1]]}, {"sources": 1.5}]
)
def test_a_bad_argument_is_named(bad):
    with pytest.raises(InputError, match=f"^{next(iter(bad))}: got"):
        estimate(snapshots(LINE, [20], 4, 10), **bad)


def test_a_source_at_endfire_has_the_other_end_as_its_alias():
    found = estimate(snapshots(LINE, [90], 20, 30), 1, method="sbl")
    assert sorted([*found.angles_deg, *found.aliases_deg[0]]) == pytest.approx([-90, 90], abs=3)
