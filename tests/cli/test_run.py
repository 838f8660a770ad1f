import csv
import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import sbl_experiments

OWN = {"name": "own.py:estimate", "label": "own"}


def summary(study):
    return pd.read_parquet(study.results / "summary.parquet")


def test_a_run_writes_its_tables_manifest_and_figure(study):
    study.configure(methods=["sbl", "music"], sweep={"snr_db": [10, 20], "sensors": [3, 8]}, seed=2**100)
    printed = study.run()
    assert "Skipped music at 2 of 4 points: it needs fewer sources" in printed
    assert all((study.folder / "figures" / name).stat().st_size > 5000 for name in ("study.png", "study.pdf"))
    trials = study.trials().query("method == 'sbl' and snr_db == 10 and sensors == 8")
    errors = np.stack(trials["estimate_deg"] - trials["true_deg"])
    row = summary(study).set_index(["method", "snr_db", "sensors"]).loc["sbl", 10, 8]
    assert (row["trials"], row["failures"], row["outlier_rate"]) == (30, 0, 0)
    assert row["rmse_low_deg"] < row["rmse_deg"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert row["median_abs_deg"] == pytest.approx(np.median(np.abs(errors)))
    bound = sbl_experiments.crb(0.5 * np.arange(8), [-20.53, 10.1, 43.01], 1, 0.1, 4)
    assert row["crb_deg"] == pytest.approx(np.sqrt(np.mean(bound**2)))
    manifest = json.loads((study.results / "manifest.json").read_text())
    assert (manifest["config"]["seed"], manifest["versions"]["numpy"]) == (2**100, np.__version__)
    arrays = {tuple(array["points"]): array["wavelengths"] for array in manifest["sensor_positions"]}
    assert arrays == {(0, 1): [0, 0.5, 1], (2, 3): [*np.arange(8) / 2]}
    assert not [name for name in (*trials, *summary(study)) if "range" in name or "elevation" in name]
    assert manifest["hardware"]["cores"] > 0
    assert len(pd.read_parquet(study.results / "trials")) == 6 * 30


def test_workers_order_and_company_do_not_change_a_trial(study):
    scenario = {"angle_jitter_deg": 3, "snr_db": 5}
    study.configure(methods=["sbl", "bsbl", "sbl-gridless"], scenario=scenario, trials=130)
    study.run("--jobs", 1, "--out", "serial")
    study.configure(methods=["sbl-gridless", "bsbl", "sbl"], scenario=scenario, trials=130)
    study.run("--jobs", 2, "--trials", 37, "--methods", "BSBL")
    study.run("--jobs", 2)
    assert_frame_equal(study.trials(), study.trials("serial"), check_exact=True)


def test_only_what_is_missing_is_computed_and_only_what_was_asked_is_summarised(study):
    study.configure(methods=[OWN], sweep={"snr_db": [0, 10]})
    assert "60 trials to compute, 0 already" in study.run()
    assert " 0 trials to compute, 60 already" in study.run()
    assert "20 trials to compute, 60 already" in study.run("--trials", 40)
    study.configure(methods=[OWN | {"label": "renamed"}, "beamformer"], sweep={"snr_db": [10, 20]})
    assert "renamed     30             30" in study.run("--dry-run")
    assert "90 trials to compute, 30 already" in study.run()
    assert summary(study)[["snr_db", "trials"]].values.tolist() == [[10, 30], [10, 30], [20, 30], [20, 30]]
    study.run("--methods", "beamformer")
    assert "Removed 40 trials" in study.call("clean", study.results)
    assert " 0 trials to compute, 120 already" in study.run()


def test_the_grid_does_not_change_the_data(study):
    study.configure(methods=[OWN], sweep={"grid_step_deg": [1, 5]})
    study.run()
    fine, coarse = (np.stack(rows["estimate_deg"]) for _, rows in study.trials().groupby("grid_step_deg"))
    np.testing.assert_array_equal(fine, coarse)


def test_a_config_that_plots_time_is_timed_afresh(study):
    study.configure(methods=[OWN], sweep={"snr_db": [0, 1], "snapshots": [2]}, sweep_mode="separate", plot="time")
    assert all("90 trials to compute" in study.run() for _ in range(2))


def test_a_precision_target_stops_alike_for_any_number_of_workers(study):
    study.configure(methods=[OWN], sweep={"own.bias": [0, 5]}, precision=0.04, trials=5000)
    study.run("--jobs", 1, "--out", "serial")
    study.run("--jobs", 2)
    assert_frame_equal(study.trials(), study.trials("serial"))
    rows = summary(study)
    assert rows["trials"].tolist() == [1600, 1600]  # doubled from 100 until past 40 / precision
    assert (rows["rmse_high_deg"] < 1.04 * rows["rmse_deg"]).all()
    assert study.run("--dry-run").split()[-3:] == [str(rows["trials"].sum()), "0", "0"]


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ({"sweep": {"bsbl.correlation": [0, "known"]}}, "given true beta at some points"),
        ({"sweep": {"separation_deg": [20, 30], "sources": [1, 2]}, "sweep_mode": "separate"}, "against sources"),
        ({"sweep": {"angles_deg": [[0, 30], [0.0, 40.5]]}}, "[0, 40.5]"),
        ({"sweep": {"separation_deg": [None, 30], "array": ["nested", "uniform"]}}, "array=nested"),
    ],
)
def test_odd_sweeps(study, keys, shown):
    study.configure(methods="bsbl", trials=2, **keys)
    assert shown in study.run()


