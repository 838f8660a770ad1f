"""The off-grid SBL baselines against literal versions that form the whole posterior, and on the paper's sweeps."""

import numpy as np
import pytest

from sbl_experiments import InputError, estimate
from sbl_experiments.doa.methods.noise import estimate_noise, grid_misfit
from sbl_experiments.doa.methods.sblmc import Sblmc
from sbl_experiments.model.scene import Scene
from tests.support import half_wave, posed, response, snapshots

OFF_GRID = ["rvm-doa", "rv-on-sbl", "on-sblrvm", "sblmc", "hsl", "ogsbi", "ic-spice", "nomp"]
ITERATIVE = [*OFF_GRID, "spice", "iaa"]
UNIFORM, SYMMETRIC = half_wave(7), np.array([0, 0.4, 1.1, 1.6, 2.1, 2.8, 3.2])
IRREGULAR = np.array([0, 0.5, 1.0, 1.7, 2.2, 2.9, 3.75])
both_lines = pytest.mark.parametrize("positions", [UNIFORM, IRREGULAR], ids=["uniform", "irregular"])
STEP, SOURCES, STEPS = 5.0, 2, 8
GRID = np.arange(-90, 90, STEP)


def unit_power(positions, count=4):
    x = snapshots(positions, [-22.4, 31.0], count, 8, seed=2)
    return x / np.sqrt(np.mean(np.abs(x) ** 2))


def run(method, x, positions, steps=STEPS, **options):
    settings = {"positions": positions, "grid_step_deg": STEP, "max_iter": steps, "tolerance": 0}
    return estimate(x, SOURCES, method=method, **settings, **options)


def prepared(x, positions, sources=SOURCES, step=STEP):
    return posed(x, positions, sources, step)


def dictionary(positions):
    """Steering vectors with the phase reference at the centre, and their derivatives by differences."""
    centred = positions - positions.mean()
    return response(centred, GRID), (response(centred, GRID + 1e-4) - response(centred, GRID - 1e-4)) / np.radians(2e-4)


def energy(x, axis=None):
    return np.sum(np.abs(x) ** 2, axis=axis)


def start(a, x):
    return energy(a.conj().T @ x, axis=1) / (x.size * len(GRID)), 0.1


def posterior(f, g, noise, x):
    """The mean, the covariance, and how well each amplitude is determined."""
    sigma = np.linalg.inv(f.conj().T @ f / noise + np.diag(1 / g))
    return sigma @ f.conj().T @ x / noise, sigma, 1 - sigma.diagonal().real / g


def peaks(g):
    maxima = np.flatnonzero((g > np.r_[0, g[:-1]]) & (g >= np.r_[g[1:], 0]))
    return maxima[np.argsort(-g[maxima])][:SOURCES]


def residual_noise(f, x):
    return energy(x - f @ np.linalg.lstsq(f, x)[0]) / (x.shape[1] * (len(f) - f.shape[1]))


def only(cells, b):
    return np.where(np.isin(np.arange(len(b)), cells), b, 0)


def new_offsets(a, d, b, cells, x, mu, sigma, reach):
    """Minimise E||X - (A + D diag(b)) S||^2 over the offsets at `cells`, as Yang, Xie and Zhang write it."""
    moment, d = mu @ mu.conj().T + x.shape[1] * sigma, d[:, cells]
    p = ((d.conj().T @ d).conj() * moment[np.ix_(cells, cells)]).real
    v = (d.conj().T @ (x @ mu[cells].conj().T - a @ moment[:, cells])).diagonal().real
    b = b.copy()
    if np.abs(np.linalg.solve(p, v)).max() <= reach:
        b[cells] = np.linalg.solve(p, v)
    else:
        for k, cell in enumerate(cells):
            b[cell] = np.clip(b[cell] + (v[k] - p[k] @ b[cells]) / p[k, k], -reach, reach)
    return b


