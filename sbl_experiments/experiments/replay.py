"""One trial again, with its data and each method's whole answer."""

from dataclasses import dataclass
from typing import Any

from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.worker import answer
from sbl_experiments.support.errors import InputError


@dataclass(frozen=True)
class Replay:
    """`data` and the answers are batches of one."""

    point: int
    trial: int
    scenario: Any
    problem: Any
    data: Arrays
    answers: dict[str, Any]  # by label
    errors: dict[str, str]  # of the methods that raised
    stale: list[str]  # the methods whose code has changed since the trials were stored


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
        except Exception as error:
            errors[label] = f"{type(error).__name__}: {error}"
    code = {cell.label: cell.key.partition("-")[2] for cell in results.cells if cell.point == point}
    stale = [label for label, job in jobs.items() if job.key.partition("-")[2] != code[label]]
    return Replay(point, trial, scenario, plan.task.problem(scenario, ()), data, answers, errors, stale)
