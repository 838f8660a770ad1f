"""The scenes' noise, signals and converters against their definitions, and the bounds that follow them."""

import numpy as np
import pytest
from scipy import stats

from sbl_experiments import InputError, simulate
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.model.noise import information_ratio
from sbl_experiments.model.scene import Scene
from tests.support import half_wave, response

NOISE_ALONE = {"sources": 0, "snr_db": 0, "snapshots": 200}


@pytest.mark.parametrize(
    ("task", "scenario", "total"),
    [
        ("doa", {}, (-8.895239442 - 6.908056131j)),
        (
            "doa",
            {
                "sources": 2,
                "correlation": 0.5,
                "source_correlation": 0.3,
                "gain_error_db": 1,
                "coupling": 0.1,
                "position_error": 0.02,
            },
            (15.674148096 - 7.692269474j),
        ),
        ("wideband", {"phase_error_deg": 5}, (36.244229179 + 74.697301945j)),
        ("wideband", {"waveform": "gaussian", "sources": 2, "coupling": 0.1}, (-3.566937108 - 5.968355645j)),
    ],
)
def test_the_data_are_those_that_release_0_1_drew(task, scenario, total):
    assert simulate(scenario, trials=60, seed=7, task=task).x[-1].sum() == pytest.approx(total, abs=1e-7)


@pytest.mark.parametrize(
    ("keys", "law"),
    [
        ({"noise": "student-t", "noise_shape": 2.5}, stats.t(2.5, scale=0.5**0.5).cdf),
        ({"noise": "stable", "noise_shape": 1}, stats.cauchy(scale=0.5).cdf),
        ({"noise": "stable", "noise_shape": 2}, stats.norm(scale=0.5**0.5).cdf),
        ({"noise": "spikes"}, lambda x: 0.95 * stats.norm.cdf(x * 2**0.5) + 0.05 * stats.norm.cdf(x * 2**0.5 / 10)),
    ],
)
def test_impulsive_noise_has_its_law(keys, law):
    assert stats.kstest(simulate(NOISE_ALONE | keys, 100).x[:, 0].real.ravel(), law).pvalue > 0.01


def test_impulses_hit_all_sensors_or_each_alone():
    for impulses, low, high in (("joint", 0.5, 1), ("independent", -0.03, 0.03)):
        x = simulate(NOISE_ALONE | {"noise": "spikes", "impulses": impulses}, 100).x
        assert low < np.corrcoef(np.abs(x[:, 0]).ravel(), np.abs(x[:, 1]).ravel())[0, 1] < high


@pytest.mark.parametrize(("task", "keys"), [("doa", {}), ("wideband", {"waveform": "gaussian", "snapshots": 8})])
def test_noise_has_its_levels_and_correlation(task, keys):
    scenario = {"positions": [0, 0.5, 1.5], "noise_powers_db": [0, 6, -3], "noise_correlation": 0.7}
    x = np.moveaxis(simulate(NOISE_ALONE | scenario | keys, 200, task=task).x, -2, 0).reshape(3, -1)
    scales = 10 ** (np.array([0, 6, -3]) / 20)
    expected = 0.7 ** np.abs(np.subtract.outer([0, 1, 3], [0, 1, 3]))
    np.testing.assert_allclose(x @ x.conj().T / x.shape[1] / np.outer(scales, scales), expected, atol=0.02)


def test_spread_levels_and_dead_sensors_are_drawn_for_each_trial_and_change_nothing_else():
    plain, spread = (simulate(NOISE_ALONE | {"noise_spread_db": size}, 200).x for size in (0, 3))
    levels = 20 * np.log10(np.abs(spread / plain))
    assert np.ptp(levels, axis=2).max() < 1e-9
    assert levels[..., 0].std() == pytest.approx(3, rel=0.05)
    whole, broken = (simulate({"snr_db": 200, "dead_sensors": count}, 100).x for count in (0, 2))
    dead = np.abs(broken).max(axis=2) < 1e-6
    assert set(dead.sum(axis=1)) == {2}
    assert dead.any(axis=0).all()
    np.testing.assert_array_equal(broken[~dead], whole[~dead])


def test_quantising_keeps_the_sign_and_loses_what_theory_says():
    exact = simulate(NOISE_ALONE, 50).x
    for bits, loss in ((1, 0.3634), (2, 0.1188), (4, 0.01154), (12, (10 / 2**12) ** 2 / 12)):
        x = simulate(NOISE_ALONE | {"bits": bits}, 50).x
        assert len(np.unique([x[0].real, x[0].imag])) <= 2**bits
        np.testing.assert_array_equal(np.sign(x.imag), np.sign(exact.imag))
        assert np.mean(np.abs(x - exact) ** 2) == pytest.approx(loss, rel=0.04)


def test_one_bit_samples_in_time_still_carry_the_direction():
    data = simulate({"angles_deg": 30, "waveform": "noise", "bits": 1}, 5, task="wideband")
    steps = np.angle(np.sum(data.x[:, :, 1:] * data.x[:, :, :-1].conj(), axis=(0, 2, 3)))
    np.testing.assert_allclose(steps, -np.pi * data.positions[:, 1], atol=0.1)


