"""Training, on networks small enough for CI."""

import subprocess
import sys

import jax
import numpy as np
import pytest

from sbl_experiments import InputError, recover
from sbl_experiments.cli.train import train
from sbl_experiments.experiments.tasks.recovery import RecoveryTask
from sbl_experiments.recovery.recipe import Recipe
from sbl_experiments.recovery.training.examples import TRAINING, VALIDATION, Examples
from sbl_experiments.recovery.training.trainer import Trainer

SMALL = {"rows": 9, "columns": 14, "min_nonzeros": 1, "nonzeros": 4}
QUICK = {
    "layers": 3,
    "new_layer_steps": 5,
    "all_layer_steps": 5,
    "final_steps": 60,
    "batch": 16,
    "validation_trials": 64,
}


def recipe(network="l-sbl", scenario=None, **keys):
    return Recipe.parse(QUICK | {"network": network, "scenario": SMALL | (scenario or {})} | keys)


@pytest.mark.parametrize(
    ("network", "scenario"),
    [
        ("l-sbl", {"vectors": 2}),
        ("l-sbl-nw2", {"pattern": "moving", "matrix": "fresh"}),
        ("l-sbl-shared", {"vectors": 2, "snr_db": 20}),
        ("lista", {}),
    ],
)
def test_gradients_match_finite_differences_and_numpy_runs_the_same_network(network, scenario):
    trainer, rng = (
        Trainer(recipe(network, scenario, clipped_share=0, batch=3, neighbours=[1])),
        np.random.default_rng(0),
    )
    batch = trainer.examples.batch(TRAINING, 0)
    trainer.layers = jax.tree.map(lambda part: part + 0.02 * rng.random(part.shape), trainer.layers)
    loss, gradients = trainer.objective(trainer.layers, batch, 0.5, trained=3)
    for number, gradient in gradients.items():
        direction = jax.tree.map(lambda part: rng.normal(size=part.shape), gradient)
        sides = []
        for step in (1e-7, -1e-7):
            moved = list(trainer.layers)
            moved[number] = {name: values + step * direction[name] for name, values in moved[number].items()}
            sides.append(trainer.objective(moved, batch, 0.5)[0])
        slope = sum(np.vdot(gradient[name], direction[name]) for name in gradient)
        assert slope == pytest.approx((sides[0] - sides[1]) / 2e-7, rel=1e-4, abs=1e-7)
    x = batch.system.gain * trainer.recipe.architecture.run(trainer.weights().layers, batch.system)
    assert np.mean(np.sqrt(np.sum((x - batch.x) ** 2, axis=(1, 2)) + 1e-6)) == pytest.approx(loss, rel=1e-7)


def test_the_validation_loss_falls_and_a_resumed_training_ends_the_same(tmp_path):
    whole, resumed, checkpoint = Trainer(recipe()), Trainer(recipe()), tmp_path / "checkpoint.npz"
    before = whole.validate(3)
    for report in whole.run():
        if report.step == 15:
            whole.save(checkpoint)
    assert report.validation_loss < 0.95 * before
    assert resumed.resume(checkpoint)
    assert [report.step for report in resumed.run()] == [20, 25, 30, 90]
    assert resumed.history == whole.history
    np.testing.assert_equal(resumed.weights().layers, whole.weights().layers)
    assert not Trainer(recipe(seed=1)).resume(checkpoint)
    checkpoint.write_bytes(checkpoint.read_bytes()[:500])
    assert not resumed.resume(checkpoint)


def test_no_trial_is_in_two_of_training_validation_and_an_experiment(tmp_path):
    plan = recipe(batch=50)
    examples = Examples(plan, tmp_path)
    signals = [examples.batch(purpose, number).x for purpose in (TRAINING, VALIDATION) for number in range(4)]
    signals += [RecoveryTask().simulate(plan.scenario[0], seed, 0, 200)["x"] for seed in range(3)]
    amplitudes = np.abs(np.concatenate(signals)).max(axis=(1, 2))
    assert len(np.unique(amplitudes)) == len(amplitudes)


def test_the_command_in_a_refusal_trains_weights_that_are_accepted(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    a = np.random.default_rng(0).normal(size=(9, 14))
    with pytest.raises(InputError, match="sblx train mine") as refusal:
        recover(a, a[:, 2], method="l-sbl")
    np.save("a.npy", a)
    text = str(refusal.value).partition("echo '")[2].partition("' >")[0]
    (tmp_path / "mine.yaml").write_text(f"{text[:-1]}, {str(QUICK)[1:]}")
    for _ in range(2):
        train(tmp_path / "mine.yaml", tmp_path / "weights", tmp_path / "work")
    assert capsys.readouterr().out.count("Resuming after batch 90") == 1
    assert [path.name for path in (tmp_path / "weights").iterdir()] == ["mine.npz"]
    assert (tmp_path / "work/mine/loss.png").is_file()
    assert np.abs(recover(1e9 * a, a[:, 2], method="l-sbl", weights="weights/mine.npz").x).argmax() == 2
    with pytest.raises(InputError, match="for another matrix"):
        recover(a[::-1], a[:, 2], method="l-sbl", weights="weights/mine.npz")


def test_without_jax_a_network_runs_and_training_names_the_extra(tmp_path):
    (tmp_path / "mine.yaml").write_text("scenario: {rows: 9}")
    script = (
        "import sys; sys.modules['jax'] = None\n"
        "import numpy, sbl_experiments, sbl_experiments.cli.app as app\n"
        "print(sbl_experiments.recover(numpy.eye(3), [0, 5, 0], method='l-sbl-shared').x.argmax())\n"
        "app.main()"
    )
    command = [sys.executable, "-c", script, "train", "mine.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "1\n")
    assert done.stderr == "error: training needs JAX and Optax; install this package with its `train` extra\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("methods: [l-sbl]", "is an experiment"),
        ("layers: 3", "scenario: this key is required"),
        ("layers: 3\nscenario: {colums: 9}", "line 2: scenario.colums: .*did you mean 'columns'"),
        ("scenario: [{rows: 9}, {rows: 10}]", "cannot serve these values of `rows`"),
        ("scenario: {columns: 8000}", "train l-sbl-shared"),
        ("network: lista\nscenario: {matrix: fresh}", "one fixed matrix"),
        ("scenario: {rows: 9}\nmatrix_file: none.npy", "line 2: matrix_file: cannot read"),
    ],
)
def test_a_bad_training_config_is_refused(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        train(tmp_path / "bad.yaml", tmp_path, tmp_path)
