"""Every direction finder through every interface, with the yardstick on the same data. Times are CPU ms a trial."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks import yardstick
from benchmarks.measure import peak_megabytes, timed, timed_each
from benchmarks.scenes import LINES, SEED, Trials, trials_of
from sbl_experiments import estimate, run
from sbl_experiments.figures.tables import markdown
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.registry import METHODS

_SECONDS = 0.05  # for each figure, unless one call takes longer
_HEADER = ["Method", "Error (°)", "In a run", "In a batch", "One call", "MB"]


def table() -> str:
    """A table for each scene on a line, under a heading that names the slowest method."""
    sections = []
    for task, kind in (("doa", "Narrowband"), ("wideband", "Wideband")):
        for name in LINES:
            scene = trials_of(task, name)
            theirs, seconds = timed_each(partial(_by_yardstick, scene), scene.count, 0.3)
            rows = list(_rows(scene))
            slowest = max(rows, key=lambda row: row[3])
            share = slowest[3] / (1e3 * seconds)
            heading = f"{kind}, {name}: the slowest is {slowest[0].strip('`')}, at {share:.0%} of the yardstick's time"
            body = markdown(_HEADER, [["The yardstick", scene.error(theirs), "-", "-", 1e3 * seconds, "-"], *rows])
            sections.append(f"<details><summary>{heading}</summary>\n\n{body}\n\n</details>")
    return "\n\n".join(sections)


def arrays_table() -> str:
    """One call of `estimate` for two sources, on each kind of array."""
    scenes = [trials_of("doa", name) for name in ("circle", "plane", "3-D", "near field")]
    costs = [{method: _one_call(scene, method) for method in scene.methods()} for scene in scenes]
    applying = [method for method in METHODS["doa"] if any(method in cost for cost in costs)]
    rows = [[f"`{method}`", *(cost.get(method, "-") for cost in costs)] for method in applying]
    sizes = ["Grid points", *(scene.problem.dictionary.points for scene in scenes)]
    return markdown(["Method", *(scene.name.capitalize() for scene in scenes)], [sizes, *rows]).replace("3-d", "3-D")


def counting_table() -> str:
    """One call of `estimate` that is not told the number of sources."""
    scenes = [trials_of("doa", name) for name in ("small", "large", "circle", "plane", "3-D", "near field")]
    ways: dict[str, dict[str, str]] = {
        "`sbl-robust`, the default": {},
        '`sbl-gridless`, `count="evidence"`': {"method": "sbl-gridless", "count": "evidence"},
        '`music`, `count="mdl"`': {"method": "music", "count": "mdl"},
    }
    rows = [[scene.name, *(_counting(scene, options) for options in ways.values())] for scene in scenes]
    return markdown(["Scene", *ways], rows)


def _counting(scene: Trials, options: dict[str, str]) -> float:
    x = scene.data["x"]
    return 1e3 * timed_each(lambda trial: estimate(x[trial], **options, **scene.array), len(x), 2 * _SECONDS)[1]


def _one_call(scene: Trials, method: str) -> float:
    return 1e3 * timed_each(partial(scene.solve, method), scene.count, _SECONDS)[1]


def _rows(scene: Trials) -> Iterator[list[Any]]:
    methods = scene.methods()
    config = {"task": scene.task_name, "seed": SEED, "trials": scene.count, "scenario": scene.keys, "methods": methods}
    with tempfile.TemporaryDirectory() as out:
        in_run = run(config, jobs=1, out=out, figures=None).summary.set_index("method")["cpu_s_per_trial"]
    for method in methods:
        single, whole = _one_call(scene, method), partial(scene.solve, method)
        megabytes = round(peak_megabytes(whole), 1)
        angles, seconds = timed(whole, _SECONDS)
        yield [f"`{method}`", scene.error(angles), 1e3 * in_run[method], 1e3 * seconds / scene.count, single, megabytes]


def _by_yardstick(scene: Trials, trial: int) -> np.ndarray:
    """On a band, it runs on each bin, and the bins vote."""
    x, sources, dictionary = scene.data["x"][trial], scene.problem.sources, scene.problem.dictionary
    grid = dictionary.grid
    if dictionary.bins == 1:
        return grid.points[yardstick.sbl(x, dictionary.steering[0], sources), 0]
    cells = np.concatenate([yardstick.sbl(*pair, sources) for pair in zip(x, dictionary.steering, strict=True)])
    votes = np.convolve(np.bincount(cells, minlength=dictionary.points), [1, 2, 3, 2, 1], "same")
    return np.sort(grid.points[pick_peaks(votes[None], grid.neighbours, sources)[0][0], 0])
