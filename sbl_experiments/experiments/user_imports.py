"""A private set of imports for each user's function.

Python keeps one module for a name, for as long as the process lives. But two users' methods may each have a `utils.py`,
and a method may be edited between two runs in one session. So each sees its own local modules, and only while it runs.
"""

import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

_SHARED = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
_one_at_a_time = threading.RLock()


class Imports:
    """The local modules that were imported from `root`, and the search path that found them."""

    def __init__(self, root: Path) -> None:
        self._path = [str(root), *sys.path]
        self._own: dict[str, ModuleType] = {}
        self._foreign = list(_local_modules())

    @property
    def files(self) -> list[Path]:
        """Of the modules imported so far."""
        return sorted(Path(file).resolve() for module in self._own.values() if (file := vars(module).get("__file__")))

    @contextmanager
    def active(self) -> Iterator[None]:
        """Put these modules in place of the process's own local ones."""
        with _one_at_a_time:
            hidden = {name: sys.modules.pop(name) for name in self._foreign if name in sys.modules}
            sys.modules.update(self._own)
            # Bytecode would hide an edit made within the same second.
            before, count = (sys.path, sys.dont_write_bytecode), len(sys.modules)
            sys.path, sys.dont_write_bytecode = self._path, True
            try:
                yield
            finally:
                self._path, (sys.path, sys.dont_write_bytecode) = sys.path, before
                if len(sys.modules) != count:
                    self._own = _local_modules()
                for name in self._own:
                    sys.modules.pop(name, None)
                sys.modules.update(hidden)


def _local_modules() -> dict[str, ModuleType]:
    """Those that are source files or plain folders, and not installed."""
    local = {}
    for name, module in list(sys.modules.items()):
        spec: Any = getattr(module, "__dict__", {}).get("__spec__")
        place = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
        if not place or "-packages" in place or name in ("__main__", "__mp_main__"):
            continue
        if (place.endswith(".py") or not spec.origin) and not any(map(Path(place).is_relative_to, _SHARED)):
            local[name] = module
    return local
