"""Fingerprints of code, so that neither a stored result nor a compiled kernel outlives an edit."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]
# These cannot change a number that a method computes.
_PLUMBING = {f"support.{name}" for name in ("compile_turns", "errors", "files", "fingerprint", "locks")}


def digest(value: Any) -> str:
    """16 hex digits that identify bytes, or anything that JSON can hold."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def module_fingerprint(module: str) -> str:
    """Identify one of this package's modules together with all that it imports from the package, however indirectly."""
    reached, waiting = {module}, [module]
    while waiting:
        new = _own_module(waiting.pop())[1] - reached
        reached |= new
        waiting += new
    return digest({name: code for name in reached if (code := _own_module(name)[0])})


@cache
def package_fingerprint() -> str:
    """Identify all of this package's code."""
    files = (path.relative_to(_PACKAGE.parent) for path in _PACKAGE.rglob("*.py"))
    names = (".".join(file.with_suffix("").parts) for file in files if file.parts[1] != "configs")
    return digest({name: digest(_own_source(name)) for name in names})


@cache
def _own_module(name: str) -> tuple[str, set[str]]:
    """A module's digest and the names that it imports from the package; nothing for plumbing, or for no module."""
    if name.partition(".")[2] in _PLUMBING or not (source := _own_source(name)):
        return "", set()
    return digest(source), {".".join(parts) for parts in _imports(source, ()) if parts[:1] == (_PACKAGE.name,)}


def _own_source(name: str) -> bytes:
    """With Unix line ends, since Git on Windows changes them and a cluster's workers must agree with their client."""
    path = _PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py")
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""


def local_sources(file: Path, root: Path, *, packages: bool = False, only: str | None = None) -> dict[str, bytes]:
    """The source of `file` and of every module under `root` that it imports, by path relative to `root`.

    With `packages`, the `__init__.py` files on the way to each module count too. `only` keeps to one top-level name.
    """
    sources: dict[str, bytes] = {}
    waiting = [file]
    while waiting:
        path = waiting.pop()
        name = path.relative_to(root).as_posix()
        if name in sources or not path.is_file():
            continue
        sources[name] = path.read_bytes()
        own = Path(name).with_suffix("").parts
        for parts in (own, *_imports(sources[name], own[:-1])):
            if not parts or only not in (None, parts[0]):
                continue
            waiting.append(root.joinpath(*parts[:-1], parts[-1] + ".py"))
            if packages:
                waiting += [root.joinpath(*parts[:end], "__init__.py") for end in range(1, len(parts) + 1)]
    return sources


@cache
def _imports(source: bytes, package: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Every dotted name that may be a module imported by `source`, which lies in `package`."""
    found: list[tuple[str, ...]] = []
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            found += [tuple(alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            base += tuple(node.module.split(".")) if node.module else ()
            found += [base, *((*base, alias.name) for alias in node.names)]
    return found


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Those that can run. Like `ast.walk`, but many times quicker for leaving expressions out."""
    for_types_only = isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"
    for field in ("orelse",) if for_types_only else ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, field, ()):
            yield child
            yield from _statements(child)
