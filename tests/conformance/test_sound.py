"""The audio methods on every kind of array."""

import numpy as np
import pytest

from tests.audio.scenes import arriving, found_in, hum, talk
from tests.geometries import GEOMETRIES, Geometry, errors_deg

METRES = 0.08  # a wavelength of the shared geometries
_TILT = np.array([[1, 0, 0], [0, 0.8, 0.6]])
ARRAYS = {name: shape for name, shape in GEOMETRIES.items() if "its plane" not in name} | {
    "line": Geometry(0.5 * np.arange(5), [-52, 17]),
    "tilted plane": Geometry(GEOMETRIES["circle"].positions @ _TILT, [205, 300], [40, 15]),
    "tetrahedron": Geometry(
        0.4 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]), [359.5, 140], [-30, 55]
    ),
    "near circle": Geometry(2 * GEOMETRIES["circle"].positions, [41, 203], [20, 35], [4, 6]),
}


def located(shape, signals, **options):
    places, ranges = METRES * shape.places, METRES * np.array(shape.ranges or [1e8, 1e8])
    azimuths = np.add(shape.angles, 90 * (np.ndim(shape.positions) == 1))
    sources = zip(signals, azimuths, shape.elevations or [0, 0], ranges, strict=True)
    x = sum(arriving(signal, places, *place) for signal, *place in sources)
    return found_in(x, places, near_field=shape.ranges is not None, **options)


@pytest.mark.parametrize("name", ARRAYS)
def test_onset_counts_and_places_a_talker_and_a_hum(name):
    shape = ARRAYS[name]
    found = located(shape, [talk(0), 0.3 * hum(430, 9)])
    assert found.significant.tolist() == [True, True]
    assert errors_deg(shape, found.points).max() < 1.5
    off = np.abs((found.angles_deg[:, None] - shape.angles + 180) % 360 - 180).min(axis=1)
    assert np.all((off < 3 * found.std_deg) & (found.std_deg < 3))
    if shape.ranges:
        np.testing.assert_allclose(found.ranges, METRES * np.array(shape.ranges), rtol=0.1)


@pytest.mark.parametrize(
    ("name", "method"),
    [("line", "sbl"), ("upright plane", "srp-phat"), ("cloud", "norm-music"), ("near line", "srp-phat")],
)
def test_wideband_methods_get_the_count_and_deviations_that_cover(name, method):
    shape = ARRAYS[name]
    found = located(shape, [talk(0), talk(1)], method=method, band_hz=(2500, 4500))
    assert found.significant.tolist() == [True, True]
    assert errors_deg(shape, found.points).max() < 5
    assert np.all(np.abs(found.angles_deg - sorted(shape.angles)) < 2 * found.std_deg)


def test_a_source_overhead_has_no_azimuth():
    places = METRES * ARRAYS["circle"].places
    found = found_in(arriving(talk(0), places, 0, 90), places)
    assert found.elevations_deg == [pytest.approx(90, abs=0.3)]
    assert found.std_deg[0] > 45
