"""A result folder: its manifest says which stored trials are current, and the summary follows from those."""

import json
import os
import platform
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.plan import Cell, Plan, make_plan, method_labels
from sbl_experiments.experiments.store import (
    FORMAT_VERSION,
    Store,
    answered,
    check_format,
    trial_schema,
    with_constants,
)
from sbl_experiments.experiments.tasks.base import Task
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.experiments.user_method import UserMethod
from sbl_experiments.support.errors import InputError, unknown
from sbl_experiments.support.files import write_atomically
from sbl_experiments.support.fingerprint import digest

DERIVED_FILES = ("summary.parquet", "summary.csv", "summary.tex", "claims.parquet", "claims.csv")
_LIBRARIES = ("sbl-experiments", "numpy", "scipy", "numba", "joblib", "pyarrow")


@dataclass
class Results:
    """What the last run in `folder` asked for, and the trials stored for it."""

    folder: Path
    config: Config
    config_folder: Path
    cells: list[Cell]
    trials: list[int]  # asked for at each point
    user_files: dict[str, dict[str, str]]  # for each user's function, its files' digests by path from `folder`

    @staticmethod
    def of_plan(plan: Plan, folder: Path, trials: int) -> "Results":
        """For a run that is about to start, with this many trials at each point."""
        solvers = {cell.label: plan.jobs[cell.key].solver for cell in plan.cells if cell.key}
        user_files = {
            label: {_relative(solver.root / name, folder): digest(source) for name, source in solver.sources.items()}
            for label, solver in solvers.items()
            if isinstance(solver, UserMethod)
        }
        return Results(folder, plan.config, plan.folder, plan.cells, [trials] * (plan.cells[-1].point + 1), user_files)

    @staticmethod
    def open(folder: str | Path) -> "Results":
        """Read the manifest."""
        folder = Path(folder)
        path = folder / "manifest.json"
        try:
            manifest = json.loads(path.read_bytes())
            check_format(manifest["format_version"], path)
            cells = [Cell(**cell | {"given": tuple(cell["given"])}) for cell in manifest["cells"]]
            config = Config.parse(manifest["config"])
            return Results(
                folder, config, folder / manifest["config_folder"], cells, manifest["trials"], manifest["user_files"]
            )
        except OSError:
            raise InputError(
                f"{folder} holds no results; give a folder that `sblx run` wrote, as results/NAME"
            ) from None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise InputError(
                f"{path} is damaged; run the config again, which rewrites it and keeps the trials"
            ) from None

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
        return make_plan(self.config, self.config_folder, labels or tuple(self.labels))

    def stale_labels(self) -> list[str]:
        """The methods whose code or weights have changed since the run. No user's code is imported to find out."""
        stale = []
        for label in self.labels:
            if label in self.user_files:
                files = {self.folder / path: known for path, known in self.user_files[label].items()}
                changed = any(path.is_file() and digest(path.read_bytes()) != known for path, known in files.items())
            else:
                then = {cell.code for cell in self.cells_of(label)}
                try:
                    changed = then != {cell.code for cell in self.replan((label,)).cells}
                except InputError:  # it can run nowhere now
                    changed = any(then)
            stale += [label] * changed
        return stale

    def saved_table(self, name: str) -> pd.DataFrame | None:
        """What `write_table` wrote, if it did."""
        path = self.folder / f"{name}.parquet"
        try:
            return pd.read_parquet(path) if path.exists() else None
        except (pa.ArrowInvalid, OSError):
            raise InputError(f"{path} is damaged; run the config again") from None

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
        if not self.store.folder.exists() and (self.folder / "summary.parquet").exists():
            return ""
        asked, missing = (
            sum(self.trials[cell.point] for cell in self.cells if cell.key),
            sum(map(self.missing, self.cells)),
        )
        return f"{asked - missing:,} of {asked:,} trials are stored" if missing else ""

    def rows(self, cell: Cell) -> pa.Table:
        """The cell's current trials."""
        return self.store.read(cell.key, self.trials[cell.point], trial_schema(self.task))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row a cell. A folder whose shards were left behind, as in a checkout, gives its saved summary."""
        if not self.store.folder.exists() and (saved := self.saved_table("summary")) is not None:
            return saved
        return pd.DataFrame([self._summarise(cell) for cell in self.cells])

    def write_manifest(self, plan: Plan) -> None:
        """Record what is asked for, and with what."""
        manifest = {
            "format_version": FORMAT_VERSION,
            "versions": {"python": platform.python_version()} | {name: metadata.version(name) for name in _LIBRARIES},
            "hardware": hardware(),
            "config_folder": _relative(self.config_folder, self.folder),
            "config": self.config.model_dump(mode="json"),
            "scenario_at_first_point": next(iter(plan.jobs.values())).recipe["scenario"],
            "options_at_first_point": {
                cell.label: plan.jobs[cell.key].recipe["options"] for cell in reversed(self.cells) if cell.key
            },
            "trials": self.trials,
            "user_files": self.user_files,
        }
        # A line for each cell keeps the file short enough to read.
        head = json.dumps(manifest, indent=1)[:-2]
        cells = ",\n".join("  " + json.dumps(asdict(cell)) for cell in self.cells)
        write_atomically(self.folder / "manifest.json", f'{head},\n "cells": [\n{cells}\n ]\n}}\n'.encode())

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        """As parquet, and as CSV for spreadsheets."""
        table.attrs["format_version"] = FORMAT_VERSION
        write_atomically(self.folder / f"{name}.parquet", table.to_parquet(index=False))
        inert = table.map(_inert).rename(columns=_inert)
        write_atomically(self.folder / f"{name}.csv", inert.to_csv(index=False).encode())

    def _summarise(self, cell: Cell) -> dict[str, Any]:
        table = self.rows(cell)
        rows = answered(table)
        row = {
            "method": cell.label,
            **cell.coordinates,
            "trials": len(table),
            "failures": len(table) - len(rows["trial"]),
        }
        row["unresolved"] = pc.sum(pc.equal(table["status"], "unresolved"), min_count=0).as_py()
        errors = table["message"].filter(pc.equal(table["status"], "error"))
        del table  # a million rows are worth not holding twice
        for metric in self.task.metrics.values():
            row |= zip(metric.columns, metric.interval(rows), strict=True)
            for bound in metric.bounds:
                variances = rows[bound.variance_column]
                row[bound.column] = np.sqrt(variances.mean()) if len(variances) else np.nan
        return row | {
            "iterations": rows["iterations"].mean() if len(rows["trial"]) else np.nan,
            "trials_asked": 0 if cell.skipped else self.trials[cell.point],
            "given": ", ".join(cell.given),
            "skipped": cell.skipped,
            "first_error": errors[0].as_py() if len(errors) else "",
        }


def load_trials(result_dir: str | Path) -> pd.DataFrame:
    """The trials that the last run in this folder asked for and stored: a row for each method, point and trial."""
    results = Results.open(result_dir)
    results.require_trials()
    tables = [with_constants(results.rows(cell), {"method": cell.label, **cell.coordinates}) for cell in results.cells]
    return pa.concat_tables(tables).to_pandas()


def hardware() -> dict[str, Any]:
    """The processor and system, without the machine's name."""
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    processor = names[0].partition(":")[2].strip() if names else platform.processor()
    return {"processor": processor, "cores": os.cpu_count(), "system": f"{platform.system()} {platform.machine()}"}


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _inert(value: Any) -> Any:
    """Spreadsheets run text that starts like a formula; after an apostrophe it stays text."""
    return "'" + value if isinstance(value, str) and value.lstrip()[:1] in tuple("=+-@") else value
