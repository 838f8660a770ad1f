"""Locks between processes, where the file system has them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout


class Busy(BaseException):
    """Another process holds the lock. It is no `Exception`, so that it never passes for a method's failure."""


@contextmanager
def exclusive(path: Path, wait_seconds: float = 0) -> Iterator[bool]:
    """Hold the lock at `path`, which dies with its process, or raise `Busy`.

    Gives False where no lock can be had: on a file system that lacks them, or on a file that is not ours to open.
    """
    # A marker file in place of a real lock would outlive a killed run, and block the next.
    lock = FileLock(path, mode=0o666, fallback_to_soft=False)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.acquire(timeout=wait_seconds, poll_interval=0.02))
        except Timeout:
            raise Busy from None
        except (OSError, NotImplementedError):
            pass
        yield lock.is_locked
