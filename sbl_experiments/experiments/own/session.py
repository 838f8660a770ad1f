"""Code that lives in the running Python session: a notebook's or a script's function, a closure, an object.

It goes to the workers by value, with the globals that it uses. Those bytes never reach the disk.
"""

import copy
import functools
import inspect
import io
import marshal
import pickle
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from secrets import token_hex
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from sbl_experiments.experiments.own.code import Code, Files, Loaded
from sbl_experiments.experiments.own.dependencies import data_files, hidden_reads, surroundings
from sbl_experiments.experiments.own.imports import Imports, local_modules
from sbl_experiments.experiments.own.script import is_importable, names_in, used_values, write_script
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.fingerprint import digest

PLACE = "<session>"
# Members of a class or module that say where it was typed, that Python adds by itself, or that pickling leaves behind.
_INCIDENTAL = (
    "__builtins__",
    "__cached__",
    "__dict__",
    "__file__",
    "__firstlineno__",
    "__loader__",
    "__module__",
    "__slotnames__",
    "__spec__",
    "__weakref__",
    "_abc_impl",
)
_captured: dict[str, "SessionCode"] = {}  # by the name that stands for it in a config
_originals: dict[bytes, Any] = {}  # by their payloads, in the process that made those


@dataclass(frozen=True, eq=False, kw_only=True)
class SessionCode(Code):
    """As it was when `run` was called."""

    payload: bytes = field(repr=False)
    search_path: tuple[str, ...]
    written_as: str  # its name in the script, where an object cannot have that of its class

    @staticmethod
    def capture(target: Any) -> "SessionCode":
        """Refuses what cannot be sent to another process."""
        name = _name_of(target)
        try:
            with _local_modules_by_value():
                _Sender(buffer := io.BytesIO()).dump(target)
        except Exception as error:
            raise InputError(
                f"cannot send {name} to the workers: {error}. Open files, locks and connections cannot travel; "
                "make them inside the function, or in an object's `setup`"
            ) from None
        description, seen = _described(target)
        _originals[buffer.getvalue()], here = target, Path.cwd()
        return SessionCode(
            name=name,
            files=Files.of(here, data_files(seen.texts, (here,))),
            surroundings=surroundings(seen.libraries, seen.texts) | {PLACE: description},
            unseen=hidden_reads(seen.libraries),
            working_folder=here,
            payload=buffer.getvalue(),
            written_as=name if hasattr(target, "__name__") else "method",
            search_path=tuple(str(Path(entry).resolve()) for entry in sys.path),
        )

    @staticmethod
    def find(name: str) -> "SessionCode":
        """By the name that `with_names` gave it, or as `__main__:function`."""
        place, _, attribute = name.partition(":")
        if name in _captured:
            return replace(_captured[name], token=token_hex())
        if place != PLACE and callable(target := getattr(sys.modules["__main__"], attribute, None)):
            return SessionCode.capture(target)
        raise InputError(f"{name} is not in this Python session; put the function in a file, as mine.py:function")

    @property
    def has_changed(self) -> bool:
        """Whether the session's own object, or a variable that it uses, is no longer what was captured."""
        now, again = (_described(_originals[self.payload])[0] for _ in range(2))
        return now == again != self.surroundings[PLACE]

    def load(self) -> Loaded:
        loaded = Loaded(self.files.root, Imports(self.search_path, self.working_folder))
        with loaded.running():
            # Unpickling a class where it was made would overwrite the methods of the user's own.
            here = self.payload in _originals
            loaded.target = copy.deepcopy(_originals[self.payload]) if here else pickle.loads(self.payload)
        return loaded

    def entry_point(self) -> tuple[str, str]:
        return f"session_{self.fingerprint[:8]}/{self.name}.py", f":{self.written_as}"

    def written_out(self) -> dict[str, bytes]:
        folder = self.entry_point()[0].partition("/")[0]
        script, files = write_script(self.written_as, _originals[self.payload])
        return {f"{folder}/{name}": content for name, content in (files | {f"{self.name}.py": script}).items()}


def in_session(name: str) -> bool:
    """Whether a config's name is of such code."""
    return name.partition(":")[0] in (PLACE, "__main__")


