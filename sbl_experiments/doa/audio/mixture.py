"""Share the picked cells out among sources, and find each source's direction from its own cells."""

import math
from copy import copy

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sbl_experiments.doa.audio.cells import Cells
from sbl_experiments.doa.audio.field import Field
from sbl_experiments.kernels.sky import Sky, Sources, angle_spread, climb

# A cell belongs to no source if each agrees with it this much less than the best direction does.
_MARGIN = 0.15
_SHARPNESS = 20.0
# The grid search holds cells x directions numbers.
_SCAN_SIZE, _LEAST_CELLS = 8_000_000, 1000
_ERROR_BANDS = 8
_STEP = 1e-3  # of finite differences
# Early echoes shift a source by about this many beamwidths, times the share of its cells that is not direct sound.
_ECHO_SHIFT = 0.05
# To be significant: the least excess agreement, in standard deviations of chance and on average; the least gain.
_ALONE, _AMONG_OTHERS, _LEAST_GAIN = (7.0, 0.05), (15.0, 0.1), 0.035
_MOST_SOURCES = 8
# A masked source displaces one that is this many beamwidths from another, or any if its own excess is this clear.
_TWIN, _CLEAR_EXCESS = 0.15, 0.25


class Mixture:
    """The sources among some cells.

    A cell's affinity to a direction is the mean of its own agreement (see `field`) and its segment's, since one
    talker tends to hold a whole segment. In turn, cells go to the sources by a softmax of affinities, and each source
    moves to where its cells agree most. A new source starts where it raises the affinities most. The constants come
    from simulated rooms.
    """

    def __init__(self, cells: Cells, positions: np.ndarray, wavenumbers: np.ndarray, sky: Sky) -> None:
        """At least two sensors must be live. `positions` and `wavenumbers` are as for `Field`."""
        self._sky, self._bin_count = sky, len(wavenumbers)
        room = max(_SCAN_SIZE // len(sky.directions), _LEAST_CELLS)
        self.live = live = cells.live
        self.power = cells.power[:, live].mean(axis=1)  # of each bin, at one sensor
        weights = cells.weights * cells.x[..., live].any(axis=-1) * _trusted(cells.power)[cells.bins]
        best = np.argsort(-weights, axis=None, kind="stable")[: min(room, np.count_nonzero(weights))]
        picked = np.unravel_index(best[np.argsort(cells.bins.flat[best], kind="stable")], weights.shape)
        self._segments = np.unique(picked[0], return_inverse=True)[1]
        self._weights = weights[picked] / weights[picked].sum()
        self._segment_weights = np.bincount(self._segments, self._weights)
        order = np.argsort(self._segments, kind="stable")
        self._members = np.split(order, np.cumsum(np.bincount(self._segments))[:-1])
        x = cells.x[picked][:, live] / _gains(cells.power[:, live])
        self._energies = np.vecdot(x, x).real
        self._field = Field(x, cells.bins[picked], positions[live], wavenumbers)
        self._scan()
        first = self._with_another(sky.directions[:0])
        if self._field.fit_background(first[0], self._weights * self._memberships(first)[:, 0]):
            self._scan()

    def find(self, sources: int | None) -> Sources:
        """With None, sources are added for as long as all of them are significant."""
        directions = self._sky.directions[:0]
        for _ in range(sources or _MOST_SOURCES):
            more = self._with_another(directions)
            if sources is None and not self._significant(more).all():
                break
            directions = more
        found = self.near(directions)
        return found if found.significant.all() else self._with_masked(found)

    def near(self, directions: np.ndarray) -> Sources:
        """The fit that starts from these K x D directions."""
        for precision in (0.4, 0.15, 0.005):
            directions = self._moved(directions, precision)
        spreads = [self._spread(*source) for source in zip(directions, self._own_weights(directions), strict=True)]
        # The direct sound's share of the cells' energy stands for its share of the whole.
        shares = self._energies @ (self._memberships(directions) * self._excess(directions)) / self._energies.sum()
        return Sources(directions, np.array(spreads), np.maximum(shares, 0), self._significant(directions))

    def spectrum(self) -> np.ndarray:
        """J x M: each cell's weight, spread over the directions that it is closest to."""
        votes = np.zeros((self._bin_count, len(self._sky.directions)))
        for j, cells in self._field.by_bin():
            votes[j] = self._weights[cells] @ _softmax(3 * _SHARPNESS * self._grid[cells])
        return votes

    def _with_masked(self, found: Sources) -> Sources:
        """A source that a louder one masks in every cell wins none, but shows once the louder is projected out.

        It takes the place of one that is not significant. An echo would show likewise, so it is not significant either.
        """
        if not 0 < found.significant.sum() < self._field.sensors - 1:
            return found
        sure = self.near(found.directions[found.significant])
        spares = Sources(*(column[~found.significant] for column in found))
        while len(spares.directions) and len(sure.directions) < self._field.sensors - 1:
            rest = copy(self)
            rest._field = self._field.without(sure.directions)
            rest._energies = self._energies * (1 - self._field.agreement(sure.directions).max(axis=1))
            rest._scan()
            masked = rest.near(rest._with_another(sure.directions[:0]))
            gaps = np.linalg.norm(spares.directions[:, None] - sure.directions, axis=2).min(axis=1)
            is_twin = gaps.min() < _TWIN * self._field.beamwidth(self._weights)
            is_clear = self._weights @ rest._excess(masked.directions)[:, 0] > _CLEAR_EXCESS
            if not (masked.significant[0] and (is_twin or is_clear)):
                break
            shares = masked.shares * rest._energies.sum() / self._energies.sum()
            sure = sure.joined(masked._replace(shares=shares, significant=~masked.significant))
            spares = Sources(*(np.delete(column, gaps.argmin(), axis=0) for column in spares))
        return sure.joined(spares) if len(sure.directions) > found.significant.sum() else found

    def _scan(self) -> None:
        self._grid = self._field.scan(self._sky.directions)
        for members in self._members:
            own, weights = self._grid[members], self._weights[members]
            self._grid[members] = (own + (weights / weights.sum()).astype(np.float32) @ own) / 2
        self._floor = self._grid.max(axis=1) - _MARGIN

    def _segment_means(self, values: np.ndarray) -> np.ndarray:
        """From C x K to S x K."""
        sums = np.zeros((len(self._members), values.shape[1]))
        np.add.at(sums, self._segments, self._weights[:, None] * values)
        return sums / self._segment_weights[:, None]

    def _affinities(self, directions: np.ndarray) -> np.ndarray:
        """C x (K + 1). The last column is that of belonging to none."""
        own = self._field.agreement(directions)
        return np.column_stack([(own + self._segment_means(own)[self._segments]) / 2, self._floor])

    def _memberships(self, directions: np.ndarray) -> np.ndarray:
        return _softmax(_SHARPNESS * self._affinities(directions))[:, :-1]

    def _own_weights(self, directions: np.ndarray) -> np.ndarray:
        """K x C. Segments in which the direct sound is clear count for more."""
        clarity = self._segment_means(np.maximum(self._excess(directions), 0)).max(axis=1, initial=0) + 1e-3
        return self._memberships(directions).T * self._weights * clarity[self._segments] ** 2

    def _with_another(self, directions: np.ndarray) -> np.ndarray:
        reached = self._affinities(directions).max(axis=1, keepdims=True).astype(np.float32)
        weights = self._weights.astype(np.float32)
        gains = sum(
            weights[cells] @ np.maximum(self._grid[cells] - reached[cells], 0) for _, cells in self._field.by_bin()
        )
        return self._moved(np.vstack([directions, self._sky.directions[np.argmax(gains)]]), 0.4)

    def _moved(self, directions: np.ndarray, precision: float) -> np.ndarray:
        """One turn of sharing out and climbing, to `precision` grid steps."""
        step, weights = math.radians(self._sky.step_deg), self._own_weights(directions)
        moved = [
            climb(self._field.total(own), start, step, precision * step)
            for start, own in zip(directions, weights, strict=True)
        ]
        return np.reshape(moved, directions.shape)

    def _excess(self, directions: np.ndarray) -> np.ndarray:
        """The agreement, on a scale from 0 for the background's mean to 1."""
        sensors = self._field.sensors
        return (sensors * self._field.agreement(directions) - 1) / (sensors - 1)

    def _significant(self, directions: np.ndarray) -> np.ndarray:
        """K flags. While some source fails a test, the failing one that adds least is dropped.

        A source must beat chance in the segments that it wins, and must raise the segments' best agreement. An echo
        does not, since it comes with a stronger direct sound.
        """
        excess, keep = self._excess(directions), np.ones(len(directions), bool)
        means, chance = self._segment_means(excess), (self._field.sensors**2 - 1) ** -0.5
        while len(kept := np.flatnonzero(keep)):
            ranked = np.sort(np.pad(means[:, kept], ((0, 0), (2, 0))), axis=1)
            wins = means[:, kept].argmax(axis=1)[:, None] == np.arange(len(kept))
            gains = (self._segment_weights * (ranked[:, -1] - ranked[:, -2])) @ wins
            weights = self._weights[:, None] * wins[self._segments]
            won = np.sum(weights * excess[:, kept], axis=0)
            least_score, least_excess = _ALONE if len(kept) == 1 else _AMONG_OTHERS
            passed = (
                (won > least_score * chance * np.linalg.norm(weights, axis=0))
                & (won > least_excess * weights.sum(axis=0))
                & (gains > _LEAST_GAIN * self._segment_weights @ ranked[:, -1])
            )
            if passed.all():
                break
            keep[kept[np.argmin(np.where(passed, np.inf, gains))]] = False
        return keep

    def _spread(self, direction: np.ndarray, weights: np.ndarray) -> float:
        """A sandwich estimate, from how far bands of frequency and segments of time pull in different ways.

        An echo shifts all cells of a band alike, so bands are taken whole, and a long recording does not average it
        out. The floor's and the ceiling's shift all bands alike, which no scatter shows, so a room adds a term.
        """
        steps = _STEP * np.eye(len(direction))
        ahead, behind = self._field.agreement(direction + steps), self._field.agreement(direction - steps)
        pulls = weights[:, None] * (ahead - behind) / (2 * _STEP)
        height = self._field.total(weights)
        curvature = [
            height(direction + steps + step) - height(direction - steps + step)
            - height(direction + steps - step) + height(direction - steps - step)
            for step in steps
        ]  # fmt: skip
        yielding = np.linalg.pinv(np.array(curvature) / (4 * _STEP**2))
        bands = np.cumsum(weights) * (_ERROR_BANDS * (1 - 1e-9) / weights.sum())
        scatter = np.zeros_like(steps)
        for groups in (bands.astype(int), self._segments):
            sums = np.column_stack([np.bincount(groups, pull) for pull in pulls.T])
            scatter += sums.T @ sums
        indirect = 1 - np.average(self._excess(direction[None])[:, 0], weights=weights)
        shift = _ECHO_SHIFT * indirect * self._field.beamwidth(weights) * self._field.in_room
        return angle_spread(direction, yielding @ scatter @ yielding + (shift**2 + 1e-8) * np.eye(len(direction)))


def _trusted(power: np.ndarray) -> np.ndarray:
    """A factor for each of J bins. One just past a steep edge of the spectrum holds the other side's frequencies."""
    level = power.sum(axis=1)
    nearby = sliding_window_view(np.pad(level, 2), 5).max(axis=1)
    return np.where(level < 0.15 * nearby, 1e-6, 1.0)


def _gains(power: np.ndarray) -> np.ndarray:
    """Each sensor's sensitivity, from J x N powers: in one sound field, all should hear about the same."""
    heard = power[power.min(axis=1) > 0]
    return np.exp(np.log(heard).sum(axis=0) / (2 * max(len(heard), 1)))


def _softmax(rows: np.ndarray) -> np.ndarray:
    raised = np.exp(rows - rows.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)
