"""A result folder is one experiment's, is never taken for more than it holds, and can be moved."""

import shutil

import pytest
from pandas.testing import assert_frame_equal

from sbl_experiments import InputError, load_trials, run
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.store import Store

OWN = {"name": "own.py:estimate", "label": "own"}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_another_config_of_the_same_name_is_refused_until_told_to_replace(study):
    study.configure(methods=[OWN])
    study.run()
    before = contents(study.results)
    study.write("b/study.yaml", "methods: [../own.py:estimate]\ntrials: 5\nscenario: {sensors: 12}")
    refusal = study.call("run", "b/study.yaml", code=2)
    assert all(part in refusal for part in (str(study.folder / "study.yaml"), "--out", "--replace"))
    with pytest.raises(InputError, match="another experiment"):
        run({"methods": "music"}, name="study")
    assert contents(study.results) == before
    study.call("run", "b/study.yaml", "--replace")
    assert len(study.trials()) == 5


def test_mappings_with_no_name_each_keep_their_own_and_find_it_again(study):
    first, second = ({"methods": [OWN], "scenario": {"snr_db": snr_db}} for snr_db in (0, 10))
    done = [run(config, trials=trials, figures=None) for config, trials in ((first, 3), (second, 4), (second, 5))]
    assert [result.result_dir.name for result in done] == ["experiment", "experiment-2", "experiment-2"]
    assert [len(load_trials(result)) for result in done] == [3, 5, 5]


def test_clean_lists_first_and_removes_nothing_unless_agreed(study, monkeypatch):
    study.configure(methods=[OWN], sweep={"snr_db": [0, 10]})
    study.run()
    study.configure(methods=[OWN], sweep={"snr_db": [0]})
    study.run()
    before = contents(study.results)
    assert "own     the config no longer asks for them  30" in study.call("clean", study.results, "--dry-run")
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question: False)
    assert "Removed 0 trials" in study.call("clean", study.results)
    assert contents(study.results) == before
    printed = study.call("clean", study.results, "--yes")
    assert printed.index("no longer asks") < printed.index("Removed 30 trials")


def test_trials_that_have_gone_from_a_finished_run_are_an_error(study):
    study.configure(methods=[OWN])
    study.run()
    min(study.shards()).unlink()
    with pytest.raises(InputError, match="a shard is missing"):
        study.trials()


def test_a_run_whose_errors_were_cleaned_away_is_unfinished(study):
    study.configure(methods=["own.py:picky"])
    study.run(code=1)
    study.call("clean", study.results, "--errors")
    with pytest.warns(UserWarning, match="unfinished"):
        assert "of 30 trials" in load_trials(study.results).attrs["unfinished"]
    assert not (study.results / "summary.csv").exists()


def test_a_reader_follows_a_merge_that_happens_under_it(study):
    study.configure(methods=[OWN])
    study.run("--trials", 10)
    study.run()
    reader, writer = Results.open(study.results), Store(study.results)
    assert not reader.shortfall()
    writer._small = list(study.shards())
    writer.merge()
    assert len(study.shards()) == 1
    assert len(reader.rows(reader.cells[0])) == 30


@pytest.mark.parametrize("method", ["music", "own.py:estimate"])
def test_a_folder_that_was_sent_away_alone_can_be_read_replayed_and_run_again(study, monkeypatch, method):
    study.configure(methods=[method], trials=5)
    study.run()
    before = study.trials()
    moved = study.folder / "far/away/inbox/study"
    shutil.move(study.results, moved)
    for name in ("own.py", "study.yaml"):
        (study.folder / name).unlink()
    monkeypatch.chdir(moved.parent)
    assert "Stale" not in study.call("plot", "study") + study.call("replay", "study")
    assert "Removed 0 trials" in study.call("clean", "study")
    study.call("run", "study/code/study.yaml")
    assert_frame_equal(study.trials(moved.parent / "results"), before)
    assert " 0 trials to compute" in study.call("run", "study/code/study.yaml", "--out", ".")
