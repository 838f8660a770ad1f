"""The keys of an experiment file. The scenario's keys belong to the task, and the options to the methods."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from sbl_experiments.experiments.plot import Plot
from sbl_experiments.experiments.tasks.table import TASKS
from sbl_experiments.support.errors import SettingError, unknown
from sbl_experiments.support.settings import Settings, Several, as_list

MAX_TRIALS = 100_000_000
MAX_POINTS = 2000
EQUIVALENT_WITHIN = 0.05
_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*"


class Range(Settings):
    """Evenly spaced values, with `stop` included."""

    start: float
    stop: float
    step: float = 1.0

    def values(self) -> list[float]:
        """In decimal arithmetic, so that 0.1 three times over is 0.3."""
        start, stop, step = (Decimal(repr(value)) for value in (self.start, self.stop, self.step))
        count = math.floor((stop - start) / step) + 1 if step else 0
        if count < 1:
            raise ValueError(f"a step of {self.step:g} never leads from {self.start:g} to {self.stop:g}; change it")
        if count > MAX_POINTS:
            raise ValueError(f"this range has more than the limit of {MAX_POINTS} points; take a larger step")
        values = [float(start + step * index) for index in range(count)]
        return [int(value) for value in values] if all(value.is_integer() for value in values) else values


class Claim(Settings):
    """A statement that the stored trials can decide: each of `methods` is better than each of `beat`."""

    text: str
    """The claim, in words."""
    methods: Several[str] = Field(min_length=1)
    """The labels that are said to be better."""
    beat: Several[str] = ()
    """The labels that they are said to beat. The default is all the others."""
    metric: str | None = None
    """The default is the figure's first."""
    where: dict[str, Several[Any]] = Field(default_factory=dict)
    """The values of swept keys that the claim is about. The default is all points."""
    beat_where: dict[str, Several[Any]] | None = None
    """Take the beaten methods at these points instead, to compare a method with itself elsewhere."""
    margin: float = Field(0.0, gt=-1, le=100)
    """Let `methods` be worse by this share (0.1 claims "within 10%"); a negative one demands that lead."""
    equivalent_within: float = Field(EQUIVALENT_WITHIN, ge=0, lt=1)
    """Two methods are equivalent if the interval of their ratio lies within this share of 1."""
    why: str = ""
    """A sentence for the report to print beside the verdict."""
    headline: bool = False
    """Put the claim on the report's first screen. If no claim of a paper has this, all of them go there."""
    question: str = ""
    """The report gathers the claims that share a question, from any config, under it."""


class Config(Settings):
    """An experiment."""

    task: str = "doa"
    """`doa`, `wideband` or `recovery`."""
    title: str = ""
    """The figure's heading."""
    source: str = ""
    """What the experiment reproduces, such as `BSBL Fig. 4`; the report sorts by it, and gives each paper (the text
    before a comma, `Fig` or `Table`) a page."""
    seed: int = Field(0, ge=0, lt=2**128)
    """Fixes the data."""
    trials: int = Field(200, ge=1, le=MAX_TRIALS)
    """At each point; with `precision`, the most."""
    precision: float | None = Field(None, gt=0, lt=1)
    """Double a point's trials until every method's 95% interval reaches no farther than this share of its value (for a
    rate, this many units). A mean error also needs 40 / `precision` trials, and must not be unsettled."""
    scenario: dict[str, Any] = Field(default_factory=dict)
    """What is simulated; the keys depend on the task."""
    sweep: dict[str, Any] = Field(default_factory=dict)
    """Values for scenario keys, `LABEL.option` or `methods.option`: a list, `{start, stop, step}` or
    `start:step:stop`. The first key is the x axis, and the others make panels."""
    sweep_mode: Literal["product", "separate"] = "product"
    """Every combination of the swept keys, or each key varied alone in its own panel."""
    methods: Several[Any] = Field(min_length=1)
    """Names, or mappings of `name`, an optional `label`, and options."""
    plot: Plot = Plot()
    """What the figure shows."""
    claims: Several[Claim] = ()
    """Statements for `sblx report` to judge."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_sections(cls, values: Any) -> Any:
        return {
            key: _plain(value, key) for key, value in values.items() if value is not None or key not in cls.model_fields
        }

    @field_validator("task")
    @classmethod
    def _check_task(cls, task: str) -> str:
        if task.lower() not in TASKS:
            raise ValueError(unknown("task", task, TASKS))
        return task.lower()

    @field_validator("plot", mode="before")
    @classmethod
    def _read_plot(cls, plot: Any) -> Any:
        return plot if isinstance(plot, Plot) else Plot.parse(plot if isinstance(plot, dict) else {"metric": plot})

    @field_validator("claims", mode="before")
    @classmethod
    def _read_claims(cls, claims: Any) -> Any:
        return [Claim.parse(claim, (index,)) for index, claim in enumerate(as_list(claims))]

    @field_validator("sweep")
    @classmethod
    def _expand_sweep(cls, sweep: dict[str, Any]) -> dict[str, list[Any]]:
        expanded: dict[str, list[Any]] = {}
        for key, entry in sweep.items():
            try:
                items = as_list(entry) or ()
                expanded[key] = []
                for item in items:
                    expanded[key] += _expand(item)
                    if len(expanded[key]) > MAX_POINTS:
                        raise ValueError(f"more values than the limit of {MAX_POINTS}; sweep fewer")
            except SettingError as error:
                raise SettingError((key, *error.path), error.cause) from None
            except ValueError as error:
                raise SettingError((key,), str(error)) from None
            if not expanded[key]:
                raise SettingError((key,), "give at least one value, as in [0, 10, 20]")
        return expanded

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        combine = math.prod if self.sweep_mode == "product" else sum
        if (points := combine(len(values) for values in self.sweep.values())) > MAX_POINTS:
            raise SettingError(("sweep",), f"{points:,} points are past the limit of {MAX_POINTS}; sweep fewer values")
        return self


def _expand(item: Any) -> list[Any]:
    if isinstance(item, dict):
        return Range.parse(item).values()
    # MATLAB's start:stop and start:step:stop.
    if isinstance(item, str) and (match := re.fullmatch(f"{_NUMBER}(?::{_NUMBER})?:{_NUMBER}", item)):
        return Range.parse({"start": match[1], "step": match[2] or 1, "stop": match[3]}).values()
    return [item]


def _plain(value: Any, *path: str | int) -> Any:
    """A config from Python may hold arrays and ranges, but nothing that a manifest cannot record."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(item, *path, key) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, *path, index) for index, item in enumerate(value)]
    if not isinstance(value, str | int | float | None):
        raise SettingError(path, f"got a {type(value).__name__}; give numbers, text, lists or mappings")
    return value
