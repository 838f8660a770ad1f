"""A user's own function as a method: `mine.py:estimate` or `package.module:function`."""

import atexit
import importlib
import importlib.util
import inspect
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import Field

from sbl_experiments.experiments.user_imports import Imports
from sbl_experiments.support.errors import InputError, SettingError, unknown
from sbl_experiments.support.files import write_atomically
from sbl_experiments.support.fingerprint import digest, local_sources
from sbl_experiments.support.solver import Card, Solver


class _Loaded(NamedTuple):
    function: Callable[..., Any]
    signature: inspect.Signature
    imports: Imports


_loaded: dict[tuple[Path, str, str], _Loaded] = {}


class UserMethod(Solver):
    """It carries the source of its local modules, so that a worker on another machine can run it."""

    card: ClassVar[Card] = Card("A user's function", "")
    batched: ClassVar[bool] = False

    function: str
    options: dict[str, Any]
    root: Path = Field(exclude=True)
    file: str = Field(exclude=True)
    sources: dict[str, bytes] = Field(exclude=True, repr=False)  # by path from `root`, which a few may lie outside
    code: str = Field(exclude=True)

    @staticmethod
    def find(name: str, folder: Path) -> "UserMethod":
        """Import the function, with paths relative to `folder`. It has no options yet."""
        place, _, function = name.rpartition(":")
        file, root, installed = _locate(place, folder)
        relative = file.relative_to(root).as_posix()
        try:
            # Reading the source finds imports inside functions, and importing it finds those that are computed.
            sources = local_sources(file, root, packages=True, only=place.partition(".")[0] if installed else None)
            loaded = _import(root, relative, function)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"cannot import {place}: {cause}; it must import on its own") from None
        sources |= {Path(os.path.relpath(path, root)).as_posix(): path.read_bytes() for path in loaded.imports.files}
        code = digest({path: digest(source) for path, source in sources.items()})
        _loaded[root, function, code] = loaded
        return UserMethod(function=function, options={}, root=root, file=relative, sources=sources, code=code)

    def with_options(self, options: dict[str, Any], offered: tuple[str, ...]) -> "UserMethod":
        """Check that the function takes these options, and needs no more than they and the `offered` names give."""
        _check_signature(self.load().signature, self.function, options, offered)
        return self.model_copy(update={"options": options})

    def fingerprint(self, problem: Any) -> str:
        return self.code

    def obstacle(self, problem: Any) -> str | None:
        """A function declares no needs: where it cannot apply, it raises."""
        return None

    def call(self, first: tuple[Any, ...], offered: Mapping[str, Callable[[], Any]]) -> Any:
        """One trial."""
        function, signature, imports = self.load()
        named = {name: make() for name, make in offered.items() if name in signature.parameters}
        with imports.active():
            return function(*first, **(named | deepcopy(self.options)))

    def load(self) -> _Loaded:
        """Import it, once in a process."""
        if (key := (self.root, self.function, self.code)) not in _loaded:
            root, carried = self.root, {name: text for name, text in self.sources.items() if name[:3] != "../"}
            if not all((root / name).is_file() and (root / name).read_bytes() == carried[name] for name in carried):
                # Another machine, or an edit since the run began: the results must come from the fingerprinted code.
                root = Path(tempfile.mkdtemp(prefix="sblx-"))
                atexit.register(shutil.rmtree, root, ignore_errors=True)
                for name, text in carried.items():
                    write_atomically(root / name, text)
            _loaded[key] = _import(root, self.file, self.function)
        return _loaded[key]


def _import(root: Path, file: str, name: str) -> _Loaded:
    imports = Imports(root)
    importlib.invalidate_caches()
    with imports.active():
        if "/" in file:
            module = importlib.import_module(file.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
        else:
            # Under a name of its own, since a file may be called signal.py.
            spec: Any = importlib.util.spec_from_file_location(f"sblx_method_{Path(file).stem}", root / file)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
    function = getattr(module, name, None)
    if not callable(function):
        names = [other for other, value in vars(module).items() if inspect.isfunction(value)]
        raise InputError(f"{file}: {unknown('function', name, names)}")
    return _Loaded(function, inspect.signature(function), imports)


def _locate(place: str, folder: Path) -> tuple[Path, Path, bool]:
    """The module's file, the folder that its imports start from, and whether it is an installed package."""
    if place.endswith(".py"):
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


def _check_signature(
    signature: inspect.Signature, name: str, options: dict[str, Any], offered: tuple[str, ...]
) -> None:
    parameters = signature.parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        for option in options.keys() - parameters.keys():
            raise SettingError((option,), unknown(f"option of {name}", option, list(parameters)[2:]))
    try:
        signature.bind(None, None, **(dict.fromkeys(parameters.keys() & set(offered)) | options))
    except TypeError as error:
        raise InputError(
            f"cannot call {name}{signature}: {error}. It gets two arguments, then the config's options "
            f"and any of these that it names: {', '.join(offered) or 'none'}"
        ) from None
