"""Tables of real or complex numbers in text. The `csv` module splits the lines, and `complex` reads the cells.

The separator is the one that makes the largest share of the cells numbers. A comma left in a cell is a decimal one.
"""

import csv
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sbl_experiments.support.errors import InputError

_PLAIN = str.maketrans("\u2212\u2013\xa0\u202f", "--  ", "\ufeff\x1a[]")
_SHEET_ERROR = r"(?:REF!|DIV/0|VALUE!|NAME\?|NUM!|NULL!|N/A)"
_COMMENT = re.compile(rf"#(?!{_SHEET_ERROR}).*")
_SPACED_IMAGINARY = re.compile(r" (?<=[\d.] ) *([-+]) *(?=[\d.,]+(?:[eE][-+]?\d+)?\*?[ijIJ])")
# A number, sound or damaged, as against a name, a date or a time. So a damaged first line is never taken for a heading.
_VALUE = re.compile(rf"(?!.*\d:\d|\d+([-/.])\d+\1\d)['(]*[-+]?(?:[.,]?\d|(?:nan|inf|n/a)\b|#{_SHEET_ERROR})", re.I)


class Table(NamedTuple):
    """The numbers, without titles, comments, blank lines, or columns of names or times at either side."""

    values: np.ndarray  # rows x columns, complex and finite
    cells: list[list[str]]  # as they were written
    lines: list[int]  # each row's line in the file, from 1
    headings: list[str]  # one for each column, or none at all
    words: str  # all that stands above the numbers, and beside their first row
    has_empty_column: bool = False  # at either side, which was left out


def read_table(path: Path) -> Table:
    """Every fault is reported with its line."""
    text = path.read_text(encoding="utf-8", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: this is UTF-16 or binary, not plain text; save it as CSV in UTF-8")
    lines = text.translate(_PLAIN).split("\n")
    content = {number: bare for number, line in enumerate(lines, 1) if (bare := _bare(line)).strip(',;|\t "`')}
    try:
        separator = _separator(path, list(content.values()))
        rows = {number: _split(line, separator) for number, line in content.items()}
        first = next((number for number, row in rows.items() if any(map(_VALUE.match, row))), None)
        if first is None:
            raise InputError(f"{path}: there are no numbers in it")
        if _numbers_the_columns(rows[first], rows[max(rows)]):
            first = next(number for number in rows if number > first)
        above = "\n".join(lines[: first - 1])
        headings = _split(above.rstrip().rpartition("\n")[2].lstrip("#% "), separator)
    except csv.Error as error:
        raise InputError(f"{path}: {error}; is this a table of numbers?") from None
    if separator != " ":  # the last columns may be empty
        headings = headings[: len(rows[first])]
    table = _table(path, {number: row for number, row in rows.items() if number >= first}, headings, above)
    return table._replace(has_empty_column=content[first] != content[first].strip(separator))


def _bare(line: str) -> str:
    """Without a comment, the brackets of a tuple, or the blanks in MATLAB's 1 + 2i."""
    line = "" if line.lstrip().startswith("%") else _COMMENT.sub("", line).strip(" ").rstrip(";")
    if bracketed := re.fullmatch(r"\(([^()]*, [^()]*)\),?", line):
        line = bracketed[1]
    return _SPACED_IMAGINARY.sub(r"\1", line)


def _separator(path: Path, lines: list[str]) -> str:
    """A blank stands for any run of blanks."""
    last = [line for line in lines[-5:] if re.search(r"\d", line)]
    separator = max(";\t|, ", key=lambda mark: _share_of_numbers(last, mark))
    # Lines such as 0,035 are one number, but 0,5 may be one or two.
    numeric = [line for line in lines if _VALUE.match(line)]
    if not numeric or not all(re.fullmatch(r"[-+]?\d+,(0|[1-9]\d*)", line) for line in numeric):
        return separator
    example = next((line for line in numeric if not line.endswith(",0")), None)
    if example is None or "," in "".join(lines[: -len(numeric)][-1:]):
        return ","
    raise InputError(
        f"{path}: {example!r} may be one number with a decimal comma, or two; "
        f"write {example.replace(',', '.')} or {example.replace(',', '.0,')}.0, and the others alike"
    )


def _split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str) -> complex | None:
    text = cell.lower().replace("i", "j").replace("jnf", "inf").replace("*j", "j")
    try:
        return complex(text.replace(",", ".").replace("+-", "-").strip("'"))
    except ValueError:
        return None


def _share_of_numbers(lines: list[str], separator: str) -> float:
    try:
        cells = [cell for line in lines for cell in _split(line, separator)]
    except csv.Error:  # a whole line is too long for one cell
        return -1
    return sum(_number(cell) is not None and cell[-1] != "," for cell in cells) / max(len(cells), 1)


def _numbers_the_columns(row: list[str], last: list[str]) -> bool:
    """A data frame heads its columns 0, 1, 2, after an empty cell if it has an index, and writes data as 1.0."""
    indexed = not row[0]
    counts = row[indexed:] == list(map(str, range(len(row) - indexed)))
    return counts and row is not last and (indexed or (len(row) > 1 and not any(map(str.isdigit, last))))


def _table(path: Path, rows: dict[int, list[str]], headings: list[str], above: str) -> Table:
    lines, cells = list(rows), list(rows.values())
    width = len(cells[0])
    for line, row in rows.items():
        if len(row) != width:
            raise InputError(
                f"{path}, line {line}: it has {len(row)} values, but line {lines[0]} has {width}; "
                "the file is truncated or ragged. Complete or remove the odd line"
            )
    if re.fullmatch(r"(grand )?total|sum|mean|average", cells[-1][0], re.I):
        raise InputError(f"{path}, line {lines[-1]}: this line sums up the others; remove it")
    headings = headings if len(headings) == width else []
    used = [column for column in range(width) if any(_VALUE.match(row[column]) for row in cells)]
    left, right = used[0], used[-1] + 1 if headings else width
    words = " ".join([above, *cells[0][:left], *cells[0][right:]])
    cells = [row[left:right] for row in cells]
    values = np.array([[_number(cell) for cell in row] for row in cells], complex)  # None becomes NaN
    for at, column in np.argwhere(~np.isfinite(values) | (values.imag == 0)):
        if fault := _fault(cells[at][column]):
            ending = ". The file ends on that line, and may be truncated" if at == len(cells) - 1 else ""
            raise InputError(f"{path}, line {lines[at]}, value {left + column + 1}: {fault}{ending}")
    comma, point = (next((at for at, row in enumerate(cells) if mark in "".join(row)), None) for mark in ",.")
    if comma is not None and point is not None:
        raise InputError(
            f"{path}: line {lines[comma]} has a comma within a number and line {lines[point]} a point, so one may "
            "be a thousands separator; write every number with the same decimal mark and no other"
        )
    return Table(values, cells, lines, headings[left:right], words)


def _fault(cell: str) -> str | None:
    if (number := _number(cell)) is None:
        return f"{repr(cell[:40]) + ' is not a number' if cell else 'the value is missing'}; write it like -0.5 or 1+2i"
    if not abs(number) < np.inf:
        return "a NaN or infinity; remove or repair it"
    if cell[0] == "(" and not is_written_complex(cell):
        return f"{cell} may stand for a negative number; drop the brackets"
    return None


def is_written_complex(cell: str) -> bool:
    """Whether a number has an imaginary part, even a zero one."""
    return cell.rstrip(") '")[-1] in "ijIJ"