def with_names(config: Mapping[str, Any]) -> dict[str, Any]:
    """A config from Python, with a name in place of each function or object among its methods and in its scenario."""
    values = dict(config)
    if (methods := values.get("methods")) is not None:
        lines = methods if isinstance(methods, list | tuple) else [methods]
        values["methods"] = [_named(line, labelled=True) for line in lines]
    if isinstance(scenario := values.get("scenario"), Mapping) and "function" in scenario:
        values["scenario"] = {**scenario, "function": _named(scenario["function"], labelled=False)}
    return values


def _named(line: Any, labelled: bool) -> Any:
    entry = line if isinstance(line, Mapping) else {"name": line}
    if not callable(entry.get("name")):
        return line
    code = SessionCode.capture(entry["name"])
    name = f"{PLACE}:{code.name}@{code.fingerprint}"
    _captured[name] = code
    return {"label": code.name, **entry, "name": name} if labelled else {**entry, "name": name}


def _described(target: Any) -> tuple[str, "_Seen"]:
    """A digest of all that it does and holds; where that cannot be told, one that matches no other."""
    description, seen = io.BytesIO(), _Seen()
    try:
        _Describer(description, seen).dump(target)
    except Exception:
        return token_hex(8), seen
    return digest(description.getvalue()), seen


def _name_of(target: Any) -> str:
    function = target.func if isinstance(target, functools.partial) else target
    name = getattr(function, "__name__", type(function).__name__)
    return "anonymous" if name == "<lambda>" else re.sub(r"\W", "_", name)


@contextmanager
def _local_modules_by_value() -> Iterator[None]:
    """A worker that imported the user's modules itself might get another version than the session's, or none."""
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in local_modules().items() if name not in already and module.__name__ == name]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


class _Sender(cloudpickle.Pickler):
    """Also sends functions under `functools.cache`, which would go by name, and keeps code's file names for errors."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, _CACHED_FUNCTION) and not is_importable(value):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


_CACHED_FUNCTION: Any = type(functools.cache(_cached))


@dataclass
class _Seen:
    libraries: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    described: dict[int, int] = field(default_factory=dict)  # the order in which functions and classes were met


class _Describer(pickle.Pickler):
    """Writes what an object does and holds, and not where it was typed, so that another session gives equal bytes.

    Where equal objects still give different bytes, their results are only computed again.
    """

    def __init__(self, file: io.BytesIO, seen: _Seen) -> None:
        super().__init__(file)
        self._seen = seen

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:
            self._seen.texts.add(value)
            return value.encode(errors="replace").hex()  # or the bytes would show which equal strings are one object
        if isinstance(value, set | frozenset):
            return ["set", *sorted(value, key=repr)]
        if isinstance(value, CodeType):
            self._seen.libraries |= names_in(value, "IMPORT_NAME")
            layout = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags
            names = value.co_names, value.co_varnames, value.co_freevars
            return [value.co_code.hex(), value.co_exceptiontable.hex(), value.co_consts, repr((layout, names))]
        if isinstance(value, property | staticmethod | classmethod | functools.cached_property):
            return [type(value).__name__, *(getattr(value, part, None) for part in ("fget", "__func__", "func"))]
        wraps = isinstance(value, _CACHED_FUNCTION) or inspect.getattr_static(value, "py_func", None) is not None
        if not (wraps or isinstance(value, FunctionType | ModuleType | type)):
            return None
        if is_importable(value):
            module = value.__name__ if isinstance(value, ModuleType) else value.__module__
            self._seen.libraries.add(module.partition(".")[0])
            return f"{module} {getattr(value, '__qualname__', '')}"
        if id(value) in self._seen.described:
            return self._seen.described[id(value)]
        self._seen.described[id(value)] = len(self._seen.described)
        return ["wraps", value.__wrapped__] if wraps else _contents(value)

    def reducer_override(self, value: Any) -> Any:
        # cloudpickle knows the odd things in a class, such as a dataclass's fields.
        reduce = cloudpickle.Pickler.dispatch_table.get(type(value))
        return reduce(value) if reduce else NotImplemented


def _contents(value: Any) -> list[Any]:
    if isinstance(value, FunctionType):
        return [value.__code__, value.__defaults__, value.__kwdefaults__, used_values(value), vars(value)]
    members = {name: member for name, member in vars(value).items() if name not in _INCIDENTAL}
    return [getattr(value, "__bases__", ()), members]
