"""From a name in a config to a user's code, and from that to a method of a task."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from sbl_experiments.experiments.own.code import Code
from sbl_experiments.experiments.own.matlab_file import MatlabFile
from sbl_experiments.experiments.own.method import OwnMethod
from sbl_experiments.experiments.own.python_file import PythonFile, locate
from sbl_experiments.experiments.own.session import SessionCode, in_session

# Code under a folder that has this file was kept with some results, and finds its data files from there.
KEPT_INDEX = "kept.json"
# "module:class" in this package, by task.
_ADAPTERS = {
    "doa": "directions:OwnDirections",
    "wideband": "directions:OwnWideband",
    "recovery": "recovery:OwnRecovery",
}


def names_code(name: str) -> bool:
    """Whether a name in a config is that of a user's code, and not of a built-in method."""
    return ":" in name or name.endswith(".m")


def find_code(name: str, folder: Path) -> Code:
    """Python code is imported. Paths are relative to `folder`."""
    return replace(_find(name, folder), listed_as=name)


def _find(name: str, folder: Path) -> Code:
    if in_session(name):
        return SessionCode.find(name)
    if name.endswith(".m"):
        return MatlabFile.find(name, folder)
    file = locate(name.rpartition(":")[0], folder)[0]
    kept = (parent for parent in file.parents if (parent / KEPT_INDEX).is_file())
    return PythonFile.find(name, folder, next(kept, Path.cwd()))


def own_method(task: str, code: Code, options: dict[str, Any], folder: Path) -> OwnMethod:
    """The code as a method of that task, with the options of a config in `folder`."""
    module, _, attribute = _ADAPTERS[task].partition(":")
    return getattr(import_module(f"{__package__}.{module}"), attribute).of(code, options, folder)
