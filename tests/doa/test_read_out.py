import numpy as np
import pytest

from sbl_experiments import estimate
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.read_out import best_fitting, refine_points
from sbl_experiments.model.scene import Scene
from tests.geometries import GEOMETRIES, errors_deg, heard
from tests.support import half_wave, posed, snapshots


def read(data, problem, heights):
    """The points that a spectrum with these cells' heights gives: its highest peaks, and the best-fitting ones."""
    spectrum = np.zeros((1, problem.dictionary.points))
    spectrum[0, list(heights)] = list(heights.values())
    highest = Found.at_peaks(spectrum, problem).points
    return highest[0], best_fitting(data, problem, highest, spectrum, 2)[0]


@pytest.mark.parametrize(
    ("angles", "heights", "expected"),
    [
        ([-20, 31], {-21: 1.0, -19: 0.9, 31: 0.5}, 31),  # one source split in two
        ([10, 84], {10: 1.0, -90: 0.9, 89: 0.5}, 89),  # one source at both ends
        ([-20, 31], {-20: 1.0, 31: 0.9, 60: 0.8}, 31),  # nothing to mend
    ],
)
def test_a_source_is_not_lost_to_a_false_peak(angles, heights, expected):
    data, problem = posed(snapshots(half_wave(8), angles, 6, 30), half_wave(8), 2)
    _, chosen = read(data, problem, {angle + 90: height for angle, height in heights.items()})
    assert chosen.max() == expected
    refined = refine_points(data.y, problem.dictionary.geometry, problem, chosen[None], "ml")
    assert np.sort(refined.ravel()) == pytest.approx(angles, abs=1)


@pytest.mark.parametrize("name", ["circle", "cloud", "near line"])
def test_false_peaks_are_passed_over_on_any_array(name):
    geometry = GEOMETRIES[name]
    space = {"elevation": geometry.elevations is not None, "near": geometry.ranges is not None}
    data, problem = posed(heard(geometry, 10, 30), geometry.positions, 2, geometry.step_deg, **space)
    fit = np.linalg.norm(data.y[0, 0] @ problem.dictionary.steering[0].conj(), axis=0)
    errors = errors_deg(geometry, problem.dictionary.grid.points[:, None])
    first, second = (np.argmax(np.where(error < geometry.step_deg, fit, 0)) for error in errors.T)
    highest, chosen = read(data, problem, {first: 1.0, errors.min(axis=1).argmax(): 0.9, second: 0.5})
    assert errors_deg(geometry, chosen).max() < geometry.step_deg < errors_deg(geometry, highest).max()


def test_bsbl_told_the_correlation_is_as_good_as_untold():
    data = Scene(correlation=0.9).draw(np.random.default_rng(0), 2000)
    told, untold, highest = (
        np.linalg.norm(estimate(data["x"], 3, method="bsbl", **options).angles_deg - data["true_deg"])
        for options in ({"correlation": 0.9}, {}, {"correlation": 0.9, "spare_peaks": 0})
    )
    assert told == pytest.approx(untold, rel=0.02)
    assert highest > 1.5 * told
