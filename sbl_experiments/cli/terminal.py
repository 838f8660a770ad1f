"""Progress and tables. Users' text is printed as it is, never as markup."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

from rich import progress
from rich.console import Console

from sbl_experiments.experiments.execution import Listener
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.tables import cell_text, tables

_LINE_SECONDS = 5.0


class TerminalListener(Listener):
    """A bar with the time left on a terminal, and a plain line now and then elsewhere."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._bar: progress.Progress | None = None
        self._began = self._printed = 0.0
        self._done = self._total = 0
        self._first: tuple[float, int] | None = None

    def notice(self, text: str) -> None:
        print(text, flush=True)

    def begin(self, missing: int, stored: int) -> None:
        self.notice(f"{self._name}: {missing:,} trials to compute, {stored:,} already stored")
        self._done, self._total, self._first = 0, missing, None
        self._began = self._printed = time.monotonic()
        if missing and sys.stderr.isatty():
            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
            self._bar = progress.Progress(*columns, "left", console=Console(stderr=True), transient=True)
            self._bar.add_task("", total=missing)
            self._bar.start()

    def advance(self, trials: int) -> None:
        self._done += trials
        now = time.monotonic()
        if self._bar:
            self._bar.advance(self._bar.task_ids[0], trials)
        elif self._first is None and self._done < self._total:
            # The first result waits for the workers to start and compile, so the pace is measured from here.
            self._first, self._printed = (now, self._done), now
        elif now - self._printed > _LINE_SECONDS or self._done == self._total:
            self._printed = now
            since, done_then = self._first or (self._began, 0)
            left = (now - since) * (self._total - self._done) / (self._done - done_then)
            print(f"  {self._done / self._total:4.0%} after {now - self._began:.0f} s, {left:.0f} s left", flush=True)

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def print_table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns, never cut short."""
    lines = [[cell_text(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in [lines[0], ["-" * width for width in widths], *lines[1:]]:
        print("  ".join(text.ljust(width) for text, width in zip(line, widths, strict=True)).rstrip())


def print_results(results: Results) -> None:
    """The plotted metrics, then what was skipped or failed."""
    summary = results.summary
    for caption, header, lines in tables(results):
        print(f"\n{caption}")
        print_table(header, lines)
    print()
    for label, rows in summary[summary["skipped"] != ""].groupby("method", sort=False):
        print(f"Skipped {label} at {len(rows)} of {len(results.trials)} points: it {rows['skipped'].iloc[0]}")
    for label, rows in summary[summary["failures"] > 0].groupby("method", sort=False):
        print(f"{label} failed in {rows['failures'].sum():,} trials; the first: {rows['first_error'].iloc[0]}")
    if summary["failures"].any():
        print(f"Editing a method runs it again. To retry it unchanged: sblx clean {results.folder} --errors")
