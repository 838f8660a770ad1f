"""From a config to its cells: one method at one point, with the key that its trials are stored under."""

import csv
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.metrics.view import TIME
from sbl_experiments.experiments.own.alteration import Alteration
from sbl_experiments.experiments.own.code import Code
from sbl_experiments.experiments.own.finding import find_code, names_code, own_method
from sbl_experiments.experiments.own.routine import Routine
from sbl_experiments.experiments.references import check_references, plotted_metrics, with_labels_as_spelt
from sbl_experiments.experiments.sweep import EVERY_METHOD, FUNCTION, settle_columns, swept_points
from sbl_experiments.experiments.tasks.base import Task
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.registry import solver_class
from sbl_experiments.support.errors import InputError, SettingError, unknown
from sbl_experiments.support.fingerprint import digest, module_fingerprint
from sbl_experiments.support.settings import Settings
from sbl_experiments.support.solver import Solver

MAX_CELLS = 20_000
MAX_LABEL_LENGTH = 80


@dataclass(frozen=True)
class Cell:
    """One row of the summary. Cells that compute the same thing share a key."""

    label: str
    name: str
    given: tuple[str, ...]  # the truths that the method is told
    point: int
    coordinates: dict[str, Any]  # the swept keys' values, as numbers or text
    key: str  # "what-how": a digest of the recipe, then one of the code
    skipped: str  # the reason, if the method cannot apply
    no_bound: str = ""  # the reason, if the scenario has no bound

    @property
    def code(self) -> str:
        """The part of the key that an edit changes."""
        return self.key.partition("-")[2]


@dataclass(frozen=True)
class Job:
    """How to compute a key's trials."""

    key: str
    scenario: Settings
    solver: Solver
    recipe: dict[str, Any]

    @property
    def routines(self) -> list[Routine]:
        """The users' code that it runs."""
        return _routines_of(self.solver, self.scenario)


@dataclass(frozen=True)
class Plan:
    """All that a run would compute."""

    config: Config
    folder: Path  # the config's
    cells: list[Cell]
    jobs: dict[str, Job]  # of the cells that are not skipped
    file: Path | None = None  # the config's, if it is in one

    @property
    def task(self) -> Task:
        """The config's task."""
        return task_named(self.config.task)


@dataclass(frozen=True)
class _Entry:
    """A line under `methods`."""

    index: int
    name: str
    label: str
    options: dict[str, Any]


def _routines_of(*parts: Settings) -> list[Routine]:
    values = (value.routine if isinstance(value, Alteration) else value for part in parts for _, value in part)
    return [value for value in values if isinstance(value, Routine)]


def method_labels(config: Config) -> list[str]:
    """In the config's order."""
    return [entry.label for entry in _entries(config)]


def split_labels(text: str) -> tuple[str, ...]:
    """As typed after --methods: a CSV row, so a label with a comma goes in double quotes."""
    return tuple(filter(None, map(str.strip, next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True)))))


def make_plan(config: Config, folder: Path, only: tuple[str, ...] = ()) -> Plan:
    """Check the whole config, and list its cells. `only` keeps the methods with these labels or names."""
    task = task_named(config.task)
    entries = _entries(config)
    labels = [entry.label for entry in entries]
    config = with_labels_as_spelt(config, labels)
    check_references(config, labels)
    chosen = _choose(entries, only)
    points = list(swept_points(config))
    if len(points) * len(chosen) > MAX_CELLS:
        raise SettingError(("sweep",), f"points times methods is past the limit of {MAX_CELLS:,}; split the config")
    # Stored times come from another moment or machine, so a config that plots them never finds them.
    occasion = secrets.token_hex(8) if any(task.metrics[name] is TIME for name in plotted_metrics(config)) else ""
    cells, jobs = [], {}
    solvers: dict[tuple[int, str], Any] = {}
    find = cache(partial(find_code, folder=folder))
    for number, swept in enumerate(points):
        scenario = scenario_at(config, swept, folder, find)
        no_bound = task.why_no_bound(scenario)
        for entry in entries:
            if (identity := (entry.index, repr(_swept_options(entry, swept)))) not in solvers:
                solvers[identity] = _solver(config, entry, swept, folder, find) if entry in chosen else None
        here = {entry.label: solvers[entry.index, repr(_swept_options(entry, swept))] for entry in entries}
        coordinates = _coordinates(config, swept, scenario, here)
        for entry in chosen:
            solver = here[entry.label]
            problem = task.problem(scenario, solver.given())
            recipe = {
                "task": config.task,
                "seed": config.seed,
                "scenario": scenario.model_dump(mode="json"),
                "method": entry.name,
                "options": solver.model_dump(mode="json"),
            }
            skipped, key = solver.refusal(problem) or "", ""
            if not skipped:
                code = [module_fingerprint(type(task).__module__), solver.fingerprint(problem)]
                code += [routine.fingerprint for routine in _routines_of(scenario)]
                key = f"{digest([recipe, occasion])}-{digest(code)}"
                jobs[key] = Job(key, scenario, solver, recipe | {"code": code})
            cells.append(Cell(entry.label, entry.name, solver.given(), number, coordinates, key, skipped, no_bound))
    if not jobs:
        raise SettingError(("methods",), f"no method can run: {cells[0].label} {cells[0].skipped}")
    settle_columns(list({cell.point: cell.coordinates for cell in cells}.values()))
    for key, values in config.sweep.items():
        if key.rpartition(".")[0] == EVERY_METHOD and len(values) > 1 and not only:
            _require_effect(key, cells)
    return Plan(config, folder, cells, jobs)


