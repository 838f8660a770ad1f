"""A real Dask scheduler on loopback, with workers that are processes of their own."""

import os
import subprocess
import sys

import distributed
import pytest
from pandas.testing import assert_frame_equal

# It holds its trials until three workers have had one, so the test does not depend on how fast they start.
MINE = """
    import os, time
    from own import estimate

    def logged(x, sources):
        if log := os.environ.get("WORKERS_SEEN"):
            open(os.path.join(log, str(os.getpid())), "w").close()
            while not os.path.exists(os.path.join(log, "go")):
                time.sleep(0.02)
        return estimate(x, sources)
"""


@pytest.fixture
def cluster():
    with distributed.LocalCluster(
        n_workers=0, threads_per_worker=1, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as made:
        yield made


@pytest.fixture
def add_worker(study, cluster, tmp_path_factory):
    def add(name, restarts=False, **environment):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--name", name]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--nanny" if restarts else "--no-nanny", "--no-dashboard"]
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        worker = subprocess.Popen(command, cwd=tmp_path_factory.mktemp("node"), env=os.environ | environment, **quiet)
        study.started.insert(0, worker)
        return worker

    return add


def test_a_cluster_that_grows_and_loses_a_worker_equals_a_local_run(study, cluster, add_worker, tmp_path_factory):
    study.write("mine.py", MINE)
    study.configure(methods=["sbl", "mine.py:logged"], trials=100)
    log = tmp_path_factory.mktemp("seen")
    process = study.start("--cluster", cluster.scheduler_address, env=os.environ | {"WORKERS_SEEN": str(log)})
    assert "trials to compute" in process.stdout.readline()
    assert "Waiting for workers" in process.stdout.readline()
    # From here on the workers can only have the user's files from the run itself.
    hidden = (study.folder / "own.py").rename(study.folder / "hidden")
    workers = [add_worker("first", WORKERS_SEEN=str(log))]
    study.wait_until(lambda: len(list(log.iterdir())) == 1)
    workers += [add_worker(name, WORKERS_SEEN=str(log)) for name in ("second", "third")]
    study.wait_until(lambda: len(list(log.iterdir())) == 3)
    workers[0].kill()
    (log / "go").touch()
    printed = process.communicate(timeout=200)[0]
    assert (process.returncode, "Lost worker" in printed) == (0, True), printed
    assert {path.name for path in log.iterdir()} == {"go", *(str(worker.pid) for worker in workers)}
    hidden.rename(study.folder / "own.py")
    study.run("--out", "local")
    assert_frame_equal(study.trials(), study.trials("local"), check_exact=True)


def test_a_method_that_kills_workers_ends_as_error_rows(study, cluster, add_worker):
    study.configure(methods=["own.py:estimate", "own.py:crashes"], trials=2)
    add_worker("only", restarts=True)
    process = study.start("--cluster", cluster.scheduler_address)
    printed = process.communicate(timeout=200)[0]
    assert (process.returncode, "the worker died 3 times" in printed) == (1, True), printed
    assert study.trials()["status"].tolist() == ["error", "error", "ok", "ok"]


@pytest.mark.parametrize(
    ("stand_in", "cause"),
    [("raise ModuleNotFoundError(name=__name__)", "has no sblx"), ("__version__ = '0.0.1'", "has another version")],
)
def test_a_worker_without_this_sblx_is_named(study, cluster, add_worker, stand_in, cause):
    study.write("site/sbl_experiments.py", stand_in)
    study.configure(methods=["sbl"])
    add_worker("odd", PYTHONPATH=str(study.folder / "site"))
    printed = study.run("--cluster", cluster.scheduler_address, code=2)
    assert f"worker {next(iter(cluster.scheduler.workers))} {cause}" in printed


def test_a_scheduler_that_goes_away_ends_the_run(study, cluster):
    study.configure(methods=["sbl"])
    process = study.start("--cluster", cluster.scheduler_address)
    assert "Waiting for workers" in [process.stdout.readline() for _ in range(2)][1]
    cluster.close()
    printed = process.communicate(timeout=100)[0]
    assert (process.returncode, "has gone" in printed, "Traceback" in printed) == (2, True, False), printed
