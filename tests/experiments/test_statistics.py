import numpy as np
import pytest
from scipy.stats import binomtest

from sbl_experiments.experiments.statistics import wilson
from sbl_experiments.experiments.tasks.directions import DirectionTask, pair

METRICS = DirectionTask.metrics


def rows(errors):
    errors = np.array(errors, float).reshape(len(errors), -1)
    return {"trial": np.arange(len(errors)), "true_deg": np.zeros_like(errors), "estimate_deg": errors}


def test_estimates_are_paired_with_the_truth():
    assert pair(np.array([[43, -20, 10]]), np.array([[-20, 10, 43]])).tolist() == [[43, -20, 10]]


def test_rmse_is_the_root_of_the_mean_over_trials():
    assert METRICS["rmse"].interval(rows([0, 2])).value == pytest.approx(2**0.5)


@pytest.mark.parametrize("events", [0, 3, 200])
def test_a_rate_has_wilsons_interval(events):
    expected = binomtest(events, 200).proportion_ci(method="wilson")
    assert wilson(events / 200, 200)[1:] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("metric", "truth"), [("rmse", 1.0), ("median", 0.6745)])
@pytest.mark.parametrize("trials", [200, 3000])
def test_intervals_cover_the_truth_95_times_in_100(metric, truth, trials):
    rng = np.random.default_rng(0)
    intervals = [METRICS[metric].interval(rows(rng.normal(size=trials))) for _ in range(300)]
    assert 0.91 < np.mean([low < truth < high for _, low, high in intervals]) < 0.985
