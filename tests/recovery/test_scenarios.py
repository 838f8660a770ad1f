"""What is simulated, and how an answer is scored."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from sbl_experiments import InputError, run
from sbl_experiments.experiments.tasks.recovery import RecoveryTask, support_missed
from sbl_experiments.model.radar import Radar
from sbl_experiments.model.sparse import SparseScenario
from tests.support import response


def simulate(trials=200, seed=0, **keys):
    return RecoveryTask().simulate(SparseScenario.parse(keys), seed, 0, trials)


@pytest.mark.parametrize("pattern", ["plain", "block", "moving", "jumping"])
@pytest.mark.parametrize("nonzeros", [1, 2, 7, 24])
def test_every_vector_has_exactly_k_entries_of_the_papers_sizes(pattern, nonzeros):
    x = simulate(pattern=pattern, vectors=3, nonzeros=nonzeros)["x"]
    assert (np.count_nonzero(x, axis=2) == nonzeros).all()
    assert np.abs(x[x != 0]).min() >= 0.75
    assert np.abs(x).max() <= 1
    assert abs(np.sign(x[x != 0]).mean()) < 0.15


@pytest.mark.parametrize(("columns", "nonzeros"), [(100, 27), (10, 10), (10, 9)])
def test_blocks_form_at_most_three_runs_and_reach_every_index(columns, nonzeros):
    support = simulate(pattern="block", columns=columns, nonzeros=nonzeros)["x"][:, 0] != 0
    runs = (np.diff(support.astype(int), prepend=0) == 1).sum(axis=1)
    assert (support.sum(axis=1) == nonzeros).all()
    assert runs.max() == min(3, columns - nonzeros + 1)
    assert support.any(axis=0).all()


def test_half_of_a_moving_support_stands_still_and_the_rest_moves_up():
    for first, second, third in simulate(pattern="moving", nonzeros=7)["x"] != 0:
        movers = first & np.roll(second, -1) & np.roll(third, -2)
        still = first & second & third
        assert (movers | still)[first].all()
        assert movers.sum() >= 4
        assert still.sum() >= 3


def test_the_fixed_matrix_ignores_the_seed_and_a_fresh_one_changes():
    a = SparseScenario().fixed_matrix()
    for seed in (0, 1):
        data = simulate(3, seed)
        np.testing.assert_allclose(data["y"], data["x"] @ a.T)
    fresh = simulate(3, matrix="fresh")
    np.testing.assert_allclose(fresh["y"], fresh["x"] @ fresh["a"].mT)
    assert not np.allclose(fresh["a"][0], fresh["a"][1])


def test_the_snr_is_that_of_each_trial():
    data, a = simulate(pattern="radar", snr_db=10), Radar(2, 10, 10, 5).matrix()
    clean = data["x"] @ a.T
    ratios = np.sum((data["y"] - clean) ** 2, axis=(1, 2)) / np.sum(clean**2, axis=(1, 2))
    assert ratios.mean() == pytest.approx(0.1, rel=0.03)
    assert ratios.max() < 0.15


def test_the_radar_matrix_gives_the_echoes_of_equation_27():
    radar, rng = Radar(2, 10, 10, 5), np.random.default_rng(0)
    scatterers = rng.normal(size=(5, 10)) + 1j * rng.normal(size=(5, 10))
    code, echo = np.hstack([[[1, 1], [1, -1]], np.zeros((2, 4))]), np.zeros((10, 6), complex)
    for (delay, angle), value in np.ndenumerate(scatterers):
        theta = [-45 + 10 * angle]
        echo += value * response(np.arange(10) / 2, theta) @ response([0, 0.5], theta).T @ code @ np.eye(6, k=delay)
    x = np.concatenate([scatterers.real.ravel(), scatterers.imag.ravel()])
    np.testing.assert_allclose(radar.matrix() @ x, np.concatenate([echo.real.T, echo.imag.T]).ravel(), atol=1e-10)
    np.testing.assert_allclose(radar.image(x[None]), np.abs(scatterers))


def test_a_target_is_one_rectangle():
    for x in simulate(50, pattern="radar")["x"]:
        lit = Radar(2, 10, 10, 5).image(x) > 0
        height, width = (np.ptp(indices) + 1 for indices in np.nonzero(lit))
        assert (1 <= height <= 3, 2 <= width <= 4, lit.sum()) == (True, True, height * width)
        assert np.count_nonzero(x) == 4 * lit.sum()


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"nonzeros": 51}, "nonzeros"),
        ({"pattern": "moving", "nonzeros": 26}, "nonzeros"),
        ({"pattern": "moving", "vectors": 1}, "vectors"),
        ({"pattern": "radar", "rows": 30}, "rows"),
        ({"pattern": "radar", "matrix": "fresh"}, "matrix"),
        ({"pattern": "radar", "receivers": 0}, "receivers"),
        ({"pattern": "radar", "range_bins": 256, "angle_bins": 256}, "pattern"),
        ({"receivers": 4}, "receivers"),
        ({"min_nonzeros": 11}, "min_nonzeros"),
        ({"min_snr_db": 5}, "min_snr_db"),
    ],
)
def test_an_impossible_scenario_is_refused_by_its_key(keys, place):
    with pytest.raises(InputError, match=f"^{place}: "):
        SparseScenario.parse(keys)


def test_a_support_is_judged_by_rows_if_shared_and_a_tie_is_a_miss():
    shared, separate = [[1, 0, 0], [1, 0, 0]], [[1, 0, 0], [0, 1, 0]]
    cases = [
        (shared, [[1, 0, 0], [0.1, 0.2, 0]], False),
        (shared, [[0, 0, 0], [0, 0, 0]], True),
        (separate, [[1, 0.9, 0], [0, -0.1, 0]], False),
        (separate, [[1, 0, 0], [0.2, 0.1, 0]], True),
    ]
    x, estimate, expected = map(np.array, zip(*cases, strict=True))
    np.testing.assert_equal(support_missed(x, estimate), expected)


def test_a_users_function_is_scored_like_a_built_in_method(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def recover(a, y):\n    return np.linalg.lstsq(a, y)[0]\n"
        "def nothing(a, y, nonzeros):\n    assert nonzeros == 10\n    return np.zeros((50, 2))\n"
        "def turned(a, y):\n    return np.zeros((2, 50))\n"
    )
    methods = ["least-squares", *(f"{tmp_path}/mine.py:{name}" for name in ("recover", "nothing", "turned"))]
    config = {"task": "recovery", "scenario": {"vectors": 2, "matrix": "fresh"}, "methods": methods}
    ours, theirs, nothing, turned = run(config, trials=4, jobs=1, out=tmp_path, figures=None).summary.itertuples()
    assert theirs.relative_mse == pytest.approx(ours.relative_mse)
    assert (nothing.relative_mse, nothing.failure_rate) == (1, 1)
    assert turned.failures == 4
    assert "shape (50, 2)" in turned.first_error


def test_complex_data_have_random_phases_and_circular_noise_of_the_stated_power():
    data = simulate(field="complex", matrix="fresh", snr_db=10)
    x, clean = data["x"][data["x"] != 0], data["x"] @ data["a"].mT
    noise = (data["y"] - clean) / np.sqrt(data["noise"])[:, None, None]
    assert 0.75 <= np.abs(x).min() < np.abs(x).max() <= 1
    assert abs(np.mean(x**2)) < 0.05
    assert abs(np.mean(noise**2)) < 0.05
    assert np.mean(np.abs(noise) ** 2) == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(np.mean(np.abs(clean) ** 2, axis=(1, 2)), 10 * data["noise"])


def test_the_coherent_dictionaries_follow_their_definitions():
    def matrix(**keys):
        return SparseScenario.parse(keys).fixed_matrix()

    np.testing.assert_allclose(matrix(dictionary="fourier"), 50 * np.fft.ifft(np.eye(50))[:30], atol=1e-10)
    spike = np.eye(50)[25]
    blurred = gaussian_filter1d(spike, 3, truncate=8)
    np.testing.assert_allclose(
        matrix(dictionary="blur", rows=50, blur_width=3) @ spike, blurred / blurred.max(), atol=1e-9
    )
    a = matrix(dictionary="correlated", correlation=0.8, rows=2000, columns=10)
    np.testing.assert_allclose(a[:, 0] @ a / 2000, 0.8 ** np.arange(10), atol=0.08)


@pytest.mark.parametrize(("still", "resting"), [(0, 0), (0.25, 2), (1, 8)])
def test_the_stated_share_of_a_support_stands_still(still, resting):
    support = simulate(pattern="jumping", columns=2000, nonzeros=8, still=still, trials=20)["x"] != 0
    assert (support.all(axis=1).sum(axis=1) == resting).all()
