"""The other methods against dense formulas, CVXPY and pyroomacoustics."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import sqrtm

from benchmarks.peers_wideband import PEERS, prepared
from benchmarks.scenes import Trials
from sbl_experiments import estimate
from sbl_experiments.doa.methods.noise import estimate_noise
from sbl_experiments.doa.transforms import focusing_matrices
from sbl_experiments.experiments.tasks.wideband import WidebandTask
from sbl_experiments.model.wideband_scene import WidebandScene
from tests.support import half_wave, response
from tests.wideband.cases import IRREGULAR, dictionaries, frames, method, pose

PAIR = [-31.3, 17.4]
GRID = np.arange(-90, 90, 9.0)
both_arrays = pytest.mark.parametrize("positions", [half_wave(5), IRREGULAR[:4]])


def spectrum(name, x, positions, **options):
    """J x M, on GRID."""
    return method(name, **options).solve(*pose(x, positions, 2, step=9)).by_bin[0]


def whitened_systems(x, positions, loading):
    """Each bin's (G, z, error variance) with all N^2 entries, and the noise projected out."""
    sensors, count = x.shape[1:]
    for a, bin_frames in zip(dictionaries(positions, GRID), x, strict=True):
        r = bin_frames @ bin_frames.conj().T / count
        w = np.linalg.inv(sqrtm(r + loading * np.trace(r) / count * np.eye(sensors)))
        matrices = w @ np.array([np.eye(sensors), r, *(np.outer(atom, atom.conj()) for atom in a.T)]) @ w
        flat = np.sqrt(count) * (matrices.real + matrices.imag).reshape(len(matrices), -1).T
        flat -= np.outer(flat[:, 0], flat[:, 0] @ flat) / (flat[:, 0] @ flat[:, 0])
        yield flat[:, 2:], flat[:, 1], (np.trace(matrices[1]).real / sensors) ** 2


def group_lasso(systems, shares):
    largest = np.linalg.norm([np.maximum(g.T @ z, 0) for g, z in systems], axis=0).max()
    p = cp.Variable((len(systems), len(GRID)), nonneg=True)
    misfit = sum(cp.sum_squares(z - g @ p[j]) for j, (g, z) in enumerate(systems))
    cp.Problem(cp.Minimize(misfit / 2 + largest * cp.sum(cp.multiply(shares, cp.norm(p, axis=0))))).solve("CLARABEL")
    return p.value


@both_arrays
def test_w_spsf_reaches_the_minimum_that_cvxpy_finds(positions):
    x = frames(positions, PAIR, 3, 10)
    expected = group_lasso([system[:2] for system in whitened_systems(x, positions, 0.1)], 0.1)
    found = spectrum("w-spsf", x, positions, tolerance=1e-9, max_iter=50_000)
    np.testing.assert_allclose(found, expected, atol=2e-3 * expected.max())


@both_arrays
def test_gs_wspsf_reweights_the_minimum_that_cvxpy_finds(positions):
    x, (i, k), systems = frames(positions, PAIR, 3, 10), np.tril_indices(len(positions), -1), []
    for a, bin_frames in zip(dictionaries(positions, GRID), x, strict=True):
        g, z = a[i] * a[k].conj(), np.mean(bin_frames[i] * bin_frames[k].conj(), axis=1)
        systems.append((np.vstack([g.real, g.imag]), np.concatenate([z.real, z.imag])))
    norms = np.linalg.norm(group_lasso(systems, 0.2), axis=0)
    expected = group_lasso(systems, 0.2 / (1 + norms / (0.1 * norms.max())))
    found = spectrum("gs-wspsf", x, positions, rounds=1, tolerance=1e-9, max_iter=50_000)
    np.testing.assert_allclose(found, expected, atol=2e-3 * expected.max())


