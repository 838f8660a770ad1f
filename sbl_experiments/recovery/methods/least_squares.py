"""Least squares, which makes no use of sparsity."""

import numpy as np
from scipy.linalg import get_lapack_funcs

from sbl_experiments.recovery.blind.columns import adjoint
from sbl_experiments.recovery.solver import Problem, RecoverySolver, Signals, Truths
from sbl_experiments.recovery.system import Dictionary
from sbl_experiments.support.solver import Card

_CHOLESKY = {kind: get_lapack_funcs(("posv", "pocon"), dtype=kind) for kind in "dD"}
# The Gram matrix's reciprocal condition number, at which it loses 6 digits.
_WELL_CONDITIONED = 1e-6


class LeastSquares(RecoverySolver):
    """X = A^+ Y: the best fit, and among equal fits the one of least norm."""

    card = Card("Least squares of least norm", "Penrose, Proc. Cambridge Philos. Soc. 52(1), 1956")

    def solve_piece(self, dictionary: Dictionary, y: np.ndarray, problem: Problem, truths: Truths) -> Signals:
        if dictionary.shared:
            x = _solve(dictionary.raw, y.reshape(-1, problem.rows).T).T.reshape(*y.shape[:2], -1)
        else:
            x = np.array([_solve(a, vectors.T).T for a, vectors in zip(dictionary.raw, y, strict=True)])
        return Signals(x, np.zeros(len(y), int))


def _solve(a: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Through the smaller Gram matrix, which is many times quicker than the SVD, unless it is ill conditioned."""
    solve, condition = _CHOLESKY[a.dtype.char]
    wide, turned = a.shape[0] <= a.shape[1], adjoint(a)
    gram = a @ turned if wide else turned @ a
    factor, z, failed = solve(gram, y if wide else turned @ y)
    if failed or not condition(factor, gram[0, 0].real)[0] > _WELL_CONDITIONED:
        return np.linalg.lstsq(a, y)[0]
    return turned @ z if wide else z
