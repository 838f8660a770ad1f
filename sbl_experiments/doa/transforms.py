"""Changes to the data and the array that any suitable method can take before it runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.problem import Dictionary, Problem, dictionary_of

# Among the rotations that focus equally well, this picks the one nearest to none.
_ANCHOR = 1e-6

Name = Literal["forward-backward", "smoothing", "coarray"]


class Transform(NamedTuple):
    """`problem` raises `Unsuitable` with the reason where the transform cannot apply."""

    problem: Callable[[Problem, int | None], Problem]  # from the old problem and the subarray's length, if given
    covariance: Callable[[np.ndarray, Dictionary, Dictionary], np.ndarray]  # from the old and the new dictionary


class Unsuitable(Exception):
    """The array lacks the structure that a transform needs."""


def transformed_problem(names: tuple[Name, ...], problem: Problem, length: int | None) -> Problem:
    """What the method is told after these transforms, in turn."""
    for name in names:
        problem = TRANSFORMS[name].problem(problem, length)
    return problem


def transformed(names: tuple[Name, ...], data: Data, problem: Problem, length: int | None) -> tuple[Data, Problem]:
    """The new data are a covariance. Its factor stands in for the snapshots, for a user's method."""
    if not names:
        return data, problem
    covariance = data.covariance * data.power[:, None, None, None]
    for name in names:
        old, problem = problem.dictionary, TRANSFORMS[name].problem(problem, length)
        covariance = TRANSFORMS[name].covariance(covariance, old, problem.dictionary)
    new = Data.of_covariance(covariance, problem.dictionary.order)
    return replace(new, snapshots=new.y.mT * np.sqrt(new.y.shape[2] * new.power)[:, None, None, None]), problem


def _reversible(problem: Problem, length: int | None) -> Problem:
    dictionary = problem.dictionary
    if dictionary.space.near or not dictionary.is_symmetric:
        raise Unsuitable("far sources and sensors that are symmetric about their centre, for `forward-backward`")
    return _on(problem, _in_order(dictionary), 2)


def _both_ways(covariance: np.ndarray, old: Dictionary, new: Dictionary) -> np.ndarray:
    """(R + J conj(R) J) / 2, where J reverses the sensors. It takes two coherent sources apart."""
    return (covariance + covariance[..., ::-1, ::-1].conj()) / 2


def _subarray(problem: Problem, length: int | None) -> Problem:
    dictionary = problem.dictionary
    if not dictionary.spacing:
        raise Unsuitable("a uniform line, for `smoothing`")
    # Three fifths of the line is about the best length for resolving coherent sources (Gershman and Ermolaev, 1995).
    length = length or max(2, min(int(np.ceil(0.6 * (dictionary.sensors + 1))), dictionary.sensors - 1))
    if length > dictionary.sensors:
        raise Unsuitable(f"a `smoothing_length` within the {dictionary.sensors} sensors, not {length}")
    return _on(problem, _uniform(dictionary, dictionary.spacing, length), dictionary.sensors - length + 1)


def smoothed(covariance: np.ndarray, length: int) -> np.ndarray:
    """The mean covariance of every run of this many neighbours (Shan, Wax and Kailath, 1985).

    With as many runs as there are coherent sources, the signal subspace has its full rank again.
    """
    runs = covariance.shape[-1] - length + 1
    return np.sum([covariance[..., i : i + length, i : i + length] for i in range(runs)], axis=0) / runs


@lru_cache(maxsize=8)
def _lag_means(dictionary: Dictionary) -> tuple[float, np.ndarray]:
    """The least gap, and N^2 x Q weights that average R over each of its multiples, from 0 up to the first hole."""
    differences = np.subtract.outer(dictionary.in_frame[:, 0], dictionary.in_frame[:, 0]).ravel()
    gap = differences[differences > 1e-9 * differences.max()].min()
    steps = np.round(differences / gap, 4)
    size = np.setdiff1d(np.arange(len(steps) + 1), steps)[0]
    if (steps != np.round(steps)).any():
        raise Unsuitable("a line whose gaps are multiples of the least one, for the co-array")
    members = steps[:, None] == np.arange(size)
    return float(gap), members / members.sum(axis=0)


