"""A scenario's trials without any method: exactly the data that a run gives its methods."""

import io
from collections.abc import Mapping
from functools import cache, partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.own.finding import find_code
from sbl_experiments.experiments.own.session import with_names
from sbl_experiments.experiments.plan import scenario_at
from sbl_experiments.experiments.sweep import points_meeting, swept_points
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.support.errors import InputError, SettingError
from sbl_experiments.support.files import write_atomically
from sbl_experiments.support.settings import Settings
from sbl_experiments.support.yaml_file import read_yaml

FORMAT_VERSION = 1
MAX_BYTES = 8_000_000_000
_MAT_ARRAY_BYTES = 2**31
_NO_METHODS = {"methods": ["none"]}  # a config needs some, and these are never looked up


class Trials(dict[str, np.ndarray]):
    """Arrays by name, as keys or as attributes. The first axis is the trial, except in what all trials share."""

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in self:
            raise AttributeError(f"these trials have no {name!r}, but only {', '.join(self)}")
        return self[name]

    def __repr__(self) -> str:
        return f"Trials({', '.join(f'{name}: {values.shape}' for name, values in self.items())})"


def simulate(scenario: Mapping[str, Any], trials: int = 1, seed: int = 0, task: str = "doa") -> Trials:
    """The first trials of any run with this `scenario`, `seed` and `task`.

    For directions: `x` (trials x sensors x snapshots; wideband has bins before the sensors), the true `angles_deg`
    and the `positions`. For recovery: `y` and the true `x` (trials x vectors x length), and the matrix `a`.
    """
    if not isinstance(scenario, Mapping):
        raise InputError(f'scenario: got a {type(scenario).__name__}; give a mapping, such as {{"snr_db": 10}}')
    counts = {"trials": trials, "seed": seed}
    values = {name: int(value) if isinstance(value, Integral) else value for name, value in counts.items()}
    config = Config.parse(with_names(values | {"scenario": scenario, "task": task}) | _NO_METHODS)
    return _draw(config, scenario_at(config, {}, Path(), partial(find_code, folder=Path())))


def simulate_config(path: Path, changes: Mapping[str, Any], wishes: list[str]) -> Trials:
    """The trials of a config file, at the point of its sweep that `wishes`, such as `snr_db=10`, single out."""
    with read_yaml(path) as values:
        config = Config.parse(values | _NO_METHODS | {"claims": []} | dict(changes))
        points = list(swept_points(config))
        chosen = [points[number] for number in points_meeting(dict(enumerate(points)), wishes, config.sweep)]
        find = cache(partial(find_code, folder=path.parent))
        scenarios = {scenario_at(config, swept, path.parent, find): swept for swept in chosen}
        if len(scenarios) > 1:
            key = next(key for key in config.sweep if len({str(swept.get(key)) for swept in scenarios.values()}) > 1)
            example = f"--at {key}={config.sweep[key][0]}".replace(", ", ",")
            raise SettingError(("sweep", key), f"this gives several scenarios; choose one, as with {example}")
        return _draw(config, next(iter(scenarios)))


def check_array_file(path: Path) -> None:
    """Before the work whose result it is to hold."""
    if path.suffix.lower() not in (".npz", ".mat"):
        raise InputError(f"{path} must end in .npz or .mat")


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """As .npz or as MATLAB's .mat, with a `format_version`."""
    check_array_file(path)
    content, arrays = io.BytesIO(), {**arrays, "format_version": np.array(FORMAT_VERSION)}
    if path.suffix.lower() == ".npz":
        np.savez(content, **arrays)
    elif any(values.nbytes >= _MAT_ARRAY_BYTES for values in arrays.values()):
        raise InputError(f"{path}: a .mat file holds no array of 2 GB or more; write .npz, or fewer trials")
    else:
        from scipy.io import savemat

        savemat(content, arrays)
    write_atomically(path, content.getvalue())


def _draw(config: Config, scenario: Settings) -> Trials:
    task = task_named(config.task)
    working = task.trial_bytes(scenario)
    one = working if working > MAX_BYTES else sum(part.nbytes for part in task.simulate(scenario, 0, 0, 1).values())
    if one * config.trials > MAX_BYTES:
        cause = f"these take {one * config.trials / 1e9:.0f} GB, over the limit of {MAX_BYTES / 1e9:.0f}"
        raise SettingError(("trials",), f"{cause}; draw fewer at a time, each lot with another seed")
    data = task.simulate(scenario, config.seed, 0, config.trials) | task.setup(task.problem(scenario, ()))
    return Trials({task.public_names.get(name, name): np.array(values) for name, values in data.items()})
