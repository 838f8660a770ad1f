"""A result folder: its manifest says which stored trials are current, and the summary follows from those."""

import warnings
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.manifest import read_manifest
from sbl_experiments.experiments.own.keeping import with_kept_code
from sbl_experiments.experiments.own.ledger import Ledger
from sbl_experiments.experiments.plan import Cell, Plan, make_plan, method_labels
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.saved_tables import saved_table
from sbl_experiments.experiments.store import (
    Store,
    trial_schema,
    with_constants,
)
from sbl_experiments.experiments.summary import as_table, summarise
from sbl_experiments.experiments.tasks.base import Task
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.support.errors import InputError, unknown
from sbl_experiments.support.files import relative_path


@dataclass
class Results:
    """What the last run in `folder` asked for, and the trials stored for it."""

    folder: Path
    config: Config
    config_folder: Path
    cells: list[Cell]
    trials: list[int]  # asked for at each point
    user_files: dict[str, dict[str, str]]  # for each user's function, its files' digests by path from `folder`
    config_file: Path | None = None  # None for a config given in Python

    @staticmethod
    def of_plan(plan: Plan, folder: Path, trials: int) -> "Results":
        """For a run that is about to start, with this many trials at each point."""
        user_files: dict[str, dict[str, str]] = {}
        known_files = cache(lambda routine: routine.known_files)
        for cell in (cell for cell in plan.cells if cell.key):
            for routine in plan.jobs[cell.key].routines:
                files = {relative_path(path, folder): known for path, known in known_files(routine).items()}
                user_files.setdefault(cell.label, {}).update(files)
        return Results(folder, plan.config, plan.folder, plan.cells, [trials] * (plan.cells[-1].point + 1), user_files)

    @staticmethod
    def open(folder: str | Path) -> "Results":
        """Read the manifest."""
        return Results(folder=Path(folder), **read_manifest(Path(folder)))

    @property
    def task(self) -> Task:
        """The config's task."""
        return task_named(self.config.task)

    @property
    def labels(self) -> list[str]:
        """In the config's order."""
        return list(dict.fromkeys(cell.label for cell in self.cells))

    @property
    def config_labels(self) -> list[str]:
        """Also those that the run left out."""
        return method_labels(self.config)

    def cells_of(self, label: str) -> list[Cell]:
        """One method's cells; the label may be in any letter case."""
        exact = [cell for cell in self.cells if cell.label == label]
        if cells := exact or [cell for cell in self.cells if cell.label.lower() == label.lower()]:
            return cells
        raise InputError(f"{self.folder}: {unknown('method', label, self.labels)}")

    @cached_property
    def store(self) -> Store:
        """The shards."""
        return Store(self.folder)

    def replan(self, labels: tuple[str, ...] = ()) -> Plan:
        """The plan again, to replay trials of these methods. This imports any user's function among them."""
        config = with_kept_code(self.config, self.config_folder, self.folder)
        return Ledger(self.folder).as_stored(make_plan(config, self.config_folder, labels or tuple(self.labels)))

    def require_trials(self) -> None:
        """Refuse a folder whose shards were left behind."""
        if not self.store.folder.exists():
            raise InputError(f"{self.folder} holds no trials; `sblx run` its config to compute them")

    def missing(self, cell: Cell) -> int:
        """How many of the cell's trials are still to be computed."""
        return (
            sum(stop - start for start, stop in self.store.missing(cell.key, self.trials[cell.point]))
            if cell.key
            else 0
        )

    def shortfall(self) -> str:
        """For an unfinished run, how much of it is stored; otherwise nothing. No trial is read to find out."""
        if not self.store.folder.exists() and self.is_finished:
            return ""
        asked, missing = (
            sum(self.trials[cell.point] for cell in self.cells if cell.key),
            sum(map(self.missing, self.cells)),
        )
        if missing:
            return f"{asked - missing:,} of {asked:,} trials are stored"
        between_rounds = self.config.precision and not self.is_finished
        return f"{asked:,} trials are stored, and its precision may need more" if between_rounds else ""

    @property
    def is_finished(self) -> bool:
        """The last run came to its end, whatever has become of its shards since."""
        return (self.folder / "summary.parquet").exists()

    def rows(self, cell: Cell) -> pa.Table:
        """The cell's current trials."""
        return self.store.read(cell.key, self.trials[cell.point], trial_schema(self.task))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row a cell. A folder whose shards were left behind, say in a copy, gives its saved summary."""
        if not self.store.folder.exists() and (saved := saved_table(self.folder, "summary")) is not None:
            return saved
        plotted = plotted_metrics(self.config)
        rows = [summarise(self.task, cell, self.rows(cell), self.trials[cell.point], plotted) for cell in self.cells]
        return as_table(self.task, rows, plotted)


def load_trials(result_dir: str | Path) -> pd.DataFrame:
    """The trials that the last run in this folder asked for: a row for each method, point and trial.

    Trials that were stored and have been lost or damaged are an error. An unfinished run gives what it has, with a
    warning and the same words in `attrs["unfinished"]`.
    """
    results = Results.open(result_dir)
    results.require_trials()
    shortfall, damaged = results.shortfall(), results.store.damaged
    if shortfall and (damaged or results.is_finished):
        cause = f"{damaged[0]} is damaged" if damaged else f"a shard is missing from {results.store.folder}"
        raise InputError(f"{cause}, so only {shortfall}; copy it again, or `sblx run` the config to recompute it")
    tables = [with_constants(results.rows(cell), {"method": cell.label, **cell.coordinates}) for cell in results.cells]
    table = pa.concat_tables(tables)
    # With no answer at all there is no telling which columns the scenario uses.
    if pc.any(pc.not_equal(table["status"], "error")).as_py():
        table = table.drop_columns([name for name in table.column_names if table[name].null_count == len(table)])
    trials = table.to_pandas()
    if shortfall:
        trials.attrs["unfinished"] = shortfall
        warnings.warn(f"the run in {results.folder} is unfinished: {shortfall}", stacklevel=2)
    return trials
