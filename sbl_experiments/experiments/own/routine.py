"""A user's code with its options: set up once for a problem, then called on batches of trials."""

import copy
import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sbl_experiments.experiments.own.arguments import Arguments, Each, Interface, Offered
from sbl_experiments.experiments.own.code import Code, Loaded, loaded
from sbl_experiments.experiments.own.dependencies import named_path
from sbl_experiments.experiments.own.imports import is_installed
from sbl_experiments.experiments.own.octave import OctaveFunction
from sbl_experiments.experiments.own.reads import path_digest
from sbl_experiments.experiments.own.script import used_values
from sbl_experiments.experiments.own.seeding import Seeder
from sbl_experiments.support.errors import SettingError
from sbl_experiments.support.fingerprint import digest, module_fingerprint
from sbl_experiments.support.settings import as_list

MAX_FOLDER_FILES = 10_000


class Reading(NamedTuple):
    """What code turned out to read, beyond the files in its fingerprint."""

    files: dict[Path, str]  # with their digests
    unseen: str  # why there may be more


@dataclass(frozen=True, eq=False)
class Routine:
    """`options` are as the code gets them: a path that is beside the config is given in full."""

    code: Code
    options: dict[str, Any]
    named_files: dict[str, Path]  # by the text in the options that names them
    fingerprint: str
    vouched: bool  # the entry's `watch` lists all that it reads unseen

    @staticmethod
    def of(code: Code, options: Mapping[str, Any], folder: Path) -> "Routine":
        """With the options of a config in `folder`."""
        options, interface = dict(options), Interface.of(loaded(code).target, code.name)
        vouched = "watch" in options and "watch" not in interface.named(0)
        watched = [str(text) for text in as_list(options.pop("watch")) or ()] if vouched else []
        named = {text: named_path(text, (folder, code.working_folder)) for text in watched}
        for text in (text for text, path in named.items() if not path):
            raise SettingError(("watch",), f"there is no file or folder {text}; give its path relative to the config")
        named |= {text: named_path(text, (code.working_folder, folder)) for text in texts_in(options)}
        found = {text: path for text, path in named.items() if path}
        beside = {text: str(path) for text, path in found.items() if not named_path(text, [code.working_folder])}
        # A word such as `fast` stays a word, even if a folder has that name.
        passed = replace_texts(options, {text: path for text, path in beside.items() if set(text) & set("./\\")})
        contents = {text: [path_digest(file) for file in files_in(path)] for text, path in found.items()}
        fingerprint = digest([code.fingerprint, options, contents, vouched, module_fingerprint(__name__)])
        return Routine(code, passed, found, fingerprint, vouched)

    @property
    def interface(self) -> Interface:
        """The arguments that it takes."""
        return self._state.interface

    @property
    def known_files(self) -> dict[Path, str]:
        """Those in the fingerprint, with their digests."""
        named = (file for path in self.named_files.values() for file in files_in(path))
        return {file: path_digest(file) for file in named} | self.code.files.paths

    def reading(self) -> Reading:
        """So far, in this process."""
        try:
            held = loaded(self.code)
        except (Exception, SystemExit):  # every trial has recorded it
            return Reading({}, "")
        files = {self.code.files.original(path, held.root): known for path, known in held.reads.files.items()}
        known = self.code.files.paths
        unseen = "" if self.vouched else self.code.unseen or held.reads.unseen
        return Reading({path: value for path, value in files.items() if known.get(path) != value}, unseen)

    def outside_seconds(self) -> float:
        """The CPU time that it has spent in another process."""
        return OctaveFunction.seconds if self.code.entry_point()[0].endswith(".m") else 0.0

    def __call__(self, leading: tuple[Any, ...], offered: Offered, seeds: Sequence[int]) -> list[Any]:
        """An answer for each seed's trial. An option takes the place of what is offered under its name."""
        state, count = self._state, len(leading)
        wanted = (state.interface.named(count).keys() & offered.keys()) - self.options.keys()
        values = {name: offered[name]() for name in sorted(wanted)}

        def named(stage: str) -> dict[str, Any]:
            taken = {name: values[name] for name in state.interface.of_stage(stage, count) if name in values}
            return taken | state.interface.options_for(stage, count, self.options)

        held = loaded(self.code)
        if isinstance(held.target, OctaveFunction):
            return held.target.run(Arguments(leading, named("call")), seeds)
        try:
            with held.running():
                return state.ready(held, named).run(Arguments(leading, named("call")), seeds)
        except Exception as error:
            # The user wants their own line, and not the one inside the library that they called.
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not is_installed(frame.filename)]
            if frames:
                vars(error)["place"] = f"{Path(frames[-1].filename).name}:{frames[-1].lineno}"
            raise

    @property
    def _state(self) -> "_State":
        held = loaded(self.code)
        states = _states.setdefault(held, {})
        if self.fingerprint not in states:
            states[self.fingerprint] = _State(Interface.of(held.target, self.code.name))
        return states[self.fingerprint]


