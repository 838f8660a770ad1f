import re
import shutil

import pandas as pd
import pytest


def verdicts(study, bias, **claim):
    """Three made-up methods: one with a chosen bias, one with a bias of 0.5, and a twin of the first."""
    biases = {"ours": bias, "theirs": 0.5, "twin": bias}
    study.configure(
        methods=[{"name": "own.py:estimate", "label": label, "bias": value} for label, value in biases.items()],
        sweep={"snr_db": [0, 10]},
        claims=[
            {"text": "Ours wins.", "methods": "ours", "beat": "theirs", "question": "Who wins?"} | claim,
            {"text": "Theirs wins.", "methods": "theirs", "beat": "ours"},
            {"text": "Ours beats its twin.", "methods": "ours", "beat": "twin"},
            {"text": "Ours beats all.", "methods": "ours"},
        ],
    )
    study.run()
    return read(study)


def details(study):
    return (study.folder / "docs/reproduction/other-experiments.md").read_text("utf-8")


def read(study):
    study.call("report")
    return re.findall(r"Verdict: \*\*(.*)\*\*", details(study))


def test_verdicts_follow_the_data(study):
    assert verdicts(study, 0) == ["holds", "does not hold", "equivalent", "equivalent"]
    assert verdicts(study, 1) == ["does not hold", "holds", "equivalent", "does not hold"]
    assert "## Who wins?" in details(study)


def test_a_margin_and_chosen_points_change_what_is_claimed(study):
    assert verdicts(study, 0.6, margin=0.3)[0] == "holds"
    assert verdicts(study, 0, beat="ours", where={"snr_db": 10}, beat_where={"snr_db": 0})[0] == "holds"


def test_a_checkout_without_trials_keeps_its_verdicts(study):
    expected = verdicts(study, 0)
    shutil.rmtree(study.results / "trials")
    assert read(study) == expected
    assert "holds no trials" in study.call("compare", study.results, "ours", "theirs", code=2)


def test_a_claim_about_a_method_that_was_left_out_is_not_judged(study):
    verdicts(study, 0)
    study.run("--methods", "ours,twin")
    assert read(study) == ["not judged", "not judged", "equivalent", "not judged"]
    assert "theirs was not run" in details(study)


def test_a_verdict_on_edited_code_is_marked(study):
    verdicts(study, 0)
    study.write("own.py", "raise RuntimeError('the report must not run this')")
    read(study)
    assert "**holds** (stale)" in (study.folder / "docs/reproduction.md").read_text()


def test_the_first_page_has_the_headlines_and_reads_without_the_results(study):
    verdicts(study, 0, headline=True, why="It has *no* bias")
    first = (study.folder / "docs/reproduction.md").read_text("utf-8")
    assert re.search(r"\| \*\*holds\*\* \| Ours wins .* It has \\\*no\\\* bias\. ours against theirs: 0\.\d+ ", first)
    assert "Theirs wins" not in first
    assert "(../figures/study.png)" in details(study)
    assert (study.folder / "docs/figures/study.png").read_bytes() == (study.folder / "figures/study.png").read_bytes()


FRAGILE = """
    import own

    def estimate(x, sources, share):
        if abs(x[0, 0]) % 0.1 < 0.1 * share:
            raise ValueError("too hard")
        return own.estimate(x, sources)
"""


@pytest.mark.parametrize("metric", ["rmse", "outliers", "resolution"])
def test_a_method_never_gains_by_raising(study, metric):
    """It is far better than its rival on the trials that it answers, and answers all, half, or nearly none."""
    study.write("fragile.py", FRAGILE)
    claim = {"methods": "fragile", "beat": "rival"}
    study.configure(
        trials=80,
        methods=[
            {"name": "fragile.py:estimate", "label": "fragile"},
            {"name": "own.py:estimate", "label": "rival", "bias": 1},
        ],
        sweep={"fragile.share": [0, 0.5, 0.9]},
        plot={"metric": metric},
        claims=[
            claim | {"text": "Where it raises in half.", "where": {"fragile.share": 0.5}},
            claim | {"text": "Where it answers all, or too few.", "where": {"fragile.share": [0, 0.9]}},
        ],
    )
    study.run(code=1)
    assert pd.read_csv(study.results / "claims.csv")["verdict"].tolist() == ["does not hold", "not judged"]
    printed = study.call("compare", study.results, "fragile", "rival")
    assert [line.split("  ")[-1].strip() for line in printed.splitlines()[-2:]] == ["rival", "not judged"]
    assert "too few trials are left" in printed
    summary = pd.read_csv(study.results / "summary.csv").set_index(["fragile.share", "method"])
    ours, theirs = summary.loc[0.9, "fragile"], summary.loc[0.9, "rival"]
    assert all(ours[column] > theirs[column] for column in ("rmse_low_deg", "median_abs_deg", "outlier_rate"))
    assert ours["resolution_rate"] < theirs["resolution_rate"]


def test_a_verdict_that_rests_on_a_tolerance_is_unsettled(study):
    """Both SBLs stop after one step, but only the loose one takes more when the tolerances are tightened."""
    methods = [
        {"name": "sbl-em", "label": "loose", "tolerance": 0.5},
        {"name": "sbl-em", "label": "one step", "max_iter": 1},
        {"name": "own.py:estimate", "label": "own"},
    ]
    claims = [{"text": f"{label} wins.", "methods": label, "beat": "one step"} for label in ("loose", "own")]
    study.configure(trials=100, methods=methods, claims=claims)
    study.run()
    assert "Verdicts that changed: 1 of 2" in study.call("recheck", study.results)
    assert read(study) == ["unsettled", "holds"]
    study.configure(trials=100, seed=5, methods=methods, claims=claims)
    study.run()
    assert read(study) == ["equivalent", "holds"]


def test_init_keeps_a_users_edits(study):
    study.call("init", "demo")
    study.write("demo/configs/mine.yaml", "methods: 'mine.py:estimate'")
    assert "Kept your demo/configs/mine.yaml" in study.call("init", "demo")
    assert "mine: 3 trials to compute" in study.call("run", "demo/configs/mine.yaml", "--trials", 3)
