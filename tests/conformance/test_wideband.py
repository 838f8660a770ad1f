"""The inputs that trip other direction finders, put to every wideband method."""

from dataclasses import replace

import numpy as np
import pytest

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.needs import FEWER_SOURCES, UNCORRELATED, UNIFORM_LINE
from sbl_experiments.doa.problem import Problem, dictionary_of
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.registry import METHODS
from tests.support import gaussian, half_wave
from tests.wideband.cases import IRREGULAR, WAVENUMBERS, dictionaries, frames, method, pose

every_method = pytest.mark.parametrize("name", METHODS["wideband"])
LINE = half_wave(8)
PAIR = [-31.0, 17.0]


def angles(name, x, positions=LINE, sources=2, **keys):
    data, problem = pose(x, positions, sources, **keys)
    assert method(name).obstacle(problem) is None
    return method(name).solve(data, problem).angles_deg[0]


@every_method
def test_units_do_not_matter(name):
    x = frames(LINE, [-31.3, 17.4], 10, 15)
    expected = angles(name, x)
    assert expected == pytest.approx([-31.3, 17.4], abs=2.5)
    for scale in (1e-9, 1e9):
        np.testing.assert_allclose(angles(name, scale * x), expected, atol=1e-5)
    np.testing.assert_allclose(angles(name, x, 0.3 * LINE, wavenumbers=WAVENUMBERS / 0.3), expected, atol=1e-5)


@every_method
def test_the_sign_convention_survives_a_shift_and_a_permutation(name):
    x, order = frames(LINE, [30], 20, 30), np.random.default_rng(1).permutation(8)
    for data, positions in ((x, LINE), (x, LINE + 10), (x[:, order], LINE[order])):
        assert angles(name, data, positions, 1) == pytest.approx([30], abs=0.3)


@every_method
def test_an_irregular_line_works_or_is_refused(name):
    x = frames(IRREGULAR, PAIR, 30, 25)
    if UNIFORM_LINE in method(name).card.needs:
        assert UNIFORM_LINE in method(name).obstacle(pose(x, IRREGULAR, 2)[1])
    else:
        assert angles(name, x, IRREGULAR) == pytest.approx(PAIR, abs=1.1)


@every_method
def test_as_many_sources_as_sensors_works_or_is_refused(name):
    x = frames(half_wave(4), [-50, -15, 15, 50], 30, 20)
    if FEWER_SOURCES in method(name).card.needs:
        assert "4 sources on 4 sensors" in method(name).obstacle(pose(x, half_wave(4), 4)[1])
    else:
        assert (np.abs(angles(name, x, half_wave(4), 4)) <= 90).all()


@every_method
def test_the_band_tells_a_source_from_each_bins_aliases(name):
    assert angles(name, frames(3 * LINE, [40], 20, 20), 3 * LINE, 1) == pytest.approx([40], abs=0.6)


@every_method
@pytest.mark.parametrize("snr_db", [80, np.inf])
def test_nearly_and_wholly_noiseless_data(name, snr_db):
    assert angles(name, frames(LINE, PAIR, 12, snr_db)) == pytest.approx(PAIR, abs=1.1)


@every_method
@pytest.mark.parametrize("count", [4, 12])
def test_a_silent_bin_does_no_harm(name, count):
    x = frames(LINE, PAIR, count, 25)
    x[2] = 0
    assert angles(name, x) == pytest.approx(PAIR, abs=2.1)


@pytest.mark.parametrize(
    ("name", "case"),
    [
        (name, case)
        for name in METHODS["wideband"]
        for case in ("coherent", "one frame", "dead channel", "duplicated channel")
        if "sbl" in name and not (case == "coherent" and UNCORRELATED in method(name).card.needs)
    ],
)
def test_sbl_answers_where_subspace_methods_cannot(name, case):
    rng, positions = np.random.default_rng(3), half_wave(12)
    x = frames(positions, PAIR, 1 if case == "one frame" else 20, 25)
    if case == "coherent":
        x = dictionaries(positions, PAIR) @ [[1], [0.8j]] @ gaussian(rng, 5, 1, 20) + 0.05 * gaussian(rng, 5, 12, 20)
    elif case != "one frame":
        x[:, 4] = 0 if case == "dead channel" else x[:, 3]
    assert angles(name, x, positions) == pytest.approx(PAIR, abs=2.1)


@every_method
@pytest.mark.parametrize("count", [3, 20])
def test_covariances_give_the_answer_of_their_frames(name, count):
    order = np.random.default_rng(1).permutation(8)
    x = frames(LINE, [-31.3, 17.4], count, 15)[:, order]
    data, problem = pose(x, LINE[order], 2)
    covariance, phases = (u[None] @ u.conj().mT / count for u in (x, x / abs(x)))
    found = method(name).solve(
        Data.of_covariance(covariance, problem.dictionary.order, phases), replace(problem, has_snapshots=False)
    )
    np.testing.assert_allclose(found.angles_deg, method(name).solve(data, problem).angles_deg, atol=1e-4)


@pytest.mark.parametrize("options", [{"amplitudes": "shared"}, {"correlation": 0.5}])
def test_what_needs_frames_refuses_covariances(options):
    problem = Problem(dictionary_of(Manifold.of(LINE, WAVENUMBERS)), 2, 10, has_snapshots=False)
    assert "themselves" in method("bsbl", **options).obstacle(problem)


@every_method
def test_a_size_that_would_exhaust_memory_is_refused(name):
    problem = Problem(dictionary_of(Manifold.of(half_wave(64), np.linspace(0.1, 1, 4000)), 0.1), 2, 4)
    assert "GB" in method(name).obstacle(problem)
