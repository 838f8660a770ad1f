"""An unknown number of sources, and a user's own data, through `run`."""

import itertools

import numpy as np
import pytest

from sbl_experiments import InputError, load_trials, run, simulate


def gospa(truths, estimates):
    """The least cost over every way to pair some of them, with the number of pairs."""
    ways = (
        (
            sum((a - b) ** 2 for a, b in zip(some, others, strict=True))
            + 12.5 * (len(truths) + len(estimates) - 2 * size),
            size,
        )
        for size in range(min(len(truths), len(estimates)) + 1)
        for some in itertools.combinations(truths, size)
        for others in itertools.permutations(estimates, size)
    )
    return min(ways)


def guess(x):
    """None to five angles, which depend on the data alone."""
    return 6 * x[: int(abs(x[0, 0].imag) * 1e4) % 6, 1].real


@pytest.mark.parametrize("scenario", [{"sources": 3, "min_sources": 0, "angle_range_deg": [-9, 9]}, {"sources": 0}])
def test_the_counting_metrics_are_those_of_their_definitions(study, scenario):
    done = run({"methods": [guess], "scenario": scenario}, trials=120, figures=None)
    data = simulate(scenario, 120)
    truths, estimates = [row[~np.isnan(row)] for row in data.angles_deg], [guess(x) for x in data.x]
    costs, pairs = np.transpose([gospa(*both) for both in zip(truths, estimates, strict=True)])
    sources, found = (np.array([len(row) for row in rows]) for rows in (truths, estimates))
    (row,) = done.summary.to_dict("records")
    assert row["failures"] == 0
    assert row["gospa_deg"] == pytest.approx(np.sqrt(costs.mean()))
    assert row["count_right_rate"] == np.mean(sources == found)
    assert (row["detection_rate"], row["false_alarm_rate"]) == (np.mean(pairs == sources), np.mean(pairs < found))
    assert row["rmse_deg"] >= 180 * np.sqrt(np.mean(sources != found)) - 1e-9
    assert row["no_bound"] in ("the number of sources varies", "there is no source")
    for stored, given in zip(load_trials(done)["estimate_deg"], estimates, strict=True):
        np.testing.assert_array_equal(np.sort(stored[~np.isnan(stored)]), np.sort(given))


def test_a_method_that_takes_the_count_is_told_each_trials_own(study):
    scenario = {"angles_deg": [-30, 0, 40], "min_sources": 0, "snapshots": 50}
    study.write("told.py", "import sbl_experiments\ndef f(x, k): return sbl_experiments.estimate(x, k, method='music')")
    study.configure(methods=["music", "told.py:f"], scenario=scenario, plot={"metric": ["gospa", "rmse"]})
    study.run()
    rows = study.trials()
    for name in ("music", "told.py:f"):
        np.testing.assert_array_equal(
            *(np.stack(rows[rows["method"] == name][key]) for key in ("true_deg", "estimate_deg"))
        )
    study.call("replay", study.results, "--worst", "music", "--export", "worst.npz")


def test_own_methods_have_refinement_spectra_and_any_geometry(study):
    def beams(covariance, sources, steering, grid_deg):
        spectrum = np.sum(steering.conj() * (covariance @ steering), axis=0).real
        return grid_deg[[spectrum.argmax()]], spectrum

    def counted(covariance, steering, grid_deg):
        return beams(covariance, 1, steering, grid_deg)

    scenario = {"array": "circle", "sources": 1, "elevation_range_deg": [20, 60]}
    methods = [{"name": name, "refine": "ml"} for name in (beams, counted, "beamformer")]
    done = run({"methods": methods, "scenario": scenario, "plot": {"picture": "spectra"}}, trials=10, figures=None)
    assert done.summary["rmse_deg"].tolist() == pytest.approx(3 * [done.summary["rmse_deg"].iloc[-1]], rel=1e-6)
    maps = [axes.collections[0].get_array() for axes in done.figure().axes[:3]]
    np.testing.assert_allclose(maps[0], maps[2], atol=1e-6)


def test_own_methods_take_the_shared_counts_and_transforms(study):
    def music(covariance, sources, steering, grid_deg):
        noise = np.linalg.eigh(covariance)[1][:, :-sources]
        spectrum = 1 / np.linalg.norm(noise.conj().T @ steering, axis=0)
        peaks = 1 + np.flatnonzero((spectrum[1:-1] > spectrum[:-2]) & (spectrum[1:-1] > spectrum[2:]))
        return grid_deg[peaks[np.argsort(spectrum[peaks])[-sources:]]]

    scenario = {"angles_deg": [-20, 30], "coherent_groups": [2], "snapshots": 100}
    methods = [{"name": music, "count": "mdl", "transform": ["smoothing", "forward-backward"]}]
    methods.append({"name": music, "count": "mdl", "label": "plain"})
    summary = run({"methods": methods, "scenario": scenario}, trials=20, figures=None).summary
    assert (summary["detection_rate"].tolist(), summary["median_abs_deg"][0]) == ([1, 0], 0)
    with pytest.raises(InputError, match="takes no number of sources"):
        run({"methods": [{"name": guess, "count": "mdl"}]})


def test_a_function_makes_the_data_and_its_option_is_swept(study):
    source = """
        import numpy as np

        def place(positions, snapshots, angle, rng):
            x = np.exp(-2j * np.pi * positions * np.sin(np.radians(angle + {})))[:, None] * rng.normal(size=snapshots)
            return dict(x=x, angles_deg=angle)
        """
    scenario = {"sources": 1, "function": "scene.py:place"}
    study.configure(methods=["beamformer"], scenario=scenario, sweep={"function.angle": [10, 25]})
    for bias in (0, 2):
        study.write("scene.py", source.format(bias))
        done = run("study.yaml", figures=None)
        assert done.summary["rmse_deg"].tolist() == [bias, bias]
    assert {tuple(angles) for angles in study.trials()["true_deg"]} == {(10,), (25,)}
    assert "a function of yours makes the data" in " ".join(
        text.get_text() for text in done.figure().findobj(lambda part: hasattr(part, "get_text"))
    ).replace("\n", " ")
    assert run(study.results / "code/study.yaml", out="again", figures=None).summary["rmse_deg"].tolist() == [2, 2]
