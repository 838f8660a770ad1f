"""A session's function or object written out as a Python file, with all that it uses, for a co-author to run."""

import ast
import dis
import functools
import inspect
import io
import linecache
import sys
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from sbl_experiments.experiments.own.imports import is_installed

_MADE_AT_RUN_TIME = 1 << 9  # Py_TPFLAGS_HEAPTYPE
_HEAD = '''"""`{name}` and what it uses, as they stood in the Python session that ran it."""

from functools import partial
from pathlib import Path

import numpy
from numpy import inf, nan

'''


def write_script(name: str, target: Any) -> tuple[bytes, dict[str, bytes]]:
    """It defines `name`, from these files beside it. Where something has no source, the script raises and says what."""
    script = _Script()
    script.define(name, target)
    return (_HEAD.format(name=name) + "\n".join(script.lines) + "\n").encode(), script.files


def is_importable(value: Any) -> bool:
    """Whether a module, class or function comes from Python or an installed package, under its own name."""
    module = value if isinstance(value, ModuleType) else sys.modules.get(getattr(value, "__module__", None) or "")
    if module is None or module.__name__ == "__main__":
        return False
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    if place and not is_installed(place) and (place.endswith(".py") or Path(place).is_dir()):
        return False
    if not (isinstance(value, FunctionType) or (isinstance(value, type) and value.__flags__ & _MADE_AT_RUN_TIME)):
        return True
    owner: Any = module
    for part in value.__qualname__.split("."):
        owner = getattr(owner, part, None)
    return owner is value


def names_in(code: CodeType, *operations: str) -> set[str]:
    """The top-level names that these operations take, in `code` and in the code inside it."""
    steps = dis.get_instructions(code)
    names = {step.argval.partition(".")[0] for step in steps if step.opname in operations and step.argval}
    return names.union(*(names_in(inner, *operations) for inner in code.co_consts if isinstance(inner, CodeType)))


