"""Work off a backlog on a Dask cluster, through Dask's own client.

Each piece is sent to a named worker. So a worker is checked before it gets any, one that joins late gets some at once,
and a death is seen here the first time, where Dask would pass the piece on to kill three more workers.
"""

import logging
import pickle
import queue
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from typing import Any, NamedTuple

import cloudpickle
import distributed

from sbl_experiments.experiments.backlog import Backlog
from sbl_experiments.experiments.worker import Unit, compute
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.fingerprint import package_fingerprint

_CONNECT_SECONDS = 10
_ROLL_CALL_SECONDS = 0.25
_SILENCE_SECONDS = 20.0


@dataclass
class _Call:
    """Unpickling it makes the call. The scheduler then sees only bytes, and needs no sblx of its own."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


class _Sent(NamedTuple):
    worker: str
    piece: Unit | None  # None asks for the worker's version
    alone: bool


def run_on_cluster(backlog: Backlog, address: str, waiting: Callable[[str], None]) -> None:
    """`waiting` is told when there are no workers, when one is lost, and when nothing has arrived for a while."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster: no Dask scheduler answers at {address} ({error}); check the address") from None
    with _without_dasks_tracebacks(), client:
        try:
            _Dispatcher(client, address, backlog, waiting).run()
        except Exception:
            # What Dask raises depends on its version, and on the call that it was in.
            if client.status == "running":
                raise
            raise InputError(
                f"--cluster: the scheduler at {address} has gone. Finished trials are kept: "
                "start it again, and run the same command to resume"
            ) from None


@contextmanager
def _without_dasks_tracebacks() -> Iterator[None]:
    """The client logs a page for each lost connection, which is reported here in a line."""
    logger = logging.getLogger("distributed.client")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before


class _Dispatcher:
    def __init__(self, client: Any, address: str, backlog: Backlog, waiting: Callable[[str], None]) -> None:
        self._client, self._address, self._backlog, self._waiting = client, address, backlog, waiting
        self._threads: dict[str, int] = {}  # by the worker's address
        self._sent: dict[Any, _Sent] = {}  # by future
        self._arrivals: queue.SimpleQueue[tuple[Any, Any]] = queue.SimpleQueue()
        self._called = self._heard = self._spoke = -float("inf")

    def run(self) -> None:
        self._heard = time.monotonic()
        while not self._backlog.is_empty or any(sent.piece for sent in self._sent.values()):
            if time.monotonic() - self._called > _ROLL_CALL_SECONDS:
                self._call_the_roll()
            self._hand_out()
            try:
                self._receive(*self._arrivals.get(timeout=_ROLL_CALL_SECONDS))
            except queue.Empty:
                self._break_silence()

    def _call_the_roll(self) -> None:
        threads = self._client.nthreads()
        for worker in self._threads.keys() - threads.keys():
            self._lose(worker)
        for worker in threads.keys() - self._threads.keys():
            self._send(_Sent(worker, None, alone=True))
        self._threads, self._called = threads, time.monotonic()
        self._backlog.workers = max(1, sum(threads.values()))

    def _hand_out(self) -> None:
        busy = Counter(sent.worker for sent in self._sent.values())
        taken = {sent.worker for sent in self._sent.values() if sent.alone}
        for worker in self._threads.keys() - taken:
            if self._backlog.suspects:  # they come first, and wait for a worker whose threads are all free
                if not busy[worker]:
                    self._send(_Sent(worker, self._backlog.suspects.popleft(), alone=True))
                continue
            for _ in range(self._threads[worker] - busy[worker]):
                if piece := self._backlog.next_piece():
                    self._send(_Sent(worker, piece, alone=False))

    def _send(self, sent: _Sent) -> None:
        call = _Call(_compute_to_bytes, (sent.piece,)) if sent.piece else _Call(package_fingerprint)
        future = self._client.submit(pickle.loads, cloudpickle.dumps(call), workers=[sent.worker], pure=False)
        self._sent[future] = sent
        future.add_done_callback(self._fetch)

    def _fetch(self, future: Any) -> None:
        """On another thread, since fetching from a worker that has just died waits until the future is cancelled."""
        try:
            self._arrivals.put((future, future.result()))
        except BaseException as error:
            self._arrivals.put((future, error))

    def _receive(self, future: Any, value: Any) -> None:
        if not (sent := self._sent.get(future)):  # given up with its worker
            return
        if isinstance(value, distributed.KilledWorker) or future.cancelled():
            self._lose(sent.worker)
            self._threads.pop(sent.worker, None)  # if it is back at the same address, it is checked like a new one
            self._called = -float("inf")
            return
        del self._sent[future]
        if not sent.piece:
            _check_version(sent.worker, value)
        elif isinstance(value, BaseException):
            raise value
        else:
            self._backlog.finish(pickle.loads(value), sent.piece)
            self._heard = self._spoke = time.monotonic()

    def _lose(self, worker: str) -> None:
        lost = {future: sent.piece for future, sent in self._sent.items() if sent.worker == worker}
        if methods := sorted({job.recipe["method"] for piece in lost.values() if piece for job in piece.jobs}):
            self._waiting(f"Lost worker {worker} while it ran {', '.join(methods)}")
            self._spoke = -float("inf")
        for future, piece in lost.items():
            del self._sent[future]
            future.cancel()
            if piece:
                self._backlog.lose(piece)

    def _break_silence(self) -> None:
        now = time.monotonic()
        if now - self._spoke < _SILENCE_SECONDS:
            return
        if not self._threads:
            self._waiting(f"Waiting for workers: the scheduler at {self._address} has none. Ctrl-C stops the run")
        elif now - self._heard > _SILENCE_SECONDS:
            busy = sorted({sent.worker for sent in self._sent.values()})
            named = ", ".join(busy[:3]) + (f" and {len(busy) - 3} more" if len(busy) > 3 else "")
            self._waiting(f"Waiting for {named}: no trial has come back for {now - self._heard:.0f} s")
        else:
            return
        self._spoke = now


def _compute_to_bytes(piece: Unit) -> bytes:
    return pickle.dumps(compute(piece))


def _check_version(worker: str, fingerprint: str | BaseException) -> None:
    if fingerprint == package_fingerprint():
        return
    if isinstance(fingerprint, ModuleNotFoundError) and fingerprint.name == "sbl_experiments":
        cause = "has no sblx"
    else:
        cause = "has another version of sblx, or other code under the same number"
    version = metadata.version("sbl-experiments")
    raise InputError(f"--cluster: worker {worker} {cause}; install this sblx ({version}) there, and restart it")
