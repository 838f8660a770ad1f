"""Code in a MATLAB file: `myalg.m`. Its text alone tells what it takes and what it depends on."""

import re
from dataclasses import dataclass
from pathlib import Path

from sbl_experiments.experiments.own.code import Code, Files, Loaded
from sbl_experiments.experiments.own.dependencies import named_path, surroundings
from sbl_experiments.experiments.own.imports import Imports
from sbl_experiments.experiments.own.octave import OctaveFunction, require_octave
from sbl_experiments.experiments.own.python_file import locate
from sbl_experiments.experiments.own.reads import path_digest
from sbl_experiments.support.errors import InputError

# A quote after a name or a bracket is a transpose.
_STRING = r"""(?<![\w)\]}.'])'[^'\n]*'|"[^"\n]*\""""
_COMMENT = r"^\s*[%#]\{\s*$[\s\S]*?^\s*[%#]\}|[%#].*|\.\.\..*\n"
_HEADER = re.compile(r"\s*function\b\s*(?:(\[[^\]]*\]|\w+)\s*=)?\s*\w+[ \t]*(?:\(([^)]*)\))?")
# Each is followed by what it reads, up to the first comma or bracket.
_READERS = "addpath|audioread|csvread|dlmread|fileread|fopen|h5read|importdata|load|readmatrix|run|textread|xlsread"
_READ = re.compile(rf"(?<![\w.])({_READERS})\b(?!\s*=)\s*(\(?)\s*(?:genpath\s*\(\s*)?([^,;)\n]*)")
_OPAQUE = re.compile(r"(?<![\w.])(dos|eval|evalc|system|unix|urlread|webread)\s*\(")
_CODE_SUFFIXES = (".m", ".oct", ".mex")


@dataclass(frozen=True, eq=False, kw_only=True)
class MatlabFile(Code):
    """With the functions that it calls, beside it or in folders that it names, and the data files that it names."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @staticmethod
    def find(name: str, folder: Path) -> "MatlabFile":
        """Octave is looked for, but not started."""
        file, root, _ = locate(name, folder)
        header = _HEADER.match(_without_comments(file))
        if not header or not header[1]:
            raise InputError(f"{name} must begin as `function angles = {file.stem}(X, K)`; a script cannot be called")
        if not re.fullmatch(r"[A-Za-z_]\w*", file.stem, re.ASCII):
            raise InputError(f"Octave cannot call {file.name}; name the file with letters, digits and _ alone")
        inputs = tuple(re.findall(r"(?:^|,)\s*(\w+|~)", header[2] or ""))
        program = Path(require_octave()[0])
        paths, texts, unseen = _follow(file, inputs)
        return MatlabFile(
            name=file.stem,
            files=Files.of(root, paths),
            surroundings=surroundings((), texts) | {"octave": path_digest(program)},
            unseen=unseen,
            working_folder=root,
            inputs=inputs,
            outputs=tuple(re.findall(r"\w+", header[1])),
        )

    def load(self) -> Loaded:
        root = self.files.usable_root()
        loaded = Loaded(root, Imports([], root))
        loaded.target = OctaveFunction(root / f"{self.name}.m", self.inputs, self.outputs)
        return loaded

    def entry_point(self) -> tuple[str, str]:
        return f"{self.name}.m", ""


def _without_comments(file: Path) -> str:
    text = file.read_text("utf-8-sig", errors="replace")
    return re.sub(f"({_STRING})|{_COMMENT}", lambda match: match[1] or " ", text, flags=re.MULTILINE)


def _follow(file: Path, inputs: tuple[str, ...]) -> tuple[set[Path], set[str], str]:
    """The files that it can reach, its strings, and why there may be more files."""
    root, unseen = file.parent, ""
    paths, words, texts = {file}, set(), set()
    folders = {root, root / "private"}
    read: set[Path] = set()
    while unread := [path for path in paths - read if path.suffix == ".m"]:
        read.update(unread)
        code = "\n".join(map(_without_comments, unread))
        words |= set(re.findall(r"[A-Za-z_]\w*", code))
        texts |= {string[1:-1] for string in re.findall(_STRING, code)}
        for reader, bracket, argument in _READ.findall(code):
            if not bracket:  # as in `load weights.mat`
                texts |= set(argument.split())
            elif not (re.fullmatch(_STRING, argument.strip()) or argument.strip() in inputs):
                unseen = f"calls {reader} on a name that it works out"
        unseen = next((f"calls {call}" for call in _OPAQUE.findall(code)), unseen)
        named = {named_path(text + suffix, [root]) for text in texts for suffix in ("", ".mat")}
        for path in filter(None, named):
            if path.is_dir():
                folders |= {path, *(inner for inner in path.rglob("*") if inner.is_dir())}
            else:
                paths.add(path)
        for entry in (entry for folder in folders if folder.is_dir() for entry in folder.iterdir()):
            if entry.suffix in _CODE_SUFFIXES and entry.stem in words:
                paths.add(entry)
            elif entry.name[0] in "+@" and entry.name[1:] in words:  # a package or a class
                paths |= set(entry.rglob("*.m"))
    return paths, texts, unseen
