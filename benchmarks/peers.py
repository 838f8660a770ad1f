"""Each direction finder beside the fastest other program with the same method. Both get one trial a call."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import peers_doa, peers_wideband
from benchmarks.measure import timed_each
from benchmarks.scenes import LINES, Trials, trials_of
from sbl_experiments.figures.tables import markdown

Solve = Callable[[int], np.ndarray]
_SECONDS = 0.1
_ROUNDS = 3


def table() -> str:
    """Times are CPU milliseconds a call."""
    scenes = [trials_of("doa", name) for name in LINES] + [trials_of("wideband", name) for name in (*LINES, "3-D")]
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        rows = [
            _row(scene, method, peers)
            for method in (*peers_doa.PEERS, *peers_wideband.PEERS)
            for scene in scenes
            if method in scene.methods() and (peers := dict(_peers(scene, method)))
        ]
    return markdown(["Method", "Scene", "Peer", "Its ms", "Our ms", "Times faster", "Its error (°)", "Ours"], rows)


def _peers(scene: Trials, method: str) -> Iterator[tuple[str, Solve]]:
    x, problem = scene.data["x"], scene.problem
    if scene.task_name == "wideband":
        # On a sphere, the other two take the peer seconds a trial.
        if method in peers_wideband.PEERS and (scene.name in LINES or method in ("srp-phat", "norm-music")):
            name, locate = peers_wideband.PEERS[method]
            yield name, lambda trial: locate(problem, x[trial])
    elif scene.name == "small" or method not in peers_doa.CONVEX:
        array = problem.setup()["positions"], problem.dictionary.grid.points[:, 0]
        for name, peer in peers_doa.PEERS.get(method, []):
            yield name, lambda trial, peer=peer: peer(x[trial], problem.sources, *array)


def _row(scene: Trials, method: str, peers: dict[str, Solve]) -> list[Any]:
    """Quick programs take turns for a few rounds, and each keeps its best. Errors are of the trials that both did."""
    runners = peers | {"ours": partial(scene.solve, method)}
    best = {name: timed_each(solve, scene.count, _SECONDS) for name, solve in runners.items()}
    for name in [name for name in runners if best[name][1] < 0.1 * _SECONDS] * (_ROUNDS - 1):
        best[name] = min(best[name], timed_each(runners[name], scene.count, _SECONDS), key=lambda race: race[1])
    name = min(peers, key=lambda name: best[name][1])
    (theirs, their_seconds), (ours, seconds) = best[name], best["ours"]
    times = 1e3 * their_seconds, 1e3 * seconds, their_seconds / seconds
    return [f"`{method}`", scene.name, name, *times, scene.error(theirs[: len(ours)]), scene.error(ours[: len(theirs)])]
