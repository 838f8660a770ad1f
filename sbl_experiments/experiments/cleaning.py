"""Remove stored trials, on request only."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from sbl_experiments.experiments.execution import locked
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.saved_tables import remove_tables
from sbl_experiments.experiments.store import Run


class Removal(NamedTuple):
    """Trials of one method that would go for one reason."""

    label: str
    reason: str
    trials: int


def clean(folder: Path, errors: bool, agreed: Callable[[list[Removal]], bool]) -> int:
    """Remove the trials that no point and method of the last run's config uses, once `agreed`; return how many.

    With `errors`, remove the `error` rows instead, so that the next run tries them again.
    """
    Results.open(folder)  # before the lock, which would create a mistyped folder
    with locked(folder):
        results = Results.open(folder)
        current = set() if errors else _current_keys(results)
        recipes = {key.partition("-")[0] for key in current}

        def keep(run: Run) -> list[Run]:
            if errors:
                return _without_errors(run)
            return [run] if run.key in current else []

        def reason(run: Run) -> str:
            if errors:
                return "errors"
            if run.key.partition("-")[0] in recipes:
                return "from older code or files, or an earlier timing"
            return "the config no longer asks for them"

        doomed: Counter[tuple[str, str]] = Counter()
        for run in results.store.runs():
            kept = sum(len(part.table) for part in keep(run))
            doomed[run.table["method"][0].as_py(), reason(run)] += len(run.table) - kept
        removals = [Removal(*kind, trials) for kind, trials in sorted(doomed.items()) if trials]
        if not (removals and agreed(removals)):
            return 0
        if errors:  # the run is now unfinished
            remove_tables(folder)
        return results.store.remove(keep)


def _current_keys(results: Results) -> set[str]:
    """The last run may have been of some methods only, and the others are not stale for that."""
    left_out = tuple(label for label in results.config_labels if label not in results.labels)
    return {cell.key for cell in results.cells} | set(results.replan(left_out).jobs if left_out else ())


def _without_errors(run: Run) -> list[Run]:
    sound = pc.not_equal(run.table["status"], "error").to_numpy()
    stretches = np.flatnonzero(np.diff(sound, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [Run(run.key, run.start + first, run.start + last, run.table[first:last]) for first, last in stretches]