class _State:
    """What a process keeps of a routine: its object, as last set up."""

    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self._ready: tuple[str, _Ready] | None = None

    def ready(self, held: Loaded, named: Callable[[str], dict[str, Any]]) -> "_Ready":
        given = {stage: Arguments((), named(stage)) for stage in self.interface.stages if stage != "call"}
        values = (value for arguments in given.values() for value in arguments.named.values())
        problem = digest(
            [digest(value.tobytes()) if isinstance(value, np.ndarray) else repr(value) for value in values]
        )
        if self._ready is None or self._ready[0] != problem:
            function = held.target
            if "constructor" in given:
                function = given["constructor"].call(function, 0)
            elif "setup" in given:
                function = copy.deepcopy(function)
            if "setup" in given:
                given["setup"].call(function.setup, 0)
            self._ready = problem, _Ready(function, held)
        return self._ready[1]


_states: WeakKeyDictionary[Loaded, dict[str, _State]] = WeakKeyDictionary()


class _Ready:
    """A function, or an object after its set-up."""

    def __init__(self, function: Any, held: Loaded) -> None:
        self._function = function
        self._modules = list(held.imports.modules.values())
        self._batched, self._draws = bool(getattr(function, "batched", False)), False

    def run(self, arguments: Arguments, seeds: Sequence[int]) -> list[Any]:
        function, reached = self._function, self._within_reach
        if isinstance(arguments.named.get("rng"), np.random.Generator):  # one generator, and not a copy for each call
            function = partial(function, rng=arguments.named.pop("rng"))
            reached = [function.keywords["rng"], *reached]
        with (seeder := Seeder(reached)).restoring():
            return self._run(function, seeder, arguments, seeds)

    def _run(self, function: Any, seeder: Seeder, arguments: Arguments, seeds: Sequence[int]) -> list[Any]:
        if self._batched and not self._draws and len(seeds) > 1:
            seeder.seed(0)
            untouched = seeder.next_draws()
            seeder.seed(0)
            answer = arguments.call(function, slice(None))
            # Random numbers shared by a batch would tie a trial's answer to the batch that it fell in.
            self._draws = seeder.next_draws() != untouched
            if not self._draws:
                return _by_trial(answer, len(seeds))
        answers = []
        for trial, seed in enumerate(seeds):
            seeder.seed(seed)
            if self._batched:
                answers += _by_trial(arguments.call(function, slice(trial, trial + 1)), 1)
            else:
                answers.append(copy.copy(arguments.call(function, trial)))  # it may fill one array every time
        return answers

    @cached_property
    def _within_reach(self) -> list[Any]:
        """Where a generator may be kept from call to call: in the object, the globals, a closure or a default."""
        owner = getattr(self._function, "__self__", self._function)
        holders = [owner, type(owner), *self._modules]
        values = [self._function, getattr(self._function, "func", None)]
        values += [value for holder in holders for value in getattr(holder, "__dict__", {}).values()]
        seen = set()
        for value in values:  # it grows as functions are found
            if inspect.isfunction(value) and id(value) not in seen and not is_installed(value.__code__.co_filename):
                seen.add(id(value))
                values += [*used_values(value).values(), *(value.__defaults__ or ())]
        return values


def _by_trial(answer: Any, trials: int) -> list[Any]:
    """A batch's answer, which may be a tuple of parts, as one for each trial."""
    answer = getattr(answer, "angles_deg", answer)
    parts = answer if isinstance(answer, tuple) else (answer,)
    if not all(hasattr(part, "__len__") and len(part) == trials for part in parts):
        raise ValueError(f"a batched function must return a row for each of its {trials} trials")
    return list(zip(*parts, strict=True)) if isinstance(answer, tuple) else list(answer)


def texts_in(value: Any) -> Iterator[str]:
    """Every string among nested options."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def replace_texts(value: Any, replacements: Mapping[str, str]) -> Any:
    """The same options, with some of their strings replaced."""
    if isinstance(value, dict):
        return {key: replace_texts(item, replacements) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [replace_texts(item, replacements) for item in value]
    return replacements.get(value, value) if isinstance(value, str) else value


def files_in(path: Path) -> list[Path]:
    """A file, or all those under a folder."""
    files = [] if path.is_dir() else [path]
    for file in path.rglob("*") if path.is_dir() else ():
        if file.is_file() and "__pycache__" not in file.parts:
            files.append(file)
        if len(files) > MAX_FOLDER_FILES:
            raise SettingError((), f"{path} holds more than {MAX_FOLDER_FILES:,} files to watch; name a smaller folder")
    return sorted(files)


def each(values: np.ndarray) -> Callable[[], Each]:
    """Offer an array whose first axis is the trial."""
    return lambda: Each(values)
