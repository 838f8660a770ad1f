"""Read YAML as people type it.

PyYAML follows YAML 1.1, where `1e-3` is text, `010` is 8, `no` is false, `-10:5:20` is -36320 and a repeated key wins
silently. So PyYAML only finds the structure here, and scalars follow YAML 1.2.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from sbl_experiments.support.errors import InputError, SettingError

MAX_BYTES = 100_000
MAX_VALUES = 50_000
MAX_DEPTH = 20
_TEXT_KEYS = {"label", "name", "title", "text", "source", "question"}
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}

KeyPath = tuple[str | int, ...]


@contextmanager
def read_yaml(path: Path) -> Iterator[dict[str, Any]]:
    """Give the file's mapping. A `SettingError` raised in the block gains the file's name and the key's line."""
    lines: dict[KeyPath, int] = {(): 1}
    try:
        root = _compose(path)
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path}: expected lines of `key: value`, such as `methods: [bsbl, sbl]`")
        yield _convert(root, (), lines)
    except SettingError as error:
        nearest = next(error.path[:end] for end in range(len(error.path), -1, -1) if error.path[:end] in lines)
        raise InputError(f"{path}, line {lines[nearest]}: {error}") from None


def _compose(path: Path) -> yaml.Node | None:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(
                f"{path}: a config may hold {MAX_BYTES:,} bytes, and this is larger; is it the right file?"
            )
        return yaml.compose(content, Loader=yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give the path of a YAML config") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(
            f"{path}, line {line}: not valid YAML ({problem}); use plain spaces, close brackets, and quote odd text"
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not readable text ({str(error).splitlines()[0]}); save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested more than {MAX_DEPTH} deep; remove the extra brackets") from None


def _convert(node: yaml.Node, path: KeyPath, lines: dict[KeyPath, int]) -> Any:
    lines.setdefault(path, node.start_mark.line + 1)
    if len(lines) > MAX_VALUES or len(path) > MAX_DEPTH:
        raise SettingError(
            path[:1], f"expands past {MAX_VALUES:,} values or {MAX_DEPTH} levels; remove nested aliases (*name)"
        )
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*path, index), lines) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style or path[-1] in _TEXT_KEYS else _scalar(node.value, path)
    mapping: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise SettingError(path, "a key must be a plain name")
        place = (*path, key.value)
        first, lines[place] = lines.get(place), key.start_mark.line + 1
        if first is not None:
            raise SettingError(place, f"duplicate key, first given on line {first}; keep one")
        if key.value == "<<" and isinstance(value, yaml.MappingNode):
            merged = _convert(value, place, lines)
        else:
            mapping[key.value] = _convert(value, place, lines)
    return merged | mapping


def _scalar(text: str, path: KeyPath) -> Any:
    if re.fullmatch(r"[-+]?[0-9]{1,100}", text):
        return int(text)
    if re.fullmatch(r"[-+]?(\.[0-9]+|[0-9]+\.?[0-9]*)([eE][-+]?[0-9]+)?|[-+]?\.(inf|nan)", text, re.IGNORECASE):
        if text[-1].isalpha() or abs(float(text)) == float("inf"):
            raise SettingError(path, f"{text[:20]} is not a finite number; give one")
        return float(text)
    return _WORDS.get(text.lower(), text)
