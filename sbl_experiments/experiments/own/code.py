"""A user's function or object, wherever it came from, in a form that can travel to a worker."""

import atexit
import secrets
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from sbl_experiments.experiments.own.imports import Imports
from sbl_experiments.experiments.own.reads import Reads, path_digest
from sbl_experiments.experiments.own.seeding import repeatable
from sbl_experiments.support.files import relative_path, write_atomically
from sbl_experiments.support.fingerprint import digest

# Smaller files go with every piece of work. A cluster's workers must find larger ones at the same path.
_CARRIED_BYTES = 2**20


@dataclass(frozen=True)
class Files:
    """The files that code is known to depend on before it runs, by their paths from `root`."""

    root: Path
    digests: dict[str, str]
    carried: dict[str, bytes] = field(repr=False)

    @staticmethod
    def of(root: Path, paths: Iterable[Path]) -> "Files":
        """As they are now."""
        named = {relative_path(path, root): path for path in paths}
        small = (name for name, path in named.items() if path.is_file() and path.stat().st_size <= _CARRIED_BYTES)
        carried = {name: named[name].read_bytes() for name in small if not Path(name).is_absolute()}
        digests = {name: digest(carried[name]) if name in carried else path_digest(named[name]) for name in named}
        return Files(root, digests, carried)

    @property
    def paths(self) -> dict[Path, str]:
        """Their digests, by where they are."""
        return {(self.root / name).resolve(): known for name, known in self.digests.items()}

    def usable_root(self) -> Path:
        """`root`, or a copy on another machine or after an edit: results must come from what was fingerprinted."""
        if all(path_digest(self.root / name) == self.digests[name] for name in self.carried):
            return self.root
        copy = Path(tempfile.mkdtemp(prefix="sblx-")).resolve()
        atexit.register(shutil.rmtree, copy, ignore_errors=True)
        root = copy.joinpath(*self.root.parts[1:])
        root.mkdir(parents=True)
        for name, content in self.carried.items():
            write_atomically((root / name).resolve(), content)
        for name in self.digests.keys() - self.carried.keys():
            if (self.root / name).is_file() and not (root / name).exists():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.root / name, root / name)
        return root

    def original(self, path: Path, usable_root: Path) -> Path:
        """The file that `path` stands for, if it lies in a copy."""
        copy = Path(*usable_root.parts[: len(usable_root.parts) - len(self.root.parts) + 1])
        in_copy = usable_root != self.root and path.is_relative_to(copy)
        return self.root.anchor / path.relative_to(copy) if in_copy else path


class Loaded:
    """Code as one process holds it."""

    target: Any  # a function, a class or an object

    def __init__(self, root: Path, imports: Imports) -> None:
        self.root, self.imports, self.reads = root, imports, Reads()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Everything that the user wrote runs inside this."""
        known = len(self.imports.modules)
        try:
            with self.imports.active(), repeatable(), self.reads.watching():
                yield
        finally:
            if len(self.imports.modules) != known:
                for file in self.imports.files:
                    self.reads.add(file)


@dataclass(frozen=True, eq=False, kw_only=True)
class Code(ABC):
    """Subclasses say how to load it. Each plan finds its code afresh, so no worker keeps what an earlier run read."""

    name: str  # the function's or the class's
    listed_as: str = ""  # the name that the config gives
    files: Files
    surroundings: dict[str, str]  # whatever else it is known to depend on
    unseen: str = ""  # why the files that it reads cannot all be known
    working_folder: Path
    token: str = field(default_factory=secrets.token_hex)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Code) and self.token == other.token

    def __hash__(self) -> int:
        return hash(self.token)

    @property
    def fingerprint(self) -> str:
        """Changes with all that is known before it runs."""
        return digest([self.files.digests, self.surroundings])

    @abstractmethod
    def load(self) -> Loaded:
        """Afresh; `loaded` keeps the result."""

    @abstractmethod
    def entry_point(self) -> tuple[str, str]:
        """The path from `files.root` of the file that a config would name, and what follows it, as `:estimate`."""

    def written_out(self) -> dict[str, bytes]:
        """Files, by path from `files.root`, that stand in for code that has none."""
        return {}


@lru_cache(maxsize=64)
def loaded(code: Code) -> Loaded:
    """Once in a process."""
    return code.load()
