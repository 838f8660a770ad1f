"""What can be simulated here of shared clusters and of Windows."""

import errno
import io
import ntpath
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from sbl_experiments.cli.app import main
from sbl_experiments.experiments import memory, worker
from sbl_experiments.experiments.engine import Engine
from sbl_experiments.experiments.worker import Unit, compute
from sbl_experiments.support.compile_turns import turn
from sbl_experiments.support.locks import exclusive
from sbl_experiments.workflow import load_plan

OWN = {"name": "own.py:estimate", "label": "own"}
LARGE = {"methods": ["sbl"], "scenario": {"sensors": 100, "snapshots": 100_000}}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/slurm/job_7/step_0", {"slurm/job_7/memory.max": 5 * 10**8, "slurm/job_7/step_0/memory.max": "max"}),
        (
            "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7\n0::/",
            {"memory/slurm/job_7/memory.limit_in_bytes": 5 * 10**8, "memory/memory.limit_in_bytes": 2**63 - 4096},
        ),
        ("4:memory:/docker/hidden", {"memory/memory.limit_in_bytes": 5 * 10**8}),
    ],
    ids=["v2", "v1", "v1 in a container"],
)
def test_the_memory_check_sees_a_control_groups_limit(study, monkeypatch, membership, files):
    for name, content in (files | {"own": membership}).items():
        (study.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (study.folder / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_OWN_CGROUPS", study.folder / "own")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", study.folder)
    study.configure(**LARGE)
    assert "limit here is 0.5 GB" in study.run("--dry-run", code=2)


@pytest.mark.parametrize("granted", [{"MEM_PER_NODE": 480}, {"MEM_PER_NODE": 0, "MEM_PER_CPU": 120, "CPUS_ON_NODE": 4}])
def test_the_memory_check_sees_what_slurm_granted(study, monkeypatch, granted):
    for name, value in granted.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    study.configure(**LARGE)
    assert "limit here is 0.5 GB" in study.run("--dry-run", code=2)


def test_a_run_works_on_a_file_system_without_locks(study, without_locks):
    study.configure(methods=[OWN], trials=3)
    assert "cannot be locked" in study.run()
    assert study.trials()["status"].tolist() == ["ok"] * 3


def test_a_clock_that_ticks_every_16_ms_gives_no_time_of_zero(study, monkeypatch):
    fine = time.process_time
    monkeypatch.setattr(time, "process_time", lambda: fine() // 0.015625 * 0.015625)
    jobs = tuple(load_plan({"methods": "own.py:estimate"}, Engine(1)).jobs.values())
    for trial in range(10):
        assert 0 < compute(Unit("doa", 0, jobs, trial, trial + 1)).columns[jobs[0].key]["cpu_s"][0] < 0.04


def test_a_greek_label_survives_cp1252_output(study, monkeypatch):
    study.configure(methods=[OWN | {"label": "β = 0"}], trials=3)
    output = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="0"):
        patch.setattr(sys, "stdout", output)
        patch.setattr(sys, "argv", ["sblx", "run", "study.yaml"])
        patch.setattr("signal.signal", lambda *_: None)
        main()
    assert rb"\u03b2 = 0" in output.buffer.getvalue()


def test_results_may_go_to_another_drive(study, monkeypatch):
    study.configure(methods=[OWN], trials=3)
    real = os.path.relpath

    def relpath(path, start=os.curdir):
        drives = ["D:/" if Path(place).resolve().is_relative_to(study.results) else "C:/" for place in (path, start)]
        ntpath.relpath(*drives)
        return real(path, start)

    monkeypatch.setattr(os.path, "relpath", relpath)
    study.run()
    assert " 0 trials to compute" in study.run()
    assert "Stale" not in study.call("replay", study.results)


def test_a_summary_that_a_spreadsheet_holds_open_is_named(study, monkeypatch):
    study.configure(methods=[OWN], trials=3)
    real = Path.unlink

    def unlink(path, **options):
        if path.name == "summary.csv":
            raise PermissionError(errno.EACCES, "Permission denied")
        real(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink)
    printed = study.run(code=2)
    assert all(part in printed for part in ("summary.csv", "close any program"))


def test_a_worker_compiles_another_method_while_one_is_being_compiled_elsewhere(study, monkeypatch):
    jobs = tuple(load_plan({"methods": [OWN, OWN | {"label": "b", "bias": 1}]}, Engine(1)).jobs.values())
    first, second = (job.key for job in jobs)
    reached, real = [], worker.answer
    with ExitStack() as elsewhere:
        elsewhere.enter_context(exclusive(study.folder / first))

        def answer(task, job, data):
            with turn(study.folder / job.key):
                reached.append(job.key)
            elsewhere.close()
            return real(task, job, data)

        monkeypatch.setattr(worker, "answer", answer)
        monkeypatch.setattr(worker, "_warmed", set())
        outcome = compute(Unit("doa", 0, jobs, 0, 2))
    assert reached[:2] == [second, first]
    assert all((columns["status"] == "ok").all() for columns in outcome.columns.values())
