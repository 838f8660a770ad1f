"""Share the picked cells out among sources, and find each source's direction from its own cells."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace

import numpy as np

from sbl_experiments.doa.audio.cells import Cells
from sbl_experiments.doa.audio.delays import delay_fit, phase_error_of
from sbl_experiments.doa.audio.field import Field
from sbl_experiments.doa.audio.search import Search
from sbl_experiments.doa.audio.significance import significant_among
from sbl_experiments.doa.audio.source import Source
from sbl_experiments.doa.audio.uncertainty import Uncertainty

# A cell belongs to no source if each agrees with it this much less than the best direction does.
_MARGIN = 0.15
_SHARPNESS = 20.0
# The grid search holds cells x directions numbers.
_SCAN_SIZE, _LEAST_CELLS = 8_000_000, 1000
# A masked source displaces one that is this many beamwidths from another, or any if its own excess is this clear.
_TWIN, _CLEAR_EXCESS = 0.15, 0.25
# A tabled wavenumber is at most one part in this many from the next.
_STEPS_TO_ZERO = 24
# To count, a masked source needs this excess, this many beamwidths to the others, and this share of the power.
_OWN_EXCESS, _APART, _FAINTEST = 0.4, 0.5, 0.01
MOST_SOURCES = 8

Origins = Callable[[np.ndarray], np.ndarray]


class Mixture:
    """The sources among some cells.

    A cell's affinity to a direction is the mean of its own agreement (see `field`) and its segment's, since one
    talker tends to hold a whole segment. In turn, cells go to the sources by a softmax of affinities, and each source
    moves to where its cells agree most. A new source starts where it raises the affinities most. The constants come
    from simulated rooms.
    """

    def __init__(self, cells: Cells, search: Search, wavenumbers: np.ndarray, power: float) -> None:
        """Some cell must have weight. `power` is the mean square of the band at one sensor."""
        self._search, self._power = search, power
        room = max(_SCAN_SIZE // len(search.grid.waves), _LEAST_CELLS)
        weights = cells.weights * cells.x.any(axis=-1)
        best = np.argsort(-weights, axis=None, kind="stable")[: min(room, np.count_nonzero(weights))]
        picked = np.unravel_index(best[np.argsort(cells.places.flat[best], kind="stable")], weights.shape)
        self._segments = np.unique(picked[0], return_inverse=True)[1]
        self._weights = weights[picked] / weights[picked].sum()
        self._segment_weights = np.bincount(self._segments, self._weights)
        order = np.argsort(self._segments, kind="stable")
        self._members = np.split(order, np.cumsum(np.bincount(self._segments))[:-1])
        self._x = cells.x[picked] / _gains(cells.power)
        self._energies = np.vecdot(self._x, self._x).real
        self._wavenumbers, bins = _tabled(wavenumbers, cells.places[picked])
        self._field = Field(self._x, bins, search, self._wavenumbers)
        self._scan()
        first = self._with_another(np.empty((0, 4)))
        if self._field.fit_background(first[0], self._weights * self._memberships(first)[:, 0]):
            self._scan()

    def find(self, least: int, origins: Origins) -> list[Source]:
        """Sources are added for as long as all are significant, and then until there are `least`, the clearest first.

        `origins` gives, for each of K x 4 waves, the one that it is an echo of, or itself. Echoes keep their cells, but
        are not returned.
        """
        waves = np.empty((0, 4))
        while len(waves) < MOST_SOURCES:
            more = self._with_another(waves)
            # A talker who faces a wall can be too faint beside the echo to be significant without it.
            if not (self._significant(more).all() or (self._is_apart(more) and len(waves) in origins(more)[:-1])):
                break
            waves = more
        found = self._near(waves)
        twins = [any(source.is_like(earlier, self._search) for earlier in found[:k]) for k, source in enumerate(found)]
        counted, waves = len(waves), waves[~np.array(twins, bool)]
        while True:
            first = origins(waves)
            real = first == np.arange(len(waves))
            # Once sources fall on top of each other there is nothing left to find.
            is_spent = len(waves) >= self._field.sensors and len(np.unique(waves.round(2), axis=0)) < len(waves)
            if real.sum() >= least or len(waves) >= least + MOST_SOURCES or is_spent:
                break
            waves = self._with_another(waves)
        if any(twins) or len(waves) > counted:
            found = self._near(waves)
        heard = [first[k] for k, source in enumerate(found) if source.significant]
        kept = np.argsort(~real, kind="stable")[: max(least, real.sum())]
        found = [replace(found[k], significant=bool(real[k]) and k in heard) for k in kept]
        return self._with_masked(sorted(found, key=lambda source: not source.significant), origins)

    def spectrum(self) -> np.ndarray:
        """M: the band's power, spread by each cell's weight over the grid points that it is closest to."""
        votes = (
            self._weights[cells] @ _softmax(3 * _SHARPNESS * self._grid[cells]) for _, cells in self._field.by_bin()
        )
        return self._power * np.asarray(sum(votes))

    def _near(self, waves: np.ndarray) -> list[Source]:
        """The fit that starts from these K x 4 waves."""
        if not len(waves):
            return []
        for precision in (0.4, 0.15, 0.005):
            waves = self._moved(waves, precision)
        excess, significant = self._excess(waves), self._significant(waves)
        # The direct sound's share of the cells' energy stands for its share of the whole.
        memberships = self._memberships(waves)
        shares = np.maximum(self._energies @ (memberships * excess), 0) / self._energies.sum()
        winners, sources = self._segment_means(excess).argmax(axis=1)[self._segments], []
        clear = self._weights * self._clarity(waves)
        uncertainty = Uncertainty(self._field, self._search, self._wavenumbers, self._segments, self._grid)
        for k, wave in enumerate(waves):
            # Memberships favour the cells that agree, so the checks take whole segments instead.
            won, atoms = winners == k, self._search.responses(self._wavenumbers, wave[None])[:, 0]
            fit, odd = delay_fit(self._x, self._field.bins, self._weights * won, self._wavenumbers, atoms)
            odd = odd if self._x.shape[1] <= self._search.space.dimensions + 2 else None
            unclaimed = clear * won * (1 - np.delete(memberships, k, axis=1).sum(axis=1))
            deviations, aliases = uncertainty.of(wave, clear * memberships[:, k], unclaimed, fit)
            clarity = float(np.average(excess[:, k], weights=self._weights * won + 1e-300))
            power = shares[k] * self._power
            wavenumber = np.average(self._wavenumbers[self._field.bins], weights=self._weights * won + 1e-300)
            sources.append(
                Source(
                    wave,
                    deviations,
                    power,
                    bool(significant[k]),
                    aliases,
                    fit,
                    odd,
                    clarity=clarity,
                    path_error=phase_error_of(fit) / wavenumber,
                )
            )
        return sources

    def _with_masked(self, found: list[Source], origins: Origins) -> list[Source]:
        """A source that a louder one masks in every cell wins none, but shows once the louder is projected out.

        So do echoes and the array's small errors. It is significant only if it is clear, well away from the others
        and no copy of them. Otherwise it may still take the place of a source that is not significant.
        """
        sure, spares = ([source for source in found if source.significant == flag] for flag in (True, False))
        while 0 < len(sure) < min(self._field.sensors - 1, max(MOST_SOURCES, len(found))):
            rest, waves = copy(self), np.array([source.wave for source in sure])
            rest._field = self._field.without(waves)
            left = np.maximum(1 - self._field.agreement(waves).max(axis=1), 1e-9)
            rest._energies, rest._weights = self._energies * left, self._weights * left / (self._weights @ left)
            rest._segment_weights = np.bincount(self._segments, rest._weights)
            rest._power = self._power * rest._energies.sum() / self._energies.sum()
            if not spares and rest._power < _FAINTEST * self._power:
                break
            rest._scan()
            wave = rest._with_another(waves[:0])
            clarity, beamwidth = rest._weights @ rest._excess(wave)[:, 0], self._field.beamwidth(self._weights)
            is_own = (
                clarity > _OWN_EXCESS
                and self._is_apart(np.vstack([waves, wave]))
                and origins(np.vstack([waves, wave]))[-1] == len(waves)
            )
            gaps = np.array([np.linalg.norm(spare.wave - waves, axis=1).min() for spare in spares])
            if not (is_own or (spares and (clarity > _CLEAR_EXCESS or gaps.min() < _TWIN * beamwidth))):
                break
            (masked,) = rest._near(wave)
            if not masked.significant:
                break
            is_own = is_own and masked.power > _FAINTEST * self._power
            if not (is_own or spares):
                break
            sure.append(
                replace(masked, significant=bool(is_own), is_masked=True, fit=1.0, path_error=0.0, odd_sensor=None)
            )
            if spares:
                del spares[gaps.argmin()]
        return sure + spares

    def _is_apart(self, waves: np.ndarray) -> bool:
        """Whether the last wave is well away from the others."""
        gaps = np.linalg.norm(waves[:-1] - waves[-1], axis=1)
        return bool(np.all(gaps > _APART * self._field.beamwidth(self._weights)))

    def _scan(self) -> None:
        self._grid = self._field.scan()
        for members in self._members:
            own, weights = self._grid[members], self._weights[members]
            self._grid[members] = (own + (weights / weights.sum()).astype(np.float32) @ own) / 2
        self._floor = self._grid.max(axis=1) - _MARGIN

    def _segment_means(self, values: np.ndarray) -> np.ndarray:
        """From C x K to S x K."""
        sums = np.zeros((len(self._members), values.shape[1]))
        np.add.at(sums, self._segments, self._weights[:, None] * values)
        return sums / self._segment_weights[:, None]

    def _affinities(self, waves: np.ndarray) -> np.ndarray:
        """C x (K + 1). The last column is that of belonging to none."""
        own = self._field.agreement(waves)
        return np.column_stack([(own + self._segment_means(own)[self._segments]) / 2, self._floor])

    def _memberships(self, waves: np.ndarray) -> np.ndarray:
        return _softmax(_SHARPNESS * self._affinities(waves))[:, :-1]

    def _clarity(self, waves: np.ndarray) -> np.ndarray:
        """C factors. Segments in which the direct sound is clear count for more."""
        clarity = self._segment_means(np.maximum(self._excess(waves), 0)).max(axis=1, initial=0) + 1e-3
        return clarity[self._segments] ** 2

    def _with_another(self, waves: np.ndarray) -> np.ndarray:
        reached = self._affinities(waves).max(axis=1, keepdims=True).astype(np.float32)
        weights = self._weights.astype(np.float32)
        gains = sum(
            weights[cells] @ np.maximum(self._grid[cells] - reached[cells], 0) for _, cells in self._field.by_bin()
        )
        return self._moved(np.vstack([waves, self._search.grid.waves[np.argmax(gains)]]), 0.4)

    def _moved(self, waves: np.ndarray, precision: float) -> np.ndarray:
        """One turn of sharing out and climbing, to `precision` grid steps."""
        weights = self._memberships(waves).T * self._weights * self._clarity(waves)
        moved = [
            self._search.climb(self._field.total(own), start, precision)
            for start, own in zip(waves, weights, strict=True)
        ]
        return np.reshape(moved, waves.shape)

    def _excess(self, waves: np.ndarray) -> np.ndarray:
        """The agreement, on a scale from 0 for the background's mean to 1."""
        sensors = self._field.sensors
        return (sensors * self._field.agreement(waves) - 1) / (sensors - 1)

    def _significant(self, waves: np.ndarray) -> np.ndarray:
        excess, beams = self._excess(waves), waves / self._field.beamwidth(self._weights)
        return significant_among(
            beams, excess, self._segment_means(excess), self._weights, self._segments, self._field.sensors
        )


def _tabled(wavenumbers: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A short table of the cells' wavenumbers, and each cell's row in it. Low bins are split into parts."""
    spacing = wavenumbers[1] - wavenumbers[0]
    exact = wavenumbers[0] / spacing + places
    steps = 2 ** np.floor(np.log2(exact / _STEPS_TO_ZERO)).clip(-2, max(0, math.log2(len(wavenumbers) / 64) // 1))
    table, rows = np.unique(np.round(exact / steps) * steps, return_inverse=True)
    return table * spacing, rows


def _gains(power: np.ndarray) -> np.ndarray:
    """Each sensor's sensitivity, from J x N powers: in one sound field, all should hear about the same."""
    heard = power[power.min(axis=1) > 0]
    return np.exp(np.log(heard).sum(axis=0) / (2 * max(len(heard), 1)))


def _softmax(rows: np.ndarray) -> np.ndarray:
    raised = np.exp(rows - rows.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)
