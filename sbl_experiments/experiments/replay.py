"""One trial again, with its data and each method's whole answer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.simulation import write_arrays
from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.store import answered
from sbl_experiments.experiments.sweep import points_meeting
from sbl_experiments.experiments.worker import answer, error_message, stacked
from sbl_experiments.support.errors import InputError


@dataclass(frozen=True)
class Replay:
    """`data` and the answers are batches of one."""

    point: int
    coordinates: dict[str, Any]
    trial: int
    scenario: Any
    problem: Any
    data: Arrays
    answers: dict[str, Any]  # by label
    errors: dict[str, str]  # of the methods that raised


def replay(results: Results, point: int, trial: int, labels: tuple[str, ...] = ()) -> Replay:
    """Simulate the trial and solve it, with these methods or all that apply."""
    plan = results.replan(labels)
    jobs = {cell.label: plan.jobs[cell.key] for cell in plan.cells if cell.point == point and cell.key}
    if not jobs:
        raise InputError(f"{results.folder}: none of these methods can apply at this point; choose another")
    scenario = next(iter(jobs.values())).scenario
    data = plan.task.simulate(scenario, plan.config.seed, trial, trial + 1)
    answers, errors = {}, {}
    for label, job in jobs.items():
        try:
            answers[label] = answer(plan.task, job, data)
        except (Exception, SystemExit) as error:
            errors[label] = error_message(error)
    coordinates = next(cell.coordinates for cell in plan.cells if cell.point == point)
    return Replay(point, coordinates, trial, scenario, plan.task.problem(scenario, ()), data, answers, errors)


def points_at(results: Results, wishes: list[str]) -> list[int]:
    """The points that meet every wish, such as `snr_db=10`."""
    return points_meeting({cell.point: cell.coordinates for cell in results.cells}, wishes, results.config.sweep)


def worst_trial(results: Results, label: str, points: list[int]) -> tuple[int, int]:
    """The point and number of a method's first trial that raised, or else of its worst by the task's first metric."""
    metric, candidates = next(iter(results.task.metrics.values())), []
    for cell in results.cells_of(label):
        if cell.point in points and len(table := results.rows(cell)):
            rows, losses = answered(table), np.full(results.trials[cell.point], -np.inf)
            losses[table["trial"].to_numpy()] = np.inf
            if len(rows["trial"]):
                losses[rows["trial"]] = metric.values(rows)
            candidates.append((losses.max(), cell.point, int(losses.argmax())))
    if not candidates:
        raise InputError(f"{results.folder} holds no trials of {label} there; `sblx run` its config first")
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def export(results: Results, trial: Replay, path: Path) -> None:
    """Write the trial's data, its set-up and the methods' estimates, a row each, as .npz or MATLAB's .mat."""
    arrays = {name: values[0] for name, values in trial.data.items()} | results.task.setup(trial.problem)
    scores = [results.task.score(trial.data, found) for found in trial.answers.values()]
    for name in scores[0] if scores else ():
        arrays[name] = stacked([np.ma.filled(score[name], np.nan) for score in scores])
    write_arrays(path, arrays | {"methods": np.array(list(trial.answers), str)})
