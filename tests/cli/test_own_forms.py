"""A user's method as a function, an object, a batch or a MATLAB file, from a file or from the session."""

import functools
import importlib.util
import shutil
import threading

import numba
import numpy as np
import pytest

from sbl_experiments import InputError, load_trials, run, simulate

needs_octave = pytest.mark.skipif(
    not (shutil.which("octave-cli") and importlib.util.find_spec("oct2py")), reason="Octave or oct2py is absent"
)
ONE_SOURCE = {"sources": 1, "angle_range_deg": [-60, 60], "snr_db": 0}


def rows(methods, **keys):
    """Each method's trials, by label."""
    done = run({"methods": methods, "trials": 24} | keys, figures=None, name="forms")
    return dict(list(load_trials(done).groupby("method")))


def estimates(methods, **keys):
    found = rows(methods, **keys)
    assert {message for table in found.values() for message in table["message"]} == {""}
    return {label: np.stack(table["estimate_deg"]) for label, table in found.items()}


def loudest(x, sources, steering, grid_deg):
    return grid_deg[[np.linalg.norm(steering.conj().T @ x, axis=1).argmax()]]


class Loudest:
    batched = True

    def __init__(self, shift=0.0):
        self.shift = shift

    def setup(self, steering, grid_deg):
        self.beams, self.grid = steering.conj().T, grid_deg + self.shift

    def __call__(self, x, sources):
        return self.grid[np.linalg.norm(self.beams @ x, axis=2).argmax(axis=1)][:, None]


@needs_octave
def test_a_function_a_batched_object_and_a_matlab_file_agree(study):
    study.write(
        "loud.m",
        """
        % The loudest beam. It's 100% plain.
        function [angle, spectrum] = loud(X, K, ...
                                          steering, grid_deg, lambda)
          spectrum = power_of(steering' * X);
          [~, best] = max(spectrum);
          angle = grid_deg(best) + lambda;
        end
        """,
    )
    study.write("power_of.m", "function p = power_of(y)\n  p = sum(abs(y) .^ 2, 2);\nend")
    methods = [loudest, Loudest(), {"name": "loud.m", "lambda": 0}, {"name": Loudest, "label": "class", "shift": 1}]
    found = estimates(methods, scenario=ONE_SOURCE, sweep={"sensors": [4, 8]})
    assert len(np.unique(found["loudest"])) > 20
    np.testing.assert_array_equal([found["Loudest"], found["loud.m"], found["class"] - 1], 3 * [found["loudest"]])

    study.write("power_of.m", "function p = power_of(y)\n  p = 1;\n  p = y(0);\nend")
    (message,) = set(rows([{"name": "loud.m", "lambda": 0}], scenario=ONE_SOURCE, trials=2)["loud.m"]["message"])
    assert message.startswith("OctaveError: ")
    assert message.endswith("(power_of.m:3)")


@needs_octave
def test_matlab_recovers_signals_and_draws_repeatable_numbers(study):
    study.write("a/fit.m", "function x = fit(A, y, noise)\n  x = A \\ y + noise * helper();\nend")
    study.write("a/helper.m", "function h = helper()\n  h = 0;\nend")
    study.write("b/fit.m", "function x = fit(A, y)\n  x = A \\ y + helper();\nend")
    study.write("b/helper.m", "function h = helper()\n  h = randn();\nend")
    scenario = {"rows": 12, "columns": 6, "nonzeros": 2, "snr_db": 20}
    methods = ["a/fit.m", "b/fit.m", {"name": "b/fit.m", "label": "again", "watch": []}]
    methods.append(lambda a, y: np.linalg.lstsq(a, y)[0])
    found = rows(methods, task="recovery", scenario=scenario)
    errors = {label: table["relative_squared_error"].to_numpy() for label, table in found.items()}
    np.testing.assert_allclose(errors["a/fit.m"], errors["anonymous"], rtol=1e-9)
    np.testing.assert_array_equal(errors["b/fit.m"], errors["again"])
    assert np.median(errors["again"]) > 10 * np.median(errors["anonymous"])


def test_without_octave_the_message_says_how_to_get_it(study, monkeypatch):
    study.write("f.m", "function a = f(X, K)\n  a = 0;\nend")
    study.write("script.m", "a = 0;")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("OCTAVE_EXECUTABLE", raising=False)
    with pytest.raises(InputError, match="apt install octave"):
        run({"methods": ["f.m"]})
    with pytest.raises(InputError, match="a script cannot be called"):
        run({"methods": ["script.m"]})


def test_closures_and_partials_are_sent_with_what_they_hold(study):
    def constant(angle):
        table = functools.cache(lambda: np.array([angle]))
        return lambda x, sources: table()

    methods = [{"name": constant(angle), "label": f"at {angle}"} for angle in (3.0, 4.0)]
    found = estimates([*methods, functools.partial(loudest)], scenario=ONE_SOURCE)
    assert [found["at 3.0"].mean(), found["at 4.0"].mean()] == [3, 4]
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot send anonymous to the workers.*`setup`"):
        run({"methods": [lambda x, sources: lock]})


