"""What the reader of every format gives: channels side by side, read a stretch at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sbl_experiments.support.errors import InputError


@dataclass(frozen=True)
class Stream:
    """One file's samples. `read(start, stop)` gives channels x (stop - start) of them."""

    name: str
    channels: int
    length: int
    read: Callable[[int, int], np.ndarray]
    is_complex: bool
    rate_hz: float | None = None
    frequency_hz: float | None = None  # to which the receiver was tuned
    from_receiver: bool = False  # as a radio wrote it, so with its DC offset

    @classmethod
    def of_matrix(cls, name: str, matrix: np.ndarray) -> "Stream":
        """From channels x samples."""
        return cls(
            name, len(matrix), matrix.shape[1], lambda start, stop: matrix[:, start:stop], matrix.dtype.kind == "c"
        )

    def paired(self) -> "Stream":
        """Real channels I, Q, I, Q as half as many complex ones."""
        if self.is_complex or self.channels % 2:
            held = "complex samples" if self.is_complex else f"{self.channels} channels"
            raise InputError(f"{self.name} has {held}, but `iq_pairs` joins real channels two by two")

        def read(start: int, stop: int) -> np.ndarray:
            parts = self.read(start, stop)
            return parts[::2] + 1j * parts[1::2]

        return replace(self, channels=self.channels // 2, read=read, is_complex=True, from_receiver=True)
