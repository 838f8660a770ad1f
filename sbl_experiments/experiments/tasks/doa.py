"""Narrowband direction finding."""

import numpy as np

from sbl_experiments.doa.problem import Problem, Snapshots, prepared_line
from sbl_experiments.doa.solver import Directions, DoaSolver
from sbl_experiments.experiments.statistics import Arrays
from sbl_experiments.experiments.tasks.base import UserCall
from sbl_experiments.experiments.tasks.directions import DirectionTask, user_directions
from sbl_experiments.model.arrays import steering
from sbl_experiments.model.bounds import angle_variances
from sbl_experiments.model.scene import Scene
from sbl_experiments.model.signals import source_covariance


class DoaTask(DirectionTask):
    """X = A S + noise on a line."""

    scenario = Scene
    user_arguments = ("positions", "grid_deg", "steering")

    def trial_bytes(self, scenario: Scene) -> int:
        return 16 * (scenario.sensors + scenario.source_count) * (scenario.snapshots + scenario.source_count)

    def draw(self, scenario: Scene, rng: np.random.Generator, trials: int) -> Arrays:
        return scenario.draw(rng, trials)

    def problem(self, scenario: Scene, given: tuple[str, ...]) -> Problem:
        truths = {"beta": scenario.beta, "noise": scenario.noise_variance}
        line = prepared_line(tuple(scenario.sensor_positions.tolist()), scenario.grid_step_deg)
        return Problem(line, scenario.source_count, scenario.snapshots, {name: truths[name] for name in given})

    def solve(self, solver: DoaSolver, problem: Problem, data: Arrays) -> Directions:
        return solver.solve(Snapshots(data["x"], problem.line.order), problem)

    def call_user(self, call: UserCall, problem: Problem, data: Arrays) -> Directions:
        line = problem.line
        positions = self.setup(problem)["positions"]
        offered = {
            "positions": lambda: positions,
            "grid_deg": line.grid_deg.copy,
            "steering": lambda: line.steering[np.argsort(line.order)] * steering(positions.mean()[None], line.grid_deg),
        }
        return user_directions(call((data["x"][0].copy(), problem.sources), offered), problem.sources)

    def setup(self, problem: Problem) -> Arrays:
        return {"positions": problem.line.positions[np.argsort(problem.line.order)]}

    def bounds(self, scenario: Scene, data: Arrays) -> tuple[np.ndarray | float, np.ndarray | float]:
        """They are those of the flawless array; the stochastic one takes the snapshots as independent."""
        layout = scenario.sensor_positions, data["true_deg"][: 1 if scenario.angles_are_fixed else None]
        noise, snapshots = scenario.noise_variance, scenario.snapshots
        expected = source_covariance(scenario.powers, scenario.source_correlation)
        stochastic = angle_variances(*layout, expected, noise, snapshots, "stochastic").mean(axis=1)
        # With one amplitude a source, the variance goes as 1/|s|^2, which has no finite mean.
        if snapshots == 1 or scenario.correlation == 1:
            return stochastic, np.nan
        drawn = data["signals"] @ data["signals"].conj().mT / snapshots
        return stochastic, angle_variances(*layout, drawn, noise, snapshots, "deterministic").mean(axis=1)
