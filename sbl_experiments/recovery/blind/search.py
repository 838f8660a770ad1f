"""One trial of `sbl-blind`: stepwise least squares and a Gibbs sampler take turns.

Stepwise fits are quick and exact but get stuck. The sampler wanders, and gives the posterior, but takes long to notice
a support that leaves far less noise than its own. So a fit starts from wherever the chain is, and if it finds a much
better support, the chain moves there and the averages start again.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sbl_experiments.recovery.blind.columns import Columns
from sbl_experiments.recovery.blind.gibbs import SWAPS, Model, Tally, log_prior_odds, sample
from sbl_experiments.recovery.blind.message_passing import likely_columns
from sbl_experiments.recovery.blind.stepwise import chance, step_through
from sbl_experiments.recovery.blind.working_set import Fit, WorkingSet, widest

TOLERANCE = 0.2
MAX_SWEEPS = 2000

# Shares of the data's energy. Below the first a residual is rounding. Below the second it is beyond the sampler's
# digits, and the support is in no doubt. The third is what one stepwise pass can resolve of the energy it starts from.
_ROUNDING = 1e-26
_SHARP = 1e-10
_RESOLVED = 1e-11
# A fit with a smaller pivot has nearly dependent columns, so that other supports may fit as well.
_COHERENT = 0.05
# Below this pivot even a fit with no residual may have a sparser rival.
_ALIKE = 1e-3
# Below this pivot a fit's amplitudes are wild, and no place for the chain to move to.
_UNSTABLE = 1e-5
# Annealing starts with this share of the energy as noise, and divides it by the second each round.
_HOT, _COOLING = 0.1, 2.0
_TWINS = 1e-13
# Steps that a stepwise fit takes past its best.
_PATIENCE = 16
# Rows and columns from which message passing is worth its time.
_MANY = 48
# The fall in `chance` that makes a support news.
_NEWS = 3.0
# Sweeps in a round, and by `difficulty` the rounds without news before the end. Both go by whether the set is whole.
_SWEEPS = {True: 6, False: 12}
_ROUNDS = {True: (12, 30, 44), False: (2, 8, 16)}
# The amplitudes' variance over the noise's that is first expected of one real vector: about what can just be seen.
_FAINT = 20.0
# The answer is empty if the chain spends more than this share of its time on the empty support.
_EMPTY = 0.1
# An entry less probable than this is given as 0, which costs next to nothing in squared error.
_IMPROBABLE = 0.02


class Belief(NamedTuple):
    """The posterior, for unit columns and data of unit energy."""

    x: np.ndarray  # N x L
    std: np.ndarray  # N x L
    probability: np.ndarray  # N
    noise: float
    converged: bool


@dataclass
class _Averages:
    """Sums over rounds, of each round's means."""

    probability: np.ndarray
    mean: np.ndarray
    square: np.ndarray
    totals: np.ndarray  # as in a `Tally`
    mean_energy: float = 0.0
    rounds: int = 0

    def scatter(self) -> float:
        """The sampling error of the estimate, over the posterior's standard deviation."""
        centre = _energy(self.mean) / self.rounds
        between = max(self.mean_energy - centre, 0) / max(self.rounds - 1, 1)
        return math.sqrt(between / max(self.square.sum() - centre, 1e-300))


