"""A result folder belongs to one experiment. Its config may be edited and run again, but no other may write there."""

from itertools import count
from pathlib import Path
from typing import Any

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.manifest import UnreadableManifest
from sbl_experiments.experiments.plan import Plan
from sbl_experiments.experiments.results import Results
from sbl_experiments.support.errors import InputError


def check_owner(plan: Plan, folder: Path) -> None:
    """Refuse a folder that holds another config's results."""
    held = _held(folder)
    if held is None or _same_source(plan, held) or _experiment(plan.config) == _experiment(held.config):
        return
    owner = f"the config {held.config_file.resolve()}" if held.config_file else "a config given in Python"
    raise InputError(
        f"{folder} holds the results of another experiment, from {owner}. Give this one another name, or its own "
        "--out and --figures. If it is that experiment, moved and edited, give --replace (in Python, replace=True)"
    )


def free_folder(plan: Plan, out: Path) -> Path:
    """For a config with no name: the first of `experiment`, `experiment-2`, ... that is unused or holds the same."""
    folders = (out / ("experiment" if number == 1 else f"experiment-{number}") for number in count(1))
    return next(
        folder
        for folder in folders
        if not (folder / "manifest.json").exists()
        or ((held := _held(folder)) and _experiment(held.config) == _experiment(plan.config))
    )


def _held(folder: Path) -> Results | None:
    try:
        return Results.open(folder)
    except UnreadableManifest:  # there is none, or a run rewrites it
        return None


def _same_source(plan: Plan, held: Results) -> bool:
    file, owner = plan.file and plan.file.resolve(), held.config_file and held.config_file.resolve()
    is_kept_copy = file is not None and file.is_relative_to(held.folder.resolve())
    return file == owner or is_kept_copy


def _experiment(config: Config) -> dict[str, Any]:
    """What is computed, apart from how many times."""
    return config.model_dump(mode="json", include={"task", "seed", "scenario", "sweep", "sweep_mode", "methods"})
