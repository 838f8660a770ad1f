"""The base of the Bayesian methods, which take the noise variance as an input, and how it is estimated for them."""

import numpy as np

from sbl_experiments.recovery.blind.search import Search
from sbl_experiments.recovery.solver import NoiseOption, Problem, ScaledSolver, Signals, Truths
from sbl_experiments.recovery.system import Dictionary, System, as_real, power

# With this many more measurements than unknowns, the least-squares residual gives the variance to about 30%.
_ENOUGH_SPARE = 20
# Sweeps of the sampler that settle the noise variance, if not the amplitudes.
_SWEEPS = 48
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
            # The method may know the signals' structure, and so find an exact answer where the search would not.
            exact = self._solve_with(np.zeros(len(y)), dictionary, y, problem, truths)
            noise = _searched_noise(dictionary, y, exact.x, self.is_joint(problem))
            if not noise.any():
                return exact
        return self._solve_with(noise, dictionary, y, problem, truths)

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


def _searched_noise(dictionary: Dictionary, y: np.ndarray, guess: np.ndarray, joint: bool) -> np.ndarray:
    """The search starts from the largest entries of `guess`. One exact vector proves its whole trial noiseless."""
    noise, sizes = np.zeros(len(y)), np.nan_to_num(power(guess * dictionary.norms))
    for trial in range(len(y)):
        groups = [slice(None)] if joint else [slice(vector, vector + 1) for vector in range(y.shape[1])]
        variances = []
        for group in groups:
            if energy := power(y[trial, group]).sum():
                search = Search(dictionary.columns_for(trial), y[trial, group].T / np.sqrt(energy))
                size = sizes[trial, group].sum(axis=0)
                search.try_from(np.argsort(-size)[: np.count_nonzero(size > 1e-8 * size.max())])
                variances.append(search.run(max_sweeps=_SWEEPS).noise * energy)
                if not variances[-1]:
                    break
        noise[trial] = np.mean(variances) if variances and variances[-1] else 0.0
    return noise
