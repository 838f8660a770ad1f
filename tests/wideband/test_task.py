"""The task as the engine and its users meet it: accuracy, users' functions and the picture's measures."""

import numpy as np
import pytest

from sbl_experiments import load_trials, run
from sbl_experiments.doa.found import Found
from sbl_experiments.experiments.readings.frequency_spectra import findings, shape_of
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.tasks import directions
from sbl_experiments.experiments.tasks.wideband import WidebandTask
from sbl_experiments.registry import METHODS
from tests.support import ROOT
from tests.wideband.cases import method

TASK = WidebandTask()


def errors(names, trials, **keys):
    """Each method's trials x K errors, and the bounds."""
    scenario = TASK.scenario.parse(keys)
    data, problem = TASK.simulate(scenario, 1, 0, trials), TASK.problem(scenario, ())
    estimates = {name: TASK.score(data, TASK.solve(method(name), problem, data))["estimate_deg"] for name in names}
    return {name: np.abs(found - data["true_deg"]) for name, found in estimates.items()}, TASK.reference(scenario, data)


def rms(values):
    return np.sqrt(np.mean(values**2))


def test_every_method_finds_two_chirps():
    for name, error in errors(METHODS["wideband"], 12, angles_deg=[-10, 25])[0].items():
        assert np.median(error) < 1, name


def test_bsbl_is_accurate_on_chirps_at_high_and_low_snr():
    assert rms(errors(["bsbl"], 40)[0]["bsbl"]) < 0.06
    assert rms(errors(["bsbl"], 60, snr_db=0)[0]["bsbl"]) < 0.55


def test_bsbl_reaches_the_bound_with_gaussian_bins():
    found, bounds = errors(["bsbl"], 120, waveform="gaussian")
    assert rms(found["bsbl"]) / np.sqrt(bounds["crb_deg2"].mean()) == pytest.approx(1, abs=0.15)


def test_a_batch_solved_in_parts_gives_the_same_answers(monkeypatch):
    scenario = TASK.scenario()
    posed = method("sbl"), TASK.problem(scenario, ()), TASK.simulate(scenario, 0, 0, 5)
    whole = TASK.solve(*posed)
    monkeypatch.setattr(directions, "_SOLVE_BYTES", 2 * posed[1].dictionary.table_bytes)
    parts = TASK.solve(*posed)
    assert parts.spectrum is None
    np.testing.assert_equal(TASK.score(posed[2], parts), TASK.score(posed[2], whole))


def test_a_users_function_gets_the_bins_in_the_scenarios_order(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "def locate(x, sources, positions, frequencies_hz, grid_deg, steering):\n"
        "    assert np.allclose(positions, np.outer(frequencies_hz / 1200, [1.5, 0, 0.5, 1.0]))\n"
        "    return grid_deg[np.sum(np.abs(steering.conj().mT @ x) ** 2, axis=(0, 2)).argmax()]\n"
    )
    (tmp_path / "own.yaml").write_text(
        "task: wideband\ntrials: 3\nscenario: {positions: [1.5, 0, 0.5, 1.0], angles_deg: 33}\n"
        "methods: ['mine.py:locate', srp-phat]\nplot: {picture: frequency_spectra}\n"
    )
    run(tmp_path / "own.yaml", out=tmp_path, figures=tmp_path, jobs=1)
    assert np.concatenate(load_trials(tmp_path / "own")["estimate_deg"]).tolist() == [33] * 6
    assert (tmp_path / "own.png").is_file()
    assert findings(Results.open(tmp_path / "own")) == []


def test_the_shapes_are_judged_on_the_papers_algorithm(tmp_path):
    run(ROOT / "configs/wideband_spectra.yaml", trials=2, out=tmp_path, figures=tmp_path, jobs=1)
    labels = {finding.method for finding in findings(Results.open(tmp_path / "wideband_spectra"))}
    assert {label for label in labels if label.startswith("bsbl")} == {"bsbl, Algorithm 4"}


def test_the_measures_of_a_known_spectrum():
    power = np.zeros((1, 180, 2))
    power[0, 100], power[0, 101], power[0, 30] = [2, 4], [0, 2], [1, 1]
    found = Found(np.array([[[10.2]]]), np.ones(1, bool), np.zeros(1), by_bin=power.mT)
    assert list(shape_of(found, np.arange(-90.0, 90)).values()) == pytest.approx([0.2, 0.4, 0.5])
