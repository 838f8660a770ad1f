"""Remove stored trials, on request only."""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from sbl_experiments.experiments.execution import locked
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.store import Run


def clean(folder: Path, errors: bool) -> int:
    """Remove the trials that no point and method of the last run's config uses; return how many.

    With `errors`, remove the `error` rows instead, so that the next run tries them again.
    """
    Results.open(folder)  # before the lock, which would create a mistyped folder
    with locked(folder):
        results = Results.open(folder)
        if errors:
            return results.store.remove(_without_errors)
        # The last run may have been of some methods only, and the others are not stale for that.
        current = {cell.key for cell in results.cells} | set(results.replan(tuple(results.config_labels)).jobs)
        return results.store.remove(lambda run: [run] if run.key in current else [])


def _without_errors(run: Run) -> list[Run]:
    sound = pc.not_equal(run.table["status"], "error").to_numpy()
    stretches = np.flatnonzero(np.diff(sound, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [Run(run.key, run.start + first, run.start + last, run.table[first:last]) for first, last in stretches]
