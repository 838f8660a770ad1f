"""Checks before reading, and writing that leaves either the old file or the whole new one."""

import os
from pathlib import Path

from sbl_experiments.support.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Write under a hidden name, which parquet readers skip, and rename."""
    hidden = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            hidden.write_bytes(content)
            hidden.replace(path)
        finally:
            hidden.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from None


def cannot_write(path: Path, error: OSError) -> InputError:
    """Windows denies access to a file that a spreadsheet or a PDF viewer has open."""
    denied = isinstance(error, PermissionError)
    return InputError(
        f"cannot write {path}: {error.strerror}. What was stored before is intact; "
        f"{'close any program that has it open' if denied else 'free some space'} or choose another folder, "
        "and run the command again"
    )


def check_readable(path: Path) -> None:
    """Stop unless this is a file with something in it, which may be read."""
    if not path.is_file():
        raise InputError(f"{path}: {'this is not a file' if path.exists() else 'no such file'}")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path}: you have no permission to read it")


def relative_path(path: Path, folder: Path) -> str:
    """The way from `folder` to `path`, or the whole path if there is none, as between two drives."""
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:
        return path.resolve().as_posix()
