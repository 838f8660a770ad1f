"""`sbl-robust` and the assessment that rests on it, on data that break the model."""

import numpy as np
import pytest

from sbl_experiments import InputError, crb, estimate, locate, run
from sbl_experiments.doa.robust.account import accounts
from sbl_experiments.doa.robust.model import Fit, Model
from tests.geometries import CLOUD, RING, Geometry
from tests.support import SHARED, gaussian, half_wave, needs_shared, posed, response, snapshots

PAIR = np.array([-20.5, 31.0])


def flawed(rng, sensors=8, count=1000, gain=0.0, spread_db=0.0, colour=0.0, coherent=False, each=0.0):
    """`PAIR` at 15 dB. `gain` is common to the sources, and `each` is every source's own error."""
    a = response(half_wave(sensors), PAIR) * (1 + gain * gaussian(rng, sensors, 1) + each * gaussian(rng, sensors, 2))
    signals = gaussian(rng, 2, count)
    if coherent:
        signals[1] = 0.8 * np.exp(2j * np.pi * rng.random()) * signals[0]
    mixing = np.linalg.cholesky(colour ** np.abs(np.subtract.outer(range(sensors), range(sensors))) * 1.0)
    levels = 10 ** ((spread_db * rng.normal(size=(sensors, 1)) - 15) / 20)
    return a @ signals + levels * mixing @ gaussian(rng, sensors, count)


def test_the_posterior_is_that_of_the_dense_formulas():
    """Every kind of unknown at once, against numerical derivatives of a covariance written apart."""
    rng, count, positions = np.random.default_rng(0), 500, half_wave(5)
    data, problem = posed(flawed(rng, 5, count, gain=0.05), positions, 2)
    sensors = accounts(data, problem)[0].fit.sensors
    sines, mix = np.array([-0.35, 0.5, 0.1]), np.array([[0.7, 0], [0, 0.6], [0.1 + 0.2j, 0]])
    flaws, own = 0.1 * rng.normal(size=(3, 5)), 0.03 * gaussian(rng, 2, 5)
    model = Model(np.outer(sines, [1, 0, 0, 0]), mix, np.arange(2), flaws, -3.0, 1, 0.4, own)
    fit = Fit.of(sensors, model, steps=0, spreads=np.array([0.1, 0.2, 0.3, 0.05]))

    def covariance(v):
        a = np.exp(-2j * np.pi * np.outer(positions - 1, v[:3]))
        f = (a[:, :2] + np.outer(a[:, 2], [v[5] + 1j * v[6], 0])) + v[24:].view(complex).reshape(2, 5).T
        f = f * np.exp(v[3:5] / 2) * np.exp(v[9:14] + 1j * v[14:19])[:, None]
        sizes = np.exp((v[7] + v[19:24]) / 2)
        return f @ f.conj().T + np.outer(sizes, sizes) * v[8] ** np.abs(np.subtract.outer(range(5), range(5)))

    at = np.r_[sines, np.log([0.49, 0.36]), 0.1 / 0.7, 0.2 / 0.7, -3, 0.4, flaws.ravel(), own.ravel().view(float)]
    inverse = np.linalg.inv(covariance(at))
    slopes = np.array([inverse @ (covariance(at + h) - covariance(at - h)) / 2e-6 for h in 1e-6 * np.eye(len(at))])
    information = count * np.einsum("imn,jnm->ij", slopes, slopes).real
    misfit = count * (np.trace(inverse @ sensors.sample).real - np.linalg.slogdet(inverse)[1])
    assert fit.scored.misfit == pytest.approx(misfit)
    # The priors and the curvature of exp add to the diagonal alone.
    apart = ~np.eye(len(at), dtype=bool)
    np.testing.assert_allclose(np.linalg.inv(fit.covariance)[apart], information[apart], rtol=1e-4, atol=1e-2)


@pytest.mark.parametrize(
    "flaws",
    [
        {"gain": 0.1},
        {"gain": 0.05, "sensors": 4},
        {"spread_db": 4},
        {"colour": 0.5},
        {"coherent": True},
        {"each": 0.03},
        {"gain": 0.05, "spread_db": 4, "colour": 0.5, "coherent": True},
    ],
    ids=str,
)
def test_the_count_is_right_and_the_deviations_are_neither_small_nor_large(flaws):
    rng = np.random.default_rng(1)
    right = [found for found in (estimate(flawed(rng, **flaws)) for _ in range(30)) if found.significant.sum() == 2]
    scores = np.abs([(found.angles_deg - PAIR) / found.std_deg for found in right if len(found.angles_deg) == 2])
    assert len(scores) >= 27
    assert np.mean(scores < 2) > 0.85
    assert np.median(scores) > 0.35


