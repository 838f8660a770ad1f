"""First-order off-grid offsets, after Yang, Xie and Zhang (2013).

At K chosen cells the steering vector a becomes f = a + b d, where d = da/dtheta and b is an offset in radians. So
A G A^H is the lag table's sum over the other cells plus a matrix of rank K, and the cost stays O(NM + N^3) a step.

With W = C^-1 and Z = C^-1 R C^-1, the EM update of the offsets needs no other cell's posterior:

    P (b' - b) = noise g_k Re d_k^H (Z - W) f_k        P_ik = Re(d_k^H d_i  E[s_i conj(s_k)])
    E[s_i conj(s_k)] = g_i g_k f_i^H (Z - W) f_k + g_k [i = k]

As in the evidence step, a Hermitian matrix is stored as its transpose.
"""

from typing import NamedTuple

import numpy as np

from sbl_experiments.kernels.evidence import Workspace, accumulate, evaluate, synthesise
from sbl_experiments.kernels.linalg import invert_hermitian, product, solve_positive
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import inline


class Offsets(NamedTuple):
    """The chosen cells, their offsets, and scratch space."""

    atoms: np.ndarray  # M x N: a on the grid
    tangents: np.ndarray  # M x N: d on the grid
    neighbours: np.ndarray  # of the grid
    reach: float  # the largest offset
    cells: np.ndarray  # K
    shifts: np.ndarray  # K: b
    powers: np.ndarray  # K: g, as it was when C was formed
    columns: np.ndarray  # 2K x N: every f, then every d
    adjoint: np.ndarray  # N x 2K
    rows: np.ndarray
    forms: np.ndarray  # [0, k, i] = columns[i]^H W f_k, and [1] the same with Z
    normal: np.ndarray  # P, and a copy to solve with
    vectors: np.ndarray

    @staticmethod
    def create(atoms: np.ndarray, tangents: np.ndarray, neighbours: np.ndarray, reach: float, count: int) -> "Offsets":
        """For `count` cells."""
        sensors = atoms.shape[1]
        return Offsets(
            atoms,
            tangents,
            neighbours,
            reach,
            np.zeros(count, np.int64),
            np.zeros(count),
            np.zeros(count),
            padded_zeros(2 * count, sensors, dtype=complex),
            padded_zeros(sensors, 2 * count, dtype=complex),
            padded_zeros(count, sensors, dtype=complex),
            padded_zeros(2, count, 2 * count, dtype=complex),
            np.zeros((2, count, count)),
            np.zeros((2, count)),
        )


@inline
def place(offsets: Offsets, g: np.ndarray, shifts: np.ndarray) -> None:
    """Form f and d at `offsets.cells`, whose offsets are taken out of the grid vector `shifts`; the rest become 0."""
    count = len(offsets.cells)
    for k in range(count):
        cell = offsets.cells[k]
        offsets.shifts[k], offsets.powers[k] = shifts[cell], g[cell]
        for n in range(len(offsets.adjoint)):
            tangent = offsets.tangents[cell, n]
            column = offsets.atoms[cell, n] + complex(shifts[cell] * tangent.real, shifts[cell] * tangent.imag)
            offsets.columns[k, n], offsets.adjoint[n, k] = column, column.conjugate()
            offsets.columns[count + k, n], offsets.adjoint[n, count + k] = tangent, tangent.conjugate()
    for m in range(len(shifts)):
        shifts[m] = 0.0


@inline
def signal_covariance(offsets: Offsets, work: Workspace, table: np.ndarray, g: np.ndarray, out: np.ndarray) -> None:
    """Begin a step as `synthesise` does, and set `out` to F G F^H for the padded variances `g`."""
    count, sensors = len(offsets.cells), len(offsets.adjoint)
    for k in range(count):
        g[offsets.cells[k]] = 0.0
    synthesise(work, table, g)
    for k in range(count):
        power = g[offsets.cells[k]] = offsets.powers[k]
        for n in range(sensors):
            offsets.rows[k, n] = complex(power * offsets.columns[k, n].real, power * offsets.columns[k, n].imag)
    product(offsets.rows.T, offsets.columns, out, sensors, count, -1.0)
    for i in range(sensors):
        out[i, i] += work.lag_values[0].real
        for j in range(i):
            out[j, i] += work.lag_values[work.lag_index[i, j]]
            out[i, j] = out[j, i].conjugate()


@inline
def evaluate_chosen(offsets: Offsets, work: Workspace) -> None:
    """After `evaluate`, with W in `work.inverse` and Z in `work.square`: correct q and z at the chosen cells."""
    count, sensors = len(offsets.cells), len(offsets.adjoint)
    for form in range(2):
        product(offsets.columns, work.square if form else work.inverse, offsets.rows, count, sensors, 1.0)
        product(offsets.rows, offsets.adjoint, offsets.forms[form], count, sensors, 1.0)
    for k in range(count):
        work.q[offsets.cells[k]], work.z[offsets.cells[k]] = offsets.forms[0, k, k].real, offsets.forms[1, k, k].real


@inline
def update_shifts(offsets: Offsets, seen: np.ndarray, noise: float, shifts: np.ndarray) -> None:
    """Write the EM update of the offsets into the grid vector `shifts`. `seen` is `columns` as the sensors see them.

    If the update leaves the box, one sweep of clipped coordinate steps replaces it, so the cost still cannot rise.
    """
    count, forms, powers = len(offsets.cells), offsets.forms, offsets.powers
    normal, slope, step = offsets.normal[0], offsets.vectors[0], offsets.vectors[1]
    for k in range(count):
        slope[k] = step[k] = noise * powers[k] * (forms[1, k, count + k].real - forms[0, k, count + k].real)
        for i in range(k + 1):
            overlap = 0j
            for n in range(len(offsets.adjoint)):
                overlap += seen[count + k, n].conjugate() * seen[count + i, n]
            entry = powers[i] * powers[k] * (overlap * (forms[1, k, i] - forms[0, k, i])).real
            entry += powers[k] * overlap.real if i == k else 0.0
            normal[i, k] = normal[k, i] = offsets.normal[1, i, k] = entry
    solve_positive(offsets.normal[1], step)
    inside = True
    for k in range(count):
        inside &= abs(offsets.shifts[k] + step[k]) <= offsets.reach
    for k in range(count):
        if not inside:
            for i in range(k):
                slope[k] -= normal[k, i] * step[i]
            wanted = offsets.shifts[k] + (slope[k] / normal[k, k] if normal[k, k] > 0.0 else 0.0)
            step[k] = min(max(wanted, -offsets.reach), offsets.reach) - offsets.shifts[k]
        shifts[offsets.cells[k]] = offsets.shifts[k] + step[k]


@inline
def offset_evidence(
    offsets: Offsets, work: Workspace, table: np.ndarray, g: np.ndarray, noise: float, y: np.ndarray
) -> tuple[float, float]:
    """`evidence` with the columns that `place` formed."""
    sensors = len(offsets.adjoint)
    signal_covariance(offsets, work, table, g, work.inverse)
    for n in range(sensors):
        work.inverse[n, n] += noise
    invert_hermitian(work.inverse, work.square, sensors)
    traces = accumulate(work, y, 1.0, 1.0)
    evaluate(work, table)
    evaluate_chosen(offsets, work)
    return traces
