"""Processes that need the same kernel take turns, so that one compiles it and the others load it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from sbl_experiments.support.locks import Busy, exclusive

# No kernel takes this long to compile, so the lock's holder must have been suspended.
PATIENCE_SECONDS = 60.0
_waits = ContextVar("waits", default=True)


@contextmanager
def turn(lock_file: Path) -> Iterator[None]:
    """Wait for any process that is compiling this kernel. The lock only saves work: compiling without it is safe."""
    with ExitStack() as stack:
        try:
            stack.enter_context(exclusive(lock_file, PATIENCE_SECONDS if _waits.get() else 0))
        except Busy:
            if not _waits.get():
                raise
        yield


@contextmanager
def without_waiting() -> Iterator[None]:
    """Calling a kernel that another process is compiling raises `Busy`, so that the caller can compile another."""
    before = _waits.set(False)
    try:
        yield
    finally:
        _waits.reset(before)
