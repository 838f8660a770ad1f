"""`code/` in a result folder: the user's code and data files, and a config that runs them from there."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.own.dependencies import named_path
from sbl_experiments.experiments.own.finding import KEPT_INDEX
from sbl_experiments.experiments.own.ledger import Ledger
from sbl_experiments.experiments.own.python_file import locate
from sbl_experiments.experiments.own.reads import path_digest
from sbl_experiments.experiments.own.routine import Routine, files_in, replace_texts, texts_in
from sbl_experiments.experiments.own.session import SessionCode, in_session
from sbl_experiments.experiments.plan import Plan
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically
from sbl_experiments.support.fingerprint import digest

FORMAT_VERSION = 1
MAX_KEPT_BYTES = 200_000_000


def keep_code(plan: Plan, result_dir: Path) -> list[str]:
    """Write the config, and copy the code and files that it needs. Gives a notice for each file that is too large."""
    folder, ledger = result_dir.resolve() / "code", Ledger(result_dir)
    routines = {routine.fingerprint: (routine, job.key) for job in plan.jobs.values() for routine in job.routines}
    named = _files_named_in(plan)
    if plan.folder.resolve().is_relative_to(folder):
        return []
    copies: dict[Path, Path] = {}
    names = _index(folder)
    for routine, key in routines.values():
        names |= _keep_routine(routine, ledger.files_of(key), folder, copies)
    names |= {text: _place([path], Path.cwd(), folder, copies)[path] for text, path in named.items()}
    too_large = []
    for source, copy in copies.items():
        if source.is_relative_to(folder):
            continue
        if source.is_file() and source.stat().st_size > MAX_KEPT_BYTES:
            too_large.append(f"{source} is too large to be copied into {folder}; send it along with the results")
        elif source.is_file() and path_digest(source) != path_digest(copy):
            write_atomically(copy, source.read_bytes())
    write_atomically(folder / KEPT_INDEX, json.dumps({"format_version": FORMAT_VERSION, "names": names}).encode())
    config = _renamed(plan.config, names).model_dump(mode="json", exclude_defaults=True)
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_atomically(folder / f"{result_dir.resolve().name}.yaml", text.encode())
    return too_large


def with_kept_code(config: Config, config_folder: Path, result_dir: Path) -> Config:
    """The config of some results, with their own copy in place of any code or file that is no longer at hand."""
    folder = result_dir.resolve() / "code"
    gone = {name: kept for name, kept in _index(folder).items() if not _is_at_hand(name, config_folder)}
    return _renamed(config, {name: f"{folder.as_posix()}/{kept}" for name, kept in gone.items()}) if gone else config


def _keep_routine(routine: Routine, read: list[Path], folder: Path, copies: dict[Path, Path]) -> dict[str, str]:
    """Add its files to `copies`, and give the new names of the code and of what its options name."""
    code = routine.code
    file, ending = code.entry_point()
    root = code.files.root
    named = {text: path for text, path in routine.named_files.items() if set(text) & set("./\\")}
    inner = [file for path in routine.named_files.values() for file in files_in(path)]
    shared = [path for path in (*code.files.paths, *read) if _is_part_of_study(path, (root, Path.cwd()))]
    places = _place([root, *shared, *named.values(), *inner], Path.cwd(), folder, copies)
    carried = {name: content for name, content in code.files.carried.items() if (root / name).resolve() in places}
    for name, content in (carried | code.written_out()).items():  # as they were when the run began
        copies.pop((root / name).resolve(), None)
        write_atomically((folder / places[root] / name).resolve(), content)
    if "/" in file and not isinstance(code, SessionCode):  # a module of a package, which must be imported as one
        module = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        file = f"sblx_{module.replace('.', '_')}.py"
        write_atomically(folder / places[root] / file, f"from {module} import {code.name}\n".encode())
    new_name = (Path(places[root]) / file).as_posix() + ending
    return {code.listed_as: new_name} | {text: places[path] for text, path in named.items()}


def _is_part_of_study(path: Path, folders: tuple[Path, ...]) -> bool:
    """Results get sent around, so a hidden file, or one from elsewhere that no option names, stays: it may be a key."""
    inside = [path.relative_to(folder) for folder in folders if path.is_relative_to(folder)]
    return path.suffix in (".py", ".m") or any(all(part[0] != "." for part in way.parts) for way in inside)


def _place(paths: list[Path], working_folder: Path, folder: Path, copies: dict[Path, Path]) -> dict[Path, str]:
    """Where each goes under `folder`. They keep their places relative to each other, and to the working folder."""
    if all(path.is_relative_to(working_folder) for path in paths):
        base, under = working_folder, Path()
    else:
        paths = [path for path in paths if path.drive == paths[0].drive]
        base = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
        under = Path("elsewhere", digest(base.as_posix())[:8])
        if working_folder.is_relative_to(base):  # the copy of the code is to find its data from here
            write_atomically(folder / under / working_folder.relative_to(base) / KEPT_INDEX, b"{}")
    places = {path: (under / path.relative_to(base)).as_posix() for path in paths}
    copies |= {path: folder / place for path, place in places.items()}
    return places


def _files_named_in(plan: Plan) -> dict[str, Path]:
    """Such as a network's weights, or a figure's style."""
    config = plan.config
    texts = (
        text for text in texts_in([config.methods, config.sweep, config.scenario, config.plot.style]) if "." in text
    )
    paths = {text: named_path(text, [plan.folder]) for text in texts}
    return {text: path for text, path in paths.items() if path and path.is_file() and path.suffix != ".m"}


def _is_at_hand(name: str, folder: Path) -> bool:
    if named_path(name, [folder, Path.cwd()]):
        return True
    with suppress(InputError):
        return (
            not SessionCode.find(name).has_changed
            if in_session(name)
            else bool(locate(name.rpartition(":")[0], folder))
        )
    return False


def _index(folder: Path) -> dict[str, str]:
    """The names in the config, and those of their copies. A run of some methods leaves the others' in place."""
    try:
        return dict(json.loads((folder / KEPT_INDEX).read_bytes())["names"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _renamed(config: Config, names: dict[str, str]) -> Config:
    def method(line: Any) -> Any:
        entry = line if isinstance(line, dict) else {"name": line}
        renamed = replace_texts(entry, names)
        return line if renamed == entry else renamed | {"label": entry.get("label", entry["name"])}

    sections = {section: replace_texts(getattr(config, section), names) for section in ("scenario", "sweep")}
    sections["plot"] = config.plot.model_copy(update={"style": replace_texts(config.plot.style, names)})
    return config.model_copy(update=sections | {"methods": tuple(map(method, config.methods))})
