"""Every direction finder through every interface, on scenes that no default was chosen on, beside its fastest peer."""

import contextlib
import io
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from benchmarks import peers_doa, peers_wideband
from benchmarks.measure import SBLX, command_cost, peak_megabytes, timed, timed_each, yardstick
from sbl_experiments import estimate
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.figures.tables import cell_text, markdown
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.registry import METHODS, solver_class

SEED = 2027
_PEER_SECONDS = 1.0
_SMALL = {"angles_deg": [-37, 4, 29], "angle_jitter_deg": 3, "snapshots": 6, "snr_db": 15}
_LARGE = {"sensors": 24, "snapshots": 60, "angles_deg": [-52, -30, -7, 15, 41], "angle_jitter_deg": 3, "snr_db": 10}
_IRREGULAR = _SMALL | {"positions": [0, 0.4, 1.05, 1.5, 2.2, 2.55, 3.25, 3.9, 4.3]}
# Task, name, trials and scenario.
SCENES: list[tuple[str, str, int, dict[str, Any]]] = [
    ("doa", "small", 200, _SMALL | {"sensors": 10}),
    ("doa", "large", 40, _LARGE | {"grid_step_deg": 0.25}),
    ("doa", "irregular", 200, _IRREGULAR),
    ("wideband", "small", 40, _SMALL | {"frame_length": 160}),
    ("wideband", "large", 6, _SMALL | {"sensors": 16, "snapshots": 20, "frame_length": 1790}),
    ("wideband", "irregular", 20, _IRREGULAR | {"frame_length": 160}),
]

Peer = tuple[str, Callable[[int], Any]]


class _Scene:
    """Some trials, and each way to solve them."""

    def __init__(self, task: str, trials: int, keys: dict[str, Any]) -> None:
        self.name, self.task, self.trials = task, task_named(task), trials
        self.scenario = self.task.scenario.parse(keys)
        self.data = self.task.simulate(self.scenario, SEED, 0, trials)
        self.problem = self.task.problem(self.scenario, ())
        self.peer_costs: dict[str, tuple[list[Any], float]] = {}

    def solve(self, method: str, trials: slice) -> np.ndarray:
        """Through `estimate` where it can, and otherwise through the solver."""
        data, solver = {key: values[trials] for key, values in self.data.items()}, solver_class(self.name, method)()
        if self.name == "doa":
            options = {"positions": self.scenario.positions, "grid_step_deg": self.scenario.grid_step_deg}
            return estimate(data["x"], self.problem.sources, method=method, **options).angles_deg
        answer = self.task.solve(solver, self.problem, data)
        return answer.angles_deg

    def error(self, answers: Any) -> float:
        """Over as many of the first trials as there are answers: the median error in degrees."""
        truths = zip(answers, self.data["true_deg"], strict=False)
        return float(np.median([np.abs(np.resize(found, len(truth)) - truth) for found, truth in truths]))

    def fastest_peer(self, method: str) -> tuple[str, list[Any], float]:
        """Its name, its answers, and its seconds for a trial."""
        peers = list(getattr(self, f"_{self.name}_peers")(method))
        for name, solve in peers:
            if name not in self.peer_costs:
                with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
                    self.peer_costs[name] = timed_each(solve, self.trials, _PEER_SECONDS)
        return min(((name, *self.peer_costs[name]) for name, _ in peers), key=lambda peer: peer[2])

    def _doa_peers(self, method: str) -> Iterator[Peer]:
        x, sources, line = self.data["x"], self.problem.sources, self.problem.dictionary
        positions, grid_deg = self.scenario.sensor_positions, line.grid.points[:, 0]
        peers = [
            peer
            for peer in peers_doa.PEERS.get(method, [])
            if line.sensors <= 16 or "CVXPY" not in peer[0] or "SVD" in peer[0]
        ]
        for name, peer in peers:
            yield name, lambda trial, peer=peer: peer(x[trial], sources, positions, grid_deg)
        if not peers:
            yield "yardstick", lambda trial: grid_deg[yardstick().sbl(x[trial], line.steering[0], sources)]

    def _wideband_peers(self, method: str) -> Iterator[Peer]:
        x, sources, grid = self.data["x"], self.problem.sources, self.problem.dictionary.grid
        if method in peers_wideband.PEERS:
            name, peer = peers_wideband.PEERS[method]
            yield name, lambda trial: peer(self.problem, x[trial])
            return
        a = self.problem.dictionary.steering

        def vote(trial: int) -> np.ndarray:
            cells = np.concatenate([yardstick().sbl(*pair, sources) for pair in zip(x[trial], a, strict=True)])
            votes = np.convolve(np.bincount(cells, minlength=len(grid.points)), [1, 2, 3, 2, 1], "same")
            return np.sort(grid.points[pick_peaks(votes[None], grid.neighbours, sources)[0][0], 0])

        yield "yardstick on each bin", vote


def table() -> str:
    """Times are CPU milliseconds a trial."""
    header = [
        "Method",
        "Scene",
        "Error",
        "`sblx run`",
        "Batch",
        "One call",
        "MB",
        "Peer",
        "Its error (ours)",
        "Faster",
        "Singly",
    ]
    sections = []
    for task in dict.fromkeys(scene[0] for scene in SCENES):
        rows = [row for scene in SCENES if scene[0] == task for row in _rows(*scene)]
        rows.sort(key=lambda row: list(METHODS[task]).index(row[0].strip("`")))
        sections.append(f"<details><summary>task: {task}</summary>\n\n{markdown(header, rows)}\n\n</details>")
    return "\n\n".join(sections)


def _rows(task: str, name: str, trials: int, keys: dict[str, Any]) -> Iterator[list[Any]]:
    scene = _Scene(task, trials, keys)
    methods = [method for method in METHODS[task] if not solver_class(task, method)().refusal(scene.problem)]
    in_run = _through_the_command({"task": task, "seed": SEED, "trials": trials, "scenario": keys, "methods": methods})
    for method in methods:
        single = timed_each(lambda trial, method=method: scene.solve(method, slice(trial, trial + 1)), trials, 1.0)[1]
        whole = partial(scene.solve, method, slice(None))
        ours, seconds = timed(whole)
        batch, (peer, theirs, their_seconds) = seconds / trials, scene.fastest_peer(method)
        errors = f"{cell_text(scene.error(theirs))} ({cell_text(scene.error(ours[: len(theirs)]))})"
        costs = [1e3 * in_run[method], 1e3 * batch, 1e3 * single, round(peak_megabytes(whole), 1)]
        yield [
            f"`{method}`",
            name,
            scene.error(ours),
            *costs,
            peer,
            errors,
            their_seconds / batch,
            their_seconds / single,
        ]


def _through_the_command(config: dict[str, Any]) -> pd.Series:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(yaml.safe_dump(config))
        command_cost([*SBLX, "run", "study.yaml", "--jobs", 1], cwd=folder)
        return pd.read_parquet(Path(folder, "results/study/summary.parquet")).set_index("method")["cpu_s_per_trial"]
