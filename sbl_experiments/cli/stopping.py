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
    except (KeyboardInterrupt, Exception) as error:
        # One that lands in the import of a compiled library comes out as the cause of another error.
        interrupt: BaseException | None = error
        while interrupt is not None and not isinstance(interrupt, KeyboardInterrupt):
            interrupt = interrupt.__cause__ or interrupt.__context__
        if interrupt is None:
            raise
        print(f"\nStopped. {advice}", file=sys.stderr)
        raise typer.Exit(128 + (interrupt.args or [signal.SIGINT])[0]) from None
