"""A matrix from a file that may hold it in sparse form."""

import zipfile
from pathlib import Path
from typing import Any

from sbl_experiments.recordings.matrices import read_matrix
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import check_readable


def read_dense_or_sparse(path: Path, variable: str | None, notes: list[str]) -> Any:
    """A SciPy sparse array from .mtx, from `scipy.sparse.save_npz` or from MATLAB; anything else as `read_matrix`."""
    check_readable(path)
    reader = {".mtx": _from_matrix_market, ".npz": _from_scipy, ".mat": _from_matlab}.get(path.suffix.lower())
    try:
        found: Any = reader(path, variable) if reader else None
        if hasattr(found, "check_format"):
            found.check_format(full_check=True)  # SciPy's products trust the indices
    except MemoryError:
        raise
    except Exception as error:  # each library has many kinds for a damaged file
        raise InputError(f"{path}: the sparse matrix is truncated or damaged ({error}); save it again") from None
    return read_matrix(path, variable, notes) if found is None else found


def _from_matrix_market(path: Path, variable: str | None) -> Any:
    from scipy.io import mmread

    return mmread(path)


def _from_scipy(path: Path, variable: str | None) -> Any:
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        if not {"format.npy", "shape.npy", "data.npy"} <= set(archive.namelist()):
            return None
    from scipy.sparse import load_npz

    return load_npz(path)


def _from_matlab(path: Path, variable: str | None) -> Any:
    from scipy.io import loadmat, whosmat

    try:
        kinds = {name: kind for name, _, kind in whosmat(path)}
    except Exception:  # version 7.3, or damage, which `read_matrix` explains
        return None
    name = next(iter(kinds)) if variable is None and len(kinds) == 1 else variable
    return loadmat(path, variable_names=[name])[name] if kinds.get(name) == "sparse" else None
