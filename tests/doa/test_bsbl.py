import numpy as np
import pytest
from scipy.signal import find_peaks

from sbl_experiments import InputError, estimate
from sbl_experiments.doa.methods.bsbl import Bsbl
from sbl_experiments.doa.methods.correlation import learn_beta, temporal_cost
from sbl_experiments.model.scene import Scene
from tests.doa import dense_bsbl as dense
from tests.support import gaussian, half_wave, posed, response, snapshots

GRID = np.arange(-90, 90, 5.0)
LINES = {"uniform": half_wave(6), "irregular": np.array([0, 0.35, 1.2, 1.5, 2.45, 3.1])}
BETA = 0.7 * np.exp(0.9j)
ANGLES = [-25.0, 30.0]


def options(beta, steps):
    correlation = {"correlation": abs(beta), "correlation_phase_deg": np.angle(beta, deg=True)}
    return correlation | {"tolerance": 0, "max_iter": steps, "update": "paper"}


def peaks(g):
    cells = find_peaks(np.pad(g, 1))[0] - 1
    return np.sort(GRID[cells[np.argsort(g[cells])[-2:]]])


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("beta", [0, BETA])
@pytest.mark.parametrize(("steps", "count"), [(1, 4), (2, 4), (25, 4), (4, 8)])
def test_the_iterates_equal_the_dense_kronecker_form(line, beta, steps, count):
    x = snapshots(LINES[line], [-23.2, 31.7], count, 15)
    state = Bsbl(**options(beta, steps)).infer(*posed(x, LINES[line], 2, 5.0))[0]
    g, noise = dense.iterate(x, response(LINES[line], GRID), beta, steps)
    np.testing.assert_allclose(state.g[0, : len(GRID)], g, rtol=1e-8)
    assert state.noise[0] == pytest.approx(noise, rel=1e-8)


@pytest.mark.parametrize(
    ("method", "beta", "form", "prior"), [("bsbl-appr", BETA, "kronecker", 1e-6), ("sbl-em", 0, "exact", 0)]
)
def test_the_variants_equal_their_dense_forms(method, beta, form, prior):
    x = snapshots(LINES["irregular"], [-23.2, 31.7], 4, 15)
    chosen = options(beta, 10) if beta else {"tolerance": 0, "max_iter": 10}
    found = estimate(x, 2, method=method, positions=LINES["irregular"], grid_step_deg=5, **chosen)
    expected = dense.iterate(x, response(LINES["irregular"], GRID), beta, 10, form, prior=prior)[0]
    np.testing.assert_allclose(found.spectrum, expected, rtol=1e-8)


@pytest.mark.parametrize("method", ["bsbl", "bsbl-gamp"])
def test_full_correlation_needs_no_inverse_of_b(method):
    x = response(half_wave(8), ANGLES) @ np.outer([1, 1j], 1j ** np.arange(4)) + 0.03 * gaussian(
        np.random.default_rng(0), 8, 4
    )
    assert estimate(x, 2, method=method, correlation=1, correlation_phase_deg=90).angles_deg == pytest.approx(
        ANGLES, abs=0.3
    )
    with pytest.raises(InputError, match="inverts B"):
        estimate(x, 2, method="bsbl-appr", correlation=1)


@pytest.mark.parametrize("equation", [29, 32])
def test_the_printed_variance_updates_diverge(equation):
    x, a = snapshots(half_wave(6), ANGLES, 4, 20), response(half_wave(6), GRID)
    corrected, printed = (dense.iterate(x, a, 0, 40, printed=which)[0] for which in ((), (equation,)))
    assert corrected.sum() == pytest.approx(1, abs=0.5)  # the data's power
    assert list(peaks(corrected)) == ANGLES
    assert printed.sum() > 100


def test_the_printed_refinement_is_singular_and_moves_nothing():
    truth, line = np.array([-23.6, 31.7]), half_wave(6)
    a = response(line, GRID)
    x = dense.start(snapshots(line, truth, 4, 35), a)[0]
    g, noise = dense.iterate(x, a, 0, 60)
    mean = dense.posterior(x, a, np.eye(4), g, noise)[0]
    slope = -2j * np.pi * np.outer(line, np.cos(np.radians(GRID))) * a
    assert np.linalg.matrix_rank(slope.conj().T @ slope) < len(line) < len(GRID)
    offsets = np.degrees((np.linalg.pinv(slope) @ (x - a @ mean) / mean).real.mean(axis=1))
    printed = peaks(g) + offsets[np.isin(GRID, peaks(g))]
    assert np.abs(printed - truth).min() > 1
    assert estimate(x, 2, method="bsbl", grid_step_deg=5).angles_deg == pytest.approx(truth, abs=0.15)


def test_the_printed_kronecker_approximation_misses_the_posterior_mean():
    a, b = response(half_wave(6), GRID), dense.temporal(0.5, 4)
    x, g, _ = dense.start(snapshots(half_wave(6), ANGLES, 4, 60), a)
    exact, corrected, printed = (
        dense.posterior(x, a, b, g, 1e-6, form)[0] for form in ("exact", "kronecker", "printed (43)")
    )
    assert np.linalg.norm(corrected - exact) < 1e-4 * np.linalg.norm(exact)
    assert np.linalg.norm(printed - exact) > 0.5 * np.linalg.norm(exact)


