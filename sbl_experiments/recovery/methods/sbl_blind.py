"""Sparse Bayesian recovery that is told nothing."""

import numpy as np
from pydantic import Field

from sbl_experiments.recovery.blind.search import MAX_SWEEPS, TOLERANCE, Search
from sbl_experiments.recovery.solver import NoiseOption, Problem, Signals, Truths
from sbl_experiments.recovery.system import Dictionary
from sbl_experiments.support.solver import Card


class SblBlind(NoiseOption):
    """The posterior mean under a spike-and-slab prior whose noise, sparsity and scale are all unknown.

    Stepwise least squares and a Gibbs sampler take turns, on a working set of the columns if there are many. A
    support that leaves no residual proves itself, and ends the search with an exact answer. Data that noise alone
    explains about as well give zeros. The sampler's random numbers are fixed, so the answer can be repeated.
    """

    card = Card(
        "Spike-and-slab recovery that learns the noise and the sparsity",
        "This package; the sampler follows George and McCulloch, Statistica Sinica 7, 1997",
    )
    takes_operators = True

    joint: bool = True
    """Let a trial's vectors share one support."""
    tolerance: float = Field(TOLERANCE, ge=0, lt=1)
    """Sample until the estimate's sampling error is this share of its standard deviation."""
    max_iter: int = Field(MAX_SWEEPS, ge=1, le=1_000_000)
    """The most sweeps of the sampler."""

    def solve_piece(self, dictionary: Dictionary, y: np.ndarray, problem: Problem, truths: Truths) -> Signals:
        trials, told = len(y), self.told_noise(len(y), truths)
        if told is None and problem.rows == 1:  # one number cannot tell noise from signal
            told = np.zeros(trials)
        shape = trials, problem.vectors, problem.columns
        x, probability, std = np.zeros(shape, y.dtype), np.zeros(shape), np.zeros(shape)
        sweeps, converged, noise = np.zeros(trials, int), np.ones(trials, bool), np.zeros(trials)
        groups = [slice(None)] if self.joint else [slice(vector, vector + 1) for vector in range(problem.vectors)]
        for trial in range(trials):
            for group in groups:
                if not (size := float(np.linalg.norm(y[trial, group]))):
                    continue
                search = Search(dictionary.columns_for(trial), y[trial, group].T / size)
                belief = search.run(None if told is None else told[trial] / size**2, self.tolerance, self.max_iter)
                scales = size * search.scales
                x[trial, group], std[trial, group] = belief.x.T * scales, belief.std.T * scales
                probability[trial, group] = belief.probability
                sweeps[trial] = max(sweeps[trial], search.sweeps)
                converged[trial] &= belief.converged
                noise[trial] += belief.noise * size**2 / len(groups)
        return Signals(x, sweeps, converged, noise if told is None else told, probability, std)
