"""The columns that the search and the sampler work among, and how they are chosen from a large matrix."""

from typing import NamedTuple

import numpy as np

from sbl_experiments.recovery.blind.columns import Columns, adjoint
from sbl_experiments.recovery.blind.tableau import Tableau

# Up to this many columns, all are taken.
_ALL = 256
_FEWEST = 48
_MOST = 4096
_MOST_ENTRIES = 2**27
# Products with A^H that are formed at once.
_BLOCK = 32


class Fit(NamedTuple):
    """Amplitudes on a support, for unit columns."""

    support: np.ndarray  # k columns of the matrix, in rising order
    x: np.ndarray  # k x L
    residual: np.ndarray  # M x L


class WorkingSet:
    """The columns `indices`, in rising order, with a tableau on their Gram matrix."""

    def __init__(self, columns: Columns, indices: np.ndarray, y: np.ndarray) -> None:
        self.columns, self.indices, self._y = columns, indices, y
        self.is_whole = len(indices) == columns.shape[1]
        self.atoms, self.factors, gram = columns.whole if self.is_whole else columns.take(indices)
        self.table = Tableau.of(np.concatenate([gram, self._matches(y)], axis=1), self.capacity)
        self._data = self.table.gram[:, len(indices) :].copy()

    @staticmethod
    def around(columns: Columns, y: np.ndarray, keep: np.ndarray, merits: np.ndarray, room: int) -> "WorkingSet":
        """The columns `keep`, and those of most merit: about `room` for each that is kept."""
        width = max(min(_FEWEST + (1 + room) * len(keep), widest(columns)), len(keep))
        if width >= columns.shape[1]:
            return WorkingSet(columns, np.arange(columns.shape[1]), y)
        ranks = -merits
        ranks[keep] = -np.inf
        return WorkingSet(columns, np.sort(np.argpartition(ranks, width)[:width]), y)

    @staticmethod
    def first(columns: Columns, y: np.ndarray) -> "WorkingSet":
        """All the columns of a small matrix, or else those that match y best."""
        if columns.shape[1] <= min(_ALL, widest(columns)):
            return WorkingSet(columns, np.arange(columns.shape[1]), y)
        return WorkingSet.around(columns, y, np.zeros(0, int), columns.overlaps(y), 0)

    @property
    def capacity(self) -> int:
        """The largest support. One row is left over, or any support would fit exactly."""
        return max(1, min(len(self.indices), self.columns.shape[0] - 1))

    def places(self, support: np.ndarray) -> np.ndarray:
        """Where these columns of the matrix are in the set."""
        return self.indices.searchsorted(support)

    def aim_at(self, residual: np.ndarray | None) -> None:
        """Let the tableau fit this residual, or with None the data again."""
        self.table.gram[:, len(self.indices) :] = self._data if residual is None else self._matches(residual)

    def fit(self, x: np.ndarray) -> Fit:
        """From W x L amplitudes, which are zero off the support."""
        places = np.flatnonzero(x.any(axis=1))
        return Fit(self.indices[places], x[places], self._y - self.atoms @ (self.factors[:, None] * x))

    def gram_of(self, support: np.ndarray) -> np.ndarray:
        """k x k."""
        places = self.places(support)
        return self.table.gram[places[:, None], places]

    def spare(self, support: np.ndarray, ridge: float) -> np.ndarray:
        """The tableau's `spare` for all N columns of the matrix. It costs a product with A^H for each member."""
        places, spare = self.places(support), np.ones(self.columns.shape[1])
        values, vectors = np.linalg.eigh(self.gram_of(support))
        whitener = self.factors[places, None] * vectors / np.sqrt(np.maximum(values, 0) + ridge)
        atoms = self.atoms[:, places]
        for start in range(0, len(places), _BLOCK):
            spare -= self.columns.overlaps(atoms @ whitener[:, start : start + _BLOCK])
        return np.maximum(spare, 0)

    def _matches(self, vectors: np.ndarray) -> np.ndarray:
        return self.factors[:, None] * (adjoint(self.atoms) @ vectors)


def widest(columns: Columns) -> int:
    """The most columns in a working set, which bounds the memory."""
    return max(_FEWEST, min(_MOST, int(_MOST_ENTRIES / columns.column_entries)))