def assert_same(found, g, b):
    """The spectrum is g, and each angle is the mean of grid angle plus offset over a peak and its neighbours."""
    np.testing.assert_allclose(found.spectrum, g, rtol=1e-6)
    near = np.sort(peaks(g))[:, None] + [-1, 0, 1]
    assert np.abs(b).max() > 1e-3
    assert found.angles_deg == pytest.approx(np.average((GRID + np.degrees(b))[near], 1, g[near]), abs=1e-6)


def literal_fixed_point(a, d, x, steps, noise=None, taps=(), reach=STEP / 2 * np.pi / 180):
    """MacKay's update with offsets. `taps` are the matrices E_i of the coupling, after the identity."""
    g, b, c, count = start(a, x)[0], np.zeros(len(GRID)), np.zeros(len(taps), x.dtype), x.shape[1]
    for _ in range(steps):
        cells, live = peaks(g), g > 1e-4 * g.max()
        b, mixing = only(cells, b), np.eye(len(x)) + sum(size * tap for size, tap in zip(c, taps, strict=True))
        f = a + d * b
        s2 = noise or residual_noise(mixing @ f[:, cells], x)
        mu, sigma, h = posterior(mixing @ f, np.where(live, g, 1e-30), s2, x)
        b = new_offsets(mixing @ a, mixing @ d, b, cells, x, mu, sigma, reach)
        g[live] = energy(mu[live], axis=1) / (count * h[live])
        if len(taps):
            z = f @ mu
            moment = z @ z.conj().T + count * f @ sigma @ f.conj().T
            normal = np.array([[np.trace(left @ right @ moment) for right in taps] for left in taps])
            wanted = [np.trace(tap @ (x @ z.conj().T - moment)) for tap in taps]
            c = np.linalg.solve(normal + np.diag(s2 / (0.03 + np.abs(c) ** 2)), wanted)
    return g, b, c


@both_lines
def test_rvm_doa_takes_mackays_updates(positions):
    x, a = unit_power(positions), dictionary(positions)[0]
    g, noise = start(a, x)
    for _ in range(STEPS):
        mu, _, h = posterior(a, g, noise, x)
        g, noise = energy(mu, axis=1) / (4 * h), energy(x - a @ mu) / (4 * (len(x) - h.sum()))
    np.testing.assert_allclose(run("rvm-doa", x, positions).spectrum, g, rtol=1e-6)


@both_lines
def test_hsl_takes_the_mean_field_updates(positions):
    x, a, shape, rate = unit_power(positions), dictionary(positions)[0], 0.7, 1e-3
    g, noise = start(a, x)
    lam = 4 / g
    for _ in range(STEPS):
        mu, sigma, h = posterior(a, g, noise, x)
        g = np.sqrt((energy(mu, axis=1) + 4 * sigma.diagonal().real) / lam)
        lam = (shape + 4.5) / (rate + g + 1 / (2 * lam))
        noise = (energy(x - a @ mu) + 4 * noise * h.sum()) / x.size
    np.testing.assert_allclose(run("hsl", x, positions, a=shape, b=rate).spectrum, g, rtol=1e-6)


@both_lines
@pytest.mark.parametrize("method", ["rvm-doa", "hsl"])
def test_the_search_maximises_the_likelihood_with_the_other_hills_fixed(method, positions):
    x, a = unit_power(positions), dictionary(positions)[0]
    found, sample = run(method, x, positions), x @ x.conj().T / 4
    g, cells = found.spectrum, np.sort(peaks(found.spectrum))
    valleys = np.flatnonzero((g < np.r_[np.inf, g[:-1]]) & (g < np.r_[g[1:], np.inf]))
    for cell, angle in zip(cells, found.angles_deg, strict=True):
        rest = g.copy()
        rest[valleys[valleys < cell].max(initial=0) : valleys[valleys > cell].min(initial=len(g)) + 1] = 0
        inverse = np.linalg.inv((a * rest) @ a.conj().T + residual_noise(a[:, cells], x) * np.eye(len(x)))
        scan = GRID[cell] + np.linspace(-2 * STEP, 2 * STEP, 4001)
        steer = response(positions, scan)
        weights = inverse @ steer
        ratio = np.sum(weights.conj() * (sample @ weights), axis=0) / np.sum(steer.conj() * weights, axis=0)
        assert angle == pytest.approx(scan[ratio.real.argmax()], abs=0.005)


