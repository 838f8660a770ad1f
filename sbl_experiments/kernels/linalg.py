"""Small dense linear algebra for kernels, where a call into BLAS or LAPACK would cost more than the work."""

import numpy as np

from sbl_experiments.kernels.simd import WIDTH, fma, load, splat, store, times_j
from sbl_experiments.support.jit import inline


@inline
def abs2(value: complex) -> float:
    """The squared magnitude."""
    return value.real * value.real + value.imag * value.imag


@inline
def product(a: np.ndarray, b: np.ndarray, out: np.ndarray, rows: int, inner: int, sign: float) -> None:
    """out[:rows] = a[:rows, :inner] @ b[:inner], all complex; with `sign` -1, conj(a) takes the place of a.

    `a` may have any layout, a transpose say. The rows of `b` and `out` are padded alike (`simd.padded_zeros`).
    """
    half = WIDTH // 2
    for i in range(0, rows, 2):
        j = min(i + 1, rows - 1)
        for column in range(0, b.shape[1], WIDTH):
            # Rows i and j, left and right half, times the real and the imaginary part of a: eight independent sums.
            ilr = ili = irr = iri = jlr = jli = jrr = jri = splat(0.0)
            for k in range(inner):
                left, right = load(b, (k, column)), load(b, (k, column + half))
                real, imag = splat(a[i, k].real), splat(a[i, k].imag)
                ilr, ili = fma(real, left, ilr), fma(imag, left, ili)
                irr, iri = fma(real, right, irr), fma(imag, right, iri)
                real, imag = splat(a[j, k].real), splat(a[j, k].imag)
                jlr, jli = fma(real, left, jlr), fma(imag, left, jli)
                jrr, jri = fma(real, right, jrr), fma(imag, right, jri)
            signs = splat(sign)
            store(out, (i, column), fma(signs, times_j(ili), ilr))
            store(out, (i, column + half), fma(signs, times_j(iri), irr))
            store(out, (j, column), fma(signs, times_j(jli), jlr))
            store(out, (j, column + half), fma(signs, times_j(jri), jrr))


@inline
def invert_hermitian(matrix: np.ndarray, factor: np.ndarray, size: int) -> None:
    """Replace a positive definite matrix by its inverse, through Cholesky. Both arrays have padded rows.

    Elimination turns [C, I] into [D L^H, L^-1], a whole row at a time, and then C^-1 = L^-H D^-1 L^-1.
    `factor` is left holding D^-1/2 L^-1.
    """
    half = WIDTH // 2
    for i in range(size):
        for column in range(0, factor.shape[1], half):
            store(factor, (i, column), splat(0.0))
        factor[i, i] = 1.0
    for k in range(size):
        reciprocal = 1.0 / matrix[k, k].real
        for i in range(k + 1, size):
            real, imag = splat(-reciprocal * matrix[k, i].real), splat(reciprocal * matrix[k, i].imag)
            for column in range(i - i % half, size, half):
                row = load(matrix, (k, column))
                store(matrix, (i, column), fma(imag, times_j(row), fma(real, row, load(matrix, (i, column)))))
            for column in range(0, k + 1, half):
                row = load(factor, (k, column))
                store(factor, (i, column), fma(imag, times_j(row), fma(real, row, load(factor, (i, column)))))
        for column in range(0, k + 1, half):
            store(factor, (k, column), fma(splat(np.sqrt(reciprocal)), load(factor, (k, column)), splat(0.0)))
    product(factor.T, factor, matrix, size, size, -1.0)


@inline
def levinson(column: np.ndarray, predictor: np.ndarray) -> float:
    """For the positive definite Toeplitz matrix with this first column, fill the predictor p and return its error e.

    The inverse's first column is p / e.
    """
    size = len(column)
    predictor[0] = 1.0
    error = column[0].real
    for order in range(1, size):
        mismatch = 0j
        for i in range(order):
            mismatch += column[order - i] * predictor[i]
        reflection = mismatch * (-1.0 / error)
        for i in range(1, order // 2 + 1):
            low, high = predictor[i], predictor[order - i]
            predictor[i] = low + reflection * high.conjugate()
            predictor[order - i] = high + reflection * low.conjugate()
        predictor[order] = reflection
        error *= 1.0 - abs2(reflection)
    return error


@inline
def invert_toeplitz(column: np.ndarray, predictor: np.ndarray, out: np.ndarray) -> None:
    """out = the inverse of the positive definite Toeplitz matrix with this first column, in O(N^2).

    Trench's recursion fills it in along the diagonals from `levinson`'s answer. `predictor` is scratch.
    """
    size, error = len(column), levinson(column, predictor)
    last = size - 1
    for lag in range(size):
        running = predictor[lag]
        # The inverse is Hermitian and persymmetric, so each value serves four places.
        for j in range((size - lag + 1) // 2):
            i = j + lag
            if j:
                running += predictor[i] * predictor[j].conjugate()
                running -= predictor[size - i].conjugate() * predictor[size - j]
            value = complex(running.real / error, running.imag / error)
            out[i, j] = out[last - j, last - i] = value
            out[j, i] = out[last - i, last - j] = value.conjugate()


@inline
def solve_positive(matrix: np.ndarray, vector: np.ndarray) -> None:
    """Replace `vector` by matrix^-1 vector, for a real positive semidefinite matrix, which is overwritten.

    An unknown that the matrix does not determine comes out as 0.
    """
    size = len(vector)
    largest = 0.0
    for k in range(size):
        largest = max(largest, matrix[k, k])
    for k in range(size):
        matrix[k, k] = 1.0 / matrix[k, k] if matrix[k, k] > 1e-13 * largest else 0.0
        for i in range(k + 1, size):
            ratio = matrix[k, i] * matrix[k, k]
            vector[i] -= ratio * vector[k]
            for j in range(i, size):
                matrix[i, j] -= ratio * matrix[k, j]
    for k in range(size - 1, -1, -1):
        for j in range(k + 1, size):
            vector[k] -= matrix[k, j] * vector[j]
        vector[k] *= matrix[k, k]


@inline
def remove_span(vector: np.ndarray, basis: np.ndarray, count: int, along: np.ndarray) -> float:
    """Project the first `count` orthonormal rows of `basis` out of `vector`; return what is left of its energy.

    `along` receives the coefficients.
    """
    for k in range(count):
        overlap = 0j
        for n in range(len(vector)):
            overlap += basis[k, n].conjugate() * vector[n]
        for n in range(len(vector)):
            vector[n] -= overlap * basis[k, n]
        along[k] = overlap
    energy = 0.0
    for n in range(len(vector)):
        energy += abs2(vector[n])
    return energy


@inline
def orthonormalise(atoms: np.ndarray, triangle: np.ndarray) -> None:
    """Gram-Schmidt on steering vectors in rows: atom k = sum_{i <= k} triangle[k, i] basis[i].

    The diagonal of `triangle` holds the reciprocals. An atom that repeats earlier ones becomes zero.
    """
    for k in range(len(atoms)):
        energy = remove_span(atoms[k], atoms, k, triangle[k])
        scale = 1.0 / np.sqrt(energy) if energy > 1e-14 * atoms.shape[1] else 0.0
        triangle[k, k] = scale
        for n in range(atoms.shape[1]):
            atoms[k, n] *= scale