class Search:
    """For y (M x L) of unit energy. `sweeps` counts the work so far."""

    def __init__(self, columns: Columns, y: np.ndarray) -> None:
        self._columns, self._y = columns, y
        freedom = y.shape[1] * (1.0 if y.dtype.kind == "c" else 0.5)
        least = _SHARP / y.size
        self._model = Model(len(y), columns.shape[1], freedom, 1.0, least, np.inf, _FAINT / math.sqrt(2 * freedom))
        self._set = WorkingSet.first(columns, y)
        self._best = Fit(np.zeros(0, int), np.zeros((0, y.shape[1]), y.dtype), y)
        self._score, self._left, self._pivot = 0.0, 1.0, 1.0
        self._support, self._ridge, self._noise = self._best.support, 1 / self._model.faint, 1 / y.size
        self._residual = y  # of the chain's state
        self._scales = np.zeros(columns.shape[1])
        self._outside: tuple[np.ndarray, ...] = ()  # from `_choose_columns`, if the set is still its choice
        self._started, self.sweeps = False, 0

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @property
    def is_exact(self) -> bool:
        """Whether a support has been found that leaves only rounding, which proves that there is no noise."""
        return self._left <= self._rounding(self._best) and self._score < 0

    @property
    def is_convincing(self) -> bool:
        """Whether the best support is so far beyond chance that a very different one is unlikely to be the truth."""
        return self.is_exact or self._score < -1.2 * self._model.freedom * self._model.rows

    @property
    def scales(self) -> np.ndarray:
        """The factors that take the N amplitudes for unit columns to those for the matrix's own."""
        if self._set.is_whole:
            return self._set.factors
        self._scales[self._set.indices] = self._set.factors
        return np.where(self._scales > 0, self._scales, self._columns.factors)

    def try_from(self, support: np.ndarray) -> None:
        """Fit stepwise from these columns, the likeliest first, and keep the result if it is the best so far."""
        support = support[: len(self._y) - 1]
        if not self._set.is_whole and len(support):
            keep = np.union1d(support, self._best.support)
            self._focus(keep, self._columns.overlaps(self._best.residual), 1)
        self._improve(support)

    def run(self, noise: float | None = None, tolerance: float = TOLERANCE, max_sweeps: int = MAX_SWEEPS) -> Belief:
        """Search and sample. A known `noise` variance is imposed only after the search, which it would hinder."""
        self.start()
        imposed = noise if noise and noise * self._y.size > _SHARP else 0.0
        if self._pivot < _COHERENT:
            self._anneal(max_sweeps // 2)
        if self._is_sure() and not imposed:
            return self._sharp_belief()
        self._move_to_best()
        averages, converged = self._settle(tolerance, max_sweeps)
        if imposed:
            self._ridge *= imposed / self._noise
            self._model = self._model._replace(least_noise=imposed, most_noise=imposed)
            averages, converged = self._settle(tolerance, self.sweeps + max_sweeps)
        elif self._is_sure() or (self.is_exact and self._pivot > 0):
            return self._sharp_belief()
        crowded = not self._set.is_whole and 2 * len(self._support) > widest(self._columns)
        # A fit this close that is not sure is one of many, and the chain is too cold to weigh them.
        stuck = self._left < _SHARP and not imposed
        belief = self._belief(averages, converged and not crowded and not stuck)
        return self._made_exact(belief) if noise == 0 else belief

    def start(self) -> None:
        """The quick ways to a support, once: a stepwise fit from nothing, and if need be message passing."""
        if self._started or self._is_sure():
            return
        self._started = True
        self._improve(np.zeros(0, int))
        if min(self._columns.shape) >= _MANY and self.difficulty and not self._is_sure():
            self.try_from(likely_columns(self._columns, self._y, self._model.freedom))

    def _anneal(self, max_sweeps: int) -> None:
        """Cool the chain slowly. Among like columns a fit patches an early error with more columns, and stays so."""
        model, level = self._model, _HOT / self._y.size
        while level > self._best_noise() and self.sweeps < max_sweeps and not self._is_sure():
            self._model = model._replace(least_noise=level)
            self._round(self._no_averages(), False, max_sweeps - self.sweeps)
            self._improve(self._support)
            level = level / _COOLING
        self._model = model

    def _settle(self, tolerance: float, max_sweeps: int) -> tuple[_Averages, bool]:
        averages, searching = self._no_averages(), self._model.most_noise == np.inf
        while True:
            difficulty = self.difficulty
            self._round(averages, not difficulty, max_sweeps - self.sweeps)
            score = self._score
            if searching:
                self._improve(self._support)
            if (searching and self._is_sure()) or self.sweeps >= max_sweeps:
                return averages, self._is_sure()
            if self._score < score - _NEWS:
                averages = self._no_averages()
                if self._best_noise() < self._noise / 2:
                    self._move_to_best()
            elif self._is_settled(averages, _ROUNDS[self._set.is_whole][difficulty], tolerance):
                return averages, True

    def _is_settled(self, averages: _Averages, rounds: int, tolerance: float) -> bool:
        if averages.rounds < rounds:
            return False
        # The chain comes and goes from the empty support slowly, so a close call on it takes longer.
        close = self._score > -_NEWS and _EMPTY / 5 < averages.totals[1] / averages.rounds < 3 * _EMPTY
        if close and averages.rounds < 3 * rounds:
            return False
        return self._left < _SHARP or averages.scatter() <= tolerance

    def _round(self, averages: _Averages, clear: bool, most: int) -> None:
        """Some sweeps, among columns that are first chosen anew unless they are likely to stay the same."""
        if not self._set.is_whole and not (clear and self._outside):
            self._outside = self._choose_columns(1 if clear else 4)
        work, sweeps = self._set, min(_SWEEPS[self._set.is_whole], most)
        table, tally, size = work.table, Tally.of(work.table), min(len(self._support), work.capacity)
        table.members[:size] = work.places(self._support[:size])
        draws = self._rng.random((sweeps, len(work.indices) + SWAPS)), self._rng.standard_normal((sweeps, 2))
        size, self._ridge = sample(table, size, self._ridge, self._model, *draws, tally)
        self._support, self._noise = work.indices[table.members[:size]], math.exp(tally.totals[0] / sweeps)
        self.sweeps += sweeps
        if work.is_whole:
            probability, mean, square = tally[:3]
        else:
            state = np.zeros_like(tally.mean)
            state[table.members[:size]] = table.rows[:size, len(state) :]
            self._residual = work.fit(state).residual
            probability, square = (sweeps * part for part in self._outside)
            mean = np.zeros_like(averages.mean)
            probability[work.indices], mean[work.indices], square[work.indices] = tally[:3]
        averages.probability += probability / sweeps
        averages.mean += mean / sweeps
        averages.square += square / sweeps
        averages.totals += tally.totals / sweeps
        averages.mean_energy += _energy(mean) / sweeps**2
        averages.rounds += 1

    def _choose_columns(self, room: int) -> tuple[np.ndarray, np.ndarray]:
        """Take those likeliest to enter or to take a member's place. Returns all columns' probabilities and squares."""
        model, vectors = self._model, self._y.shape[1]
        pivots = self._set.spare(self._support, self._ridge) + self._ridge
        explained = self._columns.overlaps(self._residual) / pivots
        odds = model.freedom * (explained / (vectors * self._noise) - np.log(pivots / self._ridge))
        probability = np.where(self._columns.norms > 0, 1, 0) / (
            1 + np.exp(np.minimum(-odds - log_prior_odds(len(self._support), model), 700))
        )
        square = probability * (explained / vectors + self._noise) / pivots
        # A member's neighbour may explain nothing beside it, and as much in its place.
        merits = odds + 1e3 * np.maximum(0.3 * np.median(pivots) - pivots, 0)
        self._focus(np.union1d(self._support, self._best.support), merits, room)
        return probability, np.repeat(square[:, None], vectors, axis=1)

    def _focus(self, keep: np.ndarray, merits: np.ndarray, room: int) -> None:
        self._scales[self._set.indices], self._outside = self._set.factors, ()
        self._set = WorkingSet.around(self._columns, self._y, keep, merits, room)

    def _step(self, start: np.ndarray, on_residual: bool = False) -> None:
        """One stepwise pass from these places in the set. A better support becomes the best."""
        work, model = self._set, self._model
        known = np.zeros((len(work.indices), self._y.shape[1]), self._y.dtype)
        left, x = self._left if on_residual else 1.0, np.empty_like(known)
        if on_residual:
            known[start] = self._best.x
            work.aim_at(self._best.residual)
        energies = 1.0, left, max(_RESOLVED * left, self._rounding(self._best))
        shape = model.rows, model.columns, model.freedom
        score, rest, pivot = step_through(work.table, start, known, energies, shape, _PATIENCE, x)
        if on_residual:
            work.aim_at(None)
        # A fit that reached the floor may be better than the pass could tell.
        if not (score < self._score - 0.01 or rest <= energies[2]):
            return
        # The tableau's arithmetic drifts where columns are nearly dependent, so the residual itself decides.
        fit = work.fit(x)
        left = _energy(fit.residual)
        score = chance(len(fit.support), max(left, self._rounding(fit)), *shape) if left < 1 else 0.0
        if score < self._score - 0.01:
            self._best, self._score, self._left, self._pivot = fit, score, left, pivot

    def _improve(self, support: np.ndarray) -> None:
        """A pass from this support, and more while a much smaller residual may call for other columns or digits."""
        left, size = self._left, len(self._best.support)
        self._step(self._set.places(support))
        while not self.is_exact and (self._left < left / 2 or len(self._best.support) > 1.2 * size):
            left, size = self._left, len(self._best.support)
            if not self._set.is_whole:
                keep = np.union1d(self._support, self._best.support)
                self._focus(keep, self._columns.overlaps(self._best.residual / math.sqrt(left)), 1)
            elif left > _SHARP:
                return
            self._step(self._set.places(self._best.support), on_residual=True)

    def _rounding(self, fit: Fit) -> float:
        return _ROUNDING * max(1.0, _energy(fit.x))

    def _is_sure(self) -> bool:
        return self._left < _SHARP and self._score < 0 and self._pivot > _ALIKE

    @property
    def difficulty(self) -> int:
        """0 if the best support explains the data and is well within what the rows can identify; at worst 2."""
        size, model = len(self._best.support), self._model
        load = size * (1 + math.log(model.columns / max(size, 1))) / model.rows
        if self._left > 0.2 or load > 0.85:
            return 2
        # With few rows, what looks like strong noise may be many entries that no fit has found yet.
        doubtful = self._left > 0.02 and model.rows < min(_MANY, model.columns)
        return int(load > 0.65 or self._pivot < _COHERENT or doubtful)

    def _best_noise(self) -> float:
        return max(self._left, _SHARP) / (self._y.shape[1] * max(len(self._y) - len(self._best.support), 1))

    def _move_to_best(self) -> None:
        if len(self._best.support) and (self._pivot > _UNSTABLE or not len(self._support)):
            self._support, self._residual, self._noise = self._best.support, self._best.residual, self._best_noise()
            self._ridge = self._noise * self._best.x.size / _energy(self._best.x)

    def _no_averages(self) -> _Averages:
        shape = self._columns.shape[1], self._y.shape[1]
        return _Averages(np.zeros(shape[0]), np.zeros(shape, self._y.dtype), np.zeros(shape), np.zeros(2))

    def _sharp_belief(self) -> Belief:
        """Least squares on the best support. Columns that repeat each other share their entry's probability."""
        work, best, blank = self._set, self._best, self._no_averages()
        noise = 0.0 if self.is_exact else self._left / (self._y.shape[1] * (len(self._y) - len(best.support)))
        overlaps = work.table.gram[: len(work.indices), work.places(best.support)]
        twins = np.abs(overlaps) > 1 - _TWINS
        shares = twins / twins.sum(axis=0)
        blank.mean[work.indices] = (shares * overlaps / np.where(twins, np.abs(overlaps), 1)) @ best.x
        blank.probability[work.indices] = shares.sum(axis=1)
        blank.square[work.indices] = (shares * (1 - shares)) @ np.abs(best.x) ** 2
        if noise:
            blank.square[best.support] += noise * np.abs(np.linalg.inv(work.gram_of(best.support)).diagonal())[:, None]
        return Belief(blank.mean, np.sqrt(blank.square), blank.probability, noise, True)

    def _made_exact(self, belief: Belief) -> Belief:
        """For data that are said to have no noise: the least change, by the posterior's spread, that fits them."""
        work, x = self._set, belief.x[self._set.indices]
        spread = belief.std[work.indices].mean(axis=1, keepdims=True)
        work.aim_at(work.fit(x).residual)
        gram, matches = np.split(spread * work.table.gram, [len(x)], axis=1)
        belief.x[:] = 0
        belief.x[work.indices] = x + spread * np.linalg.lstsq(gram * spread.T, matches)[0]
        return belief._replace(noise=0.0, converged=False)

    def _belief(self, averages: _Averages, converged: bool) -> Belief:
        probability, (log_noise, empty) = averages.probability / averages.rounds, averages.totals / averages.rounds
        x, square = averages.mean / averages.rounds, averages.square / averages.rounds
        if empty > _EMPTY and self._score > -2 * _NEWS:
            # As if "nothing there" had so much prior weight that it wins from this share on.
            weight = (1 - empty) / (1 - empty + empty * (1 - _EMPTY) / _EMPTY)
            noise = min(max(1 / self._y.size, self._model.least_noise), self._model.most_noise)
            return Belief(np.zeros_like(x), np.sqrt(weight * square), weight * probability, noise, converged)
        x[probability < _IMPROBABLE] = 0
        return Belief(x, np.sqrt(np.maximum(square - np.abs(x) ** 2, 0)), probability, math.exp(log_noise), converged)


def _energy(values: np.ndarray) -> float:
    return float(np.vdot(values, values).real)
