"""Compiling and caching, and with them each private part of Numba that is used."""

import builtins
import errno
import importlib.util
import os
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from sbl_experiments.support.compile_turns import without_waiting
from sbl_experiments.support.locks import Busy, exclusive

SOURCE = """
import numpy as np
from sbl_experiments.kernels.simd import load, total
from sbl_experiments.support.jit import inline, kernel

@inline
def eight(a, start):
    return total(load(a, (0, start)))

@inline
def sixteen(a):
    return eight(a, 0) + eight(a, 8)

@kernel
def sums(a):
    return sixteen(a), eight(a, 1)

@kernel
def double(x):
    return 2 * x

@inline
def allocates():
    return np.empty(3)

@kernel
def wasteful():
    return allocates()
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Imports the kernels anew on each call, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "sample.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("sample", tmp_path / "sample.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "sample", module)
        spec.loader.exec_module(module)
        return module

    return load


def test_inlined_functions_and_vectors_give_the_plain_answer_also_from_the_cache(fresh):
    a = np.arange(16.0)[None]
    first, second = fresh(), fresh()
    assert first.sums(a) == second.sums(a) == (a.sum(), a[0, 1:9].sum())
    assert (len(first.sums.stats.cache_hits), len(second.sums.stats.cache_hits)) == (0, 1)


def test_an_inlined_function_counts_no_references(fresh):
    with pytest.raises(numba.TypingError, match="empty"):
        fresh().wasteful()


def test_signatures_share_no_cache_file(fresh):
    double = fresh().double
    assert (double(2), double(0.25)) == (4, 0.5)
    assert len(list(Path(double.stats.cache_path).glob("*double*.nbi"))) == 2
    again = fresh().double
    assert (again(0.25), again(2), len(again.stats.cache_hits)) == (0.5, 4, 2)


def test_a_kernel_runs_when_the_cache_files_are_another_users(fresh, monkeypatch):
    fresh().double(1)

    def refusing(real):
        def call(path, *arguments, **options):
            if any(ending in str(path) for ending in (".nbi", ".nbc", ".lock")):
                raise PermissionError(errno.EACCES, "Permission denied")
            return real(path, *arguments, **options)

        return call

    monkeypatch.setattr(builtins, "open", refusing(builtins.open))
    monkeypatch.setattr(os, "open", refusing(os.open))
    double = fresh().double
    assert (double(3), len(double.stats.cache_hits)) == (6, 0)


def test_a_kernel_runs_when_no_folder_is_writable(fresh, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    double = fresh().double
    assert (double(3), double.stats.cache_path) == (6, None)


def test_a_kernel_is_cached_on_a_file_system_without_locks(fresh, without_locks):
    fresh().double(3)
    double = fresh().double
    assert (double(3), len(double.stats.cache_hits)) == (6, 1)


def test_a_kernel_that_another_process_compiles_is_passed_over_and_not_awaited_for_ever(fresh, monkeypatch):
    double = fresh().double
    with exclusive(Path(double.stats.cache_path, double.__qualname__ + ".lock")):
        with without_waiting(), pytest.raises(Busy):
            double(3)
        monkeypatch.setattr("sbl_experiments.support.compile_turns.PATIENCE_SECONDS", 0.05)
        assert double(3) == 6