def test_a_flawless_array_loses_nothing():
    found = estimate(snapshots(half_wave(8), PAIR, 100, 15, trials=150), 2)
    bound = crb(half_wave(8), PAIR, np.eye(2), 10**-1.5, 100)
    assert np.sqrt(np.mean(((found.angles_deg - PAIR) / bound) ** 2)) < 1.1
    assert np.median(found.std_deg / bound) == pytest.approx(1, abs=0.12)
    assert not any(found.notes)
    assert found.fit.min() > 0.99


@pytest.mark.parametrize(
    "geometry",
    [
        Geometry(RING, [359.9, 130], [20, 50]),
        Geometry(CLOUD, [40, 200], [-20, 50]),
        Geometry(half_wave(16) - 3.75, [-20, 25], None, [10, 20]),
    ],
    ids=["ring", "cloud", "near"],
)
def test_every_geometry_survives_gain_errors(geometry):
    rng, sensors = np.random.default_rng(2), len(geometry.positions)
    a = np.exp(2j * np.pi * geometry.leads()) * (1 + 0.07 * gaussian(rng, sensors, 1))
    x = a @ gaussian(rng, 2, 500) + 0.1 * gaussian(rng, sensors, 500)
    found = estimate(x, positions=geometry.positions, **geometry.flags)
    truths = np.column_stack([part for part in geometry[1:4] if part is not None])
    errors = (found.points[:, None] - truths + 180) % 360 - 180
    assert found.significant.tolist() == [True, True]
    assert (np.abs(errors) < 3.5 * found.point_std[:, None]).all(axis=2).any(axis=0).all()
    assert found.gain_error_db == pytest.approx(8.7 * 0.05, rel=0.6)


def test_noise_alone_has_no_source_however_uneven():
    rng = np.random.default_rng(3)
    counts = [len(estimate(rng.uniform(0.7, 1.4, (6, 1)) * gaussian(rng, 6, 2000)).angles_deg) for _ in range(40)]
    assert sum(counts) <= 1


@pytest.mark.parametrize("fault", ["silent", "noise alone", "copy"])
def test_a_useless_channel_is_named_and_left_out(fault):
    rng = np.random.default_rng(4)
    x, order = flawed(rng), rng.permutation(8)
    x[3] = {"silent": 0, "noise alone": 0.2 * gaussian(rng, 1000), "copy": x[4]}[fault]
    found, row = estimate(x[order], positions=half_wave(8)[order]), order.tolist().index(3)
    assert found.angles_deg == pytest.approx(PAIR, abs=0.1)
    assert found.ignored_channels == [row]
    assert found.notes[0].startswith(f"Channel {row} ")


@pytest.mark.parametrize("fault", ["phases", "order", "polarity", "units", "transposed"])
@pytest.mark.parametrize("sources", [None, 1])
def test_a_misdescribed_array_gives_no_significant_source(fault, sources):
    rng, x = np.random.default_rng(5), snapshots(half_wave(8), [20], 40, 20)
    data, spacing = {
        "phases": (x * np.exp(2j * np.pi * rng.random((8, 1))), 0.5),
        "order": (x[[3, 0, 6, 1, 7, 2, 5, 4]], 0.5),
        "polarity": (x * np.array([[1, -1, -1, 1, 1, -1, -1, 1]]).T, 0.5),
        "units": (x, 0.0005),
        "transposed": (x.T, 0.5),
    }[fault]
    found = estimate(data, sources, spacing=spacing)
    assert not found.plausible
    assert not found.significant.any()
    assert fault in found.notes[-1]


def test_a_sparse_line_counts_more_sources_than_sensors_and_a_full_count_is_flagged():
    nested, angles = 0.5 * np.array([0, 1, 2, 3, 7, 11]), np.linspace(-58, 61, 8)
    x = snapshots(nested, angles, 500, 10)
    found = estimate(x, positions=nested)
    assert found.angles_deg == pytest.approx(angles, abs=1)
    assert found.significant.all()
    assert "hold 8 sources" in estimate(x, positions=nested, method="music").notes[-1]
    assert "at its limit of 3" in estimate(snapshots(half_wave(4), [-40, 0, 35], 500, 20)).notes[-1]