def _coarray(problem: Problem, length: int | None) -> Problem:
    dictionary = problem.dictionary
    if not dictionary.space.is_line:
        raise Unsuitable("far sources on a line, for the co-array")
    gap, means = _lag_means(dictionary)
    size = means.shape[1]
    return replace(_on(problem, _uniform(dictionary, gap, size), 1), snapshots=max(problem.snapshots, size))


def _augmented(covariance: np.ndarray, old: Dictionary, new: Dictionary) -> np.ndarray:
    """The Toeplitz matrix of the lags' means, with its eigenvalues' signs dropped. That is the root of the smoothed
    co-array covariance of Pal and Vaidyanathan (2010), and holds only for uncorrelated sources."""
    means = covariance.reshape(*covariance.shape[:2], -1) @ _lag_means(old)[1]
    values, vectors = np.linalg.eigh(means[..., np.subtract.outer(*[np.arange(new.sensors)] * 2).clip(0)])
    return vectors * np.abs(values)[..., None, :] @ vectors.conj().mT


TRANSFORMS: dict[str, Transform] = {
    "forward-backward": Transform(_reversible, _both_ways),
    "smoothing": Transform(_subarray, lambda covariance, old, new: smoothed(covariance, new.sensors)),
    "coarray": Transform(_coarray, _augmented),
}


def focused(data: Data, problem: Problem, points: np.ndarray, spread_deg: float) -> tuple[np.ndarray, Problem]:
    """Rotate every bin to one frequency, and return the trials x N x N mean covariance there with its problem.

    The rotations suit these trials x K points and those `spread_deg` to either side. The frequency is the band's
    centre, or lower if a uniform line would alias there.
    """
    dictionary, focus = problem.dictionary, _at_focus(problem.dictionary)
    shifts = spread_deg * np.eye(points.shape[2])[: dictionary.space.angles]
    around = np.concatenate([points + shift for shift in (*-shifts, 0, *shifts)], axis=1)
    turns = focusing_matrices(dictionary.manifold.response(around), focus.manifold.response(around))
    rows = (data.y @ turns.mT).reshape(len(data), -1, dictionary.sensors)
    return rows.mT @ rows.conj() / dictionary.bins, _on(problem, focus, dictionary.bins)


def focusing_matrices(in_bins: np.ndarray, at_focus: np.ndarray) -> np.ndarray:
    """trials x J x N x N: the unitary U of least ||A_focus - U A_j||_F, for these responses (Hung and Kaveh, 1988)."""
    left, _, right = np.linalg.svd(at_focus @ in_bins.conj().mT + _ANCHOR * np.eye(in_bins.shape[2]))
    return left @ right


def _on(problem: Problem, dictionary: Dictionary, copies: int) -> Problem:
    """Each snapshot is now seen `copies` times."""
    return replace(problem, dictionary=dictionary, snapshots=problem.snapshots * copies, has_snapshots=False)


@lru_cache(maxsize=8)
def _in_order(dictionary: Dictionary) -> Dictionary:
    given = dictionary.given
    return dictionary_of(replace(given, positions=given.positions[dictionary.order]), dictionary.step_deg)


@lru_cache(maxsize=8)
def _uniform(dictionary: Dictionary, gap: float, sensors: int) -> Dictionary:
    """A line with the same centre and axis, and so the same space and grid."""
    space = dictionary.space
    positions = space.centre + np.outer(gap * (np.arange(sensors) - (sensors - 1) / 2), space.frame[0])
    return dictionary_of(replace(dictionary.given, positions=positions), dictionary.step_deg)


@lru_cache(maxsize=8)
def _at_focus(dictionary: Dictionary) -> Dictionary:
    wavenumber = min(dictionary.given.wavenumbers.mean(), 0.5 / (dictionary.spacing or 1e-300))
    return dictionary_of(replace(_in_order(dictionary).given, wavenumbers=np.array([wavenumber])), dictionary.step_deg)
