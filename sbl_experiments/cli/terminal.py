"""Progress and tables. Users' text is printed as it is, never as markup."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any

from rich import progress
from rich.console import Console

from sbl_experiments.experiments.execution import Listener
from sbl_experiments.experiments.plan import plotted_metrics
from sbl_experiments.experiments.results import Results

_LINE_SECONDS = 5.0


class TerminalListener(Listener):
    """A bar with the time left on a terminal, and a plain line now and then elsewhere."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._bar: progress.Progress | None = None
        self._began = self._printed = 0.0
        self._done = self._total = 0

    def notice(self, text: str) -> None:
        print(text, flush=True)

    def begin(self, missing: int, stored: int) -> None:
        self.notice(f"{self._name}: {missing:,} trials to compute, {stored:,} already stored")
        self._done, self._total = 0, missing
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
        elif now - self._printed > _LINE_SECONDS or self._done == self._total:
            self._printed = now
            left = (now - self._began) * (self._total / self._done - 1)
            print(f"  {self._done / self._total:4.0%} after {now - self._began:.0f} s, {left:.0f} s left", flush=True)

    def end(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


def cell_text(value: Any) -> str:
    """Three significant digits, and a dash for what does not exist."""
    if isinstance(value, float):
        return "-" if value != value else f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"
    return str(value)


def print_table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns, never cut short."""
    lines = [[cell_text(value) for value in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in [lines[0], ["-" * width for width in widths], *lines[1:]]:
        print("  ".join(text.ljust(width) for text, width in zip(line, widths, strict=True)).rstrip())


def place_of(coordinates: dict[str, Any]) -> str:
    """A point, as `snr_db=10, sensors=8`."""
    return ", ".join(f"{key}={value}" for key, value in coordinates.items() if key != "sweep") or "the only point"


def print_results(results: Results) -> None:
    """The first plotted metric with a row for each method, then what was skipped or failed."""
    metric, summary = results.task.metrics[plotted_metrics(results.config)[0]], results.summary
    keys = list(results.config.sweep)
    panel_keys = ["sweep"] if "sweep" in summary else keys[1:]
    for values, rows in summary.groupby(panel_keys, sort=False) if panel_keys else [((), summary)]:
        x = rows["sweep"].iloc[0] if "sweep" in summary else keys[0] if keys else None
        where = "".join(
            f", {key}={value}" for key, value in zip(keys[1:], values, strict=False) if "sweep" not in summary
        )
        print(f"\n{metric.label}" + (f" against {x}" if x else "") + where)
        if x is None:
            print_table(["method", "value", "95% low", "95% high"], rows[["method", *metric.columns]].values.tolist())
            continue
        lines = [[label, *own[metric.column]] for label, own in rows.groupby("method", sort=False)]
        lines += [[bound.label, *rows.groupby(x, sort=False)[bound.column].first()] for bound in metric.bounds]
        print_table(["method", *map(str, rows[x].unique())], lines)
    print()
    for (label, reason), rows in summary[summary["skipped"] != ""].groupby(["method", "skipped"], sort=False):
        print(f"Skipped {label} at {len(rows)} of {len(results.trials)} points: it {reason}")
    for label, rows in summary[summary["failures"] > 0].groupby("method", sort=False):
        print(f"{label} failed in {rows['failures'].sum():,} trials; the first: {rows['first_error'].iloc[0]}")
