"""Searching snapshots, by any method that `estimate` takes."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from sbl_experiments.doa.assessment import Estimate
from sbl_experiments.doa.data import Data
from sbl_experiments.doa.estimate import estimate_from
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Problem, dictionary_of
from sbl_experiments.locating.answer import Answer, Finder, Search
from sbl_experiments.model.arrays import MAX_APERTURE
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.recordings.request import Request
from sbl_experiments.recordings.snapshots import Snapshots, Stretch
from sbl_experiments.registry import METHODS, solver_class
from sbl_experiments.support.errors import InputError

DEFAULT_METHOD = "sbl-robust"
# A covariance with no count still needs one to be solved. Nothing that depends on it is reported.
_NOMINAL_SNAPSHOTS = 1000


class Narrowband:
    """`places` are in wavelengths, and `wavelength` is one in the unit of the ranges to report."""

    def __init__(
        self,
        snapshots: Snapshots,
        places: np.ndarray,
        wavelength: float,
        gains: np.ndarray | None,
        channels: list[int],
        request: Request,
    ) -> None:
        self._channels = channels
        self._snapshots, self._wavelength, self._gains = snapshots, wavelength, gains
        self._method = (request.method or DEFAULT_METHOD).lower()
        if self._method in ("onset", *METHODS["wideband"]) and self._method not in METHODS["doa"]:
            raise InputError(
                f"{self._method} is a wideband method, for sound without `frequency_hz`; see `sblx methods`"
            )
        if request.covariance and not (request.snapshots or request.sources):
            raise InputError("counting the sources in a covariance needs `snapshots`; give that or `sources`")
        manifold = Manifold.of(places, elevation=not request.in_plane, near=request.near_field, measured=True)
        if manifold.aperture > MAX_APERTURE:
            raise InputError(
                f"the array spans {manifold.aperture:.4g} wavelengths, and may span {MAX_APERTURE:g}; "
                "check the positions' unit, `frequency_hz` and `speed`"
            )
        self._dictionary = dictionary_of(manifold, None)
        self.search = Search(self._finder, snapshots.shortest, manifold.space, self._method, snapshots.description)

    def _finder(self, start: int, stop: int) -> Finder | None:
        stretch = self._snapshots.read(start, stop)
        values, order = stretch.values, self._dictionary.order
        if not (values[:, :100].any() or values.any()):
            return None
        if self._gains is not None:
            values = values / (
                np.outer(self._gains, self._gains.conj()) if stretch.is_covariance else self._gains[:, None]
            )
        with np.errstate(all="ignore"):
            data = (Data.of_covariance if stretch.is_covariance else Data.of_snapshots)(
                np.ascontiguousarray(values[None, None]), order
            )
        if not 1e-250 < data.power[0] < 1e250:
            raise InputError(
                f"the data have values near {np.abs(values).max():.0e}, too far from 1 to square; rescale them"
            )
        return partial(self._find, data, stretch)

    def _find(self, data: Data, stretch: Stretch, sources: int | None) -> Answer:
        problem = Problem(
            self._dictionary, 1, stretch.snapshots or _NOMINAL_SNAPSHOTS, has_snapshots=not stretch.is_covariance
        )

        def run(method: str, count: int | None) -> Estimate:
            solver = cast(Method, solver_class("doa", method).parse({}))
            return estimate_from(data, problem, count, solver, method, channels=self._channels)

        found = run(self._method, sources)
        spectrum = run("beamformer", 1).spectrum if found.spectrum is None else found.spectrum
        answer = Answer.of(self._dictionary.space, found, cast(np.ndarray, spectrum))
        if stretch.snapshots is None:
            unknown = np.full(len(answer.points), None)
            note = "Standard deviations and significance need `snapshots`, the number that the covariance averages."
            answer = replace(answer, point_std=np.nan * answer.points, significant=unknown, fit=np.nan, notes=(note,))
        if stretch.offset is not None:
            answer = self._doubting_offset(answer, stretch.offset)
        if answer.space.near:
            unit = np.append(np.ones(len(answer.space.coordinates) - 1), self._wavelength)
            aliases = [points * unit for points in answer.alias_points]
            answer = replace(
                answer,
                points=answer.points * unit,
                point_std=answer.point_std * unit,
                grid_points=answer.grid_points * unit,
                alias_points=aliases,
            )
        return answer

    def _doubting_offset(self, answer: Answer, offset: np.ndarray) -> Answer:
        """An offset that the channels share looks just like a steady source whose wave reaches all at once."""
        responses = self._dictionary.given.response(answer.points)[0]
        if self._gains is not None:
            responses = responses * self._gains[:, None]
        is_shared = abs(offset.mean()) ** 2 > 0.8 * np.mean(np.abs(offset) ** 2)
        likeness = np.abs(offset.conj() @ responses) / (np.linalg.norm(offset) * np.linalg.norm(responses, axis=0))
        if is_shared:
            answer = replace(answer, significant=np.where(likeness > 0.95, False, answer.significant))
        return answer.noting(
            "Part of the data is constant in time. If that is a receiver's DC offset, it fakes a source; "
            "set `dc` to remove."
        )
