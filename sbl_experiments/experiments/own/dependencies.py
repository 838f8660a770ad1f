"""What a user's Python code depends on that its text shows: libraries, this package, the environment, named files."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from sbl_experiments.experiments.own.imports import PACKAGE
from sbl_experiments.experiments.own.reads import path_digest
from sbl_experiments.support.fingerprint import digest

# These open files in compiled code, where Python's audit events do not reach.
_NATIVE_READERS = frozenset(
    {"cv2", "duckdb", "h5py", "hdf5storage", "keras", "lightgbm", "mat73", "matlab", "netCDF4", "oct2py"}
    | {"onnxruntime", "polars", "pyarrow", "safetensors", "soundfile", "sqlite3", "tables", "tensorflow", "xarray"}
    | {"xgboost"}
)
# Code mentions such files mostly in order to write or run them. If it reads one, the audit events show that.
_NOT_DATA = ("", ".py", ".yaml", ".yml", ".txt", ".log", ".csv", ".json", ".parquet", ".png", ".pdf", ".tex")


def surroundings(libraries: Iterable[str], texts: Iterable[str]) -> dict[str, str]:
    """The versions of the libraries that the code imports, and the values of environment variables that it names."""
    versions = {name: _version(name) for name in set(libraries) - sys.stdlib_module_names}
    return versions | {f"${name}": os.environ[name] for name in os.environ.keys() & set(texts)}


def hidden_reads(libraries: Iterable[str]) -> str:
    """Why the files that such code reads cannot all be known, or nothing."""
    return next((f"uses {name}, which opens files unseen" for name in sorted(_NATIVE_READERS & set(libraries))), "")


def named_path(text: str, folders: Iterable[Path]) -> Path | None:
    """The file or folder that `text` names from the first of `folders` that has it."""
    if text.strip("./\\~ "):
        for folder in folders:
            with suppress(OSError, ValueError, RuntimeError):  # most text is no path at all
                if (path := folder / Path(text).expanduser()).exists():
                    return path.resolve()
    return None


def data_files(texts: Iterable[str], folders: tuple[Path, ...]) -> set[Path]:
    """The data files that strings in the code name."""
    paths = (named_path(text, folders) for text in texts if Path(text).suffix.lower() not in _NOT_DATA)
    return {path for path in paths if path and path.is_file()}


@cache
def _version(library: str) -> str:
    if library == PACKAGE.name:  # its public names are imported lazily, so any file of it may be what is called
        files = sorted([*PACKAGE.rglob("*.py"), *PACKAGE.glob("weights/*.npz")])
        return digest([path_digest(file) for file in files])
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(library)
    return " ".join(map(metadata.version, _distributions().get(library, ())))


_distributions = cache(metadata.packages_distributions)
