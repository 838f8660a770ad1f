"""One array of numbers from a NumPy, MATLAB or text file. Nothing is ever unpickled."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sbl_experiments.recordings.text import parse_table, read_lines
from sbl_experiments.support.errors import InputError, unknown

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
NAMED_SUFFIXES = (".npz", ".mat")
SUFFIXES = (".npy", *NAMED_SUFFIXES, *TEXT_SUFFIXES)
_PICKLED = "it holds pickled Python objects, and loading those can run code; save a plain complex array with numpy.save"


def read_matrix(path: Path, variable: str | None, notes: list[str]) -> np.ndarray:
    """The array with its axes as its author saw them, less those of length 1. What was assumed goes into `notes`."""
    suffix = path.suffix.lower()
    if suffix in TEXT_SUFFIXES:
        return _read_text(path, notes).squeeze()
    readers: dict[str, Callable[[Path], dict[str, Any]]] = {".npy": _read_npy, ".npz": _read_npz, ".mat": _read_mat}
    try:
        found = {name: _as_numbers(value) for name, value in readers[suffix](path).items()}
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has many kinds for a damaged file
        raise InputError(f"{path}: the file is truncated or damaged, or is no {suffix} file ({error})") from None
    name = _choose(path, found, variable)
    if (chosen := found[name]) is None:
        raise InputError(f"{path}: {name or 'it'} is not a plain array of numbers; save the snapshots as one")
    if len(found) > 1 and variable is None:
        notes.append(f"Read the variable {name!r} of {path}; --variable chooses another.")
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
    raise InputError(f"{path}: it holds several arrays: {listed}; choose one with --variable")


def _read_text(path: Path, notes: list[str]) -> np.ndarray:
    lines = read_lines(path)
    # A data frame heads its columns with their numbers, after an empty cell if it has an index.
    lines[0] = "0" + lines[0] if lines[0][:2] in (",0", ";0", "\t0") and lines[0][-1].isdigit() else lines[0]
    try:
        table = parse_table(path, lines)
    except InputError as error:
        cut_short = f"line {len(lines)}, value" in str(error)
        raise InputError(f"{error}{'. The file ends on that line, and may be truncated' * cut_short}") from None
    values, imaginary = table.values, table.imaginary
    if len(bad := np.argwhere(~np.isfinite(values))):
        row, column = bad[0]
        raise InputError(f"{path}, line {table.lines[row]}, value {column + 1}: a NaN or infinity; remove or repair it")
    if not imaginary.any():
        return values.real
    if lines[-1].strip() and imaginary.ravel()[:-1].all() and not imaginary[-1, -1]:
        raise InputError(f"{path}, line {table.lines[-1]}: the last number stops short, so the file is truncated")
    if _counts(values[0, 1:], imaginary[0]):
        notes.append(f"Line {table.lines[0]} of {path} counts upwards, and was taken for a heading.")
        values, imaginary = values[1:], imaginary[1:]
    if _counts(values[:, 0], imaginary[:, 0]):
        notes.append(f"The first column of {path} counts upwards, and was taken for an index.")
        values = values[:, 1:]
    return values


def _counts(values: np.ndarray, imaginary: np.ndarray) -> bool:
    """Whether these are real numbers that rise, as an index or a time does."""
    return bool(len(imaginary) > 1 and not imaginary.any() and values.any() and (np.diff(values.real) > 0).all())
