"""Random numbers that repeat: whatever a user's code draws from is seeded afresh for each trial."""

import copy
import random
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.random import bit_generator


def seeds_of(data: np.ndarray) -> list[int]:
    """A seed for each trial, from its data alone, so that no batch, worker or order can change it.

    Single precision hides the last bits, in which two machines' linear algebra may differ.
    """
    with np.errstate(over="ignore"):
        rounded = np.ascontiguousarray(data, np.complex64 if np.iscomplexobj(data) else np.float32)
    return [zlib.crc32(trial.tobytes()) for trial in rounded]


class Seeder:
    """Python's, NumPy's and PyTorch's global generators, NumPy's among `values`, and Numba's if one is compiled."""

    def __init__(self, values: Sequence[Any] = ()) -> None:
        held = {id(value): value for value in values if isinstance(value, np.random.Generator | np.random.RandomState)}
        self._held = list(held.values())
        self._compiled = any(type(value).__name__ == "CPUDispatcher" for value in values)

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """Leave the generators that the code holds as they were, since they may be a notebook's own."""
        before: list[Any] = [copy.deepcopy(generator) for generator in self._held]
        try:
            yield
        finally:
            for generator, saved in zip(self._held, before, strict=True):
                if isinstance(generator, np.random.Generator):
                    generator.bit_generator.state = saved.bit_generator.state
                else:
                    generator.set_state(saved.get_state())

    def seed(self, seed: int) -> None:
        """Start every generator again from this seed."""
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        for index, generator in enumerate(self._held):
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = type(generator.bit_generator)([seed, index]).state
            else:
                generator.seed([seed, index])
        if self._compiled:
            _in_numba()(seed)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)

    def next_draws(self) -> list[float]:
        """One number from each generator. They tell whether anything has been drawn since the seeding."""
        draws = [generator.random() for generator in (random, np.random, *self._held)]
        draws += _in_numba()(-1) if self._compiled else ()
        return draws + ([torch.rand(1).item()] if (torch := sys.modules.get("torch")) else [])


@cache
def _in_numba() -> Any:
    """Compiled code has generators of its own. This seeds them, unless the seed is negative, and draws from both."""
    import numba

    def seed_and_draw(seed: int) -> tuple[float, float]:
        if seed >= 0:
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
        return random.random(), np.random.random()  # noqa: NPY002

    return numba.njit(seed_and_draw)


@contextmanager
def repeatable() -> Iterator[None]:
    """Start from seed 0, with `default_rng()` following the seed too, and give the caller's generators back after."""
    module: Any = bit_generator
    python, numpy, entropy = random.getstate(), np.random.get_state(), module.randbits  # noqa: NPY002
    module.randbits = random.getrandbits
    Seeder().seed(0)
    try:
        yield
    finally:
        module.randbits = entropy
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
