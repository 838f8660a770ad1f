"""Least squares, which makes no use of sparsity."""

import numpy as np
from scipy.linalg import get_lapack_funcs

from sbl_experiments.recovery.blind.columns import adjoint
from sbl_experiments.recovery.solver import Problem, RecoverySolver, Signals, Truths
from sbl_experiments.recovery.system import Dictionary
from sbl_experiments.support.solver import Card

_CHOLESKY = {kind: get_lapack_funcs(("potrf", "trtri"), dtype=kind) for kind in "dD"}
# About the Gram matrix's condition number: at this it loses 6 digits.
_ILL_CONDITIONED = 1e6


class LeastSquares(RecoverySolver):
    """X = A^+ Y: the best fit, and among equal fits the one of least norm."""

    card = Card("Least squares of least norm", "Penrose, Proc. Cambridge Philos. Soc. 52(1), 1956")

    def solve_piece(self, dictionary: Dictionary, y: np.ndarray, problem: Problem, truths: Truths) -> Signals:
        if dictionary.shared:
            x = _solve(dictionary.raw, y)
        else:
            x = np.array([_solve(a, vectors) for a, vectors in zip(dictionary.raw, y, strict=True)])
        return Signals(x, np.zeros(len(y), int))


def _solve(a: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For y as ... x L x M. The smaller Gram matrix is many times quicker than the SVD, unless it is ill conditioned.

    The products keep the trial as a stacking axis, so that a trial's arithmetic is the same in any batch.
    """
    factorise, invert = _CHOLESKY[a.dtype.char]
    wide, conjugate = a.shape[0] <= a.shape[1], a.conj()
    gram = conjugate @ a.T if wide else a.T @ conjugate
    factor, failed = factorise(gram)
    if not failed:
        whitener = invert(factor)[0]
        if np.vdot(whitener, whitener).real * gram.trace().real < _ILL_CONDITIONED * len(gram):
            inverse = adjoint(whitener)
            return y @ whitener @ inverse @ conjugate if wide else y @ conjugate @ whitener @ inverse
    return y @ np.linalg.pinv(a).T
