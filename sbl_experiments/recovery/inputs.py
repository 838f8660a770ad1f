"""Checks on a user's matrix and measurements. A large matrix is read once, and not copied."""

from typing import Any

import numpy as np

from sbl_experiments.recovery.solver import MAX_WORK_BYTES
from sbl_experiments.support.errors import InputError

# Beyond these magnitudes, squares and their ratios do not fit a float.
_SMALLEST, _LARGEST = 1e-140, 1e140
_ALL_ZEROS = "a is all zeros, so y says nothing about x; check the matrix"
# How far <A u, v> and <u, A^H v> may differ, over their scale. Single precision and approximate transforms pass.
_ADJOINT_SLACK = 1e-3


def checked_array(name: str, values: Any, dimensions: tuple[int, ...], form: str) -> np.ndarray:
    """Floats or complex numbers, all finite."""
    array = _as_numbers(name, values, dimensions, form)
    _has_entries(name, array)
    return array


def checked_matrix(a: Any) -> Any:
    """An array of 2 or 3 axes, a sparse array in CSC form, or a `LinearOperator`."""
    if hasattr(a, "tocsc"):
        return _checked_sparse(a)
    if hasattr(a, "matvec"):
        return _checked_operator(a)
    a = _as_numbers("a", a, (2, 3), "M x N")
    if not _has_entries("a", a) or (a.ndim == 3 and not a.any(axis=(1, 2)).all()):
        raise InputError(_ALL_ZEROS)
    return a


def densified(a: Any, method: str) -> np.ndarray:
    """For a method that needs every entry."""
    if isinstance(a, np.ndarray):
        return a
    if 64 * a.shape[0] * a.shape[1] > MAX_WORK_BYTES:
        raise InputError(
            f"{method} needs a as a dense array, and {a.shape[0]} x {a.shape[1]} is too large; use sbl-blind"
        )
    if hasattr(a, "toarray"):
        return a.toarray()
    return a.rmatmat(np.eye(a.shape[0])).conj().T if a.shape[0] < a.shape[1] else a.matmat(np.eye(a.shape[1]))


def _as_numbers(name: str, values: Any, dimensions: tuple[int, ...], form: str) -> np.ndarray:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries; remove those rows from both a and y")
    try:
        array = np.asarray(values)
        if array.dtype.char not in "fdFD":
            array = array.astype(complex if array.dtype.kind == "c" else float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a rectangular array of numbers, {form}") from None
    if not array.size:
        raise InputError(f"{name} is empty (its shape is {array.shape}); give {form}")
    if array.ndim not in dimensions:
        raise InputError(f"{name} has shape {array.shape}; give {form}")
    return array


def _has_entries(name: str, array: np.ndarray) -> bool:
    """Whether any is non-zero. One product settles the usual case, and only the others are searched for the cause."""
    flat = array.ravel("K")
    if _SMALLEST**2 * array.size < float(np.vdot(flat, flat).real) < _LARGEST**2:
        return True
    size = np.abs(array).max()
    if not np.isfinite(size):
        place = np.argwhere(~np.isfinite(np.abs(array)))[0].tolist()
        raise InputError(f"{name}{place} is a NaN or infinity; remove or repair it")
    if size and not _SMALLEST < float(size) < _LARGEST:
        raise InputError(f"{name} has values near {size:.0e}, whose squares do not fit a float; rescale it")
    return bool(size)


def _checked_sparse(a: Any) -> Any:
    from scipy.sparse import csc_array

    if a.ndim != 2 or 0 in a.shape:
        raise InputError(f"a has shape {a.shape}; give M x N")
    a = csc_array(a, dtype=np.result_type(a.dtype, float))
    if not np.isfinite(a.data).all():
        entries = a.tocoo()
        first = np.argmin(np.isfinite(entries.data))
        raise InputError(f"a[{entries.row[first]}, {entries.col[first]}] is a NaN or infinity; remove or repair it")
    if not (a.nnz and _has_entries("a", a.data)):
        raise InputError(_ALL_ZEROS)
    if not a.has_canonical_format:
        a = a.copy()  # adding up repeated entries works in place
        a.sum_duplicates()
    return a


def _checked_operator(a: Any) -> Any:
    """One product each way finds the usual slips, which would otherwise give a wrong answer in silence."""
    from scipy.sparse.linalg import aslinearoperator

    a, rng = aslinearoperator(a), np.random.default_rng(0)
    u, v = rng.standard_normal(a.shape[1]), rng.standard_normal(a.shape[0])
    try:
        forward = a.matvec(u)
        v = v * np.linalg.norm(forward) / np.linalg.norm(v) + forward
        backward = a.rmatvec(v)
    except NotImplementedError:
        raise InputError("a has no rmatvec, the product with its conjugate transpose; give the operator one") from None
    except ValueError as error:
        raise InputError(f"a's products do not fit its shape, {a.shape} ({error}); check matvec and rmatvec") from None
    if not _has_entries("a.matvec(x)", forward):
        raise InputError(_ALL_ZEROS)
    if np.iscomplexobj(forward) and a.dtype.kind != "c":
        raise InputError(f"a gives complex numbers, but its dtype is {a.dtype}; give the operator dtype=complex")
    if not abs(np.vdot(v, forward) - np.vdot(backward, u)) <= _ADJOINT_SLACK * abs(np.vdot(forward, forward)):
        raise InputError("a's rmatvec is not the conjugate transpose of its matvec; check its scale and conjugation")
    return a