@both_lines
@pytest.mark.parametrize("count", [1, 4, 12])
def test_on_sblrvm_learns_offsets_inside_the_loop(positions, count):
    x = unit_power(positions, count)
    assert_same(run("on-sblrvm", x, positions), *literal_fixed_point(*dictionary(positions), x, STEPS)[:2])


def test_an_offset_stays_in_its_cell():
    x = snapshots(UNIFORM, [-22.5, 32.5], 4, 30, seed=2)
    x /= np.sqrt(np.mean(np.abs(x) ** 2))
    g, b, _ = literal_fixed_point(*dictionary(UNIFORM), x, 25)
    assert np.degrees(np.abs(b).max()) == pytest.approx(STEP / 2)
    assert_same(run("on-sblrvm", x, UNIFORM, 25), g, b)


@pytest.mark.parametrize("positions", [UNIFORM, SYMMETRIC], ids=["uniform", "symmetric"])
def test_rv_on_sbl_equals_the_iteration_in_real_arithmetic(positions):
    x, eye, gap = unit_power(positions), np.eye(3), np.zeros((3, 1))
    q = np.block([[eye, gap, 1j * eye], [gap.T, np.sqrt(2), gap.T], [eye[::-1], gap, -1j * eye[::-1]]]) / np.sqrt(2)
    a, d, rotated = (q.conj().T @ matrix for matrix in (*dictionary(positions), x))
    assert max(np.abs(a.imag).max(), np.abs(d.imag).max()) < 1e-8
    u, singular, _ = np.linalg.svd(np.hstack([rotated.real, rotated.imag]))
    y = u[:, :SOURCES] * singular[:SOURCES] * np.sqrt(SOURCES / 4)
    data, problem = prepared(x, positions)
    noise = estimate_noise(data, problem)[0] + grid_misfit(problem.dictionary)
    assert_same(run("rv-on-sbl", x, positions), *literal_fixed_point(a.real, d.real, y, STEPS, noise)[:2])


def test_rv_on_sbl_refuses_a_line_that_is_not_symmetric():
    with pytest.raises(InputError, match="not symmetric"):
        run("rv-on-sbl", unit_power(IRREGULAR), IRREGULAR)


@both_lines
@pytest.mark.parametrize("svd", [False, True])
def test_ogsbi_is_em_with_an_exponential_prior(positions, svd):
    x, (a, d), rho = unit_power(positions), dictionary(positions), 3.0
    found = run("ogsbi", x, positions, rho=rho, svd=svd)
    if svd:
        x = x @ np.linalg.svd(x)[2][:SOURCES].conj().T * np.sqrt(SOURCES / 4)
    (g, noise), b, count = start(a, x), np.zeros(len(GRID)), x.shape[1]
    for _ in range(STEPS):
        cells = peaks(g)
        b = only(cells, b)
        mu, sigma, h = posterior(a + d * b, g, noise, x)
        g = (np.sqrt(count**2 + 4 * rho * (energy(mu, axis=1) + count * sigma.diagonal().real)) - count) / (2 * rho)
        noise = (energy(x - (a + d * b) @ mu) + count * noise * h.sum() + 1e-4) / (x.size - 1 + 1e-4)
        b = new_offsets(a, d, b, cells, x, mu, sigma, np.radians(STEP / 2))
    assert_same(found, g, b)


@pytest.mark.parametrize(("positions", "distances"), [(UNIFORM, (0.5, 1.0)), (IRREGULAR, (0.5, 0.7))])
def test_sblmc_takes_the_em_update_of_the_taps(positions, distances):
    x, apart = unit_power(positions), np.abs(np.subtract.outer(positions, positions))
    taps = [1.0 * np.isclose(apart, distance) for distance in distances]
    g, b, c = literal_fixed_point(*dictionary(positions), x, STEPS, taps=taps, reach=0.25 / positions[-1])
    assert_same(run("sblmc", x, positions, momentum=False), g, b)
    learned = Sblmc(max_iter=STEPS, tolerance=0, momentum=False).infer(*prepared(x, positions))[1]
    np.testing.assert_allclose(learned[0], [1, *c], rtol=1e-6)


