"""A matrix seen through what `sbl-blind` asks of it: some of its columns, and products with it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

_NORM_PROBES = 32
# An operator is applied to about this many entries at once.
_BLOCK_ENTRIES = 2**20


def adjoint(a: Any) -> Any:
    """A^H, of a dense or sparse matrix. A real one is not copied."""
    return a.conj().T if a.dtype.kind == "c" else a.T


def columns_of(a: Any) -> "Columns":
    """For an array, a SciPy sparse matrix in CSC form, or a `LinearOperator`."""
    if isinstance(a, np.ndarray):
        return Columns(a)
    return _SparseColumns(a) if hasattr(a, "tocsc") else _OperatorColumns(a)


class Columns:
    """A dense M x N matrix, which is never copied whole."""

    def __init__(self, a: Any) -> None:
        self.a, self.shape = a, a.shape
        self.dtype = np.result_type(a.dtype, float)
        self._precision = a.dtype if isinstance(a, np.ndarray) else self.dtype

    @cached_property
    def norms(self) -> np.ndarray:
        """Of the N columns."""
        return np.sqrt(energies(self.a))

    @cached_property
    def whole(self) -> tuple[Any, np.ndarray, np.ndarray]:
        """`take` of every column."""
        return self.take(np.arange(self.shape[1]))

    @property
    def column_entries(self) -> float:
        """How many numbers a column takes in memory."""
        return self.shape[0]

    def take(self, indices: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        """These columns as they are, the factors that bring them to unit norm, and their Gram matrix at unit norm."""
        atoms = self._atoms(indices)
        gram = adjoint(atoms) @ atoms
        gram = gram if isinstance(gram, np.ndarray) else gram.toarray()
        norms = np.sqrt(gram.diagonal().real)
        factors = 1 / np.where(norms > 0, norms, np.inf)
        gram *= factors
        gram *= factors[:, None]
        return atoms, factors, gram

    @cached_property
    def factors(self) -> np.ndarray:
        """What brings each column to unit norm; 0 for a column of zeros."""
        return 1 / np.where(self.norms > 0, self.norms, np.inf)

    def matches(self, vectors: np.ndarray) -> np.ndarray:
        """A^H V for unit columns: N x J, from M x J."""
        return self._by_parts(self._backward, vectors) * self.factors[:, None]

    def times(self, x: np.ndarray) -> np.ndarray:
        """A X for unit columns: M x J, from N x J."""
        return self._by_parts(self._forward, x * self.factors[:, None])

    def overlaps(self, vectors: np.ndarray) -> np.ndarray:
        """For each unit column a, the sum of |a^H v|^2 over these M x J vectors."""
        return energies(self._by_parts(self._backward, vectors).T) * self.factors**2

    def _by_parts(self, product: Callable[[np.ndarray], np.ndarray], vectors: np.ndarray) -> np.ndarray:
        """The vectors take the matrix's type, since the other way round would copy it."""
        if vectors.dtype.kind == "c" and self.dtype.kind != "c":
            return self._by_parts(product, vectors.real) + 1j * self._by_parts(product, vectors.imag)
        return np.asarray(product(np.ascontiguousarray(vectors, self._precision)))

    def _forward(self, x: np.ndarray) -> np.ndarray:
        return self.a @ x

    def _backward(self, vectors: np.ndarray) -> np.ndarray:
        return adjoint(adjoint(vectors) @ self.a)

    def _atoms(self, indices: np.ndarray) -> Any:
        whole = len(indices) == self.shape[1]
        return (self.a if whole else self.a[:, indices]).astype(self.dtype, copy=False)


class _SparseColumns(Columns):
    @cached_property
    def norms(self) -> np.ndarray:
        return np.sqrt(abs(self.a).power(2).sum(axis=0))

    @property
    def column_entries(self) -> float:
        return 1 + 2 * self.a.nnz / self.shape[1]


class _OperatorColumns(Columns):
    """A column costs a product, so those that were taken are kept. The norms only rank columns, and are estimated."""

    def __init__(self, a: Any) -> None:
        super().__init__(a)
        self._kept: dict[int, np.ndarray] = {}
        self._block = max(1, _BLOCK_ENTRIES // max(a.shape))

    @cached_property
    def norms(self) -> np.ndarray:
        rng, total = np.random.default_rng(0), np.zeros(self.shape[1])
        for start in range(0, _NORM_PROBES, self._block):
            signs = rng.choice([-1.0, 1.0], (self.shape[0], min(self._block, _NORM_PROBES - start)))
            total += energies(self._by_parts(self._backward, signs).T)
        return np.sqrt(total / _NORM_PROBES)

    def _atoms(self, indices: np.ndarray) -> np.ndarray:
        wanted = indices.tolist()
        if len(self._kept) > 3 * len(wanted):
            self._kept = {index: self._kept[index] for index in wanted if index in self._kept}
        missing = [index for index in wanted if index not in self._kept]
        for start in range(0, len(missing), self._block):
            block = missing[start : start + self._block]
            picks = np.zeros((self.shape[1], len(block)), self.dtype)
            picks[block, range(len(block))] = 1
            self._kept.update(zip(block, np.asarray(self.a.matmat(picks), self.dtype).T, strict=True))
        return np.array([self._kept[index] for index in wanted]).T

    def _forward(self, x: np.ndarray) -> np.ndarray:
        return self.a.matmat(x)

    def _backward(self, vectors: np.ndarray) -> np.ndarray:
        return self.a.rmatmat(vectors)


def energies(values: np.ndarray) -> np.ndarray:
    """Each column's sum of squared magnitudes, with no temporary of the matrix's size."""
    total = np.einsum("...mn,...mn->...n", values.real, values.real, dtype=float)
    if values.dtype.kind == "c":
        total += np.einsum("...mn,...mn->...n", values.imag, values.imag, dtype=float)
    return total