def used_values(function: FunctionType) -> dict[str, Any]:
    """The globals and the enclosing functions' variables that a function refers to."""
    names = sorted(names_in(function.__code__, "LOAD_GLOBAL", "LOAD_NAME") & function.__globals__.keys())
    values = {name: function.__globals__[name] for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


class _Script:
    """Statements that define names, each after those that it needs."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.files: dict[str, bytes] = {}
        self._defined: dict[str, Any] = {}

    def define(self, name: str, value: Any) -> None:
        if name in self._defined:
            if self._defined[name] is not value:
                self._give_up(f"`{name}` stood for two different things")
            return
        self._defined[name] = value
        if isinstance(value, ModuleType) and is_importable(value):
            self.lines.append(f"import {value.__name__}" + (f" as {name}" if name != value.__name__ else ""))
        elif isinstance(value, ModuleType):
            with suppress(OSError, TypeError):
                self.files[f"{name}.py"] = Path(inspect.getfile(value)).read_bytes()
            self.lines.append(f"import {name}")
        elif (expression := self._expression(value, name)) != name:
            self.lines.append(f"{name} = {expression}")

    def _expression(self, value: Any, name: str) -> str:
        """`name` is what a message calls the value."""

        def part(item: Any) -> str:
            return self._expression(item, name)

        if value is None or type(value) in (bool, int, float, complex, str, bytes, range):
            return repr(value)
        if type(value) in (list, tuple, set, frozenset):
            return f"{type(value).__name__}([{', '.join(map(part, value))}])"
        if type(value) is dict:
            return "{" + ", ".join(f"{part(key)}: {part(item)}" for key, item in value.items()) + "}"
        if isinstance(value, Path):
            return f"Path({value.as_posix()!r})"
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            np.save(content := io.BytesIO(), value)
            self.files[file := f"array_{len(self.files)}.npy"] = content.getvalue()
            return f"numpy.load(Path(__file__).with_name({file!r}))[()]"
        if isinstance(value, np.random.Generator):  # its state does not matter, since each trial seeds it
            return f"numpy.random.Generator(numpy.random.{type(value.bit_generator).__name__}())"
        if isinstance(value, functools.partial):
            return f"partial({part(value.func)}, *{part(value.args)}, **{part(value.keywords)})"
        if isinstance(value, MethodType):
            return f"{part(value.__self__)}.{value.__name__}"
        if hasattr(value, "__qualname__") or isinstance(value, np.ufunc):
            return self._imported(value) if is_importable(value) else self._definition(value, name)
        if not is_importable(type(value)) and hasattr(value, "__dict__"):
            kind, state, made = part(type(value)), part(vars(value)), f"object_{len(self.lines)}"
            self.lines += [f"{made} = object.__new__({kind})", f"vars({made}).update({state})"]
            return made
        return self._give_up(f"`{name}` held a {type(value).__name__}")

    def _imported(self, value: Any) -> str:
        if (line := f"import {value.__module__}") not in self.lines:
            self.lines.append(line)
        return f"{value.__module__}.{getattr(value, '__qualname__', value.__name__)}"

    def _definition(self, value: Any, name: str) -> str:
        """Write a function's or a class's own statement, and give what refers to it."""
        members = vars(value).values() if isinstance(value, type) else [value]
        inner = (inspect.unwrap(getattr(member, "fget", member)) for member in members)
        functions = [function for function in inner if isinstance(function, FunctionType)]
        node = next(filter(None, (_statement_of(value, function.__code__) for function in functions)), None)
        if node is None:
            return self._give_up(f"Python kept no source of `{name}`")
        if not isinstance(node, ast.Lambda) and name != node.name:
            self.define(node.name, value)
            return node.name
        # Decorators, defaults and base classes are looked up outside the functions.
        outside = next(function for function in functions if _statement_of(value, function.__code__)).__globals__
        variables = {variable for function in functions for variable in function.__code__.co_varnames}
        mentioned = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} - variables
        needed = {other: outside[other] for other in sorted(mentioned & outside.keys())}
        for function in functions:
            needed |= used_values(function) if _statement_of(value, function.__code__) else {}
        if not isinstance(node, ast.ClassDef):  # a default may have been a variable that is gone
            defaults, named = functions[0].__defaults__ or (), functions[0].__kwdefaults__ or {}
            node.args.defaults = [self._tree(default, name) for default in defaults]
            node.args.kw_defaults = [
                self._tree(named[key.arg], name) if key.arg in named else None for key in node.args.kwonlyargs
            ]
        for other in sorted(needed.keys() - {"__class__"}):
            self.define(other, needed[other])
        if isinstance(node, ast.Lambda):
            return f"({ast.unparse(node)})"
        self.lines.append(f"\n{ast.unparse(node)}\n")
        if getattr(value, "batched", False):
            self.lines.append(f"{node.name}.batched = True")
        return node.name

    def _tree(self, value: Any, name: str) -> ast.expr:
        return ast.parse(self._expression(value, name), mode="eval").body

    def _give_up(self, reason: str) -> str:
        self.lines.append(f"raise NotImplementedError({reason + ', which could not be written out; add it here'!r})")
        return "None"


def _statement_of(value: Any, code: CodeType) -> ast.FunctionDef | ast.Lambda | ast.ClassDef | None:
    """What made `value`, a function with this code or a class with such a method. Notebooks keep their cells here."""
    try:
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(code.co_filename)))))
    except SyntaxError:  # the file has been edited since
        return None
    line = code.co_firstlineno
    found: list[Any]
    if isinstance(value, type):
        classes = (node for node in nodes if isinstance(node, ast.ClassDef) and node.name == value.__name__)
        found = [node for node in classes if node.lineno <= line <= (node.end_lineno or 0)]
    elif code.co_name == "<lambda>":
        found = [node for node in nodes if isinstance(node, ast.Lambda) and node.lineno == line]
    else:
        named = (node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == code.co_name)
        found = [node for node in named if min([node.lineno, *(part.lineno for part in node.decorator_list)]) == line]
    return found[0] if len(found) == 1 else None
