"""What one trial holds: the search on the channels that work, and its verdict on any method's points."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.doa.robust.channels import copied_rows, dead_rows
from sbl_experiments.doa.robust.model import Fit
from sbl_experiments.doa.robust.plausibility import explained_share, is_plausible
from sbl_experiments.doa.robust.search import Search, may_be_reversed
from sbl_experiments.doa.robust.sensors import Layout, Sensors
from sbl_experiments.doa.robust.told import with_count
from sbl_experiments.doa.robust.uncertainty import deviations, differences
from sbl_experiments.kernels.refine import fit_waves
from sbl_experiments.kernels.waves import boxes

# The work grows as the cube of the sensors, so a larger array is judged by this many of them.
MOST_SENSORS = 128
# A point belongs to a source if its beam passes this share of the source's power.
_ALIKE = 0.3
_POWER_STEPS = 40

# A method and the assessment of its answer share one search, for as long as their data live.
_ACCOUNTS: WeakKeyDictionary[Data, dict[tuple[Dictionary, int], list["Account"]]] = WeakKeyDictionary()


class Verdict(NamedTuple):
    """On K points."""

    deviations: np.ndarray  # K x coordinates, in the points' units
    significant: np.ndarray


@dataclass(frozen=True)
class Account:
    """Get one from `accounts`."""

    search: Search
    dictionary: Dictionary
    rows: np.ndarray  # the trial's, as in `Data.y`
    dead: np.ndarray  # channels, by their numbers in the user's order
    copies: np.ndarray  # n x 2 channels: one that was left out, and the one that it repeats

    @property
    def fit(self) -> Fit:
        """The best account of the data."""
        return self.search.best

    @property
    def count(self) -> int:
        """The number of sources."""
        return self.fit.model.paths

    @cached_property
    def share(self) -> float:
        """See `explained_share`."""
        return explained_share(self.fit)

    @cached_property
    def plausible(self) -> bool:
        """See `is_plausible` and `may_be_reversed`."""
        return is_plausible(self.fit, self.share) and not may_be_reversed(self.fit)

    @property
    def noise(self) -> float:
        """The mean over the channels in use, for a trial of unit power."""
        return float(self.fit.scored.noise.diagonal().real.mean() * self.fit.sensors.power)

    def strongest(self, sources: int) -> tuple[np.ndarray, Fit]:
        """The points of this many sources, and the fit that they come from."""
        fit, dictionary = with_count(self.fit, sources), self.dictionary
        waves = fit.model.waves
        if dictionary.sensors > MOST_SENSORS and 0 < len(waves) < dictionary.sensors:
            limits = boxes(dictionary.space, waves[None], np.degrees(dictionary.geometry.stride))
            waves = fit_waves(self.rows[None], dictionary.geometry, waves[None], limits)[0][0]
        return dictionary.space.points(waves[np.argsort(-fit.model.powers)[:sources]]), fit

    def judge(self, points: np.ndarray) -> Verdict:
        """Each source vouches for the point most like it, and lends it its deviation, widened by how far off it is.

        A point that is like no source is never significant. It is taken for a miss of any source that is left over,
        and otherwise has the deviation of a source put there.
        """
        space, fit, waves = self.dictionary.space, self.fit, self.dictionary.space.waves(points)
        nearest, vouched = self._match(waves)
        distinct, missed = vouched & self._distinct[nearest], np.delete(np.arange(self.count), nearest[vouched])
        alike = nearest >= 0
        if len(missed):
            gaps = np.abs(waves[~alike, None] - fit.model.waves[missed]).max(axis=2)
            nearest[~alike] = missed[gaps.argmin(axis=1)]
        result, found = np.empty(points.shape), nearest >= 0
        if found.any():
            sources = fit.model.waves[nearest[found]]
            # A point on an alias of its source is as far off as it is from that alias.
            far = alike[found] & (np.abs(sources - waves[found]).max(axis=1) > 10 * fit.sensors.geometry.stride)
            if far.any():
                responses = fit.sensors.responses(sources[far]).T[:, None, None]
                sources[far] = fit_waves(responses, fit.sensors.geometry, waves[found][far, None])[0][:, 0]
            offsets = differences(space, points[found], space.points(sources))
            result[found] = np.hypot(self._deviations[nearest[found]], offsets)
        if not found.all():
            model = fit.model
            for wave, power in zip(waves[~found], self._powers_at(waves)[~found], strict=True):
                model = model.with_source(wave, max(power, 1e-12))
            extended = Fit.of(fit.sensors, model, fit.flexible, steps=0, spreads=fit.spreads)
            result[~found] = deviations(extended, space)[self.count :]
        return Verdict(result, distinct & np.isfinite(result[:, 0]) & self.plausible)

    def powers(self, points: np.ndarray) -> np.ndarray:
        """At a sensor of mean gain, for a trial of unit power."""
        model, waves = self.fit.model, self.dictionary.space.waves(points)
        nearest, vouched = self._match(waves)
        powers = model.powers[nearest] if vouched.all() else self._powers_at(waves)
        if vouched.any() and not self.fit.sensors.few_snapshots:  # then a spare point beside a source is no part of it
            powers = np.where(nearest < 0, powers, vouched * model.powers[nearest])
        return powers * np.mean(np.abs(model.gains) ** 2) * self.fit.sensors.power

    def _match(self, waves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each wave its source, or -1; and whether it is that source's best."""
        nearest, vouched, sensors = np.full(len(waves), -1), np.zeros(len(waves), bool), self.fit.sensors
        if self.count and len(waves):
            responses = sensors.responses(np.concatenate([waves, self.fit.model.waves]))
            likeness = np.abs(responses[:, : len(waves)].conj().T @ responses[:, len(waves) :] / sensors.count) ** 2
            nearest = np.where(likeness.max(axis=1) > _ALIKE, likeness.argmax(axis=1), -1)
            while likeness.max() > _ALIKE:
                point, source = divmod(int(likeness.argmax()), self.count)
                nearest[point], vouched[point], likeness[point], likeness[:, source] = source, True, 0, 0
        return nearest, vouched

    def _powers_at(self, waves: np.ndarray) -> np.ndarray:
        """Of independent sources at these waves, by SBL's fixed point with the gains and the noise as learned."""
        sensors = self.fit.sensors
        responses, powers = sensors.responses(waves) * self.fit.model.gains[:, None], np.ones(len(waves))
        for _ in range(_POWER_STEPS):
            solved = np.linalg.solve((responses * powers) @ responses.conj().T + self.fit.scored.noise, responses)
            z, q = (np.vecdot(solved.T, other.T).real for other in (sensors.sample @ solved, responses))
            powers = powers * np.abs(z / q)
        return powers

    @cached_property
    def _distinct(self) -> np.ndarray:
        """False for a source that lies within its own deviation of a stronger one; then a False, for no source."""
        space, model = self.dictionary.space, self.fit.model
        points, powers = space.points(model.waves), model.powers
        merged = (differences(space, points[:, None], points) < self._deviations[:, None]).all(axis=2)
        return np.append(~(merged & (powers[:, None] < powers)).any(axis=1), False)

    @cached_property
    def _deviations(self) -> np.ndarray:
        """K x coordinates. Two of them also reach to where any close rival, with more sources, puts its nearest."""
        space, waves = self.dictionary.space, self.fit.model.waves
        result = deviations(self.fit, space)
        for rival in self.search.rivals:
            others = rival.model.waves[np.abs(waves[:, None] - rival.model.waves).max(axis=2).argmin(axis=1)]
            result = np.maximum(result, differences(space, space.points(waves), space.points(others)) / 2)
        return result


