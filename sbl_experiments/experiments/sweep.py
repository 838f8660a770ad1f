"""A sweep's points, and how their values appear in tables."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

from sbl_experiments.experiments.config import Config
from sbl_experiments.support.errors import InputError, SettingError, unknown

# As in the swept key `methods.max_iter`: that option of every method that has it.
EVERY_METHOD = "methods"
# The scenario's key for a user's function, whose options are swept as `function.option`.
FUNCTION = "function"


def swept_points(config: Config) -> Iterator[dict[str, Any]]:
    """The swept values at each point. The first key changes fastest."""
    if config.sweep_mode == "separate" and config.sweep:
        yield from ({key: value} for key, values in config.sweep.items() for value in values)
    else:
        for values in itertools.product(*reversed(config.sweep.values())):
            yield dict(zip(config.sweep, reversed(values), strict=True))


def point_matches(point: Mapping[str, Any], where: Mapping[str, Sequence[Any]]) -> bool:
    """Whether each key of `where` has one of its values at this point. With separate sweeps, one must be the swept."""
    on_sweep = not where or "sweep" not in point or point["sweep"] in where
    return on_sweep and all(key in point and as_text(point[key]) in map(as_text, where[key]) for key in where)


def settle_columns(points: list[dict[str, Any]]) -> None:
    """Give each key one type, as a table's column needs: text, if any value is no number. Refuse a repeated point."""
    for key in points[0]:
        kinds = {type(point[key]) for point in points}
        numeric: Callable[[Any], Any] = int if kinds == {int} else _number
        convert = numeric if kinds <= {int, float, NoneType} else as_text
        for point in points:
            point[key] = convert(point[key])
    seen = set()
    for point in points:
        if repr(point) in seen:
            raise SettingError(("sweep",), f"the point {point} is there twice; remove the repeated value")
        seen.add(repr(point))


def as_text(value: Any) -> str:
    """A swept value in a column of text. Equal numbers read alike, however they were typed."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_text, value))}]"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _number(value: float | None) -> float | None:
    return None if value is None else float(value)


def points_meeting(points: Mapping[int, Mapping[str, Any]], wishes: list[str], keys: Collection[str]) -> list[int]:
    """The numbers of the points that meet every wish of `--at`, such as `snr_db=10`."""
    for wish in wishes:
        key, _, wanted = (part.strip() for part in wish.partition("="))
        if key not in keys:
            raise InputError(f"--at: {unknown('swept key', key, keys)}")
        values = dict.fromkeys(str(at[key]) for at in points.values() if key in at)
        points = {point: at for point, at in points.items() if key in at and _same(at[key], wanted)}
        if not points:
            raise InputError(f"--at: no point has {key}={wanted}; choose from: {', '.join(values)}")
    return list(points)


def _same(value: Any, text: str) -> bool:
    with suppress(ValueError, TypeError):
        return float(value) == float(text)
    return str(value).replace(" ", "") == text.replace(" ", "")
