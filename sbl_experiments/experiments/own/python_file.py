"""Code in a Python file: `mine.py:estimate` or `package.module:function`."""

import ast
import importlib
import importlib.util
import inspect
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sbl_experiments.experiments.own.code import Code, Files, Loaded
from sbl_experiments.experiments.own.dependencies import data_files, hidden_reads, surroundings
from sbl_experiments.experiments.own.imports import Imports
from sbl_experiments.support.errors import InputError, unknown
from sbl_experiments.support.fingerprint import local_sources


@dataclass(frozen=True, eq=False, kw_only=True)
class PythonFile(Code):
    """With its local modules, and the files that importing it reads."""

    file: str  # from `files.root`

    @staticmethod
    def find(name: str, folder: Path, working_folder: Path) -> "PythonFile":
        """Import it, with paths relative to `folder`."""
        place, _, function = name.rpartition(":")
        file, root, installed = locate(place, folder)
        relative = file.relative_to(root).as_posix()
        try:
            # Reading the source finds imports inside functions, and importing it finds those that are computed.
            sources = local_sources(file, root, packages=True, only=place.partition(".")[0] if installed else None)
            first = _import(root, relative, function, working_folder)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"cannot import {place}: {cause}; it must import on its own") from None
        modules = {root / source for source in sources} | set(first.imports.files)
        libraries, texts = _mentions(modules)
        libraries -= {part.removesuffix(".py") for module in modules for part in module.parts[-2:]}
        paths = modules | set(first.reads.files) | data_files(texts, (working_folder, file.parent))
        return PythonFile(
            name=function,
            file=relative,
            files=Files.of(root, paths),
            surroundings=surroundings(libraries, texts),
            unseen=first.reads.unseen or hidden_reads(libraries),
            working_folder=working_folder,
        )

    def load(self) -> Loaded:
        return _import(self.files.usable_root(), self.file, self.name, self.working_folder)

    def entry_point(self) -> tuple[str, str]:
        return self.file, f":{self.name}"


def locate(place: str, folder: Path) -> tuple[Path, Path, bool]:
    """The module's file, the folder that its imports start from, and whether it is an installed package."""
    if place.endswith((".py", ".m")):
        file = (folder / Path(place.replace("\\", "/")).expanduser()).resolve()
        if not file.is_file():
            raise InputError(f"there is no file {file}; give its path relative to the config")
        return file, file.parent, False
    if all(part.isidentifier() for part in place.split(".")):
        roots = [(folder.resolve(), False), (Path.cwd(), False)]
        if (spec := importlib.util.find_spec(place.partition(".")[0])) and spec.origin:
            roots.append((Path(spec.origin).parents[bool(spec.submodule_search_locations)], True))
        for root, installed in roots:
            for file in (root / f"{place.replace('.', '/')}.py", root.joinpath(*place.split("."), "__init__.py")):
                if file.is_file():
                    return file, root, installed
    raise InputError(f"there is no module {place!r} beside the config or installed; a file's name must end in .py")


def _import(root: Path, file: str, name: str, working_folder: Path) -> Loaded:
    loaded = Loaded(root, Imports([str(root)], working_folder if working_folder.is_dir() else root))
    importlib.invalidate_caches()
    with loaded.running():
        if "/" in file:
            module = importlib.import_module(file.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
        else:
            # Under a name of its own, since a file may be called signal.py.
            spec: Any = importlib.util.spec_from_file_location(f"sblx_method_{Path(file).stem}", root / file)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
    loaded.target = getattr(module, name, None)
    if not callable(loaded.target):
        names = [other for other, value in vars(module).items() if inspect.isfunction(value) or inspect.isclass(value)]
        raise InputError(f"{file}: {unknown('function', name, names)}")
    return loaded


def _mentions(modules: set[Path]) -> tuple[set[str], set[str]]:
    """The top-level names that these files import, and their strings."""
    libraries, texts = set(), set()
    for node in (node for module in modules for node in ast.walk(ast.parse(module.read_bytes()))):
        if isinstance(node, ast.Import):
            libraries |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            libraries.add(node.module.partition(".")[0])
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.add(node.value)
    return libraries, texts
