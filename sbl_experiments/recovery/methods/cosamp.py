"""Compressive sampling matching pursuit."""

from typing import Literal

import numpy as np

from sbl_experiments.recovery.iteration import State, iterate
from sbl_experiments.recovery.solver import Count, Problem, ScaledSolver, Signals, Truths
from sbl_experiments.recovery.system import System, power
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

# A prior this wide against the noise floor makes the MAP stage the least-squares fit of least norm, to about 1e-8.
_WIDE = 100.0


class Cosamp(ScaledSolver):
    """Join the 2K best matches of the residual to the support, fit by least squares and keep the K largest.

    Each vector is solved alone. Where the fit has more unknowns than M, it takes the solution of least norm.
    The answer is refitted on its K entries: where 3K is near M the joint fit is nearly singular, and its values wild.
    """

    card = Card(
        "Compressive sampling matching pursuit",
        "Needell and Tropp, Appl. Comput. Harmon. Anal. 26(3), 2009",
        needs=("the number of non-zeros",),
    )

    nonzeros: Count | Literal["known"] = "known"
    """K; `known` takes the true one."""
    tolerance: Tolerance = 1e-6
    max_iter: StepLimit = 50

    def given(self) -> tuple[str, ...]:
        return ("nonzeros",) * (self.nonzeros == "known")

    def infer(self, system: System, problem: Problem, truths: Truths) -> Signals:
        def step(trials: np.ndarray, state: State) -> tuple[np.ndarray, State]:
            x, counts = state
            a, y = system.dictionary.unit_of(trials), system.y[trials]
            residual = y - x @ a.mT
            candidates = _largest(residual @ a.conj(), 2 * counts) | (x != 0)
            fit = _fit(system, candidates, trials)
            solved = power(residual).sum(axis=2, keepdims=True) <= self.tolerance**2 * power(y).sum(2, keepdims=True)
            x = np.where(solved, x, fit * _largest(fit, counts))
            return x, (x, counts)

        wanted = truths["nonzeros"] if self.nonzeros == "known" else min(self.nonzeros, system.columns)
        start = np.zeros((system.trials, system.vectors, system.columns), system.y.dtype)
        found = iterate(step, (start, np.broadcast_to(wanted, system.trials)), self.max_iter, self.tolerance)
        return found._replace(x=_fit(system, found.x != 0))


def _fit(system: System, support: np.ndarray, trials: np.ndarray | None = None) -> np.ndarray:
    return _WIDE * support * system.posterior(_WIDE * support, trials=trials).u


def _largest(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A mask of each vector's `counts[trial]` largest magnitudes."""
    mask = np.empty(values.shape, bool)
    np.put_along_axis(mask, np.argsort(-power(values)), np.arange(values.shape[2]) < counts[:, None, None], axis=2)
    return mask
