"""All that this package uses of Numba's private parts.

pyproject.toml holds Numba below its next release for the sake of this file. tests/machine/test_jit.py checks each part.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, cgutils, codegen, compiler

from sbl_experiments.support.fingerprint import digest

# Nothing calls a kernel through a C pointer.
KERNEL_OPTIONS = {"no_cfunc_wrapper": True}


class _UnfinishedLibrary(codegen.JITCodeLibrary):
    """LLVM code that is only ever linked into a kernel, which optimises it and makes the machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _InlineCompiler(compiler.Compiler):
    """Numba would compile an inlined function to machine code of its own, and again for each kind of caller."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state, done = self.state, _compiled(function)
        if state.args not in done:
            state.flags.no_compile = True
            state.library = _UnfinishedLibrary(state.targetctx.codegen(), function.__qualname__)
            # The entry point is never called. It only names the code, and must be a built-in method to be accepted.
            result = super().compile_extra(function)._replace(entry_point=set().copy, metadata=None)
            result.target_context.insert_user_function(result.entry_point, result.fndesc, [result.library])
            done[state.args] = result
        return done[state.args]


@cache
def _compiled(function: Callable[..., Any]) -> dict[tuple, Any]:
    """An inlined function's code, by its arguments' types."""
    return {}


# `_nrt` turns reference counting off.
INLINE_OPTIONS = KERNEL_OPTIONS | {"_nrt": False, "pipeline_class": _InlineCompiler}


class _FileForEachSignature:
    """Stands in for a kernel's cache files, so that processes and users can share them without a lock.

    Numba numbers a kernel's data files in one index, and two processes that compile at once can claim the same number.
    With an index for each signature and processor, all who write a file write the same code.
    """

    def __init__(self, shared: Any) -> None:
        self._shared = shared

    def load(self, key: Any) -> Any:
        with suppress(OSError):  # another user's files
            return self._files(key).load(key)

    def save(self, key: Any, data: Any) -> None:
        self._files(key).save(key, data)

    def _files(self, key: Any) -> Any:
        name = self._shared._index_name.removesuffix("nbi") + digest([str(key[:2]), numba.__version__])
        return caching.IndexDataCacheFile(self._shared._cache_path, name, self._shared._source_stamp)


class _SharedCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _FileForEachSignature(self._cache_file)

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError):  # another user's files or a full disk: the kernel runs all the same
            super().save_overload(signature, data)


def cache_on_disk(dispatcher: Any, turn: Callable[[Path], AbstractContextManager[Any]]) -> None:
    """Keep a kernel's machine code where Numba would, if any of its folders is writable.

    Loading or compiling it happens inside `turn(path)`, where `path` is free for a lock file.
    """
    function, compile_now = dispatcher.py_func, dispatcher.compile
    try:
        dispatcher._cache = _SharedCache(function)
    except RuntimeError:
        return

    def compile_in_turn(signature: Any) -> Any:
        with turn(Path(dispatcher.stats.cache_path, f"{function.__qualname__}.lock")):
            return compile_now(signature)

    dispatcher.compile = compile_in_turn


def element_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """In an intrinsic whose first two arguments are an array and an index: the address of `array[index]`."""
    array_type, index_type = signature.args[:2]
    if isinstance(index_type, numba.types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True))
    else:
        parts = [(arguments[1], index_type)]
    indices = [context.cast(builder, value, kind, numba.types.intp) for value, kind in parts]
    array = context.make_array(array_type)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, array_type, array, indices)
