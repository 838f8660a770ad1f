"""An analogue-to-digital converter with a few bits."""

import numpy as np

# The steps that leave the least squared error on a Gaussian of unit variance, for 1 to 8 bits.
_BEST_STEPS = (1.5958, 0.9957, 0.5860, 0.3352, 0.1881, 0.1041, 0.0569, 0.0308)
_FULL_SCALE = 5.0  # with more bits, in standard deviations


def quantise(x: np.ndarray, bits: int) -> np.ndarray:
    """Round real and imaginary parts to 2^bits even levels around 0, so that one bit keeps the sign.

    The first axis is the trial. All its sensors share one gain, which is set by its mean power.
    """
    parts = np.ascontiguousarray(x).view(float)
    deviation = np.sqrt(np.mean(parts**2, axis=tuple(range(1, parts.ndim)), keepdims=True))
    half = 2 ** (bits - 1)
    step = deviation * (_BEST_STEPS[bits - 1] if bits <= len(_BEST_STEPS) else _FULL_SCALE / half)
    return (step * (np.floor(parts / step).clip(-half, half - 1) + 0.5)).view(x.dtype)