def test_message_passing_reaches_the_exact_variances_on_an_orthogonal_grid():
    # With these positions the four grid angles' steering vectors are nearly orthogonal, as the messages assume.
    line = half_wave(64)
    x = snapshots(line, [-45, 0], 6, 10)
    exact, passed = (
        estimate(x, 2, method=name, grid_step_deg=45, tolerance=1e-8).spectrum for name in ("bsbl", "bsbl-gamp")
    )
    np.testing.assert_allclose(passed[1:3], exact[1:3], rtol=0.01)


def test_the_kalman_filter_gives_the_dense_temporal_evidence():
    s = gaussian(np.random.default_rng(0), 7)
    covariance = 2 * dense.temporal(BETA, 7) + 0.3 * np.eye(7)
    expected = np.linalg.slogdet(covariance)[1] + (s.conj() @ np.linalg.solve(covariance, s)).real
    assert temporal_cost(s[None, None], np.array([[2.0]]), np.array([[0.3]]), np.array([[BETA]]))[
        0, 0
    ] == pytest.approx(expected)


@pytest.mark.parametrize("size", [0, 0.6, 0.95])
def test_beta_is_learned(size):
    scene = Scene(correlation=size, correlation_phase_deg=-130, snapshots=200, snr_db=5)
    data = scene.draw(np.random.default_rng(0), 8)
    assert (
        np.abs(learn_beta(data["x"][:, None], scene.manifold.response(data["true_deg"][..., None])) - scene.beta).max()
        < 0.12
    )


def test_learning_beta_brings_the_variances_near_those_of_the_true_beta():
    x = Scene(correlation=0.95, correlation_phase_deg=70, snapshots=30, snr_db=5).draw(np.random.default_rng(0), 3)["x"]
    known, learned, ignored = (
        estimate(x, 3, method="bsbl", update="paper", max_iter=100, **chosen).spectrum
        for chosen in ({"correlation": 0.95, "correlation_phase_deg": 70}, {"correlation": "learn"}, {})
    )
    assert np.linalg.norm(learned - known) < 0.5 * np.linalg.norm(ignored - known)


@pytest.mark.parametrize("line", LINES)
@pytest.mark.parametrize("beta", [0, BETA])
def test_the_accelerated_updates_end_where_the_papers_do_and_far_sooner(line, beta):
    x = snapshots(LINES[line], [-23.2, 31.7], 8, 15)
    chosen = {"method": "bsbl", "positions": LINES[line], "grid_step_deg": 5} | options(beta, 100_000)
    paper, quick = (
        estimate(x, 2, **chosen | {"tolerance": 1e-9, "update": update}) for update in ("paper", "accelerated")
    )
    np.testing.assert_allclose(quick.spectrum, paper.spectrum, rtol=1e-3)
    assert quick.iterations < paper.iterations / 5


def gross_errors(scene, trials, **chosen):
    data = scene.draw(np.random.default_rng(3), trials)
    found = estimate(data["x"], scene.source_count, **chosen).angles_deg
    return np.sum(np.abs(found - np.sort(data["true_deg"])).max(axis=1) > 5)


def test_the_defaults_converge_with_many_sources():
    scene = Scene(sources=7, snapshots=10, angle_range_deg=(-60, 60), min_separation_deg=10)
    default, tighter, early = (
        gross_errors(scene, 150, method="bsbl", **chosen)
        for chosen in ({}, {"tolerance": 1e-5, "max_iter": 10_000}, {"update": "paper"})
    )
    assert abs(default - tighter) <= 2
    assert default < early / 2


def test_message_passing_keeps_weak_sources():
    x = response(half_wave(8), [-20.5, 10.1, 43]) * [1, 0.1, 1] @ gaussian(np.random.default_rng(0), 40, 3, 6)
    x += 0.01 * gaussian(np.random.default_rng(1), *x.shape)
    assert np.abs(estimate(x, 3, method="bsbl-gamp").angles_deg - [-20.5, 10.1, 43]).max() < 1


@pytest.mark.parametrize("snr_db", [10, 80])
def test_the_shortcut_on_a_long_line_changes_no_step(snr_db):
    x = snapshots(half_wave(14), [-23.2, 31.7], 6, snr_db)
    # With any correlation at all, the general path is taken.
    quick, general = (
        estimate(x, 2, method="bsbl", correlation=size, tolerance=0, max_iter=12).spectrum for size in (0, 1e-12)
    )
    np.testing.assert_allclose(quick, general, rtol=1e-4)


def test_messages_that_diverge_are_passed_again_with_care():
    data = Scene(correlation=1).draw(np.random.default_rng(0), 60)
    found = estimate(data["x"], 3, method="bsbl-gamp", correlation=1, damping=0.5).angles_deg
    assert np.isfinite(found).all()
    assert np.median(np.abs(found - data["true_deg"])) < 0.2
