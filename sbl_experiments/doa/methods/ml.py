"""Maximum likelihood and weighted subspace fitting, which share one search for the best least-squares fit."""

from typing import Literal

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.music import Music
from sbl_experiments.doa.methods.noise import best_addition, pursue_waves
from sbl_experiments.doa.needs import ENOUGH_SNAPSHOTS, FEWER_SOURCES
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR
from sbl_experiments.kernels.refine import fit_waves
from sbl_experiments.support.solver import Card, StepLimit

_MOST_ROUNDS = 10
# In a wave's entries, and so about in radians.
_SETTLED = 1e-7


class Ml(Method):
    """With P the projector on K steering vectors, `conditional` takes the signals as unknown numbers and minimises
    tr((I - P) R). `stochastic` takes them as Gaussian with any covariance, and minimises ln det(P R P + noise (I - P))
    for noise = tr((I - P) R) / (N - K). In a band the bins add, and share the noise.

    The conditional search starts from a greedy pursuit and from MUSIC, refits all the sources by Gauss-Newton, and then
    moves each in turn to its best place anywhere (alternating projection). The stochastic one goes on from that answer
    and from `wsf`'s, and keeps the likelier. Neither uses the grid, nor can it promise the global optimum.
    """

    card = Card(
        "Maximum likelihood, stochastic or conditional",
        "Stoica and Nehorai, IEEE Trans. Acoust. Speech Signal Process. 38(10), 1990; search of Ziskind and Wax, 1988",
        needs=(FEWER_SOURCES,),
    )
    wideband = True

    kind: Literal["stochastic", "conditional"] = "stochastic"
    """The model of the signals."""
    max_iter: StepLimit = 100

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary = problem.dictionary
        waves, steps = best_fit(data.y, data, problem)
        if self.kind == "stochastic":
            starts = [
                waves,
                *([] if Wsf().obstacle(problem) else [best_fit(_weighted(data, problem), data, problem)[0]]),
            ]
            both = np.concatenate(starts)
            costs, taken = _climb_likelihood(np.concatenate([data.y] * len(starts)), dictionary, both, self.max_iter)
            best = np.round(costs, 9).reshape(len(starts), -1).argmin(axis=0) * len(data) + np.arange(len(data))
            waves, steps = both[best], taken[best]
        return Found(dictionary.space.points(waves), np.ones(len(data), bool), steps)


class Wsf(Method):
    """Minimise tr((I - P) E W E^H), where P projects on K steering vectors, E holds the K strongest eigenvectors of the
    sample covariance and W = (eigenvalue - noise)^2 / eigenvalue. With many snapshots this equals stochastic maximum
    likelihood, for coherent sources too. The search is that of `ml`.
    """

    card = Card(
        "Weighted subspace fitting",
        "Viberg, Ottersten and Kailath, IEEE Trans. Signal Process. 39(11), 1991",
        needs=(FEWER_SOURCES, ENOUGH_SNAPSHOTS),
    )
    wideband = True

    def locate(self, data: Data, problem: Problem) -> Found:
        waves, rounds = best_fit(_weighted(data, problem), data, problem)
        return Found(problem.dictionary.space.points(waves), np.ones(len(data), bool), rounds)


def _weighted(data: Data, problem: Problem) -> np.ndarray:
    """The rows of (E W^1/2)^T."""
    values, vectors = np.linalg.eigh(data.covariance)
    noise = values[..., : -problem.sources].mean(axis=(1, 2), keepdims=True)
    strongest = np.maximum(values[..., -problem.sources :], NOISE_FLOOR)
    return vectors[..., -problem.sources :].mT * (np.maximum(strongest - noise, 0) / np.sqrt(strongest))[..., None]


def best_fit(y: np.ndarray, data: Data, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    """The trials x K x 4 waves of least residual in the rows `y` that the search finds, and its rounds."""
    dictionary, rounds = problem.dictionary, np.zeros(len(y), int)
    waves, residual = pursue_waves(y, dictionary, problem.sources)

    def offer(trials: np.ndarray, starts: np.ndarray) -> np.ndarray:
        fitted, left = fit_waves(y[trials], dictionary.geometry, starts)
        better = left < residual[trials] * (1 - 1e-6) - NOISE_FLOOR
        waves[trials[better]], residual[trials[better]] = fitted[better], left[better]
        return better

    going, scan = np.arange(len(y)), Problem(dictionary.resolving(8), problem.sources, problem.snapshots)
    if problem.snapshots >= problem.sources:
        offer(going, dictionary.space.waves(Music().locate(data, scan).points))
    for _ in range(_MOST_ROUNDS if problem.sources > 1 else 0):
        rounds[going] += 1
        gained = np.zeros(len(going), bool)
        for k in range(problem.sources):
            starts = waves[going]
            starts[:, [k]] = best_addition(y[going], dictionary, np.delete(starts, k, axis=1))
            gained |= offer(going, starts)
        if not len(going := going[gained]):
            break
    return waves, rounds


def _climb_likelihood(
    y: np.ndarray, dictionary: Dictionary, waves: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Move the waves to the nearest stochastic optimum. Returns the costs and the steps.

    With Q an orthonormal basis of the steering vectors and S = Q^H R Q, the cost has the gradient of the least-squares
    residual in the covariance R Q S^-1 (S - noise I) S^-1 Q^H R. So each step is a Gauss-Newton fit to that. Where
    S - noise I has a negative eigenvalue it is set to 0, which keeps the sources' covariance a covariance.
    """
    costs, steps, going = np.empty(len(y)), np.zeros(len(y), int), np.arange(len(y))
    _, bins, _, sensors = y.shape
    spare = bins * (sensors - waves.shape[1])
    for _ in range(most):
        rows, steps[going] = y[going], steps[going] + 1
        inside = rows @ np.linalg.qr(dictionary.manifold.response(dictionary.space.points(waves[going])))[0].conj()
        values, vectors = np.linalg.eigh(inside.conj().mT @ inside)
        noise = np.maximum((bins * sensors - values.sum(axis=(1, 2), keepdims=True)) / spare, NOISE_FLOOR)
        seen = np.maximum(values, noise)
        costs[going] = np.sum(np.log(seen) + values / seen, axis=(1, 2)) + spare * np.log(noise[:, 0, 0])
        target = (np.sqrt(seen - noise) / seen)[..., None] * ((inside @ vectors).conj().mT @ rows)
        moved = fit_waves(target, dictionary.geometry, waves[going], steps=4)[0]
        change, waves[going] = np.abs(moved - waves[going]).max(axis=(1, 2)), moved
        if not len(going := going[change > _SETTLED]):
            break
    return costs, steps
