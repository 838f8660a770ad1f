"""Running networks: their starting point, their files, and the shipped weights."""

import json

import numpy as np
import pytest

from sbl_experiments import InputError, recover
from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.plan import make_plan
from sbl_experiments.experiments.tasks.recovery import RecoveryTask
from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.recovery.networks import Dense, Shrinkage
from sbl_experiments.recovery.recipe import Recipe
from sbl_experiments.recovery.system import FINE_NOISE_FLOOR, Dictionary, System
from sbl_experiments.recovery.weights import SHIPPED, Weights
from sbl_experiments.registry import solver_class
from sbl_experiments.support.yaml_file import read_yaml
from tests.support import ROOT

TASK = RecoveryTask()


def untrained(network, depth, vectors):
    scenario = SparseScenario(vectors=vectors)
    y, dictionary = TASK.simulate(scenario, 0, 0, 4)["y"], Dictionary(scenario.fixed_matrix())
    system = System(dictionary, y, floor=FINE_NOISE_FLOOR)
    layers = [network.initial_weights(np.random.default_rng(0), dictionary, vectors)] * depth
    return system, y, network.run(layers, system)


@pytest.mark.parametrize("depth", [1, 2, 3, 8])
@pytest.mark.parametrize(("groups", "vectors", "rule"), [(1, 1, "sbl"), (1, 3, "m-sbl"), (3, 3, "sbl")])
def test_the_untrained_network_is_em_step_for_step(depth, groups, vectors, rule):
    system, y, x = untrained(Dense(groups), depth, vectors)
    expected = recover(system.dictionary.raw, y.mT, method=rule, max_iter=depth, noise=0).x
    np.testing.assert_allclose(system.gain * x, expected.mT, atol=1e-10)


def test_untrained_lista_is_ista():
    system, _, found = untrained(Shrinkage(), 5, 1)
    a, x = system.dictionary.unit[0], np.zeros(found.shape)
    step = 1 / (1.01 * np.linalg.norm(a, 2) ** 2)
    for _ in range(5):
        x += step * (system.y - x @ a.T) @ a
        x = np.sign(x) * np.maximum(np.abs(x) - 0.5 * step, 0)
    np.testing.assert_allclose(found, x, atol=1e-10)


def test_each_shipped_file_comes_from_its_config_and_all_are_small():
    configs = sorted((ROOT / "configs/training").glob("*.yaml"))
    assert sorted(path.name for path in SHIPPED.iterdir()) == sorted(f"{path.stem}.npz" for path in configs)
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10_000_000
    for path in configs:
        with read_yaml(path) as values:
            assert Weights.load(SHIPPED / f"{path.stem}.npz").recipe == Recipe.parse(values)


def mse(name, keys, trials, **options):
    scenario = SparseScenario.parse(keys)
    data = TASK.simulate(scenario, 11, 0, trials)
    found = TASK.solve(solver_class("recovery", name).parse(options), TASK.problem(scenario, ()), data)
    return TASK.score(data, found)["relative_squared_error"].mean()


@pytest.mark.parametrize(
    ("keys", "better", "worse", "steps", "share"),
    [
        ({"min_nonzeros": 10, "nonzeros": 15}, "l-sbl", "sbl", 100, 1),
        ({"nonzeros": 15}, "l-sbl-shared", "sbl", 100, 0.5),
        ({"rows": 60, "columns": 100, "nonzeros": 26}, "l-sbl-shared", "sbl", 100, 1),
        ({"rows": 40, "columns": 100, "pattern": "block", "nonzeros": 27}, "l-sbl", "pc-sbl", 15, 1),
        ({"rows": 15, "columns": 30, "pattern": "moving", "nonzeros": 8}, "l-sbl-nw2", "m-sbl", 100, 1),
    ],
)
def test_the_shipped_networks_beat_their_rivals(keys, better, worse, steps, share):
    assert mse(better, keys, 300, noise=0) < share * mse(worse, keys, 300, max_iter=steps, noise=0)


def plan(folder, method, **scenario):
    return make_plan(Config.parse({"task": "recovery", "scenario": scenario, "methods": [method, "omp"]}), folder)


@pytest.mark.parametrize(
    ("method", "scenario", "reason"),
    [
        ("l-sbl", {"rows": 20}, "are for 30 x 50"),
        ("lista", {"matrix_seed": 1}, "are for another matrix"),
        ("l-sbl", {"snr_db": 10}, "are for noiseless data"),
        ({"name": "l-sbl", "weights": "nw1_joint"}, {"vectors": 2}, "are for L = 3"),
        ({"name": "l-sbl-shared", "weights": "shared_block"}, {}, "are for the block pattern"),
        ({"name": "lista", "weights": str(SHIPPED / "nw1_plain.npz")}, {}, "are for l-sbl"),
    ],
)
def test_a_mismatch_is_refused_with_the_command_that_trains(tmp_path, method, scenario, reason):
    skipped = plan(tmp_path, method, **scenario).cells[0].skipped
    assert reason in skipped
    assert "sblx train mine.yaml" in skipped
    (tmp_path / "mine.yaml").write_text(skipped.partition("echo '")[2].partition("' >")[0])
    with read_yaml(tmp_path / "mine.yaml") as values:
        assert Recipe.parse(values).scenario == (SparseScenario.parse(scenario | {"min_nonzeros": 1}),)


def test_other_weights_make_stored_results_stale(tmp_path):
    keys = set()
    for name in ("nw1_plain", "nw1_plain_fresh"):
        (tmp_path / "mine.npz").write_bytes((SHIPPED / f"{name}.npz").read_bytes())
        keys.add(tuple(plan(tmp_path, {"name": "l-sbl", "weights": "mine.npz"}).cells[0].key.split("-")))
    recipes, codes = map(set, zip(*keys, strict=True))
    assert (len(recipes), len(codes)) == (1, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": json.dumps({"format_version": 2})}, "version 2"),
        ({"bias": np.zeros(3, np.float32)}, "do not fit its header"),
        ({"bias": np.full((8, 50), np.nan, np.float32)}, "not all finite"),
        ({"bias": np.array([print], object)}, "no usable weights"),
    ],
)
def test_a_damaged_or_pickled_file_is_refused(tmp_path, change, message):
    with np.load(SHIPPED / "nw1_plain.npz") as arrays:
        np.savez(tmp_path / "mine.npz", **dict(arrays) | change)
    with pytest.raises(InputError, match=message):
        plan(tmp_path, {"name": "l-sbl", "weights": "mine.npz"})