def test_symbols_and_coherent_groups():
    keys = {"sources": 4, "snapshots": 100, "powers_db": [0, -6, 0, 0], "signal": "qpsk", "coherent_groups": [2]}
    data = simulate(keys | {"snr_db": 200}, 20)
    np.testing.assert_allclose(np.abs(data.signals[:, 1]), 10 ** (-6 / 20))
    np.testing.assert_allclose((data.signals / data.signals[..., :1]) ** 4, 1)
    assert set(np.linalg.matrix_rank(data.signals)) == {3}
    assert set(np.linalg.matrix_rank(data.signals[:, :2])) == {1}
    assert np.ptp(np.angle(data.signals[:, 0, 0] / data.signals[:, 1, 0])) > 3
    np.testing.assert_allclose(data.x[0], response(half_wave(8), data.angles_deg[0]) @ data.signals[0], atol=1e-8)


def test_a_random_count_is_uniform_and_its_absent_sources_are_silent():
    data = simulate({"sources": 3, "min_sources": 0}, 2000)
    absent = np.isnan(data.angles_deg)
    assert stats.chisquare(np.bincount(absent.sum(axis=1), minlength=4)).pvalue > 0.01
    np.testing.assert_array_equal(~data.signals.any(axis=2), absent)


@pytest.mark.parametrize(("degrees", "sensors"), [(1, 1), (3, 8), (30, 64)])
def test_the_information_in_student_noise_has_its_closed_form(degrees, sensors):
    expected = (degrees + 2 * sensors) / (degrees + 2 * sensors + 2)
    assert information_ratio("student-t", degrees, sensors) == pytest.approx(expected, rel=0.005)


def bounds(**keys):
    task, scene = task_named("doa"), Scene.parse({"angles_deg": [-10, 20], "snapshots": 5, "snr_db": 0} | keys)
    data = task.simulate(scene, 0, 0, 1)
    return data, {name: values[0] for name, values in task.reference(scene, data).items()}


def test_the_bounds_follow_coloured_noise():
    """Against Fisher's information of all the unknowns, by finite differences."""
    data, found = bounds(noise_spread_db=4, noise_correlation=0.6)
    scales = 10 ** (data["noise_levels_db"][0] / 20)
    noise = np.outer(scales, scales) * 0.6 ** np.abs(np.subtract.outer(range(8), range(8)))

    def slopes(function, at):
        return np.array([(function(at + step) - function(at - step)) / 2e-6 for step in 1e-6 * np.eye(len(at))])

    def mean(values):
        return response(half_wave(8), values[:2]) @ values[2:].view(complex).reshape(2, 5)

    def covariance(values):
        a, cross = response(half_wave(8), values[:2]), values[4] + 1j * values[5]
        return a @ [[values[2], cross], [cross.conjugate(), values[3]]] @ a.conj().T + values[6] * noise

    d = slopes(mean, np.r_[-10, 20, data["signals"].ravel().view(float)])
    conditional = 2 * np.einsum("inl,jnl->ij", d.conj(), np.linalg.solve(noise, d)).real
    at = np.array([-10, 20, 1, 1, 0, 0, 1.0])
    d = np.linalg.solve(covariance(at), slopes(covariance, at))
    stochastic = 5 * np.einsum("imn,jnm->ij", d, d).real
    for name, information in (("conditional_crb_deg2", conditional), ("crb_deg2", stochastic)):
        assert found[name] == pytest.approx(np.linalg.inv(information).diagonal()[:2].mean(), rel=1e-5)


def test_a_bound_that_does_not_apply_is_left_out():
    plain, heavy = bounds()[1], bounds(noise="student-t", impulses="independent")[1]
    assert heavy["conditional_crb_deg2"] == pytest.approx(plain["conditional_crb_deg2"] * 7 / 5, rel=0.005)
    assert np.isnan([heavy["crb_deg2"], bounds(signal="bpsk")[1]["crb_deg2"]]).all()
    assert np.isnan(
        [bounds(bits=1)[1]["conditional_crb_deg2"], bounds(coherent_groups=2)[1]["uncorrelated_crb_deg2"]]
    ).all()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"noise": "stable", "noise_shape": 3}, "alpha; give 0.5 to 2"),
        ({"noise_shape": 3}, "set `noise` to student-t"),
        ({"noise_powers_db": [0, 1]}, "each of the 8 sensors"),
        ({"coherent_groups": [2, 2]}, "more than the 3 sources"),
        ({"min_sources": 4}, "more than the 3 sources"),
        ({"signal": "qpsk", "correlation": 0.5}, "symbols are independent"),
        ({"function": "absent.py:f"}, "scenario.function: there is no file"),
        ({"function": lambda x: x[:2]}, r"must return x of shape \(8, 4\)"),
        ({"function": lambda x: 1 / 0}, r"raised ZeroDivisionError.*test_scenarios.py:\d+"),
        ({"function": lambda snapshot: 0}, "missing a required argument: 'snapshot'"),
    ],
)
def test_a_scene_that_makes_no_sense_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        simulate(keys)
