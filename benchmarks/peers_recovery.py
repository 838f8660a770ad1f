"""Other libraries' versions of the recovery methods. Each takes one trial: A and a vector y."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg
from scipy.optimize import linprog
from sklearn.linear_model import ARDRegression, Lasso, LassoCV, OrthogonalMatchingPursuitCV, orthogonal_mp

Peer = Callable[[np.ndarray, np.ndarray], np.ndarray]
_ALPHA = 0.03


def _fitted(estimator: Any, **options: Any) -> Peer:
    return lambda a, y: estimator(fit_intercept=False, **options).fit(a, y).coef_


def omp(a: np.ndarray, y: np.ndarray) -> np.ndarray:
    """On unit columns, and until the residual vanishes."""
    norms = np.linalg.norm(a, axis=0)
    return orthogonal_mp(a / norms, y, tol=1e-12 * (y @ y)) / norms


def basis_pursuit(a: np.ndarray, y: np.ndarray) -> np.ndarray:
    """As a linear programme in the positive and negative parts, which is quicker than going through CVXPY."""
    parts = linprog(np.ones(2 * a.shape[1]), A_eq=np.hstack([a, -a]), b_eq=y).x
    return np.subtract(*np.split(parts, 2))


def least_squares(a: np.ndarray, y: np.ndarray) -> np.ndarray:
    """With the quickest of LAPACK's drivers."""
    return scipy.linalg.lstsq(a, y, lapack_driver="gelsy", check_finite=False)[0]


# Those that are told nothing.
BLIND = {estimator.__name__: _fitted(estimator) for estimator in (LassoCV, OrthogonalMatchingPursuitCV, ARDRegression)}
# Our method, its options, whether the data have noise, and the peer.
LIKE_FOR_LIKE: list[tuple[str, dict[str, Any], bool, str, Peer]] = [
    ("sbl-fixed-point", {}, True, "ARDRegression", BLIND["ARDRegression"]),
    ("lasso", {}, True, "LassoCV", BLIND["LassoCV"]),
    ("lasso", {"alpha": _ALPHA}, True, f"Lasso, alpha = {_ALPHA}", _fitted(Lasso, alpha=_ALPHA)),
    ("omp", {}, False, "orthogonal_mp", omp),
    ("bp", {}, False, "SciPy's linprog (HiGHS)", basis_pursuit),
    ("least-squares", {}, False, "SciPy's lstsq", least_squares),
]