def test_random_methods_repeat_whatever_the_batch(study):
    held, compiled = np.random.default_rng(), numba.njit(lambda: np.random.normal())  # noqa: NPY002

    def batch(x, sources):
        return np.random.normal(size=(len(x), 1))  # noqa: NPY002

    batch.batched = True
    methods = {
        "global": lambda x, sources: np.random.normal(),  # noqa: NPY002
        "fresh": lambda x, sources: np.random.default_rng().normal(),
        "held": lambda x, sources: held.normal(),
        "given": lambda x, sources, rng: rng.normal(),
        "batch": batch,
        "compiled": lambda x, sources: compiled(),
    }
    methods = [{"name": method, "label": label} for label, method in methods.items()]
    first = estimates(methods, scenario=ONE_SOURCE)
    shutil.rmtree("results")
    estimates(methods, scenario=ONE_SOURCE, trials=7)
    for label, again in estimates(methods, scenario=ONE_SOURCE).items():
        assert len(np.unique(again)) == 24
        np.testing.assert_array_equal(again, first[label])


def test_a_truth_is_given_on_request_and_then_marked(study):
    def noisy(x, sources, noise=7.0):
        return noise

    methods = [noisy, {"name": noisy, "label": "told", "noise": "known"}, lambda x, sources, noise: noise]
    done = run({"methods": methods, "scenario": {"angles_deg": 0, "snr_db": 10}}, trials=2, figures=None)
    assert done.summary["rmse_deg"].tolist() == pytest.approx([7, 0.1, 0.1])
    assert done.summary["given"].tolist() == ["", "noise", "noise"]


def test_an_argument_keeps_its_own_default_and_a_set_up_may_know_the_count(study):
    class Fixed:
        def setup(self, sources, snapshots):
            self.angles = np.full(sources, snapshots)

        def __call__(self, x, sources, covariance=2.0):
            return self.angles * covariance

    assert estimates([Fixed])["Fixed"].tolist() == 24 * [[8, 8, 8]]


def test_a_result_shows_its_figure_table_and_errors_in_a_notebook(study):
    methods = [{"name": loudest, "label": "<b>"}, lambda x, sources: np.linalg.inv(x)]
    shown = run({"methods": methods, "scenario": ONE_SOURCE}, trials=3, figures=None)._repr_html_()
    assert all(part in shown for part in ("data:image/png;base64,iVBOR", "<td>&lt;b&gt;", "raised in 3 trials"))
    assert "(test_own_forms.py:" in shown


@pytest.mark.parametrize(
    ("task", "scenario", "name"),
    [("doa", {"sources": 2}, "x"), ("wideband", {"sources": 2, "waveform": "gaussian"}, "x"), ("recovery", {}, "y")],
)
def test_simulate_gives_exactly_what_methods_get(study, task, scenario, name):
    data = simulate(scenario, trials=60, seed=5, task=task)
    drawn = {trial.tobytes(): number for number, trial in enumerate(data[name])}

    def look_up(first, second):
        number = drawn[np.ascontiguousarray(second if task == "recovery" else first).tobytes()]
        return (data.x[number, 0] if task == "recovery" else data.angles_deg[number]) * (1 + number * 1e-3)

    (table,) = rows([look_up], task=task, scenario=scenario, seed=5, trials=60).values()
    if task == "recovery":
        np.testing.assert_allclose(table["relative_squared_error"], (np.arange(60) * 1e-3) ** 2)
    else:
        np.testing.assert_array_equal(np.stack(table["true_deg"]), data.angles_deg)
        np.testing.assert_allclose(np.stack(table["estimate_deg"]).T / data.angles_deg.T - 1, 2 * [np.arange(60) / 1e3])


def test_the_command_exports_one_point_of_a_config(study):
    from scipy.io import loadmat

    study.configure(seed=3, scenario={"sources": 2}, sweep={"snr_db": [0, 10]})
    assert "as with --at snr_db=0" in study.call("simulate", "study.yaml", code=2)
    assert "x: 30 x 8 x 4" in study.call("simulate", "study.yaml", "--at", "snr_db=10")
    study.call("simulate", "study.yaml", "--at", "snr_db=10", "--out", "study.mat")
    expected = simulate({"sources": 2, "snr_db": 10}, 30, seed=3)
    for saved in (dict(np.load("study.npz")), loadmat("study.mat")):
        np.testing.assert_array_equal(saved["x"], expected.x)
        np.testing.assert_array_equal(saved["angles_deg"], expected.angles_deg)
    with pytest.raises(InputError, match="over the limit"):
        simulate({}, trials=10**8)
