"""What the tasks that find directions share: all but the size of their data and a user's arguments."""

from dataclasses import replace

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Problem, dictionary_of
from sbl_experiments.experiments.tasks.base import Arrays, Task
from sbl_experiments.experiments.tasks.direction_bounds import bound_columns, why_no_bound
from sbl_experiments.experiments.tasks.pairing import ESTIMATES, covered_share, pair, pair_any
from sbl_experiments.model.placement import TRUTHS, true_points
from sbl_experiments.model.scene import Scene

_SOLVE_BYTES = 2**26


class DirectionTask(Task):
    """X_j = A_j S_j + noise in each bin j, on any array."""

    scalar_columns = ("crb_deg2", "conditional_crb_deg2", "uncorrelated_crb_deg2", "range_crb2", "covered")
    list_columns = (*TRUTHS.values(), *ESTIMATES.values())
    public_names = {"true_deg": "angles_deg", "true_elevation_deg": "elevations_deg", "true_range": "ranges"}  # noqa: RUF012

    def draw(self, scenario: Scene, rng: np.random.Generator, trials: int) -> Arrays:
        return scenario.draw(rng, trials)

    def simulate(self, scenario: Scene, seed: int, start: int, stop: int) -> Arrays:
        data = super().simulate(scenario, seed, start, stop)
        if scenario.function is None:
            return data
        names = {name: self.public_names.get(name, name) for name in data}
        shared = dict(scenario) | self.setup(self.problem(scenario, ()))
        altered = scenario.function({names[name]: values for name, values in data.items()}, shared, seed, start)
        return {name: altered[public] for name, public in names.items()}

    def problem(self, scenario: Scene, given: tuple[str, ...]) -> Problem:
        truths = {"beta": scenario.beta, "noise": scenario.noise_variance}
        return Problem(
            dictionary_of(scenario.manifold, scenario.step_deg),
            scenario.source_count,
            scenario.snapshots,
            {name: truths[name] for name in given},
            frequencies_hz=getattr(scenario, "frequencies_hz", None),
        )

    def solve(self, solver: Method, problem: Problem, data: Arrays) -> Found:
        """A batch whose spectra and working arrays would be large is solved in parts, and keeps no spectra."""
        x, dictionary = data["x"], problem.dictionary
        x = x.reshape(len(x), dictionary.bins, *x.shape[-2:])
        step = max(1, _SOLVE_BYTES // solver.trial_bytes(problem))
        if len(x) <= step:
            batch, present = Data.of_snapshots(x, dictionary.order), ~np.isnan(data["true_deg"])
            if present.all() or solver.count != "given":
                return solver.solve(batch, problem)
            return solver.solve_each(batch, problem, present.sum(axis=1))
        groups = np.split(np.arange(len(x)), range(step, len(x), step))
        parts = (
            self.solve(solver, problem, {"x": x[trials], "true_deg": data["true_deg"][trials]}) for trials in groups
        )
        return Found.joined([replace(part, spectrum=None, by_bin=None) for part in parts], groups)

    def setup(self, problem: Problem) -> Arrays:
        return problem.setup()

    def sensor_positions(self, scenario: Scene) -> np.ndarray:
        return scenario.sensor_positions

    def reference(self, scenario: Scene, data: Arrays) -> Arrays:
        names = (name for name in self.scalar_columns[:-1] if name != "range_crb2" or "true_range" in data)
        columns = dict.fromkeys(names, np.array(np.nan))
        if not why_no_bound(scenario):
            columns |= bound_columns(scenario, data)
        truths = {name: data[name] for name in TRUTHS.values() if name in data}
        return truths | {name: np.broadcast_to(value, len(data["x"])) for name, value in columns.items()}

    def why_no_bound(self, scenario: Scene) -> str:
        return why_no_bound(scenario)

    def score(self, data: Arrays, answer: Found) -> Arrays:
        space = answer.space
        assert space is not None
        truths = true_points(data)
        if answer.count is None:
            paired = pair(space, truths, answer.points)
        else:
            paired = pair_any(space, truths, answer.points, answer.count)
        columns = {ESTIMATES[name]: paired[..., index] for index, name in enumerate(space.coordinates)}
        if answer.std_deg is not None:
            columns["covered"] = covered_share(space, truths, paired, answer.points, answer.std_deg)
        return columns | {"iterations": answer.iterations, "resolved": answer.resolved}
