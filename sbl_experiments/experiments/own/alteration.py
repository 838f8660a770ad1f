"""A user's function that makes or alters a scenario's data."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sbl_experiments.experiments.own.code import Code
from sbl_experiments.experiments.own.finding import names_code
from sbl_experiments.experiments.own.method import described
from sbl_experiments.experiments.own.routine import Routine, each
from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.sweep import FUNCTION
from sbl_experiments.support.errors import InputError, SettingError


@dataclass(frozen=True)
class Alteration:
    """It gets what it names of one trial, and returns `x`, or a mapping of `x` and the truths that it has changed."""

    routine: Routine = field(compare=False)
    description: str  # for the recipe
    fingerprint: str

    @staticmethod
    def of(entry: Any, swept: Mapping[str, Any], folder: Path, find: Callable[[str], Code]) -> "Alteration":
        """From the value of a scenario's `function`, with these of its options swept."""
        options = (dict(entry) if isinstance(entry, dict) else {"name": entry}) | dict(swept)
        name = options.pop("name", None)
        if not isinstance(name, str) or not names_code(name):
            raise SettingError((FUNCTION,), 'give "mine.py:function", or {name: "mine.py:function", option: value}')
        try:
            routine = Routine.of(find(name), options, folder)
        except InputError as error:
            raise SettingError((FUNCTION,), str(error)) from None
        return Alteration(routine, f"{name} {options}" if options else name, routine.fingerprint)

    def __str__(self) -> str:
        return self.description

    def __call__(self, data: Arrays, shared: Mapping[str, Any], seed: int, start: int) -> Arrays:
        """Trials from number `start`, by their public names. A fault here stops the run, since no method has data."""
        offered: dict[str, Any] = {name: lambda value=value: value for name, value in shared.items()}
        offered |= {name: each(values) for name, values in data.items()} | {"rng": np.random.default_rng}
        try:
            self.routine.interface.check(0, self.routine.options, offered, [*data, "rng"])
        except InputError as error:
            raise InputError(f"scenario.function: {error}") from None
        seeds = [zlib.crc32(f"{seed} {start + trial}".encode()) for trial in range(len(data["x"]))]
        try:
            answers = self.routine((), offered, seeds)
        except (Exception, SystemExit) as error:
            place = f" ({error.place})" if hasattr(error, "place") else ""
            raise self._fault(f"raised {type(error).__name__}: {error}{place}") from None
        data = {name: values.copy() for name, values in data.items()}
        for trial, answer in enumerate(answers):
            for name, value in (answer if isinstance(answer, Mapping) else {"x": answer}).items():
                data[name][trial] = self._checked(name, value, data)
        return data

    def _checked(self, name: str, value: Any, data: Arrays) -> np.ndarray:
        if name not in data:
            raise self._fault(f"returned {name!r}; it may replace {', '.join(data)}")
        array, shape = np.asarray(value), data[name].shape[1:]
        if not np.can_cast(array.dtype, data[name].dtype) or np.squeeze(array).shape != np.empty(shape).squeeze().shape:
            raise self._fault(f"must return {name} of shape {shape}, but returned {described(value)}")
        if name == "x" and not (np.isfinite(array).all() and array.any()):
            raise self._fault("returned an x that is not finite, or all zero")
        return array.reshape(shape)

    def _fault(self, what: str) -> InputError:
        return InputError(f"scenario.function: {self.routine.code.listed_as} {what}")
