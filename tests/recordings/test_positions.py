from pathlib import Path

import numpy as np
import pytest

from sbl_experiments.recordings.positions import read_positions
from sbl_experiments.support.errors import InputError

LINE = [[0, 0], [0.035, 0], [-0.07, 0]]
PLANE = [[0, 0.5], [0.035, -0.25], [-0.07, 1]]


def read(content):
    Path("p.csv").write_bytes(content.encode())
    return read_positions(Path("p.csv"), [])[:, :2]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0\n0.035\n-0.07", LINE),
        ("0\n0,035\n-0,07\n", LINE),
        ("0,\n0.035,\n-0.07,\n", LINE),
        ("# the line\r\n0 # first\r\n\r\n.035\r\n-7e-2\r\n", LINE),
        ("# 35 mm apart\n0\n0.035\n-0.07\n", LINE),
        ("x,y,note\n0,0.5,good\n0.035,-0.25,loose\n-0.07,1,good\n", PLANE),
        ("[0, 0.035, -0.07]", LINE),
        ("mic,x\n1,0\n2,0.035\n3,-0.07\n", LINE),
        ("0,0\n1,0\n2,0\n", [[0, 0], [1, 0], [2, 0]]),
        ("x,y\n0,0\n0,1\n1,1\n", [[0, 0], [0, 1], [1, 1]]),
        ("0,0.5\n0.035, -0.25\n-0.07 , 1\n", PLANE),
        ("  0   0.5\n  0.035  -0.25\n -0.07   1\n", PLANE),
        ("\ufeffx (m);y (m)\n0;0,5\n0,035;-0,25\n-0,07;1\n", PLANE),
        ("0\t0,5\n0,035\t-0,25\n-0,07\t1\n", PLANE),
        ("y_m,x_m\n0.5,0\n-0.25,0.035\n1,-0.07\n", PLANE),
        (",x,y\n0,0,0.5\n1,0.035,-0.25\n2,-0.07,1\n", PLANE),
        ("left,0,0.5\nmiddle,0.035,-0.25\nright,-0.07,1\n", PLANE),
        ("(0, 0.5)\n(0.035, -0.25)\n(-0.07, 1)\n", PLANE),
        ("0,0.5,1.2\n0.035,-0.25,1.2\n-0.07,1,1.2\n", PLANE),
    ],
)
def test_positions_as_people_type_them(content, expected):
    np.testing.assert_array_equal(read(content), expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0,0\n0,5\n1,0\n1,5\n", "decimal comma"),
        ("x_mm,y_mm\n0.0,0\n35,0\n", "metres"),
        ("# in cm\n0\n3.5\n", "metres"),
        ("x,unit\n0,mm\n35,mm\n", "metres"),
        ("#REF!,0.1\n0.1,0.2\n0.3,0.1\n", "line 1"),
        ("n/a\n0.1\n0.3\n", "line 1"),
        ("0.1,0.1\n(0.1),0.2\n", "negative"),
        ("0 cm\n3.5 cm\n", "not a number"),
        ("1,0\n2,0.035\n3,0.07\n", "number the sensors"),
        ("40.0001,10.0\n40.0007,10.0009\n39.9994,10.0002\n", "latitudes"),
        ("# latitude and longitude of each\n4.1,1.0\n4.7,1.9\n", "head the columns"),
        ("x_km,y_km\n0.0,0\n0.1,0.2\n", "metres"),
        ("name,x\na,0.1\nb,0.2\nTotal,0.3\n", "sums up"),
        ("0,0.1,0.2,0.3\n0,0,0,0\n", "one sensor a line"),
        ("0.1,0\n0.2\n", "line 2"),
        ("0\nnan\n", "line 2"),
        ("0.1\n", "1 sensors"),
    ],
)
def test_doubtful_positions_are_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("heading", ["lat,lon,elev", "# Latitude (deg),Longitude (deg),Height (m)"])
def test_latitude_and_longitude_become_metres_east_and_north(heading):
    Path("p.csv").write_text(f"{heading}\n45.0,179.9995,10\n45.001,179.9995,12\n45.0,-179.9995,7\n")
    notes = []
    # At 45 degrees, a degree of latitude is 111,132 m long, and one of longitude 78,847 m.
    np.testing.assert_allclose(
        read_positions(Path("p.csv"), notes), [[0, 0, 0], [0, 111.132, 2], [78.847, 0, -3]], atol=0.002
    )
    assert "latitudes" in notes[0]