@both_arrays
def test_w_sbl_is_the_dense_iteration(positions):
    x, g = frames(positions, PAIR, 3, 10), np.full(len(GRID), 1 / 4)
    systems = list(whitened_systems(x, positions, 0.5))
    for _ in range(6):
        mu, determined = [], 0
        for a, z, error in systems:
            seen = a.T @ np.linalg.inv(a * g @ a.T + error * np.eye(len(z)))
            mu.append(np.maximum(g * (seen @ z), 0))
            determined += g * np.diag(seen @ a)
        g = np.sum(np.square(mu), axis=0) / (determined + 1e-300)
    np.testing.assert_allclose(spectrum("w-sbl", x, positions, max_iter=6, tolerance=0), mu, atol=1e-7)


@both_arrays
def test_jlza_is_the_dense_iteration(positions):
    x, a = frames(positions, PAIR, 3, 10), dictionaries(positions, GRID)
    bins, sensors, count = x.shape
    noise = estimate_noise(*pose(x, positions, 2))[0]
    lam, s = 1 / (2 * noise * bins * count), np.linalg.pinv(a) @ x

    def energy(s):
        return np.sum(np.abs(s) ** 2, axis=(0, 2))

    def cost(s):
        return lam * np.sum(np.abs(x - a @ s) ** 2) - np.exp(-energy(s) / (2 * width**2)).sum()

    first = width = np.sqrt(energy(s).max())
    while width >= 0.2 * first:
        pulled = np.exp(np.minimum(energy(s) / (2 * width**2), 25))[:, None] * a.conj().mT
        step = pulled @ np.linalg.solve(a @ pulled + np.eye(sensors) / (2 * lam * width**2), x) - s
        while cost(s + step) > cost(s) + 1e-12:
            step /= 2
        s = s + step
        width *= 0.7 if np.linalg.norm(step) < 0.1 * width else 1
    found = spectrum("jlza-doa", x, positions, eta=0.1, rho=0.7, final_width=0.2)
    np.testing.assert_allclose(found, np.mean(np.abs(s) ** 2, axis=2), atol=1e-5)


@pytest.mark.parametrize("sources", [2, 8])
def test_sbl_on_a_repeated_bin_is_the_narrowband_sbl(sources):
    x = frames(half_wave(8), PAIR, 6, 15, wavenumbers=[1.0])
    found = method("sbl").locate(*pose(np.repeat(x, 3, axis=0), half_wave(8), sources, wavenumbers=[1.0] * 3))
    np.testing.assert_allclose(found.spectrum[0], estimate(x[0], sources, method="sbl").spectrum, atol=1e-7)


def test_focusing_is_unitary_and_brings_the_bins_together():
    centred, angles = half_wave(8) - 1.75, np.array([-34.0, -31, -28, 14, 17, 20])
    turns = focusing_matrices(dictionaries(centred, angles)[None], response(0.8 * centred, angles))[0]
    np.testing.assert_allclose(turns @ turns.conj().mT, np.broadcast_to(np.eye(8), turns.shape), atol=1e-12)
    a, focus = dictionaries(centred, PAIR), response(0.8 * centred, PAIR)
    assert np.linalg.norm(turns @ a - focus) < 0.25 * np.linalg.norm(a - focus)


def test_anm_has_no_grid():
    x = frames(half_wave(8), PAIR, 20, 40)
    assert method("anm").solve(*pose(x, half_wave(8), 2, step=5)).angles_deg[0] == pytest.approx(PAIR, abs=0.1)


@pytest.mark.parametrize("count", [1, 2, 4, 30])
def test_the_noise_is_estimated_at_any_number_of_frames(count):
    wavenumbers = np.linspace(2 / 3, 1, 40)
    x = frames(half_wave(8), PAIR, count, 10, wavenumbers=wavenumbers)
    assert estimate_noise(*pose(x, half_wave(8), 2, wavenumbers=wavenumbers)) == pytest.approx([0.1 / 2.1], rel=0.25)


