"""One array of numbers from a NumPy, MATLAB or text file. Nothing is ever unpickled."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sbl_experiments.recordings.text import is_written_complex, read_table
from sbl_experiments.support.errors import InputError, unknown
from sbl_experiments.support.files import check_readable

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
NAMED_SUFFIXES = (".npz", ".mat")
SUFFIXES = (".npy", *NAMED_SUFFIXES, *TEXT_SUFFIXES)
_PICKLED = "it holds pickled Python objects, and loading those can run code; save a plain array with numpy.save"
_INDEX_HEADING = re.compile(
    r"(|unnamed: 0|index|idx|sample|snapshot|t|time|timestamp|seconds)([ _]*\(?[mu]?s\)?)?", re.I
)


def read_matrix(path: Path, variable: str | None, notes: list[str]) -> np.ndarray:
    """The array with its axes as its author saw them, less those of length 1. What was assumed goes into `notes`."""
    check_readable(path)
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{path}: its ending names no format for a matrix; use {', '.join(SUFFIXES)}")
    if suffix in TEXT_SUFFIXES:
        return _read_text(path, notes).squeeze()
    readers: dict[str, Callable[[Path], dict[str, Any]]] = {".npy": _read_npy, ".npz": _read_npz, ".mat": _read_mat}
    try:
        found = {name: _as_numbers(value) for name, value in readers[suffix](path).items()}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has many kinds for a damaged file
        raise InputError(f"{path}: the file is truncated or damaged, or is no {suffix} file ({error})") from None
    name = _choose(path, found, variable)
    if (chosen := found[name]) is None:
        raise InputError(f"{path}: {name or 'it'} is not a plain array of numbers; save the data as one")
    if len(found) > 1 and variable is None:
        notes.append(f"Read the variable {name!r} of {path}; `variable` chooses another.")
    return chosen.squeeze()


def _read_npy(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        if file.read(1) == b"\x80":
            raise InputError(f"{path}: {_PICKLED}")
    try:
        return {"": np.lib.format.open_memmap(path, "r")}
    except ValueError as error:
        if "Python objects" in str(error):
            raise InputError(f"{path}: {_PICKLED}") from None
        raise


def _read_npz(path: Path) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        for name in archive:
            try:
                found[name] = archive[name]
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                found[name] = None
    if found and all(value is None for value in found.values()):
        raise InputError(f"{path}: {_PICKLED}")
    return found


def _read_mat(path: Path) -> dict[str, Any]:
    import h5py

    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            return dict(_flattened(file, _from_hdf5))
    with path.open("rb") as file:
        if file.read(10).startswith((b"# Created", b"# name:", b"Octave-1")):
            raise InputError(f"{path}: this is Octave's own format; write it again with save -v7")
    from scipy.io import loadmat

    return dict(_flattened(loadmat(path, simplify_cells=True), lambda value: value))


def _from_hdf5(dataset: Any) -> Any:
    """MATLAB stores columns first, so HDF5 sees the transpose."""
    is_text = dataset.attrs.get("MATLAB_class") in (b"char", "char")
    return None if is_text or dataset.attrs.get("MATLAB_empty") else np.transpose(dataset[()])


def _flattened(group: Mapping[str, Any], read: Callable[[Any], Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A structure's fields become `name.field`."""
    for name, value in group.items():
        if name.startswith(("__", "#")):
            continue
        if isinstance(value, Mapping):
            yield from _flattened(value, read, f"{prefix}{name}.")
        else:
            yield prefix + name, read(value)


def _as_numbers(value: Any) -> np.ndarray | None:
    if not isinstance(value, np.ndarray | np.number | float | complex):
        return None
    array = np.asarray(value)
    if array.dtype.names and sorted(array.dtype.names) == ["imag", "real"]:
        return array["real"] + 1j * array["imag"]
    return array if array.dtype.kind in "iufc" else None


def _choose(path: Path, found: dict[str, np.ndarray | None], variable: str | None) -> str:
    """The one that was asked for, or the only one that could be the data."""
    if variable is not None:
        if variable not in found:
            raise InputError(f"{path}: {unknown('variable', variable, found)}")
        return variable
    arrays = {name: value for name, value in found.items() if value is not None and value.size > 1}
    complex_ones = [name for name, value in arrays.items() if value.dtype.kind == "c"]
    names = complex_ones or list(arrays) or list(found)
    if len(names) == 1:
        return names[0]
    if not arrays:
        raise InputError(f"{path}: it holds no array of numbers")
    listed = ", ".join(f"{name} ({' x '.join(map(str, arrays[name].shape))})" for name in names[:20])
    raise InputError(f"{path}: it holds several arrays: {listed}; choose one with `variable`")


def _read_text(path: Path, notes: list[str]) -> np.ndarray:
    """Among complex numbers, real ones that rise are an index. Among real ones, only a heading can say so."""
    values, cells, lines, headings, _, has_empty_column = read_table(path)
    if has_empty_column:
        notes.append(f"The first or last column of {path} is empty, and was left out.")
    if is_complex := bool(values.imag.any()) or is_written_complex(cells[0][-1]):
        if np.count_nonzero(values.imag[:, -1]) == len(values) - 1 and not is_written_complex(cells[-1][-1]):
            raise InputError(f"{path}, line {lines[-1]}: the last number stops short, so the file is truncated")
        if _is_index(cells[0], values[0]):
            notes.append(f"Line {lines[0]} of {path} counts upwards, and was taken for a heading.")
            values, cells = values[1:], cells[1:]
    may_be_indexed = is_complex or (len(headings) > 1 and _INDEX_HEADING.fullmatch(headings[0]))
    if may_be_indexed and _is_index([row[0] for row in cells], values[:, 0]):
        notes.append(f"The first column of {path} counts upwards, and was taken for an index.")
        values = values[:, 1:]
    return values if is_complex else values.real


def _is_index(cells: list[str], values: np.ndarray) -> bool:
    return len(cells) > 1 and not any(map(is_written_complex, cells)) and bool((np.diff(values.real) > 0).all())
