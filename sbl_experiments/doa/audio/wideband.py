"""Any wideband method on audio, in the band and with the count and the judgement of the default."""

import math
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np

from sbl_experiments.doa.audio.sound import Stretch
from sbl_experiments.doa.audio.tuning import Tuning
from sbl_experiments.doa.audio.verdict import Heard
from sbl_experiments.doa.data import Data
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Dictionary, Problem, dictionary_of
from sbl_experiments.registry import solver_class
from sbl_experiments.support.errors import InputError

# Covariances do better with longer frames than onsets do.
_SECONDS, _MOST_BINS = 0.032, 128


class Wideband:
    """One method, on the covariances of one stretch, for the sensors of these numbers.

    Given `tones_hz`, it gets only their bins, since the rest of the band would outvote them with its noise.
    """

    def __init__(
        self, name: str, stretch: Stretch, tuning: Tuning, sensors: np.ndarray, tones_hz: tuple[float, ...]
    ) -> None:
        self._name, self._stretch, self._sensors, self._search = name, stretch, sensors, tuning.search(sensors)
        self._solver = cast(Method, solver_class("wideband", name)())
        self._framing, bins = tuning.frames(min(_SECONDS, stretch.length / tuning.rate_hz / 2))
        self._bins = np.array(bins[:: math.ceil(len(bins) / _MOST_BINS)])
        spacing = tuning.rate_hz / self._framing.length

        def at(frequencies_hz: np.ndarray) -> Dictionary:
            positions, wavenumbers = tuning.positions[sensors], frequencies_hz / tuning.speed
            return dictionary_of(replace(tuning.manifold, positions=positions, wavenumbers=wavenumbers))

        self._dictionary = at(self._bins * spacing)
        if tones_hz:
            nearest, first = np.unique(np.round(np.array(tones_hz) / spacing).astype(int), return_index=True)
            # A method may need evenly spaced bins.
            if not self._solver.obstacle(self._problem(dictionary := at(np.array(tones_hz)[first]), 1)):
                self._bins, self._dictionary = nearest, dictionary

    def _problem(self, dictionary: Dictionary, sources: int) -> Problem:
        return Problem(dictionary, sources, self._framing.frames_in(self._stretch.length), has_snapshots=False)

    def redo(self, heard: Heard) -> Heard:
        """The method's own points, each paired with one of the default's. Their distance counts as error, and a point
        that lies further from its partner than a beam is wide is not significant."""
        from scipy.optimize import linear_sum_assignment

        count, space = len(heard.points), self._dictionary.space
        solver, problem = self._solver, self._problem(self._dictionary, max(count, 1))
        if obstacle := solver.obstacle(problem):
            raise InputError(f"{self._name} {obstacle}")
        found = solver.solve(self._data, problem)
        points = found.points[0, :count]
        if found.spectrum is None or not np.isfinite(points).all():
            raise FloatingPointError("its spectrum is not finite")
        waves = space.waves(points)
        # The method may have settled on any alias of the default's point.
        places = [
            space.waves(np.vstack([point, others]))
            for point, others in zip(heard.points, heard.alias_points, strict=True)
        ]
        gaps = np.reshape(
            [[np.linalg.norm(own - wave, axis=1).min() for own in places] for wave in waves], (count, count)
        )
        rows, partners = linear_sum_assignment(gaps**2)
        offsets, aliases = np.zeros(points.shape), []
        for row, partner in enumerate(partners):
            own = places[partner]
            nearest = own[np.linalg.norm(own - waves[row], axis=1).argmin()]
            offsets[row] = self._search.offsets(waves[row, None], nearest)[0]
            aliases.append(self._search.alias_points(waves[row], own[np.linalg.norm(own - nearest, axis=1) > 1e-6]))
        is_close = gaps[rows, partners] * self._dictionary.aperture < 1
        return replace(
            heard,
            points=points,
            point_std=np.hypot(heard.point_std[partners], offsets),
            powers=heard.powers[partners],
            significant=heard.significant[partners] & is_close,
            alias_points=aliases,
            grid_points=self._dictionary.grid.points,
            spectrum=found.spectrum[0],
        )

    @cached_property
    def _data(self) -> Data:
        size = len(self._sensors)
        sums, count = np.zeros((2, 1, len(self._bins), size, size), complex), 0
        for run in self._stretch.frames(self._framing, range(self._bins[0], self._bins[-1] + 1), 1):
            frames = run[np.ix_(self._bins - self._bins[0], self._sensors)].astype(complex)
            count += frames.shape[2]
            for total, x in zip(sums, (frames, np.sign(frames)), strict=True):
                total += x @ x.conj().mT
        return Data.of_covariance(sums[0] / count, self._dictionary.order, sums[1] / count)
