"""The one error that users are meant to see."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy; the command line exits with 2."""


class SettingError(InputError):
    """A bad value at a key path, such as ("methods", 0, "refine"). Whoever read the file adds its name and line."""

    def __init__(self, path: tuple[str | int, ...], cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path).lstrip(".")
        return f"{place}: {self.cause}" if place else self.cause


def unknown(kind: str, given: object, valid: Iterable[str]) -> str:
    """Say that `given` is no valid `kind`, and offer the nearest name, or all of them if none is near."""
    names = {name.lower(): name for name in valid}
    nearest = get_close_matches(str(given).lower(), names, n=1, cutoff=0.5)
    remedy = f"did you mean {names[nearest[0]]!r}?" if nearest else f"choose from: {', '.join(names.values())}"
    return f"unknown {kind} {given!r}; {remedy if names else 'there are none to give'}"


def as_flags(text: str, arguments: Collection[str]) -> str:
    """Messages name Python's arguments in backticks. On the command line, `rate_hz` is --rate-hz."""
    return re.sub(r"`(\w+)`", lambda name: "--" + name[1].replace("_", "-") if name[1] in arguments else name[0], text)
