"""A quicker start and end for the processes that are ours: the command line and its workers."""

import atexit
import gc


def collect_rarely() -> None:
    """Importing makes a million objects that never die, and the collector would scan them over and over, and at exit."""
    gc.set_threshold(200_000, 10, 10)
    atexit.register(gc.freeze)
