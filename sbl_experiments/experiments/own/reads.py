"""The files that a user's Python code reads while it runs, as Python's audit events show them."""

import hashlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from sbl_experiments.experiments.own.imports import is_installed
from sbl_experiments.support.fingerprint import digest

ABSENT = "absent"
_OUT_OF_SIGHT = {
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn"), "starts another program"),
    "socket.connect": "uses the network",
}
_PATH_EVENTS = ("open", "os.listdir", "os.scandir", "ctypes.dlopen")
_SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/")
_HOUSEKEEPERS = ("importlib._", "linecache", "numba.", "sbl_experiments.support.", "tempfile", "threadpoolctl")
_watching = threading.local()


def path_digest(path: Path) -> str:
    """Identify a file by its content, and a folder by the names in it."""
    try:
        if path.is_dir():
            return digest(sorted(entry.name for entry in path.iterdir() if entry.name != "__pycache__"))
        if path.is_file():  # reading a pipe would empty it
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        pass
    return ABSENT


class Reads:
    """What one piece of code has read so far in this process."""

    def __init__(self) -> None:
        self.files: dict[Path, str] = {}  # with their digests when first read
        self.unseen = ""  # what it did that may have read more
        self._written: set[Path] = set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Record what this thread reads."""
        _add_hook()
        _watching.reads = self
        try:
            yield
        finally:
            _watching.reads = None

    def add(self, path: Path) -> None:
        """Record a file, unless the code made it itself."""
        if path not in self.files and path not in self._written:
            self.files[path] = path_digest(path)

    def hear(self, event: str, arguments: tuple[Any, ...], caller: FrameType) -> None:
        """Take note of one audit event."""
        if _is_housekeeping(caller):
            return
        if event in _OUT_OF_SIGHT:
            self.unseen = _OUT_OF_SIGHT[event]
        elif isinstance(arguments[0], str | bytes | os.PathLike):
            path = Path(os.fsdecode(arguments[0])).resolve()
            if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
                self._written.add(path)
            elif not (is_installed(str(path)) or str(path).startswith(_SYSTEM_FOLDERS)):
                self.add(path)


def _is_housekeeping(frame: FrameType | None) -> bool:
    """Whether the event comes from a library that is starting up or minding its own files, on the user's behalf."""
    while frame and (is_installed(file := frame.f_code.co_filename) or file.startswith("<frozen")):
        if frame.f_code.co_name == "<module>" or frame.f_globals.get("__name__", "").startswith(_HOUSEKEEPERS):
            return True
        frame = frame.f_back
    return False


@cache
def _add_hook() -> None:
    """Once in a process, since a hook cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if (event in _PATH_EVENTS or event in _OUT_OF_SIGHT) and (reads := getattr(_watching, "reads", None)):
            _watching.reads = None  # taking a digest opens the file too
            try:
                with suppress(ValueError):  # a name that no file can have; the call itself will say so
                    reads.hear(event, arguments, sys._getframe(1))
            finally:
                _watching.reads = reads

    sys.addaudithook(hook)
