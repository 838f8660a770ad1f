"""The pieces of the onset method, against what they should equal."""

import numpy as np
import pytest

from sbl_experiments.doa.audio.cells import CellPicker
from sbl_experiments.doa.audio.field import Field
from sbl_experiments.doa.audio.search import Search, grid_for
from sbl_experiments.doa.audio.steady import _log_densities
from sbl_experiments.model.frames import Framing
from sbl_experiments.model.manifolds import Manifold
from tests.audio.scenes import LINE, RATE, hum
from tests.support import gaussian


def test_a_diffuse_field_favours_no_direction():
    rng, wavenumber = np.random.default_rng(0), 3000 / 343
    # Waves from all over a sphere have uniform direction cosines.
    waves = np.exp(-2j * np.pi * wavenumber * np.outer(np.linspace(-1, 1, 100), LINE[:, 0]))
    x = gaussian(rng, 20_000, 100) @ waves / 10 + 0.06**0.5 * gaussian(rng, 20_000, 4)
    manifold = Manifold.of(LINE, [wavenumber])
    field = Field(x, np.zeros(len(x), int), Search(manifold, grid_for(manifold), np.arange(4)), manifold.wavenumbers)
    np.testing.assert_allclose(field.scan().mean(axis=0), 1 / 4, atol=0.01)


def test_a_tones_density_is_the_dense_formulas():
    rng = np.random.default_rng(0)
    a, z, variances = gaussian(rng, 1, 5), gaussian(rng, 5), rng.random((5, 1))
    covariance = a.T @ a.conj() + np.diag(variances[:, 0])
    dense = -np.linalg.slogdet(covariance)[1] - 5 * np.log(np.vdot(z, np.linalg.solve(covariance, z)).real)
    assert _log_densities(a, z, variances).item() == pytest.approx(dense)


def test_cells_beside_a_tone_take_its_frequency():
    picker = CellPicker(np.ones(20), np.zeros(20))
    picker.add(Framing(RATE, 128, 64).transform(np.tile(hum(1290), (2, 1)), range(1, 23)))
    cells = picker.cells()
    np.testing.assert_allclose(125 * (2 + cells.places[cells.weights > 0]), 1290, atol=2)


def test_a_long_recording_keeps_a_fixed_number_of_cells_and_each_part_its_share():
    def quiet_share(repeats, segments):
        picker = CellPicker(np.ones(4), np.zeros(4))
        for rise, marker in [(30, 1), (6, -1)] * repeats:
            picker.add(np.tile([1.0] * 7 + [rise], (6, 2, segments)) * [[1], [marker]] + 0j)
        cells = picker.cells()
        return len(cells.x), cells.weights[(cells.x[..., 1] / cells.x[..., 0]).real < 0].sum() / cells.weights.sum()

    assert quiet_share(10, 200) == (400, pytest.approx(quiet_share(1, 200)[1], abs=0.03))
