import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

from sbl_experiments import estimate

OWN = {"name": "own.py:estimate", "label": "own"}


def test_a_function_gets_what_it_names_and_the_same_data(study):
    study.write(
        "lab/beams.py",
        """
        import numpy as np

        def loudest(x, sources, steering, grid_deg, positions, *, expect):
            assert positions.tolist() == expect
            assert np.allclose(steering, np.exp(-2j * np.pi * np.outer(positions, np.sin(np.radians(grid_deg)))))
            angle = grid_deg[np.linalg.norm(steering.conj().T @ x, axis=1).argmax()]
            x[:] = steering[:] = grid_deg[:] = positions[:] = 0
            return [angle]
        """,
    )
    positions = [1.5, 0, 0.4, 2.2]
    mine = [{"name": name, "expect": positions} for name in ("lab/beams.py:loudest", "lab.beams:loudest")]
    study.configure(methods=[*mine, "beamformer"], scenario={"positions": positions, "sources": 1, "snr_db": 0})
    study.run()
    first, *others = (np.stack(rows["estimate_deg"]) for _, rows in study.trials().groupby("method"))
    assert len(np.unique(first)) > 10
    np.testing.assert_array_equal(others, [first, first])


@pytest.mark.parametrize(
    "imports",
    [
        "from lib import helper",
        "import os, sys; sys.path.insert(0, os.path.dirname(__file__) + '/lib'); import helper",
        "import importlib; helper = importlib.import_module('lib.helper')",
    ],
)
def test_editing_an_imported_module_recomputes_only_that_method(study, imports):
    study.write("mine.py", f"{imports}\ndef estimate(x, sources):\n    return helper.ANGLES")
    study.configure(methods=["mine.py:estimate", OWN])
    for angles, expected in (([1, 2, 3], "60 trials to compute"), ([4, 5, 6], "30 trials to compute, 30 already")):
        study.write("lib/helper.py", f"ANGLES = {angles}")
        printed = study.run()
        assert expected in printed
        assert study.trials()["estimate_deg"][0].tolist() == angles
    assert "Stale, since their code or weights changed, and so recomputed: mine.py:estimate\n" in printed
    assert "Stale" not in study.call("compare", study.results, "own", "mine.py:estimate")
    study.write("lib/helper.py", "ANGLES = [7, 8, 9]")
    assert "Stale: the code of mine.py:estimate has" in study.call("compare", study.results, "own", "mine.py:estimate")


def test_two_methods_keep_their_own_modules_of_one_name(study):
    for folder, angles in (("a", [1, 2, 3]), ("b", [4, 5, 6])):
        study.write(f"{folder}/m.py", "def estimate(x, sources):\n    import utils\n    return utils.ANGLES")
        study.write(f"{folder}/utils.py", f"ANGLES = {angles}")
    study.configure(methods=["a/m.py:estimate", "b/m.py:estimate"], sweep={"snr_db": [0, 1]})
    study.run("--jobs", 1)
    assert np.stack(study.trials()["estimate_deg"]).tolist() == 60 * [[1, 2, 3]] + 60 * [[4, 5, 6]]


def test_a_picture_survives_a_method_that_exits(study):
    study.write("bad.py", "def leave(x, sources): raise SystemExit(3)")
    study.configure(methods="bad.py:leave", plot={"picture": "spectra"})
    assert "SystemExit: 3" in study.run(code=1)


def test_failures_are_rows_and_harm_no_other_method(study):
    study.write("bad.py", "def nan(x, sources): return [float('nan')] * 3\ndef short(x, sources): return [1]")
    study.configure(methods=["own.py:picky", "bad.py:nan", "bad.py:short", OWN], sweep={"snr_db": [0, 5]})
    printed = study.run(code=1)
    assert all(part in printed for part in ("ZeroDivisionError: not this one (own.py:", "not finite", "must return 3"))
    failures = pd.read_parquet(study.results / "summary.parquet").groupby("method", sort=False)["failures"].sum()
    assert "worst answer" in (study.results / "summary.tex").read_text()
    assert 0 < failures.iloc[0] < 60
    assert failures.tolist()[1:] == [60, 60, 0]
    assert "raised ZeroDivisionError" in study.call("replay", study.results, "--worst", "own.py:picky", code=1)
    before = study.trials()
    assert f"Removed {failures.sum()} trials" in study.call("clean", study.results, "--errors")
    assert f"{failures.sum()} trials to compute" in study.run(code=1)
    pd.testing.assert_frame_equal(study.trials(), before)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("absent.py:estimate", "there is no file"),
        ("own.py:estimat", "did you mean 'estimate'"),
        ("broken.py:estimate", "SyntaxError"),
        (OWN | {"bais": 1}, "did you mean 'bias'"),
        ("own.py:crashes_once", "missing a required argument: 'marker'"),
    ],
)
def test_a_function_that_cannot_be_called_is_refused_first(study, entry, cause):
    study.write("broken.py", "def estimate(:")
    study.configure(methods=[entry])
    assert cause in study.run(code=2)


def test_compare_resolves_a_difference_that_separate_intervals_cannot(study):
    study.write("worse.py", "import own\ndef estimate(x, sources):\n    return own.estimate(1.01 * x, sources)")
    study.configure(methods=[OWN, {"name": "worse.py:estimate", "label": "worse"}])
    study.run()
    ours, theirs = pd.read_parquet(study.results / "summary.parquet").to_dict("records")
    assert ours["rmse_high_deg"] > theirs["rmse_deg"]
    assert study.call("compare", study.results, "worse", "own").split()[-1] == "equivalent"
    finely = study.call("compare", study.results, "worse", "own", "--equivalent-within", 0.001)
    *_, difference, low, high, better = finely.split()
    assert 0 < float(low) < float(difference) == pytest.approx(0.01 * ours["rmse_deg"], rel=0.01)
    assert (float(high) > float(difference), better) == (True, "own")


@pytest.mark.parametrize(("name", "load"), [("t.npz", np.load), ("t.mat", loadmat)])
def test_replay_exports_the_worst_trial(study, name, load):
    study.configure(methods=["sbl", OWN], sweep={"snr_db": [20, 0]})
    study.run()
    trials = study.trials().query("method == 'sbl' and snr_db == 20")
    worst = trials.iloc[np.square(np.stack(trials["estimate_deg"] - trials["true_deg"])).sum(axis=1).argmax()]
    printed = study.call("replay", study.results, "--worst", "SBL", "--at", "snr_db=20.0", "--export", name)
    assert f"Trial {worst['trial']} at snr_db=20" in printed
    saved = dict(load(name))
    again = estimate(saved["x"], 3, method="sbl", positions=saved["positions"].ravel())
    assert again.angles_deg.tolist() == worst["estimate_deg"].tolist() == saved["estimate_deg"][0].tolist()
    assert "choose from: 20, 0" in study.call("replay", study.results, "--at", "snr_db=7", code=2)
