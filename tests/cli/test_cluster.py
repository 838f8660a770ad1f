import subprocess
import sys

import distributed
from pandas.testing import assert_frame_equal


def test_a_cluster_that_loses_a_worker_equals_a_local_run(study, tmp_path_factory):
    study.write("mine.py", "from own import estimate")
    study.configure(methods=["sbl", {"name": "mine.py:estimate", "seconds": 0.01}], trials=400)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address=None) as cluster:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--host",
            "127.0.0.1",
        ]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
        elsewhere = tmp_path_factory.mktemp("node")
        study.started += [
            subprocess.Popen(command, cwd=elsewhere, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            for _ in range(2)
        ]
        cluster.wait_for_workers(2, timeout=120)
        process = study.start("--cluster", cluster.scheduler_address)
        # From here on the workers can only have the user's files from the run itself.
        assert "trials to compute" in process.stdout.readline()
        hidden = (study.folder / "own.py").rename(study.folder / "hidden")
        study.wait_for_shards(4)
        study.started[0].kill()
        printed = process.communicate(timeout=200)[0]
    assert process.returncode == 0, printed
    hidden.rename(study.folder / "own.py")
    study.run("--out", "local")
    assert_frame_equal(study.trials(), study.trials("local"), check_exact=True)
