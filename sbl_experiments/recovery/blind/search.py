"""One trial of `sbl-blind`: stepwise least squares and a Gibbs sampler take turns.

Stepwise fits are quick and exact but get stuck. The sampler wanders, and gives the posterior, but takes long to notice
a support that leaves far less noise than its own. So a fit starts from wherever the chain is, and if it finds a much
better support, the chain moves there and the averages start again.
"""

import math
from dataclasses import dataclass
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
# Steps that a stepwise fit takes past its best.
_PATIENCE = 16
# Rows and columns from which message passing is worth its time.
_MANY = 48
# The fall in `chance` that makes a support news.
_NEWS = 3.0
# Sweeps in a round, and by `_difficulty` the rounds without news before the end. Both go by whether the set is whole.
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
        least = _ROUNDING / y.size
        self._model = Model(len(y), columns.shape[1], freedom, 1.0, least, np.inf, _FAINT / math.sqrt(2 * freedom))
        self._set = WorkingSet.first(columns, y)
        self._best = Fit(np.zeros(0, int), np.zeros((0, y.shape[1]), y.dtype), y)
        self._score, self._left, self._pivot = 0.0, 1.0, 1.0
        self._support, self._ridge, self._noise = self._best.support, 1 / self._model.faint, 1 / y.size
        self._residual = y  # of the chain's state
        self._scales = np.zeros(columns.shape[1])
        self._outside: tuple[np.ndarray, ...] = ()  # from `_choose_columns`, if the set is still its choice
        self.sweeps = 0

    @property
    def is_exact(self) -> bool:
        """Whether a support has been found that leaves only rounding, which proves that there is no noise."""
        return self._left <= self._rounding(self._best) and self._score < 0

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
        if not self.is_exact:
            self.try_from(np.zeros(0, int))
        if min(self._columns.shape) >= _MANY and self._difficulty() and not self._is_proved():
            self.try_from(likely_columns(self._columns, self._y, self._model.freedom))
        imposed = bool(noise and noise * self._y.size > _SHARP)
        if self._is_proved() and not imposed:
            return self._sharp_belief(True)
        rng = np.random.default_rng(0)
        self._move_to_best()
        averages, converged = self._settle(rng, tolerance, max_sweeps)
        if noise and imposed:
            self._ridge *= noise / self._noise
            self._model = self._model._replace(least_noise=noise, most_noise=noise)
            averages, converged = self._settle(rng, tolerance, self.sweeps + max_sweeps)
        elif self._left < _SHARP and self._score < 0:
            return self._sharp_belief(converged or self.is_exact)
        crowded = not self._set.is_whole and 2 * len(self._support) > widest(self._columns)
        belief = self._belief(averages, converged and not crowded)
        return self._made_exact(belief) if noise == 0 else belief

    def _settle(self, rng: np.random.Generator, tolerance: float, max_sweeps: int) -> tuple[_Averages, bool]:
        averages, searching = self._no_averages(), self._model.most_noise == np.inf
        while True:
            difficulty = self._difficulty()
            self._round(rng, averages, not difficulty, max_sweeps - self.sweeps)
            score = self._score
            if searching:
                self._improve(self._support)
            if (searching and self._is_proved()) or self.sweeps >= max_sweeps:
                return averages, self._is_proved()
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

    def _round(self, rng: np.random.Generator, averages: _Averages, clear: bool, most: int) -> None:
        """Some sweeps, among columns that are first chosen anew unless they are likely to stay the same."""
        if not self._set.is_whole and not (clear and self._outside):
            self._outside = self._choose_columns(1 if clear else 4)
        work, sweeps = self._set, min(_SWEEPS[self._set.is_whole], most)
        table, tally, size = work.table, Tally.of(work.table), min(len(self._support), work.capacity)
        table.members[:size] = work.places(self._support[:size])
        draws = rng.random((sweeps, len(work.indices) + SWAPS)), rng.standard_normal((sweeps, 2))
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
        score, _, pivot = step_through(work.table, start, known, energies, shape, _PATIENCE, x)
        if on_residual:
            work.aim_at(None)
        if not score < self._score - 0.01:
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

    def _is_proved(self) -> bool:
        return self._left < _SHARP and self._score < 0 and self._pivot > _ALIKE

    def _difficulty(self) -> int:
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
        if len(self._best.support):
            self._support, self._residual, self._noise = self._best.support, self._best.residual, self._best_noise()
            self._ridge = self._noise * self._best.x.size / _energy(self._best.x)

    def _no_averages(self) -> _Averages:
        shape = self._columns.shape[1], self._y.shape[1]
        return _Averages(np.zeros(shape[0]), np.zeros(shape, self._y.dtype), np.zeros(shape), np.zeros(2))

    def _sharp_belief(self, converged: bool) -> Belief:
        """Least squares on the best support."""
        support, blank = self._best.support, self._no_averages()
        noise = 0.0 if self.is_exact else self._left / (self._y.shape[1] * (len(self._y) - len(support)))
        blank.mean[support], blank.probability[support] = self._best.x, 1.0
        if noise:
            blank.square[support] = noise * np.abs(np.linalg.inv(self._set.gram_of(support)).diagonal())[:, None]
        return Belief(blank.mean, np.sqrt(blank.square), blank.probability, noise, converged)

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
