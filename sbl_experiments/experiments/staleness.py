"""Which of a result folder's methods would be computed afresh by a run today."""

from sbl_experiments.experiments.own.ledger import Ledger
from sbl_experiments.experiments.own.reads import path_digest
from sbl_experiments.experiments.results import Results
from sbl_experiments.support.errors import InputError


def changed_since_run(results: Results) -> list[str]:
    """The methods whose code or files have changed since the run. No user's code is imported to find out."""
    stale, ledger = [], Ledger(results.folder)
    for label in results.labels:
        if label in results.user_files:
            files = {results.folder / path: known for path, known in results.user_files[label].items()}
            changed = any(path.exists() and path_digest(path) != known for path, known in files.items())
            changed |= any(map(ledger.has_changed, {cell.key for cell in results.cells_of(label)}))
        else:
            then = {cell.code for cell in results.cells_of(label)}
            try:
                changed = then != {cell.code for cell in results.replan((label,)).cells}
            except InputError:  # it can run nowhere now
                changed = any(then)
        if changed:
            stale.append(label)
    return stale
