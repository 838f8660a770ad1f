"""Spread missing trials over workers, through joblib, and hand back each result as it arrives."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from typing import Any

import joblib
from joblib.externals.loky import BrokenProcessPool

from sbl_experiments.experiments.worker import Outcome, Unit, compute, error_rows, start_worker
from sbl_experiments.support.errors import InputError

# A unit is what an interruption can lose, and what a worker waits for at the end.
_UNIT_SECONDS = 0.4
_FIRST_TRIALS = 10
_MAX_UNIT_TRIALS = 20_000
_DEATHS_ALLOWED = 2


class Engine:
    """Local processes, or the Dask cluster at an address."""

    def __init__(self, jobs: int | None = None, cluster: str | None = None) -> None:
        if jobs not in (None, -1, *range(1, 1025)):
            raise InputError(f"--jobs: got {jobs!r}; give 1 to 1024 workers, or -1 for one a core")
        self.jobs = joblib.cpu_count() if jobs in (None, -1) else jobs
        self.cluster = cluster
        self._seconds: dict[str, float] = {}  # for a trial of a unit, by its first key

    def run(self, work: list[Unit], keep: Callable[[Outcome], None]) -> None:
        """Compute `work` in pieces of a convenient length, and pass each outcome to `keep`."""
        pieces = self._cut(work)
        running: dict[tuple[str, int], Unit] = {}

        def dispatch() -> Iterator[Unit]:
            while True:
                # joblib draws from its own threads, which may linger after a worker's death.
                with lock:
                    if (unit := next(pieces, None)) is None:
                        return
                    running[unit.jobs[0].key, unit.start] = unit
                yield unit

        def finish(outcome: Outcome) -> None:
            first = next(iter(outcome.columns))
            self._seconds[first] = outcome.seconds_per_trial
            keep(outcome)
            del running[first, outcome.start]

        lock = threading.Lock()
        with self._backend() as death:
            while True:
                try:
                    return self._parallel(dispatch(), finish, alone=self.jobs == 1 and not self.cluster)
                except death:
                    while running:
                        self._isolate(running.popitem()[1], keep, death)

    def _cut(self, work: list[Unit]) -> Iterator[Unit]:
        """Cut as late as possible, so that each piece's length follows the speed measured so far."""
        latest = None
        for unit in work:
            start, key = unit.start, unit.jobs[0].key
            while start < unit.stop:
                latest = self._seconds.get(key, latest or next(reversed(self._seconds.values()), None))
                length = (
                    _FIRST_TRIALS if latest is None else int(min(_MAX_UNIT_TRIALS, _UNIT_SECONDS / (latest + 1e-9)))
                )
                if key not in self._seconds:
                    length = min(length, 10 * _FIRST_TRIALS)  # another point's speed is only a guess
                elif unit is work[-1]:  # shorter pieces at the end, so that the workers finish together
                    length = min(length, max(length // 8, (unit.stop - start) // (2 * self.jobs)))
                stop = min(unit.stop, start + max(1, length))
                yield replace(unit, start=start, stop=stop)
                start = stop

    def _isolate(self, unit: Unit, keep: Callable[[Outcome], None], death: Any) -> None:
        """Rerun a unit that was under way when a worker died, one method at a time, to find which one is at fault."""
        for job in unit.jobs:
            for _ in range(_DEATHS_ALLOWED):
                try:
                    self._parallel([replace(unit, jobs=(job,))], keep, alone=True)
                    break
                except death:
                    continue
            else:
                message = f"the worker died {_DEATHS_ALLOWED + 1} times on these trials (a crash, or out of memory)"
                keep(Outcome(unit.start, unit.stop, {job.key: error_rows(unit.stop - unit.start, message)}))

    def _parallel(self, units: Iterable[Unit], keep: Callable[[Outcome], None], alone: bool) -> None:
        # With n_jobs=1 joblib would run in this process, where a crash or a long kernel cannot be survived or stopped.
        parallel = joblib.Parallel(
            n_jobs=-1 if self.cluster else max(2, self.jobs),
            return_as="generator_unordered",
            batch_size=1,
            pre_dispatch=1 if alone else "n_jobs + 1",
            max_nbytes=None,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*tasks .*(cancelled|not used)")
            with _interrupts_held():
                outcomes: Generator[Outcome] = parallel(joblib.delayed(compute)(unit) for unit in units)
            with closing(outcomes):
                for outcome in outcomes:
                    keep(outcome)

    def _backend(self) -> AbstractContextManager[Any]:
        """Select joblib's back end, and give the exception by which it reports a dead worker."""
        return _dask_backend(self.cluster) if self.cluster else _local_backend()


@contextmanager
def _local_backend() -> Iterator[Any]:
    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=start_worker, initargs=(os.getpid(),)):
        yield BrokenProcessPool


@contextmanager
def _dask_backend(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise InputError("--cluster needs Dask; install this package with its `cluster` extra") from None
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster: no Dask scheduler answers at {address} ({error}); check the address") from None
    with client:
        client.wait_for_workers(1)
        with joblib.parallel_config("dask"):
            yield distributed.KilledWorker


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit the mask, so a Ctrl-C while they are still importing prints no traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
