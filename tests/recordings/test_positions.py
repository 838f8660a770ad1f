from pathlib import Path

import numpy as np
import pytest

from sbl_experiments.recordings.positions import read_positions
from sbl_experiments.support.errors import InputError

LINE = [[0, 0], [0.035, 0], [-0.07, 0]]
PLANE = [[0, 0.5], [0.035, -0.25], [-0.07, 1]]


def read(content):
    Path("p.csv").write_bytes(content.encode())
    return read_positions(Path("p.csv"))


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
        ("0,0,0\n0.1,0,0\n0,0.1,0.1\n", "third column"),
        ("0,0.1,0.2,0.3\n0,0,0,0\n", "one sensor a line"),
        ("0.1,0\n0.2\n", "line 2"),
        ("0\nnan\n", "line 2"),
        ("0.1\n", "1 sensors"),
    ],
)
def test_doubtful_positions_are_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
