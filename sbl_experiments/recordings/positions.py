"""A positions file: one sensor a line, as `x` or `x,y` in metres."""

import re
from pathlib import Path

import numpy as np

from sbl_experiments.model.arrays import MAX_SENSORS
from sbl_experiments.recordings.text import Table, parse_table, read_lines
from sbl_experiments.support.errors import InputError

_OTHER_UNIT = re.compile(
    r"(?<![a-z])(mm|cm|(?:milli|centi)met\w+|inch\w*|ft|feet|wavelengths?)(?![a-z])", re.IGNORECASE
)
_COORDINATE = re.compile(r"(?<![a-z])[xyz](?![a-z])", re.IGNORECASE)


def read_positions(path: Path) -> np.ndarray:
    """N x 2. Headings that name x, y and z choose the columns; a z must be the same for all."""
    lines = read_lines(path)
    table = parse_table(path, lines, " " if _has_decimal_commas(path, lines) else None)
    if len(bad := np.argwhere(table.imaginary | ~(np.abs(table.values) < 1e9))):
        raise InputError(f"{path}, line {table.lines[bad[0, 0]]}: a position must be a real, finite number of metres")
    places = _coordinates(path, table)
    # A remark such as "35 mm apart" may also stand over metres, which are then small numbers.
    if (unit := _OTHER_UNIT.search(table.words)) and np.ptp(places, axis=0).max() > 1:
        raise InputError(f"{path}: it says {unit[0]!r}, but positions must be in metres; convert them")
    if not 2 <= len(places) <= MAX_SENSORS:
        raise InputError(f"{path}: it lists {len(places)} sensors; give 2 to {MAX_SENSORS}, one a line")
    if np.ptp(places[:, 2]) > 0.01 * np.ptp(places, axis=0).max():
        raise InputError(f"{path}: the third column (z) varies, and only lines and planes are supported; give x or x,y")
    return places[:, :2]


def _has_decimal_commas(path: Path, lines: list[str]) -> bool:
    """`0,035` is one number, and `0,5` may be one or two."""
    numeric = [text for line in lines if re.match(r"[-+]?\d", text := line.partition("#")[0].strip())]
    parts = [match[1] for text in numeric if (match := re.fullmatch(r"[-+]?\d+(?:,(\d+))?", text))]
    if len(parts) < len(numeric) or not any(part and int(part) for part in parts):
        return False
    if any(part is None or re.match(r"0\d", part) for part in parts):
        return True
    if any(re.match(r"\W*x\b.*,\W*y\b", line, re.IGNORECASE) for line in lines):
        return False
    example = next(text for text, part in zip(numeric, parts, strict=True) if int(part))
    raise InputError(
        f"{path}: {example!r} may be x with a decimal comma, or x,y; "
        f"write {example.replace(',', '.')} or {example.replace(',', '.0,')}.0, and the others alike"
    )


def _coordinates(path: Path, table: Table) -> np.ndarray:
    """N x 3."""
    values = table.values.real
    names = [match[0].lower() if (match := _COORDINATE.search(heading)) else "" for heading in table.header]
    if "x" in names and all(names.count(axis) <= 1 for axis in "xyz"):
        return np.column_stack([values[:, names.index(axis)] if axis in names else 0 * values[:, 0] for axis in "xyz"])
    if len(values) == 1 and values.size > 2:
        values = values.T
    if values.shape[1] > 3:
        raise InputError(f"{path}: it has {values.shape[1]} values a line; give one sensor a line, as x or x,y")
    counts = len(values) > 2 and values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all()
    if counts and np.ptp(values[:, 1:], axis=0).any():
        raise InputError(f"{path}: the first column may number the sensors; remove it, or head the columns x and y")
    return np.pad(values, ((0, 0), (0, 3 - values.shape[1])))
