"""Editing a copy of the package itself: what goes stale, and what does not."""

import os
import shutil
from pathlib import Path

import sbl_experiments
from sbl_experiments.support.fingerprint import module_fingerprint
from tests.support import sblx

# A method with one small kernel, so that the test compiles little.
METHOD = """
import numpy as np
from sbl_experiments.recovery.methods.factor import factor
from sbl_experiments.recovery.solver import RecoverySolver, Signals
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card

@kernel
def level():
    return factor()

class Omp(RecoverySolver):
    card = Card("A stand-in", "")

    def solve_piece(self, *arguments): ...

    def solve(self, data, problem):
        trials = len(data.y)
        return Signals(np.full((trials, problem.vectors, problem.columns), level()), np.zeros(trials, int))
"""
HELPER = """
from sbl_experiments.support.jit import inline

@inline
def factor():
    return 0.0
"""


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_editing_a_method_makes_its_results_and_kernels_stale_and_editing_a_label_does_not(study):
    package = study.folder / "copy/sbl_experiments"
    shutil.copytree(Path(sbl_experiments.__file__).parent, package, ignore=shutil.ignore_patterns("*.nb?", "weights"))
    study.write(package / "recovery/methods/omp.py", METHOD)
    study.write(package / "recovery/methods/factor.py", HELPER)
    study.configure(task="recovery", methods=["omp"], trials=3)
    environment = os.environ | {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_LOCATOR_CLASSES": ""}

    def run(*arguments):
        ended = sblx("run", "study.yaml", "--jobs", 1, *arguments, cwd=study.folder, env=environment)
        assert ended.returncode == 0, ended.stdout + ended.stderr
        return ended.stdout

    run()
    assert (study.trials()["relative_squared_error"] == 1).all()

    edit(package / "experiments/metrics/recovery.py", "Relative MSE", "Loss")
    edit(package / "experiments/metrics/recovery.py", "Non-zeros, K", "Sparsity")
    edit(package / "experiments/statistics.py", "_RESAMPLES = ", "_RESAMPLES = 1 + ")
    helper = package / "recovery/methods/factor.py"
    helper.write_bytes(helper.read_bytes().replace(b"\n", b"\r\n"))
    assert run("--dry-run").split()[-4:] == ["omp", "3", "0", "0"]

    # Numba alone would not notice, since the kernel's own file is unchanged.
    edit(helper, "0.0", "5.0")
    assert "Stale" in run()
    assert (study.trials()["relative_squared_error"] > 2).all()


def test_no_task_depends_on_metrics_labels_or_pictures(monkeypatch):
    from sbl_experiments.experiments.tasks.table import TASKS, task_named
    from sbl_experiments.support import fingerprint

    read, real = set(), fingerprint._own_module
    monkeypatch.setattr(fingerprint, "_own_module", lambda name: read.add(name) or real(name))
    for task in TASKS:
        module_fingerprint.__wrapped__(type(task_named(task)).__module__)
    assert "sbl_experiments.model.scene" in read
    assert not [
        name for name in read if any(part in name for part in (".metrics", ".statistics", ".figures", "picture"))
    ]
