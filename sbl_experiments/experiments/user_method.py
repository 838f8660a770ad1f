"""A user's own function as a method: `mine.py:estimate` or `package.module:function`."""

import importlib
import importlib.util
import inspect
import sys
import tempfile
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from sbl_experiments.solvers.base import Card, Solver
from sbl_experiments.support.errors import InputError, SettingError, unknown
from sbl_experiments.support.fingerprint import digest, local_sources

_loaded: dict[str, tuple[Callable[..., Any], set[str]]] = {}


class UserMethod(Solver):
    """It carries the source of its local modules, so that a worker on another machine can run it."""

    card: ClassVar[Card] = Card("A user's function", "")
    batched: ClassVar[bool] = False

    function: str
    options: dict[str, Any]
    root: Path = Field(exclude=True)
    file: str = Field(exclude=True)
    sources: dict[str, bytes] = Field(exclude=True, repr=False)
    code: str = Field(exclude=True)

    @staticmethod
    def find(name: str, options: dict[str, Any], folder: Path, offered: tuple[str, ...]) -> "UserMethod":
        """Import the function, with paths relative to `folder`, and check that it takes these options."""
        place, _, function = name.rpartition(":")
        file, root, installed = _locate(place, folder)
        try:
            sources = local_sources(file, root, packages=True, only=place.partition(".")[0] if installed else None)
            code = digest({path: digest(source) for path, source in sources.items()})
            relative = file.relative_to(root).as_posix()
            method = UserMethod(
                function=function, options=options, root=root, file=relative, sources=sources, code=code
            )
            signature = inspect.signature(method._load()[0])
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(
                f"cannot import {place}: {type(error).__name__}: {error}; it must import on its own"
            ) from None
        _check_signature(signature, function, options, offered)
        return method

    def fingerprint(self, problem: Any) -> str:
        return self.code

    def obstacle(self, problem: Any) -> str | None:
        """A function declares no needs: where it cannot apply, it raises."""
        return None

    def call(self, first: tuple[Any, ...], offered: Mapping[str, Callable[[], Any]]) -> Any:
        """One trial."""
        function, parameters = self._load()
        named = {name: make() for name, make in offered.items() if name in parameters}
        return function(*first, **(named | deepcopy(self.options)))

    def _load(self) -> tuple[Callable[..., Any], set[str]]:
        key = f"{self.root}/{self.file}:{self.function}:{self.code}"
        if key not in _loaded:
            module = self._import()
            function: Any = getattr(module, self.function, None)
            if not callable(function):
                names = [name for name, value in vars(module).items() if inspect.isfunction(value)]
                raise InputError(f"{self.file}: {unknown('function', self.function, names)}")
            _loaded[key] = function, set(inspect.signature(function).parameters)
        return _loaded[key]

    def _import(self) -> Any:
        root = self.root
        if not all(
            (root / name).is_file() and (root / name).read_bytes() == text for name, text in self.sources.items()
        ):
            # Another machine, or an edit since the run began: the results must come from the fingerprinted code.
            root = Path(tempfile.mkdtemp(prefix="sblx-"))
            for name, text in self.sources.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(text)
        # Python would reuse an edited module from memory, or from bytecode written within the same second.
        for name in self.sources:
            Path(importlib.util.cache_from_source(str(root / name))).unlink(missing_ok=True)
            if "/" in self.file or name != self.file:
                sys.modules.pop(_dotted(name), None)
        sys.path.insert(0, str(root))
        importlib.invalidate_caches()
        if "/" in self.file:
            return importlib.import_module(_dotted(self.file))
        # Under a name of its own, since a file may be called music.py or signal.py.
        spec: Any = importlib.util.spec_from_file_location(f"sblx_method_{self.code}", root / self.file)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def _dotted(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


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
