"""The base of the Bayesian methods, which take the noise variance as an input, and how it is estimated for them."""

from collections.abc import Callable
from functools import cache
from typing import Self

import numpy as np

from sbl_experiments.recovery.blind.search import Search
from sbl_experiments.recovery.solver import NoiseOption, Problem, ScaledSolver, Signals, Truths
from sbl_experiments.recovery.system import Dictionary, System, as_real, power

# With this many more measurements than unknowns, the least-squares residual gives the variance to about 30%.
_ENOUGH_SPARE = 20
# Sweeps of the sampler that settle the noise variance, if not the amplitudes.
_SWEEPS = 36
_ROUGH = 3e-3
# A residual with less than this share of the data's energy is rounding.
_ROUNDING = 1e-24


class NoiseAware(NoiseOption, ScaledSolver):
    """The noise variance stays fixed while the method runs, as in Peter and Murthy (2019).

    Learning it along with the prior variances is known to drive it far too low where the matrix is wide. So `auto`
    takes it from a tall matrix's least-squares residual, and otherwise from the search of `sbl-blind`.
    """

    def is_joint(self, problem: Problem) -> bool:
        """Whether a trial's vectors share their support."""
        return True

    def takes_noise(self, problem: Problem) -> bool:
        """Whether `auto` has anything to estimate."""
        return True

    def solve_piece(self, dictionary: Dictionary, y: np.ndarray, problem: Problem, truths: Truths) -> Signals:
        noise = self.told_noise(len(y), truths)
        if noise is None and not self.takes_noise(problem):
            noise = np.zeros(len(y))
        if noise is None and (problem.rows - problem.columns) * problem.vectors >= _ENOUGH_SPARE:
            noise = _residual_noise(dictionary, y)
        if noise is None:
            # The method may know the signals' structure, and so find a support where the search alone would not.
            guess = cache(lambda: self._roughly()._solve_with(np.zeros(len(y)), dictionary, y, problem, truths).x)
            joint = self.is_joint(problem)
            noise = np.array([_searched_noise(dictionary, y, trial, guess, joint) for trial in range(len(y))])
        return self._solve_with(noise, dictionary, y, problem, truths)

    def _roughly(self) -> Self:
        """The same method, stopped as soon as the order of the entries is unlikely to change."""
        return self.model_copy(update={"tolerance": _ROUGH}) if hasattr(self, "tolerance") else self

    def _solve_with(
        self, noise: np.ndarray, dictionary: Dictionary, y: np.ndarray, problem: Problem, truths: Truths
    ) -> Signals:
        found = self.solve_system(System(dictionary, y, noise, self.noise_floor), problem, truths)
        if problem.rows >= problem.columns and not noise.all():
            # Without noise, independent columns leave the prior no say. The noise floor would give it some.
            inverse, independent = dictionary.left_inverse
            settled = independent & (noise == 0)
            found.x[settled] = (y @ inverse.mT)[settled]
            if found.converged is not None:
                found.converged[settled] = True
        return found._replace(noise=noise)


def _residual_noise(dictionary: Dictionary, y: np.ndarray) -> np.ndarray:
    basis, real = dictionary.reduced[0], as_real(y)
    assert basis is not None
    left = power(real - real @ basis @ basis.mT).sum(axis=(1, 2))
    spare = y.shape[1] * (dictionary.rows - dictionary.columns)
    return left / spare * (left > _ROUNDING * power(real).sum(axis=(1, 2)))


def _searched_noise(
    dictionary: Dictionary, y: np.ndarray, trial: int, guess: Callable[[], np.ndarray], joint: bool
) -> float:
    """A hard search also starts from the largest entries of `guess`. One exact vector proves its trial noiseless."""
    variances = []
    for group in [slice(None)] if joint else [slice(vector, vector + 1) for vector in range(y.shape[1])]:
        if energy := power(y[trial, group]).sum():
            search = Search(dictionary.columns_for(trial), y[trial, group].T / np.sqrt(energy))
            search.start()
            if search.difficulty and not search.is_convincing:
                norms = dictionary.norms[0 if dictionary.shared else trial]
                sizes = np.nan_to_num(power(guess()[trial, group] * norms)).sum(axis=0)
                search.try_from(np.argsort(-sizes)[: np.count_nonzero(sizes > 1e-8 * sizes.max())])
            variances.append(search.run(max_sweeps=_SWEEPS).noise * energy)
            if search.is_exact:
                return 0.0
    return float(np.mean(variances)) if variances else 0.0
