"""A user's trials are reused exactly as long as all that they depend on stands, and their code stays with them."""

import shutil

import numpy as np
import pytest

from sbl_experiments import load_trials, run
from sbl_experiments.experiments.own import dependencies
from sbl_experiments.experiments.own.finding import find_code
from sbl_experiments.experiments.own.session import SessionCode

AT_ZERO = {"angles_deg": 0}


def error_and_reuse(study, entry):
    """The method's constant answer, and whether its trials were there already."""
    before = study.shards()
    study.configure(methods=[entry], scenario=AT_ZERO, trials=3)
    (error,) = run("study.yaml", figures=None).summary["rmse_deg"]
    return error, study.shards() == before


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("W = np.loadtxt(Path(__file__).with_name('w' + '.txt'))\ndef f(x, k): return W", {}),
        ("def f(x, k, weights): return np.loadtxt(weights)", {"weights": "lab/w.txt"}),
        ("def f(x, k): return np.loadtxt(f'lab/{chr(119)}.txt')", {}),
        ("w = functools.cache(lambda: float(Path('lab', 'w' + '.txt').read_text()))\ndef f(x, k): return w()", {}),
        ("def f(x, k): return sum(map(np.loadtxt, Path('lab').glob('*.txt')))", {}),
    ],
    ids=["at import", "named by an option", "in a call", "once in a worker", "by a pattern"],
)
def test_a_changed_data_file_is_noticed_and_kept(study, source, options):
    study.write("lab/m.py", "import functools\nimport numpy as np\nfrom pathlib import Path\n" + source)
    entry = {"name": "lab/m.py:f", "label": "net"} | options
    study.write("lab/w.txt", "5")
    assert [error_and_reuse(study, entry) for _ in range(2)] == [(5, False), (5, True)]
    study.write("lab/w.txt", "2")
    assert "Stale: the code of net has changed" in study.call("compare", study.results, "net", "net")
    assert [error_and_reuse(study, entry) for _ in range(2)] == [(2, False), (2, True)]

    shutil.move(study.results, "sent")
    shutil.rmtree("lab")
    assert run("sent/code/study.yaml", out="theirs", figures=None).summary["rmse_deg"].tolist() == [2]


def test_what_cannot_be_seen_is_not_reused_unless_vouched_for(study):
    study.write("m.py", "import subprocess\ndef f(x, k): return float(subprocess.getoutput('echo 3'))")
    assert [error_and_reuse(study, "m.py:f") for _ in range(2)] == [(3, False), (3, False)]
    assert "since its code starts another program" in study.run()
    assert [error_and_reuse(study, {"name": "m.py:f", "watch": []}) for _ in range(2)] == [(3, False), (3, True)]


def test_this_package_and_the_environment_count_for_code_that_uses_them(study, monkeypatch):
    study.write("m.py", "import os, sbl_experiments\ndef f(x, k): return len(os.environ.get('MY_DEPTH', '')) * 0")
    assert [error_and_reuse(study, "m.py:f")[1] for _ in range(2)] == [False, True]
    monkeypatch.setenv("MY_DEPTH", "3")
    assert not error_and_reuse(study, "m.py:f")[1]
    version = dependencies._version
    monkeypatch.setattr(dependencies, "_version", lambda name: version(name) + "+" * (name == "sbl_experiments"))
    assert not error_and_reuse(study, "m.py:f")[1]


CELL = """
import numpy as np
from dataclasses import dataclass
OFFSETS = np.array([{offset}])

def helper(scale={scale}):
    return scale * OFFSETS

@dataclass
class Method:
    gain: float
    def __call__(self, x, sources):
        return self.gain * helper() + 0 * np.sum([name in {{"a", "b"}} for name in "abc"])

method = Method({gain})
"""


def typed(study, file="cell.py", lead="", **changes):
    """As a notebook runs a cell: in `__main__`, from a file that differs between sessions."""
    study.write(file, lead + CELL.format(**{"offset": 1.0, "scale": 2, "gain": 3.0} | changes))
    names = {"__name__": "__main__"}
    exec(compile((study.folder / file).read_text(), str(study.folder / file), "exec"), names)
    return names["method"]


def test_a_sessions_code_is_known_by_what_it_does_and_holds(study):
    first = SessionCode.capture(typed(study)).fingerprint
    assert SessionCode.capture(typed(study, "other.py", lead="\n\n# moved\n")).fingerprint == first
    for change in ({"offset": 1.5}, {"scale": 3}, {"gain": 4.0}):
        assert SessionCode.capture(typed(study, **change)).fingerprint != first


def test_a_sessions_code_is_written_out_for_replay_and_for_a_co_author(study, monkeypatch):
    done = run({"methods": [typed(study)], "scenario": AT_ZERO}, trials=2, figures=None, name="study")
    assert np.stack(load_trials(done)["estimate_deg"]).tolist() == [[6], [6]]
    monkeypatch.setattr("sbl_experiments.experiments.own.session._captured", {})
    (study.folder / "cell.py").unlink()
    shutil.move(done, "sent")
    assert "[6.0]" in study.call("replay", "sent")
    assert run("sent/code/study.yaml", out="theirs", figures=None).summary["rmse_deg"].tolist() == [6]


def test_replay_uses_the_variables_of_the_run_and_not_those_of_now(study):
    method = typed(study)
    done = run({"methods": [method], "scenario": AT_ZERO}, trials=2, figures=None)
    method.gain = 5.0
    assert "[6.0]" in study.call("replay", done.result_dir)


def test_a_hidden_file_is_watched_but_not_passed_on(study):
    study.write("m.py", "KEY = open('.' + 'env').read()\ndef f(x, k): return len(KEY)")
    for key in ("one", "three"):
        study.write(".env", key)
        assert error_and_reuse(study, "m.py:f") == (len(key), False)
    assert {path.name for path in (study.results / "code").rglob("*")} == {"m.py", "study.yaml", "kept.json"}


def test_a_worker_without_the_files_runs_the_copy_that_came_with_the_work(study):
    study.write("data/w.txt", "4")
    study.write("lab/m.py", "W = float(open(__file__[:-4] + '../data/w.txt').read())\ndef f(x, k): return W")
    code = find_code("lab/m.py:f", study.folder)
    for folder in ("data", "lab"):
        shutil.rmtree(folder)
    held = code.load()
    assert held.target(None, 1) == 4
    assert study.folder / "data/w.txt" in {code.files.original(path, held.root) for path in held.reads.files}
