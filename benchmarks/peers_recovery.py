"""Other libraries' versions of the recovery methods. Each takes one trial: A, a vector y, and the true K."""

from collections.abc import Callable

import numpy as np
import scipy.linalg
from scipy.optimize import linprog
from sklearn.linear_model import ARDRegression, orthogonal_mp


def omp(a: np.ndarray, y: np.ndarray, nonzeros: int) -> np.ndarray:
    """On unit columns, and until the residual vanishes, as ours runs by default."""
    norms = np.linalg.norm(a, axis=0)
    return orthogonal_mp(a / norms, y, tol=1e-12 * (y @ y)) / norms


def basis_pursuit(a: np.ndarray, y: np.ndarray, nonzeros: int) -> np.ndarray:
    """As a linear programme in the positive and negative parts, which is quicker than going through CVXPY."""
    parts = linprog(np.ones(2 * a.shape[1]), A_eq=np.hstack([a, -a]), b_eq=y).x
    return np.subtract(*np.split(parts, 2))


def ard(a: np.ndarray, y: np.ndarray, nonzeros: int) -> np.ndarray:
    """SBL with MacKay's update. It learns the noise too, so a sharp prior tells it that there is next to none."""
    return ARDRegression(fit_intercept=False, alpha_1=1e6, alpha_2=1.0).fit(a, y).coef_


def least_squares(a: np.ndarray, y: np.ndarray, nonzeros: int) -> np.ndarray:
    """With the quickest of LAPACK's drivers."""
    return scipy.linalg.lstsq(a, y, lapack_driver="gelsy", check_finite=False)[0]


PEERS: dict[str, tuple[str, Callable[[np.ndarray, np.ndarray, int], np.ndarray]]] = {
    "sbl": ("scikit-learn ARDRegression", ard),
    "sbl-fixed-point": ("scikit-learn ARDRegression", ard),
    "omp": ("scikit-learn orthogonal_mp", omp),
    "bp": ("SciPy linprog (HiGHS)", basis_pursuit),
    "least-squares": ("SciPy lstsq", least_squares),
}
