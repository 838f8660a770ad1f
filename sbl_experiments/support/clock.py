"""CPU time, also where its clock is coarse: on Windows it ticks every 16 ms, so a quick batch would read 0."""

import threading
import time
from collections.abc import Callable
from functools import cache

_FINE_SECONDS = 1e-3
_LONGEST_TICK_SECONDS = 0.05


class CpuTimer:
    """Starts when it is made. It times work on one thread."""

    def __init__(self) -> None:
        # A Dask worker runs several pieces in one process, each on a thread.
        self._clock = time.process_time if threading.current_thread() is threading.main_thread() else time.thread_time
        self._tick = _tick(self._clock)
        self._wall, self._cpu = time.perf_counter(), self._clock()

    def seconds(self) -> float:
        """On a coarse clock, the time that has passed, up to the most that the clock allows to have been CPU time."""
        cpu, wall = self._clock() - self._cpu, time.perf_counter() - self._wall
        return cpu if self._tick < _FINE_SECONDS else min(wall, cpu + self._tick)


@cache
def _tick(clock: Callable[[], float]) -> float:
    """Measured, since Windows reports 100 ns."""
    first, deadline = clock(), time.perf_counter() + _LONGEST_TICK_SECONDS
    while time.perf_counter() < deadline:
        if step := clock() - first:
            return step
    return _LONGEST_TICK_SECONDS
