import numpy as np
import pytest
from scipy.stats import binomtest, chi2

from sbl_experiments.experiments.metrics.doa import VIEW
from sbl_experiments.experiments.statistics import Interval, skewed_mean, wilson
from sbl_experiments.experiments.tasks.pairing import pair
from sbl_experiments.experiments.verdicts import Finding, overall, verdict
from sbl_experiments.model.scene import Scene

METRICS = VIEW.metrics


def rows(errors):
    errors = np.array(errors, float).reshape(len(errors), -1)
    return {"trial": np.arange(len(errors)), "true_deg": np.zeros_like(errors), "estimate_deg": errors}


def test_estimates_are_paired_with_the_truth():
    truths, estimates = np.array([[43, -20, 10], [-20, 10, 43]]).reshape(2, 1, 3, 1)
    assert pair(Scene().space, truths, estimates).ravel().tolist() == [43, -20, 10]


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


@pytest.mark.parametrize("events", [1, 4, 30])
def test_a_few_equal_gross_errors_get_the_exact_poisson_interval(events):
    values = np.arange(100_000) < events
    expected = chi2.ppf([0.025, 0.975], [2 * events, 2 * events + 2]) / 2
    assert 1e5 * np.array(skewed_mean(values.astype(float))[1:]) == pytest.approx(expected, rel=1e-3)


def test_the_interval_covers_an_rmse_that_gross_errors_rule():
    rng = np.random.default_rng(1)
    errors = rng.normal(size=(300, 2000)) * np.where(rng.random((300, 2000)) < 0.008, 30, 0.5)
    truth = np.sqrt(0.008 * 30**2 + 0.992 * 0.5**2)
    assert np.mean([low < truth < high for _, low, high in (METRICS["rmse"].interval(rows(e)) for e in errors)]) > 0.92


@pytest.mark.parametrize(("gross", "unsettled"), [(0, False), (1, True), (5, True), (30, False)])
def test_a_mean_that_a_few_trials_carry_is_unsettled(gross, unsettled):
    errors = np.where(np.arange(5000) < gross, 40, 0.1)
    assert METRICS["rmse"].unsettled(rows(errors)) is unsettled
    assert METRICS["rmse"].is_precise(rows(errors), 0.9) is not unsettled


def test_precision_waits_for_rare_errors_but_not_for_a_rate():
    assert [METRICS["rmse"].is_precise(rows(np.ones(trials)), 0.05) for trials in (400, 800)] == [False, True]
    assert METRICS["outliers"].is_precise(rows(np.ones(100)), 0.05)


@pytest.mark.parametrize(
    ("low", "high", "limit", "expected"),
    [
        (0.9, 0.99, 1, "holds"),
        (0.97, 0.99, 1, "equivalent"),
        (1.01, 1.04, 1, "equivalent"),
        (1.01, 1.2, 1, "does not hold"),
        (0.98, 1.2, 1, "too close to call"),
        (0.98, 1.02, 1.1, "holds"),
        (0.98, 1.02, 0.95, "does not hold"),
        (np.nan, np.nan, 1, "not judged"),
    ],
)
def test_verdicts(low, high, limit, expected):
    assert verdict(Interval((low + high) / 2, low, high), limit) == expected


def test_the_wrapped_error_joins_the_endfires_and_pairs_anew():
    scored = {
        "trial": np.arange(2),
        "true_deg": np.array([[10.0, 88]] * 2),
        "estimate_deg": np.array([[-89.0, 11], [9, 85]]),
    }
    assert METRICS["wrapped"].values(scored) == pytest.approx([(1 + 9) / 2] * 2)
    assert METRICS["rmse"].values(scored)[0] > 5000


@pytest.mark.parametrize(
    ("intervals", "expected"),
    [
        ([(0.5, 0.9), (0.99, 1.01)], "equivalent"),
        ([(0.5, 1.01), (0.99, 1.01)], "equivalent"),
        ([(0.5, 1.2), (0.99, 1.01)], "too close to call"),
        ([(0.5, 1.01), (0.5, 0.9)], "too close to call"),
        ([(1.1, 1.2), (0.99, 1.01), (np.nan, np.nan)], "does not hold"),
    ],
)
def test_a_claims_verdict(intervals, expected):
    ratios = [Interval(low, low, high) for low, high in intervals]
    assert overall([Finding("", "", "", "", 1, *ratio, 1.0, verdict(ratio)) for ratio in ratios]) == expected
