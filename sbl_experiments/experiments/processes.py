"""Work off a backlog in local processes, through joblib."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress

import joblib
import psutil
from joblib.externals.loky import BrokenProcessPool

from sbl_experiments.experiments.backlog import Backlog
from sbl_experiments.experiments.worker import Outcome, Unit, compute
from sbl_experiments.support.startup import collect_rarely

# Windows can wait on 63 handles at once, and the pool needs three for itself.
_MOST_ON_WINDOWS = 60


def run_locally(backlog: Backlog, workers: int) -> None:
    """One worker's death ends the whole pool, so all that was under way is suspect."""
    backlog.workers = workers = min(workers, _MOST_ON_WINDOWS) if os.name == "nt" else workers

    with joblib.parallel_config("loky", inner_max_num_threads=1, initializer=_start_worker, initargs=(os.getpid(),)):
        while not backlog.is_empty:
            if backlog.suspects:
                _until_a_death(backlog, iter([backlog.suspects.popleft()]))
            else:
                _until_a_death(backlog, iter(backlog.next_piece, None))


def _until_a_death(backlog: Backlog, source: Iterator[Unit]) -> None:
    """Compute the pieces, until they run out or a worker dies."""
    running: dict[tuple[str, int], Unit] = {}
    # joblib draws from its own threads, which may linger after a worker's death.
    lock, over = threading.Lock(), False

    def pieces() -> Iterator[Unit]:
        while True:
            with lock:
                if over or (piece := next(source, None)) is None:
                    return
                running[piece.jobs[0].key, piece.start] = piece
            yield piece

    # With n_jobs=1 joblib would run in this process, where a crash or a long kernel cannot be survived or stopped.
    parallel = joblib.Parallel(
        n_jobs=max(2, backlog.workers),
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch=1 if backlog.workers == 1 else "n_jobs + 1",
        max_nbytes=None,
    )
    with suppress(BrokenProcessPool), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*tasks .*(cancelled|not used)")
        with _interrupts_held():
            outcomes: Generator[Outcome] = parallel(joblib.delayed(compute)(piece) for piece in pieces())
        with closing(outcomes):
            for outcome in outcomes:
                backlog.finish(outcome, running.pop((next(iter(outcome.columns)), outcome.start)))
    with lock:
        over = True
    for piece in running.values():
        backlog.lose(piece)


def _start_worker(parent_id: int) -> None:
    """Leave Ctrl-C to the parent, and exit when the parent is gone, however it went."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    collect_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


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
