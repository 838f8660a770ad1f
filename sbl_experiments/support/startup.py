"""A quicker start and end for the processes that are ours: the command line and its workers."""

import atexit
import gc


def collect_rarely() -> None:
    """Importing makes a great many objects that never die. The collector would scan them again and again."""
    gc.set_threshold(200_000, 10, 10)
    atexit.register(gc.freeze)