def errors(method, trials, scenario, **options):
    scene = Scene.parse(scenario)
    drawn = scene.draw(np.random.default_rng(5), trials)
    settings = {"positions": scene.sensor_positions, "grid_step_deg": scene.grid_step_deg, **options}
    found = estimate(drawn["x"], scene.source_count, method=method, **settings)
    return np.abs(found.angles_deg - np.sort(drawn["true_deg"]))


@pytest.mark.parametrize("phase", [0, 60, 90, 180, -120])
@pytest.mark.parametrize("strength", [0.1, 0.2, 0.35, 0.5])
def test_sblmc_beats_sbl_when_there_is_coupling(strength, phase):
    scenario = {"coupling": strength, "coupling_phase_deg": phase, "angle_jitter_deg": 1}
    ours = errors("sblmc", 60, scenario).mean()
    assert ours < 0.8 * errors("sbl", 60, scenario).mean()
    if strength > 0.1:
        assert ours < errors("sbl", 60, scenario, refine="ml").mean()


def test_sblmc_recovers_the_coupling():
    scene = Scene.parse({"coupling": 0.3, "coupling_phase_deg": 50, "snapshots": 100, "snr_db": 30})
    x = scene.draw(np.random.default_rng(5), 3)["x"]
    learned = Sblmc(taps=5).infer(*prepared(x, scene.sensor_positions, 3, 1.0))[1]
    assert np.abs(learned - scene.coupling_matrix()[0, :5]).max() < 0.03


@pytest.mark.parametrize("method", ITERATIVE)
def test_the_baseline_is_solved(method):
    error = errors(method, 200, {})
    assert np.median(error) < 0.5
    assert np.mean(error.max(axis=1) < 5) >= 0.95


@pytest.mark.parametrize("method", OFF_GRID)
def test_the_off_grid_step_beats_the_grid_and_can_be_switched_off(method):
    scenario = {"angles_deg": [-20.6, 10.9], "grid_step_deg": 2, "snr_db": 40}
    assert np.median(errors(method, 20, scenario)) < 0.05
    x = snapshots(half_wave(8), [-20.6, 10.9], 4, 40, trials=20)
    on_grid = estimate(x, 2, method=method, grid_step_deg=2, off_grid=False).angles_deg
    np.testing.assert_allclose(on_grid, 2 * np.round(on_grid / 2), atol=1e-9)
    refined = estimate(x, 2, method=method, grid_step_deg=2, off_grid=False, refine="ml").angles_deg
    assert np.median(np.abs(refined - [-20.6, 10.9])) < 0.05


@pytest.mark.parametrize("method", ITERATIVE)
@pytest.mark.parametrize(
    ("scenario", "median_deg"),
    [
        ({"snapshots": 1}, 1),
        ({"snapshots": 50}, 0.5),
        ({"sensors": 4, "snapshots": 20}, 3),
        ({"sensors": 32, "snapshots": 20}, 0.5),
        ({"snr_db": -10}, 40),
        ({"snr_db": 40}, 0.5),
        ({"grid_step_deg": 0.25}, 0.5),
        ({"grid_step_deg": 10}, 3),
        ({"sources": 1}, 1),
        ({"sources": 7}, 40),
        ({"sources": 7, "snapshots": 1}, 40),
        ({"correlation": 1}, 1),
    ],
    ids=str,
)
def test_the_ends_of_the_papers_sweeps(method, scenario, median_deg):
    error = errors(method, 10, scenario)
    assert np.isfinite(error).all()
    assert np.median(error) < median_deg


def test_momentum_takes_sblmc_past_where_its_plain_steps_stall():
    scenario = {"sources": 6, "snapshots": 10, "angle_range_deg": [-60, 60], "min_separation_deg": 10}
    assert errors("sblmc", 60, scenario).mean() < 0.7 * errors("sblmc", 60, scenario, momentum=False).mean()
