import subprocess
import sys
import textwrap
import time

import pytest
import yaml

from sbl_experiments import load_trials
from sbl_experiments.cli.app import main
from tests.support import SBLX

# A method with no compiled code, whose pace and faults a test can choose.
SCRIPTED = """
    import os, signal, time
    import numpy as np

    def estimate(x, sources, seconds=0.0, bias=0.0):
        time.sleep(seconds)
        return np.array([-20.53, 10.10, 43.01]) + bias + 0.1 * x[:3, 0].real

    def stalls(x, sources):
        return estimate(x, sources, seconds=3600 * (x.shape[1] > 4))

    def picky(x, sources):
        if x[0, 0].real > 0:
            raise ZeroDivisionError("not this one")
        return estimate(x, sources)

    def crashes(x, sources):
        os.kill(os.getpid(), signal.SIGKILL)

    def crashes_counted(x, sources, log):
        os.write(os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT), b"x")
        crashes(x, sources)

    def crashes_once(x, sources, marker):
        if not os.path.exists(marker):
            open(marker, "w").close()
            crashes(x, sources)
        return estimate(x, sources)
"""


class Study:
    """A folder with a config, in which to call the command line."""

    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self.results = folder, folder / "results" / "study"
        self._monkeypatch, self._capsys, self.started = monkeypatch, capsys, []
        monkeypatch.chdir(folder)
        self.write("own.py", SCRIPTED)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(textwrap.dedent(text))

    def configure(self, **keys):
        self.write("study.yaml", yaml.safe_dump({"trials": 30} | keys, sort_keys=False))

    def call(self, *arguments, code=0):
        """In this process, which saves the imports. Returns all that was printed."""
        self._monkeypatch.setattr(sys, "argv", ["sblx", *map(str, arguments)])
        self._monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as ending:
            main()
        printed = "".join(self._capsys.readouterr())
        assert ending.value.code == code, printed
        return printed

    def run(self, *arguments, code=0):
        return self.call("run", "study.yaml", *arguments, code=code)

    def start(self, *arguments, **options):
        """In a process group of its own, as a shell would."""
        command = [*SBLX, "run", "study.yaml", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.started.append(subprocess.Popen(command, start_new_session=True, **pipes, **options))
        return self.started[-1]

    def shards(self):
        return set(self.results.glob("trials/[!.]*.parquet"))

    def wait_for_shards(self, count):
        self.wait_until(lambda: len(self.shards()) >= count)

    def wait_until(self, happened):
        deadline = time.monotonic() + 120
        while not happened():
            assert self.started[-1].poll() is None, self.started[-1].stdout.read()
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def trials(self, out="results"):
        """Without the times, and in one order."""
        trials = load_trials(self.folder / out / "study").drop(columns="cpu_s")
        return trials.sort_values("method", kind="stable").reset_index(drop=True)


@pytest.fixture
def study(tmp_path, monkeypatch, capsys):
    made = Study(tmp_path, monkeypatch, capsys)
    yield made
    for process in made.started:
        process.kill()
        process.wait()
        process.stdout.close()
