"""Carry out a plan in a result folder: find what is missing, compute it, and store it as it arrives."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from sbl_experiments.experiments.engine import Engine
from sbl_experiments.experiments.manifest import write_manifest
from sbl_experiments.experiments.own.keeping import keep_code
from sbl_experiments.experiments.own.ledger import Ledger
from sbl_experiments.experiments.plan import Cell, Job, Plan
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.saved_tables import remove_tables
from sbl_experiments.experiments.store import Run, Store, answered, to_table, trial_schema
from sbl_experiments.experiments.worker import Outcome, Unit
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.locks import Busy, exclusive

_FIRST_ROUND = 100


class Listener:
    """Hears how a run is going. This one speaks only when the run is held up."""

    def notice(self, text: str) -> None:
        """Something that the user should know."""

    def waiting(self, text: str) -> None:
        """Why no trials are arriving from a cluster."""
        print(text, file=sys.stderr, flush=True)

    def begin(self, missing: int, stored: int) -> None:
        """A round starts, with these numbers of trials, summed over methods and points."""

    def advance(self, trials: int) -> None:
        """More trials are stored."""

    def end(self) -> None:
        """The round is over, finished or not."""


@contextmanager
def locked(folder: Path) -> Iterator[bool]:
    """Be the only writer in a result folder. Gives False where the file system has no locks to make sure of that."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
            held = stack.enter_context(exclusive(folder / ".lock"))
        except Busy:
            raise InputError(f"another run is writing to {folder}; wait for it, or choose another --out") from None
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}; choose another --out") from None
        yield held


def execute(plan: Plan, folder: Path, engine: Engine, listener: Listener, meanwhile: Callable[[], object]) -> Results:
    """Compute what `folder` lacks. The caller holds its lock. `meanwhile` is called now and then as the workers run."""
    ledger = Ledger(folder)
    plan = ledger.renewed(plan)
    results = _first_round(plan, folder)
    store = results.store
    for notice in ledger.notices + keep_code(plan, folder):
        listener.notice(notice)
    for shard in store.damaged:
        listener.notice(f"{shard} is damaged; it is set aside, and any trials needed from it are computed again")
    store.clear_debris()
    if stale := stale_labels(plan, store):
        listener.notice(f"Stale, since their code or weights changed, and so recomputed: {', '.join(stale)}")
    store.recipes |= {key: job.recipe for key, job in plan.jobs.items()}
    # Until this run ends, a summary of the one before would pass for its result.
    remove_tables(folder)
    while True:
        write_manifest(folder, plan, results.trials, results.user_files)
        _fill(plan, results, ledger, engine, listener, meanwhile)
        if not _next_round(results):
            store.merge()
            keep_code(plan, folder)  # again, with the files that it turned out to read
            return results


def as_far_as_stored(plan: Plan, folder: Path) -> Results:
    """What a run would ask for next. With a precision target, later rounds may follow."""
    results = _first_round(plan, folder)
    while not any(results.missing(cell) for cell in plan.cells) and _next_round(results):
        pass
    return results


def _first_round(plan: Plan, folder: Path) -> Results:
    config = plan.config
    return Results.of_plan(plan, folder, min(config.trials, _FIRST_ROUND) if config.precision else config.trials)


def _next_round(results: Results) -> bool:
    """Double the trials where an interval is too wide. That depends on the trials alone, and not on the workers."""
    most = results.config.trials
    wide = {cell.point for cell in results.cells if results.trials[cell.point] < most and _too_wide(results, cell)}
    for point in wide:
        results.trials[point] = min(most, 2 * results.trials[point])
    return bool(wide)


def stale_labels(plan: Plan, store: Store) -> list[str]:
    """The methods whose stored trials came from other code."""
    stored = store.keys()
    recipes = {key.partition("-")[0] for key in stored}
    cells = [cell for cell in plan.cells if cell.key not in stored and cell.key.partition("-")[0] in recipes]
    return list(dict.fromkeys(cell.label for cell in cells))


def _fill(
    plan: Plan, results: Results, ledger: Ledger, engine: Engine, listener: Listener, meanwhile: Callable[[], object]
) -> None:
    wanted: dict[str, int] = defaultdict(int)
    for cell in plan.cells:
        if cell.key:
            wanted[cell.key] = max(wanted[cell.key], results.trials[cell.point])
    sharing: dict[tuple, list[Job]] = defaultdict(list)
    for key, trials in wanted.items():
        for gap in results.store.missing(key, trials):
            sharing[plan.jobs[key].scenario, gap].append(plan.jobs[key])
    work = [Unit(plan.config.task, plan.config.seed, tuple(jobs), *gap) for (_, gap), jobs in sharing.items()]
    missing = sum(len(unit.jobs) * (unit.stop - unit.start) for unit in work)
    schema = trial_schema(plan.task)
    constants = {cell.key: {"key": cell.key, "method": cell.label, **cell.coordinates} for cell in reversed(plan.cells)}

    def keep(outcome: Outcome) -> None:
        runs = [
            Run(key, outcome.start, outcome.stop, to_table(schema, outcome.start, columns, constants[key]))
            for key, columns in outcome.columns.items()
        ]
        ledger.note(outcome.readings)
        results.store.write(runs)
        listener.advance(len(runs) * (outcome.stop - outcome.start))
        meanwhile()

    listener.begin(missing, sum(wanted.values()) - missing)
    try:
        if work:
            engine.run(work, keep, listener.waiting)
    finally:
        listener.end()


def _too_wide(results: Results, cell: Cell) -> bool:
    rows = answered(results.rows(cell))
    metrics = (results.task.metrics[name] for name in plotted_metrics(results.config))
    return not all(metric.is_precise(rows, results.config.precision or 1) for metric in metrics)
