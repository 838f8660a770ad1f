"""Arrays that are not a line along x: the bounds, the accuracy, the conventions and the runner."""

import numpy as np
import pytest

from sbl_experiments import InputError, crb, estimate, load_trials, run
from sbl_experiments.model import arrays
from sbl_experiments.model.scene import Scene
from tests.geometries import CLOUD, GEOMETRIES, GRID, RING, Geometry, errors_deg, heard

every_geometry = pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=GEOMETRIES)


def bound(geometry, noise, snapshots, kind="stochastic"):
    keys = {"elevations_deg": geometry.elevations, "ranges": geometry.ranges}
    return crb(geometry.positions, geometry.angles, 1, noise, snapshots, kind, **keys)


@every_geometry
@pytest.mark.parametrize("kind", ["stochastic", "uncorrelated"])
def test_the_bound_is_that_of_numerical_derivatives(geometry, kind):
    """Slepian and Bangs' formula over every unknown, in azimuth and elevation."""
    places = [row for row in (geometry.angles, geometry.elevations, geometry.ranges) if row is not None]
    truth = np.array([*np.ravel(places), 1, 1, 0.1, *[0, 0] * (kind == "stochastic")], float)

    def covariance(values):
        rows, (first, second, noise, *cross) = values[: np.size(places)].reshape(-1, 2), values[np.size(places) :]
        towards = geometry.towards(rows[0], rows[1] if geometry.elevations else None)
        a, between = np.exp(2j * np.pi * geometry.leads(towards, rows[-1])), complex(*cross)
        return a @ [[first, between], [between.conjugate(), second]] @ a.conj().T + noise * np.eye(len(a))

    slopes = [(covariance(truth + step) - covariance(truth - step)) / 2e-5 for step in 1e-5 * np.eye(len(truth))]
    whitened = np.linalg.inv(covariance(truth)) @ slopes
    variances = np.diag(np.linalg.inv(30 * np.einsum("aij,bji->ab", whitened, whitened).real))
    expected = variances[:2]
    if geometry.elevations:
        expected = expected * np.cos(np.radians(geometry.elevations)) ** 2 + variances[2:4]
    np.testing.assert_allclose(bound(geometry, 0.1, 30, kind), np.sqrt(expected), rtol=1e-5)


@every_geometry
@pytest.mark.parametrize("options", [{"method": "sbl-gridless"}, {"method": "music", "refine": "ml"}], ids=str)
def test_off_the_grid_the_bound_is_reached(geometry, options):
    x = heard(geometry, 50, 20, trials=200)[:, 0]
    found = estimate(x, 2, positions=geometry.positions, **geometry.flags, **options)
    ratio = np.sqrt(np.mean(errors_deg(geometry, found.points) ** 2) / np.mean(bound(geometry, 0.01, 50) ** 2))
    assert 0.85 < ratio < 1.12
    if geometry.ranges:
        np.testing.assert_allclose(np.median(found.ranges, axis=0), geometry.ranges, rtol=0.02)


@pytest.mark.parametrize("positions", [RING, CLOUD])
@pytest.mark.parametrize(("azimuth", "elevation"), [(359.99, 30), (0, 90), (120, 89.9)])
def test_azimuth_wraps_and_the_zenith_is_a_place_like_any_other(positions, azimuth, elevation):
    geometry = Geometry(positions, [azimuth], [elevation])
    found = estimate(heard(geometry, 50, 20, trials=100)[:, 0], 1, positions=positions, method="sbl-gridless")
    assert ((found.angles_deg >= 0) & (found.angles_deg < 360)).all()
    assert np.sqrt(np.mean(errors_deg(geometry, found.points) ** 2)) < 1.2 * bound(geometry, 0.01, 50)[0]


def test_a_tilted_plane_names_its_mirror_image():
    normal = np.array([0.6, 0, 0.8])
    geometry = Geometry(GRID @ [[0.8, 0, -0.6], [0, 1, 0]], [200], [-25])
    found = estimate(heard(geometry, 50, 40)[0], 1, positions=geometry.positions, method="sbl-gridless")
    assert errors_deg(geometry, found.alias_points[0]) < 0.1
    own, truth = geometry.towards(found.angles_deg, found.elevations_deg)[:, 0], geometry.towards(200, -25)
    np.testing.assert_allclose(own, truth - 2 * (truth @ normal) * normal, atol=2e-3)


def test_a_shifted_array_gives_ranges_from_the_origin():
    geometry = Geometry(np.pad(1.5 * RING, [(0, 0), (0, 1)]) + [1, -2, 0.5], [300], [50], [6])
    found = estimate(
        heard(geometry, 50, 60)[0], 1, positions=geometry.positions, near_field=True, method="sbl-gridless"
    )
    np.testing.assert_allclose(found.points[0], [300, 50, 6], atol=0.1)


@pytest.mark.parametrize(
    ("sensors", "length"), [(2, 1), (4, 6), (6, 13), (7, 17), (8, 23), (11, 43), (13, 58), (17, 101)]
)
def test_a_minimum_redundancy_line_has_every_lag(sensors, length):
    marks = arrays.minimum_redundancy(sensors)
    assert len(marks) == sensors
    assert set(np.abs(np.subtract.outer(marks, marks)).flat) == set(range(length + 1))


def test_drawn_azimuths_keep_their_distance_across_0():
    scene = Scene(array="circle", sources=3, min_separation_deg=80)
    azimuths = np.sort(scene.draw_points(np.random.default_rng(0), 3000)[..., 0])
    assert np.diff(azimuths, append=azimuths[:, :1] + 360).min() >= 80
    assert np.histogram(azimuths, 6, (0, 360))[0] == pytest.approx([1500] * 6, rel=0.1)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"elevations_deg": 20}, "a line measures one angle"),
        ({"array": "rectangle"}, "shape"),
        ({"array": "circle", "elevations_deg": 30, "grid_step_deg": 0.01}, "grid_step_deg: .*a coarser step"),
        ({"positions": [[0, 0], [1, 0, 2]]}, "same number of coordinates"),
        ({"array": "circle", "ranges": 0.1}, "from the array's centre"),
        ({"array": "circle", "elevations_deg": [1, 2]}, "one for each of the 3"),
    ],
)
def test_a_scene_that_cannot_be_is_refused(keys, cause):
    with pytest.raises(InputError, match=cause):
        Scene.parse(keys)


@pytest.mark.parametrize("task", ["doa", "wideband"])
def test_a_run_scores_great_circles_against_the_bound(task, tmp_path):
    scenario = {"array": "circle", "angles_deg": [359.9, 140], "elevations_deg": [-40, 55], "snapshots": 30}
    scenario |= {"waveform": "gaussian", "frame_length": 40} if task == "wideband" else {}
    config = {"task": task, "scenario": scenario, "trials": 100, "methods": [{"name": "sbl", "refine": "ml"}]}
    result = run(config, out=tmp_path, figures=tmp_path, jobs=1)
    row, trials = result.summary.iloc[0], load_trials(result.result_dir)
    assert row["rmse_deg"] == pytest.approx(row["crb_deg"], rel=0.15)
    np.testing.assert_allclose(np.stack(trials["estimate_elevation_deg"]).mean(axis=0), [-40, 55], atol=0.2)
