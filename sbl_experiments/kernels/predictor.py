"""The evidence step's lag sums on a uniform line in O(N^2), from the linear predictor of C alone.

Let C p = e (1, 0, ..., 0) with p_0 = 1. By the formula of Gohberg and Semencul, tr(C^-1 R) = p^H S p / e for a matrix S
that depends on R alone. The lag sums of C^-1 R C^-1 are minus that trace's gradient in the lags of C, which makes them
the lag sums of (p w^H + w p^H) / e, where C w = S p - (p^H S p / 2) (1, 0, ..., 0). Those of C^-1 are a weighted
autocorrelation of p (Musicus, 1985). So the whole step is eight correlations of length N.
"""

import numpy as np

from sbl_experiments.kernels.linalg import levinson, product
from sbl_experiments.kernels.simd import WIDTH, fma, load, padded, padded_zeros, splat, store, times_j
from sbl_experiments.support.jit import inline, kernel

# The rows of the scratch space: sequences, and then the results of the correlations that `_PAIRS` lists.
_P, _BACK, _SHIFTED, _TAIL, _RAMP, _V, _W, _FIRST = range(8)
_PAIRS = np.array(
    [(_V, _P), (_V, _SHIFTED), (_BACK, _FIRST), (_TAIL, _FIRST + 1), (_P, _P), (_RAMP, _P), (_P, _W), (_W, _P)]
)


def scratch(sensors: int) -> np.ndarray:
    """For `predictor_sums`. Sequences run on into zeros."""
    return padded_zeros(_FIRST + len(_PAIRS), padded(sensors) + WIDTH, dtype=complex)


def quadratic_forms(y: np.ndarray) -> np.ndarray:
    """The transpose of S, padded, for each of ... x rows x N data, as a flat list of matrices."""
    rows = np.ascontiguousarray(y).reshape(-1, *y.shape[-2:])
    forms = padded_zeros(len(rows), y.shape[-1], y.shape[-1], dtype=complex)
    _fill_forms(rows.conj().mT @ rows, forms)
    return forms


@kernel
def _fill_forms(transposed: np.ndarray, forms: np.ndarray) -> None:
    """S[a, b] = D[a, b] - D[N - b, N - a], where D[a, b] sums R from there down its diagonal."""
    size = transposed.shape[1]
    for index in range(len(forms)):
        sums = transposed[index]
        for a in range(size - 2, -1, -1):
            for b in range(size - 1):
                sums[a, b] += sums[a + 1, b + 1]
        for a in range(size):
            for b in range(size):
                forms[index, a, b] = sums[a, b] - (sums[size - b, size - a] if a and b else 0j)


@inline
def _correlate(room: np.ndarray, first: int, last: int, size: int) -> None:
    """For these pairs (a, b), row `_FIRST` + pair becomes sum_i a[i + lag] conj(b[i])."""
    for pair in range(first, last):
        a, b = _PAIRS[pair, 0], _PAIRS[pair, 1]
        for lag in range(0, size, WIDTH):
            left_real = left_imag = right_real = right_imag = splat(0.0)
            for i in range(size - lag):
                left, right = load(room, (a, i + lag)), load(room, (a, i + lag + WIDTH // 2))
                real, imag = splat(room[b, i].real), splat(room[b, i].imag)
                left_real, left_imag = fma(real, left, left_real), fma(imag, left, left_imag)
                right_real, right_imag = fma(real, right, right_real), fma(imag, right, right_imag)
            store(room, (_FIRST + pair, lag), fma(splat(-1.0), times_j(left_imag), left_real))
            store(room, (_FIRST + pair, lag + WIDTH // 2), fma(splat(-1.0), times_j(right_imag), right_real))


@inline
def predictor_sums(
    column: np.ndarray, form: np.ndarray, room: np.ndarray, q_sums: np.ndarray, z_sums: np.ndarray
) -> tuple[float, float]:
    """Set the lag sums for the C with this first column; return tr C^-1 and tr C^-1 R C^-1."""
    size, p = len(column), room[_P]
    scale = 1.0 / levinson(column, p)
    product(room[_P : _P + 1], form, room[_V:], 1, size, 1.0)
    trace = 0.0
    for i in range(size):
        trace += (p[i].conjugate() * room[_V, i]).real
        room[_BACK, size - 1 - i] = p[i].conjugate()
        room[_SHIFTED, i], room[_TAIL, i], room[_RAMP, i] = p[size - i].conjugate(), p[i + 1], i * p[i]
    room[_V, 0] -= 0.5 * trace
    for stage in range(2):
        _correlate(room, 4 * stage, 4 * stage + 4, size)
        for i in range(size):
            room[_W, size - 1 - i] = scale * (room[_FIRST + 2, i] - room[_FIRST + 3, i]).conjugate()
    for lag in range(size):
        both = 2 * scale if lag else scale
        q_sums[lag] = both * ((size + lag) * room[_FIRST + 4, lag] - 2 * room[_FIRST + 5, lag])
        z_sums[lag] = both * (room[_FIRST + 6, lag] + room[_FIRST + 7, lag])
    return q_sums[0].real, z_sums[0].real