def _entries(config: Config) -> list[_Entry]:
    entries: dict[str, _Entry] = {}
    for index, line in enumerate(config.methods):
        options = dict(line) if isinstance(line, dict) else {"name": line}
        name = options.pop("name", None)
        if not isinstance(name, str):
            raise SettingError(("methods", index), "give a method's name, or {name: bsbl, label: ..., option: value}")
        label = options.pop("label", name)
        limit = MAX_LABEL_LENGTH if label != name else 1000
        if not (isinstance(label, str) and label.strip() and label.isprintable() and len(label) <= limit):
            raise SettingError(("methods", index, "label"), f"give one line of 1 to {limit} printable characters")
        if label in entries:
            raise SettingError(("methods", index), f"two methods are labelled {label!r}; give one another `label`")
        entries[label] = _Entry(index, name if names_code(name) else name.lower(), label, options)
    return list(entries.values())


def _choose(entries: list[_Entry], only: tuple[str, ...]) -> list[_Entry]:
    chosen: set[int] = set()
    for wish in only:
        matches = [entry.index for entry in entries if entry.label.lower() == wish.lower()]
        matches = matches or [entry.index for entry in entries if entry.name.lower() == wish.lower()]
        if not matches:
            raise InputError("--methods: " + unknown("method of this config", wish, [entry.label for entry in entries]))
        chosen.update(matches)
    return [entry for entry in entries if entry.index in chosen or not only]


def scenario_at(config: Config, swept: Mapping[str, Any], folder: Path, find: Callable[[str], Code]) -> Settings:
    """The scenario at one point of the sweep, for a config in `folder`."""
    task = task_named(config.task)
    values = config.scenario | {key: value for key, value in swept.items() if "." not in key}
    try:
        if values.get(FUNCTION) is not None and FUNCTION in task.scenario.model_fields:
            options = {key.partition(".")[2]: value for key, value in swept.items() if key.startswith(f"{FUNCTION}.")}
            values[FUNCTION] = Alteration.of(values[FUNCTION], options, folder, find)
        return task.scenario_from(values, folder)
    except SettingError as error:
        section = "sweep" if error.path and error.path[0] in swept else "scenario"
        raise SettingError((section, *error.path), error.cause) from None


def _swept_options(entry: _Entry, swept: Mapping[str, Any]) -> dict[str, Any]:
    owners = entry.label, EVERY_METHOD
    return {key.rpartition(".")[2]: value for key, value in swept.items() if key.rpartition(".")[0] in owners}


def _require_effect(key: str, cells: list[Cell]) -> None:
    """Methods that lack a `methods.option` ignore it, so a misspelt one would change nothing."""
    results = defaultdict(set)
    for cell in cells:
        results[cell.label, repr(cell.coordinates | {key: None})].add(cell.key)
    if all(len(keys) == 1 for keys in results.values()):
        cause = f"no method has the option {key.rpartition('.')[2]!r}; `sblx methods NAME` lists a method's options"
        raise SettingError(("sweep", key), cause)


def _solver(
    config: Config,
    entry: _Entry,
    swept: Mapping[str, Any],
    folder: Path,
    find: Callable[[str], Code],
) -> Any:
    varied = _swept_options(entry, swept)
    try:
        if names_code(entry.name):
            return own_method(config.task, find(entry.name), entry.options | varied, folder)
        return solver_class(config.task, entry.name).parse(entry.options | varied).relative_to(folder)
    except SettingError as error:
        if error.path and error.path[0] in varied:
            key = f"{entry.label}.{error.path[0]}"
            if key not in swept:
                key = f"{EVERY_METHOD}.{error.path[0]}"
                if error.cause.startswith(("unknown key", "unknown option")):
                    rest = {other: value for other, value in swept.items() if other != key}
                    return _solver(config, entry, rest, folder, find)
            raise SettingError(("sweep", key), error.cause) from None
        raise SettingError(("methods", entry.index, *error.path), error.cause) from None
    except InputError as error:
        raise SettingError(("methods", entry.index), str(error)) from None


def _coordinates(
    config: Config, swept: Mapping[str, Any], scenario: Settings, solvers: Mapping[str, Any]
) -> dict[str, Any]:
    """Every swept key's value. With separate sweeps the others stand at their defaults, and `sweep` names the key."""
    coordinates = {}
    for key in config.sweep:
        label, _, field = key.rpartition(".")
        coordinates[key] = swept.get(key, getattr(solvers.get(label) if label else scenario, field, None))
    return coordinates | ({"sweep": next(iter(swept))} if config.sweep_mode == "separate" and swept else {})
