"""Real processes, signals and limits. Whatever happens, a resumed run must equal an undisturbed one."""

import os
import random
import resource
import signal
import time

import psutil
import pytest
import typer
from pandas.testing import assert_frame_equal

from sbl_experiments import InputError
from sbl_experiments.cli.stopping import resumable
from sbl_experiments.drawing import figure_of
from sbl_experiments.experiments.results import Results
from tests.support import sblx

OWN = {"name": "own.py:estimate", "label": "own"}
SLOW = OWN | {"seconds": 0.01}


def assert_resumes_to_a_clean_run(study, trials):
    study.run()
    resumed = study.trials()
    study.configure(methods=[OWN], trials=trials)
    study.run("--out", "clean")
    assert resumed["trial"].tolist() == list(range(trials))
    assert_frame_equal(resumed, study.trials("clean"), check_exact=True)


def all_end(processes):
    """An orphan that has exited may stay a zombie, if nothing reaps it."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes):
                return True
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    return False


def test_a_run_killed_at_random_moments_loses_nothing_and_leaves_no_worker(study):
    study.configure(methods=[SLOW], trials=800)
    moments = random.Random(0)
    for _ in range(3):
        before, process = study.shards(), study.start("--jobs", "2")
        study.wait_for_shards(len(before) + 1)
        time.sleep(moments.uniform(0, 0.5))
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        assert len(children) >= 2
        assert all_end(children)
        assert before < study.shards()
    assert "unfinished" in study.call("plot", study.results)
    assert "UNFINISHED" in figure_of(Results.open(study.results)).get_supxlabel()
    assert_resumes_to_a_clean_run(study, 800)


@pytest.mark.parametrize(("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill)])
def test_an_interrupt_does_not_wait_for_a_long_trial_and_says_how_to_go_on(study, number, send):
    study.configure(methods=["own.py:stalls"], sweep={"snapshots": [4, 5]}, trials=10)
    process = study.start("--jobs", "1")
    study.wait_for_shards(1)
    assert "another run is writing" in study.run(code=2)
    children = psutil.Process(process.pid).children(recursive=True)
    send(process.pid, number)
    printed = process.communicate(timeout=60)[0]
    assert (process.returncode, printed.splitlines()[-1][:8]) == (128 + number, "Stopped."), printed
    assert "Traceback" not in printed
    assert all_end(children)
    with pytest.warns(UserWarning, match="unfinished: 10 of 20 trials"):
        assert len(study.trials()) == 10
    assert not (study.results / "summary.parquet").exists()


def test_an_interrupt_that_a_library_wraps_still_stops_cleanly(capsys):
    with pytest.raises(typer.Exit) as stopped, resumable("Go on."):
        raise ImportError("initialization failed") from KeyboardInterrupt(signal.SIGTERM)
    assert (stopped.value.exit_code, capsys.readouterr().err.strip()) == (143, "Stopped. Go on.")
    with pytest.raises(ImportError), resumable("Go on."):
        raise ImportError("no interrupt")


def test_a_dying_worker_is_retried_and_then_recorded(study):
    once = {"name": "own.py:crashes_once", "label": "once", "marker": str(study.folder / "marker")}
    study.configure(methods=[OWN, once, "own.py:crashes"], trials=10)
    assert "the worker died 3 times" in study.run("--jobs", 2, code=1)
    assert study.trials().groupby("method")["status"].agg(set).to_dict() == {
        "once": {"ok"},
        "own": {"ok"},
        "own.py:crashes": {"error"},
    }


def test_a_method_that_always_kills_gets_one_try_at_each_later_point(study):
    deadly = {"name": "own.py:crashes_counted", "label": "deadly", "log": str(study.folder / "deaths")}
    study.configure(methods=[deadly, OWN], sweep={"snr_db": [0, 10]}, trials=300)
    study.run("--jobs", 1, code=1)
    assert study.trials().groupby(["method", "status"]).size().to_dict() == {
        ("deadly", "error"): 600,
        ("own", "ok"): 600,
    }
    assert len((study.folder / "deaths").read_text()) <= 7


def test_a_full_disk_is_a_clear_error_and_spoils_nothing(study):
    study.configure(methods=[OWN], trials=2000)
    study.run("--trials", 30)
    ended = sblx(
        "run",
        "study.yaml",
        cwd=study.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
    )
    assert (ended.returncode, ended.stderr[:19]) == (2, "error: cannot write"), ended.stderr
    with pytest.warns(UserWarning, match="unfinished"):
        assert 30 <= len(study.trials()) < 2000
    assert_resumes_to_a_clean_run(study, 2000)


@pytest.mark.parametrize(
    "damage", [lambda content: content[:100], lambda content: content[:500] + b"??" + content[502:]]
)
def test_a_damaged_shard_is_named_and_recomputed(study, damage):
    study.configure(methods=[OWN])
    study.run()
    shard = min(study.shards())
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(InputError, match=f"{shard.name} is damaged"):
        study.trials()
    assert f"{shard.name} is damaged" in study.run()
    assert_resumes_to_a_clean_run(study, 30)


def test_a_later_format_is_refused(study):
    study.configure(methods=[OWN])
    study.run()
    manifest = study.results / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 2', '"format_version": 99'))
    assert "upgrade sblx" in study.call("plot", study.results, code=2)


def test_a_plan_past_a_memory_cap_is_refused_before_it_starts(study):
    study.configure(methods=["sbl"], scenario={"sensors": 100, "snapshots": 500_000})
    ended = sblx(
        "run", "study.yaml", cwd=study.folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    )
    assert (ended.returncode, "limit here is 2.1 GB" in ended.stderr) == (2, True), ended.stderr
    assert not study.results.exists()
