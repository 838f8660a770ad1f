"""How a long command ends on Ctrl-C or SIGTERM."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer


@contextmanager
def resumable(advice: str) -> Iterator[None]:
    """Say how to go on, and exit with 128 plus the signal's number, as a shell would."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        print(f"\nStopped. {advice}", file=sys.stderr)
        raise typer.Exit(128 + (interrupt.args or [signal.SIGINT])[0]) from None
