"""Which arguments a user's code takes, and the values for one call."""

import inspect
from collections.abc import Callable, Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sbl_experiments.support.errors import InputError, SettingError, unknown

# The default of a MATLAB function's further arguments, any of which may be left out.
OPTIONAL = object()
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)

# Makers of the arguments that code gets if it names them.
Offered = Mapping[str, Callable[[], Any]]


class Each(NamedTuple):
    """An argument that differs from trial to trial, along its first axis."""

    values: np.ndarray


class Arguments(NamedTuple):
    """For a batch. Each call gets copies, so that it cannot spoil another's."""

    leading: tuple[Any, ...]
    named: dict[str, Any]

    def call(self, function: Callable[..., Any], trials: int | slice) -> Any:
        """On one trial, or on a slice of them."""

        def take(value: Any) -> Any:
            if not isinstance(value, Each):
                return deepcopy(value)
            part = value.values[trials]
            return part.copy() if part.ndim else part.item()

        return function(*map(take, self.leading), **{name: take(value) for name, value in self.named.items()})


@dataclass(frozen=True)
class Interface:
    """The signatures of a function, or of an object's stages: a class's constructor, `setup`, and the call."""

    name: str
    stages: dict[str, inspect.Signature]  # the last is "call"

    @staticmethod
    def of(target: Any, name: str) -> "Interface":
        """Without making an object of a class."""
        stages: dict[str, Any] = {}
        if inspect.isclass(target):
            if not any("__call__" in vars(base) for base in target.__mro__):
                raise InputError(f"the class {name} has no `__call__`; add `def __call__(self, x, sources)`")
            stages["constructor"] = target
            stages |= {"setup": partial(target.setup, None)} if hasattr(target, "setup") else {}
            stages["call"] = partial(target.__call__, None)
        else:
            stages |= {"setup": target.setup} if hasattr(target, "setup") else {}
            stages["call"] = target
        try:
            return Interface(name, {stage: inspect.signature(function) for stage, function in stages.items()})
        except (TypeError, ValueError):
            raise InputError(f"cannot tell which arguments {name} takes; call it from a function of yours") from None

    @property
    def positional(self) -> list[str]:
        """The call's arguments that may go by position; `*args` stands for two."""
        parameters = self.stages["call"].parameters.values()
        names = [parameter.name for parameter in parameters if parameter.kind in _POSITIONAL]
        return names + ["*", "*"] * any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters)

    def named(self, leading: int) -> dict[str, inspect.Parameter]:
        """Every stage's arguments, but for the call's first `leading`."""
        return {name: parameter for stage in self.stages for name, parameter in self.of_stage(stage, leading).items()}

    def of_stage(self, stage: str, leading: int) -> dict[str, inspect.Parameter]:
        """The arguments that one stage takes by name."""
        taken = self.positional[:leading] if stage == "call" else []
        parameters = self.stages[stage].parameters.items()
        return {
            name: parameter
            for name, parameter in parameters
            if name not in taken and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        }

    def options_for(self, stage: str, leading: int, options: Mapping[str, Any]) -> dict[str, Any]:
        """Those that the stage names. The first stage with `**keywords` also gets those that none names."""
        rest = options.keys() - self.named(leading).keys() if stage == self._open_stage else ()
        return {name: value for name, value in options.items() if name in self.of_stage(stage, leading) or name in rest}

    def check(self, leading: int, options: Mapping[str, Any], offered: Collection[str], each: Collection[str]) -> None:
        """Refuse options that no stage takes, and arguments that nothing gives. `each` is offered to the call alone."""
        if not self._open_stage:
            for option in sorted(options.keys() - self.named(leading).keys()):
                raise SettingError((option,), unknown(f"option of {self.name}", option, self.named(leading)))
        for stage, signature in self.stages.items():
            available = [name for name in offered if stage == "call" or name not in each]
            named = dict.fromkeys(self.of_stage(stage, leading).keys() & set(available))
            count = leading if stage == "call" else 0
            try:
                signature.bind(*[None] * count, **(named | self.options_for(stage, leading, options)))
            except TypeError as error:
                called = f"{self.name}.setup" if stage == "setup" else self.name
                shown = ", ".join(signature.parameters)
                first = ("", "the data, then ", "two arguments, then ")[count]
                raise InputError(
                    f"cannot call {called}({shown}): {error}. It gets {first}the config's options "
                    f"and any of these that it names: {', '.join(available)}"
                ) from None

    @property
    def _open_stage(self) -> str | None:
        for stage, signature in self.stages.items():
            if any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values()):
                return stage
        return None