def test_told_the_count_it_parts_a_close_pair_more_often():
    x = snapshots(half_wave(8), [10, 13], 4, 10, trials=200)
    robust, plain = (
        np.sum(np.abs(estimate(x, 2, method=method).angles_deg - [10, 13]).max(axis=1) > 5)
        for method in ("sbl-robust", "sbl-gridless")
    )
    assert robust < plain / 2


def test_another_method_takes_its_count_from_the_fit_and_its_misses_show():
    rng = np.random.default_rng(6)
    found = estimate(flawed(rng, gain=0.1), method="music")
    assert found.significant.tolist() == [True, True]
    assert (np.abs(found.angles_deg - PAIR) < 3 * found.std_deg).all()
    fooled = estimate(flawed(rng, coherent=True), 2, method="esprit")
    errors = np.abs(fooled.angles_deg[:, None] - PAIR).min(axis=1)
    assert errors.max() > 1
    assert (errors < 3 * fooled.std_deg).all()


def test_a_source_that_cannot_be_placed_is_not_significant():
    found = estimate(snapshots(1e-3 * np.arange(4), [20], 10, 10), 1, spacing=1e-3)
    assert found.std_deg.tolist() == [np.inf]
    assert not found.significant.any()


def test_a_large_array_is_judged_by_some_of_its_sensors():
    found = estimate(snapshots(half_wave(200), PAIR, 1, 20))
    assert found.angles_deg == pytest.approx(PAIR, abs=0.02)
    assert "128 of the 200" in found.notes[0]


def test_a_mask_is_honoured_or_refused():
    x, mask = snapshots(half_wave(8), PAIR, 100, 20), np.zeros((8, 100), bool)
    mask[2, :3] = mask[5] = True
    found = estimate(np.ma.array(np.where(mask, np.nan, x), mask=mask))
    kept = estimate(np.delete(x, 5, axis=0)[:, 3:], positions=np.delete(half_wave(8), 5))
    assert found.angles_deg.tolist() == kept.angles_deg.tolist()
    with pytest.raises(InputError, match="batch with a mask"):
        estimate(np.ma.array([x, x], mask=[mask, mask]), 2)
    with pytest.raises(InputError, match="no whole snapshot"):
        estimate(np.ma.array(x[:, :8], mask=np.eye(8)))


def test_real_numbers_and_a_lone_channel_are_refused():
    x = snapshots(half_wave(8), PAIR, 20, 20)
    for data, cause in ((x.real, "real numbers"), (x.real + 0j, "real numbers"), (x * np.eye(8, 1), "one channel")):
        with pytest.raises(InputError, match=cause):
            estimate(data, 1)


def test_a_run_scores_the_coverage(tmp_path):
    scenario = {"sources": 2, "min_sources": 0, "angle_range_deg": [-50, 50], "min_separation_deg": 15}
    config = {
        "scenario": scenario | {"snapshots": 200, "phase_error_deg": 3},
        "methods": [{"name": "sbl-robust", "count": "evidence"}],
        "plot": {"metric": ["count", "coverage"]},
    }
    summary = run(config, trials=80, jobs=1, out=tmp_path, figures=None).summary.iloc[0]
    assert summary["count_right_rate"] > 0.95
    assert 0.9 < summary["coverage_rate"] < 1


@needs_shared
def test_a_measured_radar_snapshot_holds_two_reflectors():
    from scipy.io import loadmat

    found = estimate(loadmat(SHARED / "recordings/radar86/radar.mat")["bv_final"].ravel())
    assert found.angles_deg == pytest.approx([-7, 0], abs=0.1)


@needs_shared
def test_a_measured_sky_has_its_three_bright_sources_as_the_strongest():
    folder = SHARED / "recordings/sky48"
    found = locate(
        folder / "covariance.npy",
        covariance=True,
        snapshots=195_312,
        positions_m=folder / "positions.csv",
        frequency_hz=68_359_375,
    )
    strongest = np.argsort(-found.powers)[:3]
    assert found.space.distance(found.points[strongest], np.array([[150, 68.9], [154, 32.6], [352.4, 35.2]])).max() < 1
    assert found.significant[strongest].all()
    assert any("Channel 46" in note for note in found.notes)
