"""How this package uses Numba.

A `kernel` is called from Python with a batch of trials, and is cached on disk. An `inline` function is called from
kernels and becomes part of them, so a kernel's arithmetic never depends on what else was compiled before it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.extending import register_jitable

from sbl_experiments.support.fingerprint import module_fingerprint

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered and fused, so loops vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"contract", "reassoc", "nsz", "arcp"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: F) -> F:
    """Compile into the calling kernel. It may not allocate: reference counts would cost more than small steps do."""
    return cast(F, register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code on disk. It may allocate."""
    # Numba checks only the function's own file for edits, but names its cache after the function.
    function.__qualname__ += "_" + module_fingerprint(function.__module__)
    try:
        dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # no folder is writable
        return cast(F, numba.njit(nogil=True, **_OPTIONS)(function))
    compile_unlocked = dispatcher.compile

    def compile_alone(signature: Any) -> Any:
        # Numba writes its index and its data apart, so two processes must not compile one function at once.
        with FileLock(Path(dispatcher.stats.cache_path, f"{function.__module__}.{function.__name__}.lock")):
            return compile_unlocked(signature)

    dispatcher.compile = compile_alone
    return cast(F, dispatcher)
