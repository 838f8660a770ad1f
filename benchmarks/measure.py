"""Clocks and gauges."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
SBLX = [sys.executable, "-m", "sbl_experiments"]


def timed(work: Callable[[], Any], budget: float = 0.15) -> tuple[Any, float]:
    """The result and the least CPU seconds. Work is repeated for `budget` seconds; compile before calling this."""
    times: list[float] = []
    while sum(times) < budget:
        began = time.process_time()
        result = work()
        times.append(time.process_time() - began)
    return result, min(times)


def timed_each(work: Callable[[int], Any], trials: int, budget: float) -> tuple[list[Any], float]:
    """Results for as many of the first trials as fit in the budget, after a warm-up, and the seconds for one."""
    work(0)
    results, began = [], time.process_time()
    while len(results) < trials and time.process_time() - began < budget:
        results.append(work(len(results)))
    return results, (time.process_time() - began) / len(results)


def peak_megabytes(work: Callable[[], Any]) -> float:
    """What the work allocates through Python, NumPy and Numba, beyond what the process already holds."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def command_cost(command: Sequence[Any], **options: Any) -> tuple[float, float]:
    """A command's wall seconds, and the peak megabytes of its largest process."""
    # A child's peak includes its parent's at the fork, so a small process starts the command.
    launcher = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    seconds, megabytes = subprocess.check_output(
        [sys.executable, "-c", launcher, *map(str, command)], **options
    ).split()
    return float(seconds), float(megabytes)
