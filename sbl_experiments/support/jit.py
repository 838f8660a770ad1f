"""How this package uses Numba.

A `kernel` is called from Python with a batch of trials, and is cached on disk. An `inline` function is called from
kernels and becomes part of them, so a kernel's arithmetic never depends on what else was compiled before it.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from sbl_experiments.support.compile_turns import turn
from sbl_experiments.support.fingerprint import module_fingerprint
from sbl_experiments.support.numba_private import INLINE_OPTIONS, KERNEL_OPTIONS, cache_on_disk

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered and fused, so loops vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"contract", "reassoc", "nsz", "arcp"}, "error_model": "numpy"}


def inline(function: F) -> F:
    """Compile into the calling kernel. It may not allocate: reference counts would cost more than small steps do."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS, **INLINE_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code on disk. It may allocate."""
    # Numba checks only the function's own file for edits, but names its cache after the function.
    function.__qualname__ += "_" + module_fingerprint(function.__module__)
    dispatcher = numba.njit(nogil=True, **_OPTIONS, **KERNEL_OPTIONS)(function)
    cache_on_disk(dispatcher, turn)
    return cast(F, dispatcher)