def accounts(data: Data, problem: Problem) -> list[Account]:
    """One for each trial of narrowband data."""
    known, key = _ACCOUNTS.setdefault(data, {}), (problem.dictionary, problem.snapshots)
    if key not in known:
        known[key] = [_account(rows, *key) for rows in data.y]
    return known[key]


def _account(rows: np.ndarray, dictionary: Dictionary, snapshots: int) -> Account:
    used, layout = _layout(dictionary)
    taken = rows[0][:, used]
    sensors = Sensors.of(layout, taken.T @ taken.conj(), snapshots)
    dead, copies = dead_rows(sensors), np.zeros((0, 2), int)
    dead &= np.count_nonzero(~dead) > 1
    if dead.any():
        sensors = sensors.without(np.flatnonzero(dead))
    pairs = copied_rows(sensors)
    if 0 < len(pairs) < sensors.count - 1:
        # Only the fit can tell which of two equal channels is in its right place.
        choices = [(Search(sensors.without(order[:, 0])), order) for order in (pairs[:, ::-1], pairs)]
        search, order = min(choices, key=lambda choice: choice[0].best.cost)
        copies = sensors.layout.channels[order]
    else:
        search = Search(sensors)
    return Account(search, dictionary, rows, np.sort(layout.channels[dead]), copies)


@lru_cache(maxsize=4)
def _layout(dictionary: Dictionary) -> tuple[np.ndarray, Layout]:
    """Which sensors are used, and their layout, on a grid that resolves them whatever the problem's own."""
    grid = dictionary.resolving(8 if dictionary.space.dimensions == 1 else 3).grid.waves
    # A fixed random choice keeps the aperture, and adds no grating lobes.
    used = np.sort(np.random.default_rng(0).permutation(dictionary.sensors)[:MOST_SENSORS])
    return used, Layout(dictionary.order, dictionary.geometry, grid).only(used)