@pytest.mark.parametrize(("name", "algorithm"), [("srp-phat", "SRP"), ("norm-music", "NormMUSIC")])
def test_pyroomacoustics_gives_the_same_spectrum_and_angles(name, algorithm):
    task, scenario = WidebandTask(), WidebandScene.parse({"snr_db": 5})
    problem, data = task.problem(scenario, ()), task.simulate(scenario, 3, 0, 4)
    found = task.solve(method(name), problem, data)
    for x, angles, ours in zip(data["x"], found.angles_deg, found.spectrum, strict=True):
        np.testing.assert_allclose(PEERS[name][1](problem, x), angles, atol=1e-9)
        theirs = prepared(algorithm, problem.dictionary, 3)[0].grid.values
        np.testing.assert_allclose(ours / ours.max(), theirs / theirs.max(), rtol=1e-8)


def test_cssm_takes_apart_an_echo_that_music_in_each_bin_cannot():
    wavenumbers, truth = np.linspace(0.7, 1, 15), [3.0, 12.0]
    a = dictionaries(half_wave(8), truth, wavenumbers)
    heard = a[..., :1] + a[..., 1:] * np.exp(-40j * wavenumbers)[:, None, None]
    x = np.linalg.cholesky(heard @ heard.conj().mT + 0.01 * np.eye(8))
    posed = pose(x, half_wave(8), 2, 0.1, wavenumbers)
    assert method("cssm").solve(*posed).angles_deg[0] == pytest.approx(truth, abs=0.11)
    assert method("norm-music").solve(*posed).angles_deg[0] != pytest.approx(truth, abs=1)


@both_arrays
def test_tops_is_the_dense_test(positions):
    x, a, sensors = frames(positions, PAIR, 20, 10), dictionaries(positions, GRID), len(positions)
    bases, first = np.linalg.svd(x)[0], np.linalg.norm(x, axis=(1, 2)).argmax()
    expected = []
    for own in a.transpose(2, 0, 1):
        blocks = []
        for j in set(range(len(x))) - {first}:
            projector = np.eye(sensors) - np.outer(own[j], own[j].conj()) / sensors
            blocks.append((projector @ np.diag(own[j] / own[first]) @ bases[first, :, :2]).conj().T @ bases[j, :, 2:])
        expected.append(1 / np.linalg.svd(np.hstack(blocks), compute_uv=False)[-1])
    np.testing.assert_allclose(method("tops").solve(*pose(x, positions, 2, step=9)).spectrum[0], expected, rtol=1e-6)


def test_w_spsf_does_not_take_one_source_for_two():
    task, scenario = WidebandTask(), WidebandScene.parse({"snr_db": 8, "frame_length": 256, "angle_jitter_deg": 2})
    data = task.simulate(scenario, 8, 0, 20)
    found = task.solve(method("w-spsf"), task.problem(scenario, ()), data)
    assert np.abs(found.angles_deg - data["true_deg"]).max() < 3


@pytest.mark.parametrize(("name", "algorithm"), [("srp-phat", "SRP"), ("norm-music", "NormMUSIC")])
def test_pyroomacoustics_gives_the_same_spectrum_and_points_on_a_sphere(name, algorithm):
    scene = Trials("wideband", "3-D")
    data = {key: values[:2] for key, values in scene.data.items()}
    found = scene.task.solve(method(name), scene.problem, data)
    for x, points, ours in zip(data["x"], found.points, found.spectrum, strict=True):
        np.testing.assert_allclose(PEERS[name][1](scene.problem, x), points[:, 0], atol=1e-6)
        finder = prepared(algorithm, scene.problem.dictionary, 2)[0]
        np.testing.assert_allclose(np.sort(90 - np.degrees(finder.colatitude_recon)), np.sort(points[:, 1]), atol=1e-6)
        np.testing.assert_allclose(ours / ours.max(), finder.grid.values / finder.grid.values.max(), rtol=1e-7)