def test_labels_stay_text(study):
    labels = ["=1+1", "$x_$", "_mine", "../x", "[red]a|b"]
    claim = {"text": "<b>$1</b>", "methods": labels[-1]}
    study.configure(
        methods=[OWN | {"label": label} for label in labels], sweep={"snr_db": [0, 1]}, title="$^$", claims=claim
    )
    printed = study.run()
    assert all(label in printed for label in labels)
    assert summary(study)["method"][:5].tolist() == labels
    assert next(csv.DictReader((study.results / "summary.csv").read_text().splitlines()))["method"] == "'=1+1"
    assert r"{\$x\_\$}" in (study.results / "summary.tex").read_text()
    study.call("replay", study.results, "--worst", "../x")
    study.call("report")
    assert all(text in (study.folder / "docs/reproduction.md").read_text() for text in (r"\<b\>\$1", r"\[red\]a\|b"))
    assert {path.parent.name for path in study.folder.rglob("*.png")} == {"figures"}

    from sbl_experiments.drawing import figure_of
    from sbl_experiments.experiments.results import Results

    legend = figure_of(Results.open(study.results)).legends[0]
    assert [text.get_text().replace(r"\$", "$") for text in legend.get_texts()][:5] == labels


def test_one_bad_config_stops_all_before_any_work(study):
    study.configure(methods=[OWN])
    study.write("bad.yaml", "methods: [bslb]")
    assert (
        study.run("bad.yaml", code=2)
        == "error: bad.yaml, line 1: methods[0]: unknown method 'bslb'; did you mean 'bsbl'?\n"
    )
    assert not study.results.exists()


def test_python_runs_a_mapping(study):
    done = sbl_experiments.run(
        {"methods": "music", "scenario": {"positions": np.arange(6) / 2}, "sweep": {"snr_db": np.arange(0, 20, 10)}},
        trials=5,
        figures=None,
    )
    assert done.summary["snr_db"].tolist() == [0, 10]
    assert len(sbl_experiments.load_trials(done.result_dir)) == 10


def test_methods_lists_and_describes(study):
    assert all(name in study.call("methods") for name in ("bsbl-gamp", "srp-phat", "l-sbl-shared"))
    described = study.call("methods", "IC-SPICE")
    assert all(part in described for part in ("Source: ", "Reconstruction: yes", "Needs: ", "refine"))
    assert "did you mean 'music'" in study.call("methods", "musik", code=2)
