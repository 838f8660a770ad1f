"""What a worker does: simulate a stretch of trials once, and run each method on it."""

import time
import traceback
from collections import deque
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sbl_experiments.experiments.own.routine import Reading
from sbl_experiments.experiments.plan import Job
from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.tasks.base import Task
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.support.clock import CpuTimer
from sbl_experiments.support.compile_turns import PATIENCE_SECONDS, without_waiting
from sbl_experiments.support.locks import Busy

_BATCH_BYTES = 2**25
_BATCH_TRIALS = 500
_LARGEST = 1e100
_RETRY_SECONDS = 0.02
_warmed: set[str] = set()


@dataclass(frozen=True)
class Unit:
    """Trials `start` to `stop` of some jobs that share a scenario."""

    task: str
    seed: int
    jobs: tuple[Job, ...]
    start: int
    stop: int


@dataclass(frozen=True)
class Outcome:
    """Each job's columns, and the seconds that a trial of the unit took."""

    start: int
    stop: int
    columns: dict[str, Arrays]
    seconds_per_trial: float = 0.0
    readings: dict[str, list[Reading]] = field(default_factory=dict)  # the files that each job turned out to read


def compute(unit: Unit) -> Outcome:
    """Run a unit. A method that raises gives `error` rows."""
    task, scenario = task_named(unit.task), unit.jobs[0].scenario
    length = task.block_length(scenario)
    stride = length * max(1, min(_BATCH_TRIALS, _BATCH_BYTES // task.trial_bytes(scenario)) // length)
    edges = [unit.start, *range(unit.start - unit.start % stride + stride, unit.stop, stride), unit.stop]
    parts: dict[str, list[Arrays]] = {job.key: [] for job in unit.jobs}
    seconds = 0.0
    with threadpool_limits(1):
        for start, stop in pairwise(edges):
            began = time.perf_counter()
            data = task.simulate(scenario, unit.seed, start, stop)
            reference = task.reference(scenario, data)
            seconds += time.perf_counter() - began
            _warm_up(task, unit.jobs, data)
            began = time.perf_counter()
            for job in unit.jobs:
                parts[job.key].append(reference | _attempt(task, job, data))
            seconds += time.perf_counter() - began
    columns = {key: _join(pieces) for key, pieces in parts.items()}
    readings = {job.key: [routine.reading() for routine in job.routines] for job in unit.jobs}
    return Outcome(unit.start, unit.stop, columns, seconds / (unit.stop - unit.start), readings)


def answer(task: Task, job: Job, data: Arrays) -> Any:
    """The method's own answer for a batch."""
    return task.solve(job.solver, task.problem(job.scenario, job.solver.given()), data)


def error_message(error: BaseException) -> str:
    """With the line that raised it, or the `place` that the error names."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = getattr(error, "place", f"{Path(frame.filename).name}:{frame.lineno}")
    return f"{type(error).__name__}: {str(error)[:400]}" + (f" ({place})" if place else "")


def error_rows(count: int, message: str) -> Arrays:
    """The columns of trials that gave no answer."""
    return {"status": np.full(count, "error", object), "message": np.full(count, message, object)}


def stacked(parts: list[np.ndarray]) -> np.ndarray:
    """Along the trials. Where a method counts the sources its rows may differ in length, and NaN pads them."""
    if len(shapes := {part.shape[1:] for part in parts}) > 1:
        (width,) = max(shapes)
        parts = [np.pad(part, ((0, 0), (0, width - part.shape[1])), constant_values=np.nan) for part in parts]
    return np.concatenate(parts)


def _warm_up(task: Task, jobs: tuple[Job, ...], data: Arrays) -> None:
    """Keep compilation and preparation off the clock.

    A job whose kernel another worker is compiling is put off, so that the workers compile different ones at once.
    """
    cold = deque(job for job in jobs if job.key not in _warmed)
    patient_from = time.monotonic() + PATIENCE_SECONDS
    while cold:
        job = cold.popleft()
        try:
            with without_waiting() if time.monotonic() < patient_from else nullcontext():
                _attempt(task, job, _trial(data, 0))
            _warmed.add(job.key)
        except Busy:
            cold.append(job)
            time.sleep(_RETRY_SECONDS)


def _trial(data: Arrays, index: int) -> Arrays:
    return {name: values[index : index + 1] for name, values in data.items()}


def _attempt(task: Task, job: Job, data: Arrays) -> Arrays:
    count = len(next(iter(data.values())))
    try:
        timer, outside = CpuTimer(), job.solver.outside_seconds()
        found = answer(task, job, data)
        seconds = timer.seconds() + job.solver.outside_seconds() - outside
        return _with_status(task.score(data, found), count) | {"cpu_s": np.full(count, seconds / count)}
    except (Exception, SystemExit) as error:
        if count == 1:
            return error_rows(1, error_message(error))
    return _join([_attempt(task, job, _trial(data, index)) for index in range(count)])


def _with_status(columns: Arrays, count: int) -> Arrays:
    status = np.array(["unresolved", "ok"], object)[columns.pop("resolved").astype(int)]
    sizes = (np.abs(np.ma.filled(values, 0)).reshape(count, -1) for values in columns.values())
    finite = np.all([(size < _LARGEST).all(axis=1) for size in sizes], axis=0)
    columns = {name: np.ma.filled(values, np.nan) for name, values in columns.items()}
    message = np.full(count, "", object)
    status[~finite], message[~finite] = "error", "the estimate is not finite, or too large to score"
    return columns | {"status": status, "message": message}


def _join(pieces: list[Arrays]) -> Arrays:
    """Stack pieces' columns. Those that an error row lacks become NaN, or 0 if they count."""
    shapes = {name: values for piece in pieces for name, values in piece.items()}

    def column(piece: Arrays, name: str) -> np.ndarray:
        if name in piece:
            return piece[name]
        return np.full((len(piece["status"]), *shapes[name].shape[1:]), np.nan if shapes[name].dtype == float else 0)

    return {name: stacked([column(piece, name) for piece in pieces]) for name in shapes}
