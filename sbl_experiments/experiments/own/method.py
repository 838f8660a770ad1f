"""What users' methods have in common, whatever the task."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import ConfigDict, Field, SkipValidation

from sbl_experiments.experiments.own.arguments import OPTIONAL, Interface, Offered
from sbl_experiments.experiments.own.code import Code, loaded
from sbl_experiments.experiments.own.routine import Routine
from sbl_experiments.experiments.own.seeding import seeds_of
from sbl_experiments.support.fingerprint import digest, module_fingerprint
from sbl_experiments.support.solver import Card, Solver


class OwnMethod(Solver):
    """Each task's adapter also inherits from that task's methods, whose options, such as `refine`, it then has."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    card: ClassVar[Card] = Card("A user's own method", "")
    offers: ClassVar[tuple[str, ...]] = ()  # what it gets by name, besides `rng`
    truths: ClassVar[tuple[str, ...]] = ()  # what it gets on request, and is then marked as told
    per_trial: ClassVar[tuple[str, ...]] = ()  # those of both that a set-up cannot have
    told_if_named: ClassVar[tuple[str, ...]] = ()  # truths that replace even an argument's default
    given_if_named: ClassVar[tuple[str, ...]] = ()  # offers that do so; the others replace only a default of None

    routine: SkipValidation[Routine] = Field(exclude=True)
    options: dict[str, Any]
    told: tuple[str, ...]

    @classmethod
    def of(cls, code: Code, options: Mapping[str, Any], folder: Path) -> Self:
        """Check that the code takes these options, and needs no more than they and the task give."""
        interface = Interface.of(loaded(code).target, code.name)
        names = cls.model_fields.keys() - OwnMethod.model_fields.keys() - interface.named(0).keys()
        shared = {name: value for name, value in options.items() if name in names}
        routine = Routine.of(code, {name: value for name, value in options.items() if name not in names}, folder)
        leading = cls.leading_count(interface, routine.options)
        parameters = interface.named(leading)

        def is_told(truth: str) -> bool:
            if truth not in parameters or truth in options:
                return truth in parameters and options[truth] == "known"
            default = parameters[truth].default
            return truth in cls.told_if_named or default is inspect.Parameter.empty or default is OPTIONAL

        told = tuple(filter(is_told, cls.truths))
        routine = replace(routine, options={key: value for key, value in routine.options.items() if key not in told})
        interface.check(leading, routine.options, (*cls.offers, "rng", *cls.truths), (*cls.per_trial, "rng"))
        own = {name: value for name, value in options.items() if name not in names}
        return cls.parse(shared | {"routine": routine, "options": own, "told": told})

    @classmethod
    def leading_count(cls, interface: Interface, options: Mapping[str, Any]) -> int:
        """How many arguments it gets by position."""
        return 2

    def call(
        self, leading: tuple[Any, ...], offered: Offered, truths: Mapping[str, Any], data: np.ndarray
    ) -> list[Any]:
        """An answer for each trial of `data`."""
        offered = {**offered, "rng": np.random.default_rng}
        wanted = {name: offered[name] for name in self.named_offers(len(leading)) if name in offered}
        told = {name: lambda name=name: truths[name] for name in self.told}
        return self.routine(leading, wanted | told, seeds_of(data))

    def named_offers(self, leading: int) -> list[str]:
        """Its arguments that take what is offered under their names."""
        unset = (inspect.Parameter.empty, OPTIONAL, None)
        return [
            name
            for name, parameter in self.routine.interface.named(leading).items()
            if name in self.given_if_named or any(parameter.default is value for value in unset)
        ]

    def given(self) -> tuple[str, ...]:
        return self.told

    def fingerprint(self, problem: Any) -> str:
        return digest([self.routine.fingerprint, module_fingerprint(type(self).__module__)])

    def outside_seconds(self) -> float:
        return self.routine.outside_seconds()


class WrongAnswer(ValueError):
    """What a user's method returned does not fit the task."""

    place = ""  # no line of the user's raised it


def described(value: Any) -> str:
    """An answer of the wrong kind, for a message."""
    array = np.asarray(value, object) if isinstance(value, list | tuple) else np.asarray(value)
    return "None" if value is None else f"shape {array.shape} of type {array.dtype}"
