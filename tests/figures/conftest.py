import pytest

from sbl_experiments import run

# Methods with no compiled code, whose errors a test can work out.
SCRIPTED = """
import numpy as np

TRUE = np.array([-20.53, 10.10, 43.01])

def shifted(x, sources, by=0.5):
    return TRUE + by * np.array([1, 0, -2]) / x.shape[1]

def rarely_lost(x, sources):
    return TRUE + 0.01 + 40 * (x[0, 0].real > 2.2)

def picky(x, sources):
    if x[0, 0].real > 0:
        raise ZeroDivisionError
    return TRUE + 0.001

def halving(x, sources, max_iter=1):
    return TRUE + 0.5**max_iter
"""


@pytest.fixture(scope="session")
def run_scripted(tmp_path_factory):
    """Run a config whose methods are {label: function, or a mapping with `name`}."""
    code = tmp_path_factory.mktemp("code") / "scripted.py"
    code.write_text(SCRIPTED)

    def made(methods, trials=30, figures=None, **keys):
        entries = [{"label": label} | (m if isinstance(m, dict) else {"name": m}) for label, m in methods.items()]
        entries = [entry | {"name": f"{code}:{entry['name']}"} for entry in entries]
        out = tmp_path_factory.mktemp("results")
        return run({"methods": entries, **keys}, trials=trials, jobs=1, out=out, figures=figures)

    return made


@pytest.fixture(scope="session")
def swept(run_scripted):
    methods = {"near": "shifted", "twin": "shifted", "far": {"name": "shifted", "by": 30}}
    return run_scripted(methods, sweep={"snapshots": [2, 4, 8], "snr_db": [10, 20]}, title="A study")
