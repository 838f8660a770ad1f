"""A result folder's `manifest.json`: what the last run asked for, and with what."""

import json
import os
import platform
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.plan import Cell, Plan
from sbl_experiments.experiments.store import FORMAT_VERSION, check_format
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import relative_path, write_atomically

_LIBRARIES = ("sbl-experiments", "numpy", "scipy", "numba", "joblib", "pyarrow")


class UnreadableManifest(InputError):
    """It is absent or damaged."""


def write_manifest(folder: Path, plan: Plan, trials: list[int], user_files: dict[str, dict[str, str]]) -> None:
    """Record a plan, with the trials asked for at each point."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "versions": {"python": platform.python_version()} | {name: metadata.version(name) for name in _LIBRARIES},
        "hardware": hardware(),
        "config_folder": relative_path(plan.folder, folder),
        "config_file": plan.file and plan.file.name,
        "config": plan.config.model_dump(mode="json"),
        "scenario_at_first_point": next(iter(plan.jobs.values())).recipe["scenario"],
        "options_at_first_point": {
            cell.label: plan.jobs[cell.key].recipe["options"] for cell in reversed(plan.cells) if cell.key
        },
        "trials": trials,
        "user_files": user_files,
    }
    # A line for each array and for each cell keeps the file short enough to read.
    lists = {"sensor_positions": _sensor_positions(plan), "cells": [asdict(cell) for cell in plan.cells]}
    text = json.dumps(manifest, indent=1)[:-2]
    for name, entries in lists.items():
        text += f',\n "{name}": [' + ",".join(f"\n  {json.dumps(entry)}" for entry in entries) + "\n ]"
    write_atomically(folder / "manifest.json", f"{text}\n}}\n".encode())


def _sensor_positions(plan: Plan) -> list[dict[str, Any]]:
    """Each array that is used, with the points that use it."""
    arrays: dict[bytes, dict[str, Any]] = {}
    for point, scenario in {cell.point: plan.jobs[cell.key].scenario for cell in plan.cells if cell.key}.items():
        if (positions := plan.task.sensor_positions(scenario)) is not None:
            entry = arrays.setdefault(positions.tobytes(), {"points": [], "wavelengths": positions.tolist()})
            entry["points"].append(point)
    return list(arrays.values())


def read_manifest(folder: Path) -> dict[str, Any]:
    """The fields of `Results` that the manifest holds."""
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
        check_format(manifest["format_version"], path)
        if manifest["format_version"] == 1:  # it did not name its config, but the folder is named after it
            names = (folder.resolve().name + suffix for suffix in (".yaml", ".yml"))
            found = (name for name in names if (folder / manifest["config_folder"] / name).exists())
            manifest["config_file"] = next(found, None)
        return {
            "config_file": manifest["config_file"] and folder / manifest["config_folder"] / manifest["config_file"],
            "config": Config.parse(manifest["config"]),
            "config_folder": folder / manifest["config_folder"],
            "cells": [Cell(**cell | {"given": tuple(cell["given"])}) for cell in manifest["cells"]],
            "trials": manifest["trials"],
            "user_files": manifest["user_files"],
        }
    except OSError:
        raise UnreadableManifest(
            f"{folder} holds no results; give a folder that `sblx run` wrote, as results/NAME"
        ) from None
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        raise UnreadableManifest(
            f"{path} is damaged; run the config again, which rewrites it and keeps the trials"
        ) from None


def hardware() -> dict[str, Any]:
    """The processor and system, without the machine's name."""
    info = Path("/proc/cpuinfo")
    names = (
        [line for line in info.read_text("utf-8").splitlines() if line.startswith("model name")]
        if info.exists()
        else []
    )
    processor = names[0].partition(":")[2].strip() if names else platform.processor()
    return {"processor": processor, "cores": os.cpu_count(), "system": f"{platform.system()} {platform.machine()}"}
