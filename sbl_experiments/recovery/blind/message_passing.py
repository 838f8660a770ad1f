"""Approximate message passing, as a way to a first support.

Near the limit of what can be recovered no single column stands out, so stepwise fits fail and a sampler is slow.
This weighs all columns at once, for two products with A a step. It may diverge on a structured matrix, which does no
harm: its support is only a proposal. The prior is Bernoulli-Gaussian and is learned by EM (Vila and Schniter, 2013).
"""

import numpy as np

from sbl_experiments.recovery.blind.columns import Columns

_STEPS = 80
_DAMPING = 0.8
_TOLERANCE = 5e-3
_LIKELY = 0.2


def likely_columns(columns: Columns, y: np.ndarray, freedom: float) -> np.ndarray:
    """The likeliest first, for y (M x L) of unit energy. `freedom` is half the real numbers in a row of y."""
    (rows, length), vectors = columns.shape, y.shape[1]
    x, residual, probability = np.zeros((length, vectors), y.dtype), y, np.zeros(length)
    rate = 0.3 * min(rows / length, 1)
    variance = 1 / (rate * length * vectors)
    for _ in range(_STEPS):
        noise = np.vdot(residual, residual).real / y.size
        if not 1e-8 < noise * y.size < 10:
            break
        seen = x + columns.matches(residual)
        energy, shrink = np.mean((seen * seen.conj()).real, axis=1), variance / (variance + noise)
        odds = np.log(rate / (1 - rate)) + freedom * (shrink * energy / noise + np.log1p(-shrink))
        probability = 0.5 + 0.5 * np.tanh(odds / 2)
        square = probability * shrink * (shrink * energy + noise)
        doubt = np.sum(square - (probability * shrink) ** 2 * energy)
        rate = min(max(probability.mean(), 1 / length), 0.5 * min(rows / length, 1))
        variance = square.sum() / max(probability.sum(), 1e-300)
        change = _DAMPING * ((probability * shrink)[:, None] * seen - x)
        x = x + change
        # Onsager's term keeps the error of `seen` independent of x.
        memory = doubt / (rows * noise) * residual
        residual = (1 - _DAMPING) * residual + _DAMPING * (y - columns.times(x + change * (1 / _DAMPING - 1)) + memory)
        if np.linalg.norm(change) < _TOLERANCE * np.sqrt(doubt):
            break
    order = np.argsort(-probability)[: rows * 3 // 4]
    return order[probability[order] > _LIKELY]
