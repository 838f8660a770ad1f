"""The numbers behind the pictures: from one trial solved again, or from all the stored ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sbl_experiments.experiments.exhibits import Distribution, Signals, Spectra, Trial, Weights
from sbl_experiments.experiments.plan import Cell
from sbl_experiments.experiments.readings.weights import matrices
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.replay import Replay, replay
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import percentile_interval, resampled_means, wilson
from sbl_experiments.experiments.store import answered
from sbl_experiments.experiments.sweep import point_matches
from sbl_experiments.model.placement import true_points

# A distribution is kept at this many evenly spaced ranks, and as many again that crowd towards its upper tail.
_RANKS = 150


def exhibit(results: Results, picture: str, trial: Replay | None = None) -> Any:
    """What this picture is drawn from. One of a single trial takes the first that is shown, unless it is given one."""
    if picture not in _OF_ONE_TRIAL:
        return _OF_THE_RUN[picture](results)
    if trial is None:
        labels = results.config.plot.chosen(results.labels)
        trial = replay(results, next(iter(_shown(results).values())).point, 0, labels)
        answers = {label: trial.answers[label] for label in labels if label in trial.answers}
        trial = replace(trial, answers=answers)
    return _OF_ONE_TRIAL[picture](results, trial)


def spectra(results: Results, trial: Replay) -> Spectra:
    """Of a task that finds directions."""
    grid = trial.problem.dictionary.grid.points
    space = trial.problem.dictionary.space
    coordinates = ("angle" if space.broadside else "azimuth", *["elevation"] * space.elevation, *["range"] * space.near)
    return Spectra(
        _which(trial),
        coordinates,
        grid,
        _present(true_points(trial.data)[0]),
        {label: _present(found.points[0]) for label, found in trial.answers.items()},
        {
            label: found.spectrum[0][:, None] if found.by_bin is None else found.by_bin[0].T
            for label, found in trial.answers.items()
            if found.spectrum is not None
        },
        getattr(trial.scenario, "frequencies_hz", np.empty(0)),
    )


def signals(results: Results, trial: Replay) -> Signals:
    """Of sparse recovery. A radar's are magnitudes, as RMS over the sweeps."""
    radar = trial.scenario.radar if trial.scenario.pattern == "radar" else None
    shaped = radar.image if radar else np.asarray
    return Signals(
        _which(trial),
        shaped(trial.data["x"][0]),
        {label: shaped(found.x[0]) for label, found in trial.answers.items()},
        {
            label: results.task.score(trial.data, found)["relative_squared_error"][0]
            for label, found in trial.answers.items()
        },
        radar.angles_deg if radar else None,
    )


def weights(results: Results) -> Weights:
    """An early and a late layer of the first dense network."""
    found = matrices(results)
    return Weights(found.label, found.vectors, found.em, {number: found.layers[number] for number in found.shown})


def distributions(results: Results) -> dict[int, Distribution]:
    """Of the figure's first metric over single trials, by row of the summary.

    A trial that raised is above every value, so its method's shares never reach 1.
    """
    results.require_trials()
    metric, made = results.task.metrics[plotted_metrics(results.config)[0]], {}
    for index, cell in _shown(results).items():
        table = results.rows(cell)
        if len((rows := answered(table))["trial"]):
            values = np.asarray(metric.values(rows), float).reshape(len(rows["trial"]), -1)
            total = len(table) * values.shape[1]
            values = np.sort(np.maximum(metric.of_mean(values), metric.floor), axis=None)
            ranks = np.append(
                np.linspace(0, len(values) - 1, _RANKS), len(values) - np.geomspace(1, len(values), _RANKS)
            )
            kept = np.unique(values[ranks.round().astype(int)])
            shares = np.searchsorted(values, kept, side="right") / total
            made[index] = Distribution(kept, *np.array([wilson(share, len(table)) for share in shares]).T)
    return made


def biases(results: Results) -> pd.DataFrame:
    """The mean of estimate less truth, in degrees, over the trials that were answered.

    A row for each source in each row of the summary, whose index it keeps: `source` from 1, `true_deg` if that is the
    same in every trial, and `bias`, `low` and `high` for the 95% interval.
    """
    results.require_trials()
    lines = []
    for index, cell in _shown(results).items():
        if len((rows := answered(results.rows(cell)))["trial"]):
            errors = (rows["estimate_deg"][:, : rows["true_deg"].shape[1]] - rows["true_deg"] + 180) % 360 - 180
            for source, (error, truth) in enumerate(zip(errors.T, rows["true_deg"].T, strict=True), 1):
                if (found := np.isfinite(error)).any():
                    fixed = truth[0] if np.ptp(truth) == 0 else np.nan
                    lines.append((index, source, fixed, *percentile_interval(resampled_means(error[found]))))
    return pd.DataFrame(lines, columns=["row", "source", "true_deg", "bias", "low", "high"]).set_index("row")


def _shown(results: Results) -> dict[int, Cell]:
    plot = results.config.plot
    labels = plot.chosen(results.labels)
    cells = enumerate(results.cells)
    return {
        index: cell for index, cell in cells if cell.label in labels and point_matches(cell.coordinates, plot.where)
    }


def _present(points: np.ndarray) -> np.ndarray:
    return points[~np.isnan(points[:, 0])]


def _which(trial: Replay) -> Trial:
    return Trial(trial.trial, trial.coordinates, list(trial.errors))


_OF_ONE_TRIAL: dict[str, Callable[[Results, Replay], Any]] = {
    "spectra": spectra,
    "frequency_spectra": spectra,
    "signals": signals,
}
_OF_THE_RUN: dict[str, Callable[[Results], Any]] = {"distribution": distributions, "bias": biases, "weights": weights}
