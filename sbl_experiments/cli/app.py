"""`sblx`. Each command imports what it needs when it runs, so that `--help` answers at once."""

import io
import os
import signal
import sys
from types import FrameType
from typing import Annotated

import typer

from sbl_experiments import __version__
from sbl_experiments.cli import estimate, methods, project, recheck, recover, results, run, simulate, train
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.startup import collect_rarely

app = typer.Typer(
    help="Monte Carlo experiments in sparse Bayesian learning: direction finding and sparse recovery.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    project.init,
    run.run,
    results.plot,
    results.compare,
    results.replay,
    simulate.simulate,
    results.clean,
    project.report,
    recheck.recheck,
    methods.methods,
    estimate.estimate,
    recover.recover,
    train.train,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sblx {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _terminate(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt(number)


def main() -> None:
    """Exit with 0 on success, 1 if a method raised, and 2 for bad input."""
    # The matrices are small: more threads only spin, take address space, and spoil timings.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # so that NumPy can reuse what Arrow frees
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows it is cp1252, which has no Greek
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _terminate)
    try:
        app(prog_name="sblx")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("error: out of memory. Stored results are intact; ask for less, or use a larger machine", file=sys.stderr)
        sys.exit(2)
