import re
import shutil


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


def read(study):
    study.call("report")
    return re.findall(r"Verdict: \*\*(.*)\*\*", (study.folder / "docs/reproduction.md").read_text())


def test_verdicts_follow_the_data(study):
    assert verdicts(study, 0) == ["holds", "does not hold", "too close to call", "too close to call"]
    assert verdicts(study, 1) == ["does not hold", "holds", "too close to call", "does not hold"]
    assert "## Who wins?" in (study.folder / "docs/reproduction.md").read_text()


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
    assert read(study) == ["not judged", "not judged", "too close to call", "too close to call"]


def test_a_verdict_on_edited_code_is_marked(study):
    verdicts(study, 0)
    study.write("own.py", "raise RuntimeError('the report must not run this')")
    read(study)
    assert "**holds** (stale)" in (study.folder / "docs/reproduction.md").read_text()


def test_init_keeps_a_users_edits(study):
    study.call("init", "demo")
    study.write("demo/configs/mine.yaml", "methods: 'mine.py:estimate'")
    assert "Kept your demo/configs/mine.yaml" in study.call("init", "demo")
    assert "mine: 3 trials to compute" in study.call("run", "demo/configs/mine.yaml", "--trials", 3)
