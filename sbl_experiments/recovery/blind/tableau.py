"""A ridge fit on a support that changes one column at a time, by the sweep operator (Goodnight, 1979).

With C = I + A_S A_S^H / ridge for the support S, it keeps what decides the next change, for W unit columns:

    spare[n] = a_n^H C^-1 a_n          match[l, n] = a_n^H C^-1 y_l          (for n outside S)

A change costs O(|S| W), whatever the number of measurements.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.linalg import abs2
from sbl_experiments.recovery.vectors import copy, subtract
from sbl_experiments.support.jit import inline


class Tableau(NamedTuple):
    """The functions below take the support's size, which the caller keeps."""

    gram: np.ndarray  # W x (W + L): A^H [A, Y]
    rows: np.ndarray  # a row a member, of P A_S^H [A, Y] with P = (A_S^H A_S + ridge I)^-1; members' columns hold P
    members: np.ndarray  # the column of each row
    slots: np.ndarray  # the row of each column, or -1
    spare: np.ndarray
    match: np.ndarray

    @staticmethod
    def of(gram: np.ndarray, capacity: int) -> "Tableau":
        """For supports of up to `capacity` columns."""
        width, total = gram.shape
        rows, match = np.empty((capacity, total), gram.dtype), np.empty((total - width, width), gram.dtype)
        return Tableau(gram, rows, np.zeros(capacity, np.int64), np.empty(width, np.int64), np.empty(width), match)


@inline
def clear(table: Tableau) -> None:
    """Empty the support. `members` is left, so that they can enter again."""
    width = len(table.gram)
    for n in range(width):
        table.slots[n], table.spare[n] = -1, table.gram[n, n].real
        for vector in range(len(table.match)):
            table.match[vector, n] = table.gram[n, width + vector]


@inline
def worth(table: Tableau, column: int, ridge: float) -> tuple[float, float]:
    """The column's pivot, spare + ridge, and the energy that it explains, both given the other members."""
    slot, width, energy = table.slots[column], len(table.gram), 0.0
    if slot < 0:
        for vector in range(len(table.match)):
            energy += abs2(table.match[vector, column])
        pivot = max(table.spare[column], 0.0) + ridge
        return pivot, energy / pivot
    for vector in range(len(table.match)):
        energy += abs2(table.rows[slot, width + vector])
    pivot = 1 / max(table.rows[slot, column].real, 1e-300)
    return pivot, energy * pivot


@inline
def enter(table: Tableau, size: int, column: int, ridge: float) -> float:
    """Make `column` member number `size`, and return the energy that it explains."""
    rows, width, new = table.rows, len(table.gram), table.rows[size]
    source = table.gram[column]
    copy(new, source)
    for slot in range(size):
        new[table.members[slot]] = 0.0
    for slot in range(size):
        subtract(new, source[table.members[slot]], rows[slot])
    for vector in range(len(table.match)):
        new[width + vector] = table.match[vector, column]
    pivot = max(new[column].real, 0.0) + ridge
    new[column], reciprocal = 1.0, 1 / pivot
    for n in range(len(new)):
        new[n] *= reciprocal
    for slot in range(size):
        factor, rows[slot, column] = rows[slot, column], 0.0
        subtract(rows[slot], factor, new)
    table.members[size], table.slots[column] = column, size
    return _account(table, new, width, pivot)


@inline
def leave(table: Tableau, size: int, column: int, ridge: float) -> float:
    """Take `column` out of the `size` members, and return the energy that it explained. The last takes its row."""
    rows, width, freed = table.rows, len(table.gram), table.slots[column]
    old = rows[freed]
    pivot = 1 / max(old[column].real, 1e-300)
    for slot in range(size):
        if slot != freed:
            factor = rows[slot, column] * pivot
            subtract(rows[slot], factor, old)
            rows[slot, column] = -factor
    energy = -_account(table, old, width, -pivot)
    table.spare[column] = pivot - ridge
    for vector in range(len(table.match)):
        table.match[vector, column] = pivot * old[width + vector]
    copy(old, rows[size - 1])
    table.members[freed], table.members[size - 1] = table.members[size - 1], column
    table.slots[table.members[freed]] = freed
    table.slots[column] = -1
    return energy


@inline
def _account(table: Tableau, row: np.ndarray, width: int, pivot: float) -> float:
    """Take a member's share out of `spare` and `match`, or with a negative pivot give it back."""
    spare, energy = table.spare, 0.0
    for n in range(width):
        spare[n] -= pivot * abs2(row[n])
    for vector in range(len(table.match)):
        match, amplitude = table.match[vector], pivot * row[width + vector]
        for n in range(width):
            match[n] -= amplitude * row[n].conjugate()
        energy += pivot * abs2(row[width + vector])
    return energy
