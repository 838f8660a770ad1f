"""What version 0.1.0 stored opens whole."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from sbl_experiments import load_trials
from sbl_experiments.experiments.results import Results
from tests.support import ROOT

RELEASED = ROOT / "tests/released"
RIVALS = {"doa": ("bsbl", "MUSIC refined"), "recovery": ("l-sbl", "omp"), "wideband": ("sbl", "srp-phat")}


@pytest.fixture
def released(study):
    shutil.copytree(RELEASED, study.folder, dirs_exist_ok=True)
    return study


@pytest.mark.parametrize("name", RIVALS)
def test_every_stored_value_loads_and_gives_the_stored_summary(name):
    folder = RELEASED / "results" / name
    raw = pd.read_parquet(folder / "trials").drop(columns="key")
    order = list(raw.columns[:3])
    loaded = load_trials(folder)
    assert set(loaded.columns) == set(raw.columns)
    assert_frame_equal(*(rows[raw.columns].sort_values(order, ignore_index=True) for rows in (loaded, raw)))
    columns = ["method", "trials", "relative_mse" if name == "recovery" else "rmse_deg"]
    assert_frame_equal(Results.open(folder).summary[columns], pd.read_parquet(folder / "summary.parquet")[columns])


def test_the_commands_read_them(released):
    for name, rivals in RIVALS.items():
        assert "unfinished" not in released.call("plot", f"results/{name}")
        assert (released.folder / f"figures/{name}.png").stat().st_size > 5000
        assert rivals[1] in released.call("compare", f"results/{name}", *rivals)
        assert "Removed 0 trials" in released.call("clean", f"results/{name}")
    released.call("report")
    assert any("BSBL beats MUSIC." in page.read_text("utf-8") for page in released.folder.glob("docs/**/*.md"))


def test_their_config_may_be_edited_and_run_again_and_no_other_may(released):
    released.write("other/recovery.yaml", "methods: [own.py:estimate]\ntrials: 2")
    shutil.copy("own.py", "other")
    assert "another experiment" in released.call("run", "other/recovery.yaml", code=2)
    shutil.copy("other/recovery.yaml", "doa.yaml")
    released.call("run", "doa.yaml")
    assert json.loads((released.folder / "results/doa/manifest.json").read_bytes())["format_version"] == 2
    assert "Removed 120 trials" in released.call("clean", "results/doa")


@pytest.mark.parametrize(
    ("method", "weights", "scenario"),
    [
        ("l-sbl", "nw1_moving.npz", {"rows": 15, "columns": 30, "pattern": "moving", "nonzeros": 3}),
        ("l-sbl-shared", "shared_joint.npz", {"vectors": 3, "nonzeros": 10}),
    ],
)
def test_their_weights_recover_signals(released, method, weights, scenario):
    released.configure(task="recovery", scenario=scenario, methods=[{"name": method, "weights": weights}])
    released.run()
    assert np.median(released.trials()["relative_squared_error"]) < 0.02
