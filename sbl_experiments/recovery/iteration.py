"""The loop of the iterative methods, and the form that it takes for SBL's update rules."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from sbl_experiments.recovery.noise import NoiseAware
from sbl_experiments.recovery.solver import Problem, Signals, Truths
from sbl_experiments.recovery.system import FINE_NOISE_FLOOR, System, power
from sbl_experiments.support.solver import StepLimit, Tolerance

_STILL = 1e-4

State = tuple[np.ndarray, ...]
# From the numbers of the unfinished trials and their state: their estimates, and their next state.
Step = Callable[[np.ndarray, State], tuple[np.ndarray, State]]


def iterate(step: Step, state: State, max_iter: int, tolerance: float) -> Signals:
    """Each trial stops by itself, when its estimate's relative change is below `tolerance`.

    A tolerance of 0 takes all the steps, and then the last change says whether the estimate had converged.
    """
    trials = np.arange(len(state[0]))
    iterations, converged = np.full(len(trials), max_iter), np.zeros(len(trials), bool)
    x, state = step(trials, state)
    answers = np.empty_like(x)
    for done in range(2, max_iter + 1):
        previous, (x, state) = x, step(trials, state)
        if not tolerance:
            if done == max_iter:
                converged = energy(x - previous) <= _STILL**2 * energy(x)
            continue
        moving = energy(x - previous) > tolerance**2 * energy(x)
        if not moving.all():
            answers[trials], iterations[trials[~moving]], converged[trials[~moving]] = x, done, True
            trials, x, state = trials[moving], x[moving], tuple(part[moving] for part in state)
            if not len(trials):
                break
    answers[trials] = x
    return Signals(answers, iterations, converged)


def energy(values: np.ndarray) -> np.ndarray:
    """Each trial's sum of squared magnitudes."""
    return power(values).reshape(len(values), -1).sum(axis=1)


class UpdateRule(NoiseAware):
    """MAP stages from unit variances, with `update` between them. The estimate is the last stage's mean."""

    noise_floor = FINE_NOISE_FLOOR

    tolerance: Tolerance = 0.0
    max_iter: StepLimit = 100

    @abstractmethod
    def update(self, g: np.ndarray, z: np.ndarray, q: np.ndarray) -> np.ndarray:
        """The next variances. z is the mean of |u|^2 over the vectors that share them, so x^2 = g^2 z."""

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        groups = 1 if self.is_joint(problem) else system.vectors

        def step(trials: np.ndarray, state: State) -> tuple[np.ndarray, State]:
            (g,) = state
            u, q = system.posterior(g, trials=trials)
            z = power(u) if groups == system.vectors else power(u).mean(axis=1, keepdims=True)
            return g * u, (self.update(g, z, q),)

        return iterate(step, (np.ones((system.trials, groups, system.columns)),), self.max_iter, self.tolerance)


def second_moments(g: np.ndarray, z: np.ndarray, q: np.ndarray) -> np.ndarray:
    """x^2 + phi, where phi = g - g^2 q is the error variance."""
    return g * (g * z + np.maximum(1 - g * q, 0))
