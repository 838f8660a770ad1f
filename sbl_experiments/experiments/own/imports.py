"""A private set of imports for each user's function.

Python keeps one module for a name, for as long as the process lives. But two users' methods may each have a `utils.py`,
and a method may be edited between two runs in one session. So each sees its own local modules, and only while it runs.
"""

import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGE = Path(__file__).parents[2]
_SHARED = (Path(sysconfig.get_path("stdlib")), PACKAGE)
_one_at_a_time = threading.RLock()


class Imports:
    """The local modules that one piece of code has imported, with its search path and its working folder."""

    def __init__(self, search_first: Sequence[str], working_folder: Path) -> None:
        self._path = list(dict.fromkeys([*search_first, *sys.path]))
        self._working_folder = working_folder
        self._foreign = list(local_modules())
        self.modules: dict[str, ModuleType] = {}

    @property
    def files(self) -> list[Path]:
        """Of the modules imported so far."""
        files = (vars(module).get("__file__") for module in self.modules.values())
        return sorted(Path(file).resolve() for file in files if file)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Put these modules in place of the process's own local ones."""
        # A worker outlives a run, and so may have started in another folder.
        with _one_at_a_time, chdir(self._working_folder) if self._working_folder.is_dir() else nullcontext():
            hidden = {name: sys.modules.pop(name) for name in self._foreign if name in sys.modules}
            sys.modules.update(self.modules)
            # Bytecode would hide an edit made within the same second.
            before, count = (sys.path, sys.dont_write_bytecode), len(sys.modules)
            sys.path, sys.dont_write_bytecode = self._path, True
            try:
                yield
            finally:
                self._path, (sys.path, sys.dont_write_bytecode) = sys.path, before
                if len(sys.modules) != count:
                    self.modules = local_modules()
                for name in self.modules:
                    sys.modules.pop(name, None)
                sys.modules.update(hidden)


def is_installed(place: str) -> bool:
    """Whether a file belongs to Python, to an installed package or to this one."""
    return "-packages" in place or any(map(Path(place).is_relative_to, _SHARED))


def local_modules() -> dict[str, ModuleType]:
    """Those that are source files or plain folders, and not installed."""
    local = {}
    for name, module in list(sys.modules.items()):
        spec: Any = getattr(module, "__dict__", {}).get("__spec__")
        place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
        if not place or name in ("__main__", "__mp_main__"):
            continue
        if (place.endswith(".py") or not spec.origin) and not is_installed(place):
            local[name] = module
    return local
