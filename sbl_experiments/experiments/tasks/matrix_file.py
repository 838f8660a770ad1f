"""A recovery scenario on the user's own matrix."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from sbl_experiments.model.sparse import MAX_COLUMNS, MAX_ROWS, SparseScenario
from sbl_experiments.recordings.sparse_matrices import read_dense_or_sparse
from sbl_experiments.recovery.inputs import checked_matrix
from sbl_experiments.support.errors import InputError, SettingError
from sbl_experiments.support.files import check_readable
from sbl_experiments.support.fingerprint import digest


class FileScenario(SparseScenario):
    """Its results are keyed by the matrix's numbers, and not by where the file lies."""

    matrix_file: str = Field(exclude=True)
    matrix_digest: str

    @staticmethod
    def read(values: Mapping[str, Any], folder: Path) -> "FileScenario":
        """The file settles the sizes, and a complex one the field."""
        if "\0" in (name := str(values["matrix_file"])):
            raise SettingError(("matrix_file",), "a file's name cannot hold a null character; type it again")
        path = (folder / name).resolve()
        try:
            a, content = _load(path)
        except InputError as error:
            raise SettingError(("matrix_file",), str(error)) from None
        settled = {"rows": a.shape[0], "columns": a.shape[1]} | ({"field": "complex"} if a.dtype.kind == "c" else {})
        for key, value in settled.items():
            if values.get(key, value) != value:
                raise SettingError((key,), f"{path.name} makes this {value}; remove the key")
        return FileScenario.parse({**values, **settled, "matrix_file": str(path), "matrix_digest": content})

    def fixed_matrix(self) -> np.ndarray:
        a, content = _load(Path(self.matrix_file))
        if content != self.matrix_digest:
            raise InputError(f"{self.matrix_file} changed during the run; run the config again")
        return a


def _load(path: Path) -> tuple[np.ndarray, str]:
    check_readable(path)
    return _read(path, path.stat().st_mtime_ns, path.stat().st_size)


@lru_cache(maxsize=2)
def _read(path: Path, *version: int) -> tuple[np.ndarray, str]:
    try:
        a = read_dense_or_sparse(path, None, [])
    except InputError as error:
        raise InputError(str(error).replace("choose one with `variable`", "save the matrix alone")) from None
    if a.ndim != 2 or a.shape[0] > MAX_ROWS or a.shape[1] > MAX_COLUMNS:
        raise InputError(f"{path} has the shape {a.shape}; give one matrix of at most {MAX_ROWS} x {MAX_COLUMNS}")
    a = checked_matrix(a.toarray() if hasattr(a, "toarray") else a)
    a = np.array(a, np.result_type(a, float), order="C")
    return a, digest(a.tobytes())
