"""Every direction finder on every geometry: it finds the sources, or says which of its needs is not met."""

import numpy as np
import pytest

from sbl_experiments import InputError, estimate
from sbl_experiments.doa.needs import LINE, UNIFORM_LINE
from sbl_experiments.registry import METHODS, solver_class
from tests.geometries import GEOMETRIES, errors_deg, heard
from tests.support import posed

every_geometry = pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=GEOMETRIES)
ON_EVERY_GEOMETRY = (
    "bsbl bsbl-appr sbl sbl-em sbl-gridless beamformer mvdr music iaa spice l1-svd nomp srp-phat norm-music"
)
WAVENUMBERS = np.linspace(0.7, 1, 3)


def needs_a_line(task, name):
    return any(LINE in need or UNIFORM_LINE in need for need in solver_class(task, name).card.needs)


def test_the_general_methods_claim_every_geometry():
    for name in ON_EVERY_GEOMETRY.split():
        assert not needs_a_line("doa" if name in METHODS["doa"] else "wideband", name)


@every_geometry
@pytest.mark.parametrize("name", METHODS["doa"])
def test_narrowband(name, geometry):
    x = heard(geometry, 40, 20)[0]
    keys = {"method": name, "positions": geometry.positions, "grid_step_deg": geometry.step_deg} | geometry.flags
    if needs_a_line("doa", name) and not geometry.is_line:
        with pytest.raises(InputError, match=f"{name} needs .*line"):
            estimate(x, 2, **keys)
        return
    found = estimate(x, 2, **keys)
    assert (np.diff(found.angles_deg) >= 0).all()
    assert errors_deg(geometry, found.points).max() < 1.3 * geometry.step_deg + 1


@every_geometry
@pytest.mark.parametrize("name", METHODS["wideband"])
def test_wideband(name, geometry):
    x, method = heard(geometry, 40, 20, WAVENUMBERS), solver_class("wideband", name)()
    flags = {"elevation": not geometry.flags.get("in_plane"), "near": geometry.ranges is not None}
    data, problem = posed(x, geometry.positions, 2, geometry.step_deg, WAVENUMBERS, **flags)
    if needs_a_line("wideband", name) and not geometry.is_line:
        assert "line" in method.obstacle(problem)
        return
    assert method.obstacle(problem) is None
    points = method.solve(data, problem).points[0]
    if name == "jlza-doa" and geometry is GEOMETRIES["circle"]:  # its documented pull towards the horizon
        assert points[:, 0] == pytest.approx(geometry.angles, abs=geometry.step_deg)
    else:
        assert errors_deg(geometry, points).max() < 1.3 * geometry.step_deg + 1
