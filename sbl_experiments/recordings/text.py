"""Tables of real or complex numbers in text, as spreadsheets, NumPy, MATLAB and people write them."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sbl_experiments.support.errors import InputError

_TIDY = str.maketrans({"\u2212": "-", "\u2013": "-", "\xa0": " ", "\u202f": " ", "\ufeff": "", "\x1a": ""})
_NO_VALUE = r"(?:REF!|DIV/0|VALUE!|NAME\?|NUM!|NULL!|N/A)"  # a spreadsheet's errors, after a #
_COMMENT = re.compile(rf"#(?!{_NO_VALUE}).*|^\s*(?:%|```).*")
# Such a cell is never part of a heading, so a damaged first line is reported and not skipped.
_MEANT_AS_NUMBER = re.compile(rf"""[\s"'(\[]*[-+]?(?:[.,]?\d|(?:nan|inf|n/a)\b|#{_NO_VALUE})""", re.IGNORECASE)
_SPACED_SIGN = re.compile(r"(?<=[\d.])\s*([-+])\s+|(?<=[\d.])\s+([-+])(?=[\d.,]+(?:[eE][-+]?\d+)?[ijIJ])")


class Table(NamedTuple):
    """The numbers, without headings, comments, blank lines or columns of names at either side."""

    values: np.ndarray  # rows x columns, complex
    imaginary: np.ndarray  # the same shape: True where the text had an imaginary part, even a zero one
    lines: list[int]  # each row's line in the file, from 1
    header: list[str]  # a heading for each column, or none at all
    words: str  # all that came before the numbers, and the first row's names


def read_lines(path: Path) -> list[str]:
    """Headings may be in any encoding that extends ASCII."""
    text = path.read_text(encoding="utf-8", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: this is UTF-16 or binary, not plain text; save it as CSV in UTF-8")
    return (text if text.isascii() else text.translate(_TIDY)).split("\n")


def parse_table(path: Path, lines: list[str], separator: str | None = None) -> Table:
    """A comma within a cell is a decimal comma. Unless given, the separator is found from the last lines."""
    content = [(number, _uncommented(line).rstrip()) for number, line in enumerate(lines, 1)]
    content = [(number, line) for number, line in content if line.strip(',;|\t "[]')]
    numeric = [line for _, line in content[-50:] if re.search(r"\d", line)]
    separator = separator or _separator(numeric)
    rows = [(number, _split(path, number, line, separator)) for number, line in content]
    first = next((at for at, (_, cells) in enumerate(rows) if any(map(_MEANT_AS_NUMBER.match, cells))), None)
    if first is None:
        raise InputError(f"{path}: there are no numbers in it")
    preamble = "\n".join(lines[: rows[first][0] - 1])
    heading = _split(path, 0, preamble.rstrip().rpartition("\n")[2].lstrip("#% "), separator) if preamble else []
    numbers, cells = [number for number, _ in rows[first:]], [row for _, row in rows[first:]]
    width = len(cells[0])
    for number, row in zip(numbers, cells, strict=True):
        if len(row) != width:
            raise InputError(
                f"{path}, line {number}: it has {len(row)} values, but line {numbers[0]} has {width}; "
                "the file is truncated or ragged. Complete or remove the odd line"
            )
    left, right, heading = 0, width, heading if len(heading) == width else []
    while left < right - 1 and all(_is_name(row[left]) for row in cells):
        left += 1
    while heading and left < right - 1 and all(_is_name(row[right - 1]) for row in cells):
        right -= 1
    words = " ".join([preamble, *cells[0][:left], *cells[0][right:]])
    cells = [row[left:right] for row in cells]
    _refuse_mixed_marks(path, numbers, cells)
    values = np.array([_numbers(path, number, row) for number, row in zip(numbers, cells, strict=True)])
    imaginary = values.imag != 0
    for row, column in np.argwhere(~imaginary):
        cell = cells[row][column]
        imaginary[row, column] = cell.rstrip(")] ")[-1] in "ijIJ"
        if cell[0] + cell[-1] == "()" and not imaginary[row, column]:
            raise InputError(f"{path}, line {numbers[row]}: {cell} may stand for a negative number; drop the brackets")
    return Table(values, imaginary, numbers, heading[left:right], words)


def _uncommented(line: str) -> str:
    return _COMMENT.sub("", line) if "#" in line or line.lstrip()[:1] in "%`" else line


def _separator(lines: list[str]) -> str:
    """A space stands for any run of blanks."""
    bare = [re.sub(r'"[^"]*"', "0", line).strip(" ;") for line in lines] or [""]
    for mark in ";\t|":
        if 2 * sum(mark in line.strip() and f",{mark}" not in line for line in bare) >= len(bare):
            return mark
    if any(line.rstrip().endswith(";") for line in lines) and not any("," in line or " " in line for line in bare):
        return ";"
    last = next((line for line in reversed(bare) if "," in line), "")
    # Between numbers that blanks set apart, or within an imaginary part, a comma is a decimal one.
    decimal = re.search(r"[\dij)]\s+[-+(]?\d|\d[-+]\d+,\d", _SPACED_SIGN.sub(r"\1\2", last))
    return "," if last and not decimal else " "


def _split(path: Path, number: int, line: str, separator: str) -> list[str]:
    line = line.strip(" ").rstrip(";")
    if line.startswith("[") or line.endswith("]"):
        line = line.strip("[], ")
    if separator == " ":
        line = " ".join(_SPACED_SIGN.sub(r"\1\2", line).split())
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: {error}; is this a table of numbers?") from None
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_name(cell: str) -> bool:
    return not _MEANT_AS_NUMBER.match(cell) and cell.lstrip("+-") not in ("i", "j")


def _refuse_mixed_marks(path: Path, numbers: list[int], cells: list[list[str]]) -> None:
    comma, point = (next((at for at, row in enumerate(cells) if mark in "".join(row)), None) for mark in ",.")
    if comma is not None and point is not None:
        raise InputError(
            f"{path}: line {numbers[comma]} has a comma within a number and line {numbers[point]} a point, so one may "
            "be a thousands separator; write every number with the same decimal mark and no other"
        )


def _numbers(path: Path, line: int, cells: list[str]) -> np.ndarray:
    try:
        return np.array([complex(cell.replace("i", "j").replace(",", ".")) for cell in cells])
    except ValueError:
        return np.array([_number(path, line, column, cell) for column, cell in enumerate(cells, 1)])


def _number(path: Path, line: int, column: int, cell: str) -> complex:
    text = re.sub(r"\s*([-+])\s*", r"\1", cell.strip("()' ")).replace(",", ".").replace("+-", "-")
    try:
        return complex(re.sub(r"\s?\*?[iI]$", "j", text))
    except ValueError:
        cause = f"{cell[:40]!r} is not a number" if cell else "the value is missing"
        raise InputError(f"{path}, line {line}, value {column}: {cause}; write it like -0.5 or 1+2i") from None
