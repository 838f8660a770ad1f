"""A user's direction finder: angles = estimate(x, sources). It is a `Method` like any other."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import model_validator

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Problem
from sbl_experiments.experiments.own.arguments import Each, Interface
from sbl_experiments.experiments.own.method import OwnMethod, WrongAnswer, described
from sbl_experiments.model.placement import MAX_SOURCES
from sbl_experiments.support.errors import SettingError


class OwnDirections(OwnMethod, Method):
    """It gets sensors x snapshots as simulated, in the scenario's own units and order of sensors."""

    wideband: ClassVar[bool] = True
    offers: ClassVar[tuple[str, ...]] = ("steering", "grid_deg", "positions", "covariance", "snapshots", "sources")
    truths: ClassVar[tuple[str, ...]] = ("noise", "beta")
    given_if_named: ClassVar[tuple[str, ...]] = ("steering", "grid_deg", "positions", "frequencies_hz")
    per_trial: ClassVar[tuple[str, ...]] = ("covariance",)

    @classmethod
    def leading_count(cls, interface: Interface, options: Mapping[str, Any]) -> int:
        """The second is the number of sources, unless its name says that it is something else."""
        others = {*cls.offers, *cls.truths, "rng", *options} - {"sources"}
        return 1 if others.issuperset(interface.positional[1:2]) else 2

    @model_validator(mode="after")
    def _check_count(self) -> Self:
        if self.count != "given" and self.counts_itself:
            raise SettingError(("count",), "this method takes no number of sources; add that argument, or remove this")
        return self

    @property
    def counts_itself(self) -> bool:
        """Whether it returns as many angles as it finds."""
        return self._leading == 1 and "sources" not in self.named_offers(1)

    @property
    def _leading(self) -> int:
        return self.leading_count(self.routine.interface, self.options)

    def obstacle(self, problem: Problem) -> str | None:
        """A user's method declares no needs: where it cannot apply, it raises."""
        return None

    def trial_bytes(self, problem: Problem) -> int:
        """Of its spectrum; the rest is not known."""
        return 64 * problem.dictionary.points * problem.dictionary.bins

    def solve_each(self, data: Data, problem: Problem, counts: np.ndarray) -> Found:
        return self.solve_given(data, problem) if self.counts_itself else super().solve_each(data, problem, counts)

    def locate(self, data: Data, problem: Problem) -> Found:
        assert data.snapshots is not None
        x, dictionary = data.snapshots[:, 0] if problem.frequencies_hz is None else data.snapshots, problem.dictionary
        grid = dictionary.grid.points
        offered = {name: values.copy for name, values in problem.setup().items()} | {
            "grid_deg": lambda: grid[:, 0] if grid.shape[1] == 1 else grid,
            "steering": lambda: dictionary.given.response(grid).reshape(*x.shape[1:-1], -1),
            "snapshots": lambda: problem.snapshots,
            "sources": lambda: problem.sources,
            "covariance": lambda: Each(x @ x.conj().mT / x.shape[-1]),
        }
        first = offered["covariance"]() if self.routine.interface.positional[0] == "covariance" else Each(x)
        sources = None if self.counts_itself else problem.sources
        answers = self.call((first, sources)[: self._leading], offered, problem.given, x)
        parts = [_split(answer, problem) for answer in answers]
        found = [_points(angles, sources, grid.shape[1]) for angles, _ in parts]
        counts = np.array([len(points) for points in found])
        points = np.full((len(x), counts.max(), grid.shape[1]), np.nan)
        for trial, own in enumerate(found):
            points[trial, : len(own)] = own
        spectra = [spectrum for _, spectrum in parts]
        by_bin = np.stack(spectra) if all(spectrum is not None for spectrum in spectra) else None
        return Found(
            points,
            np.ones(len(x), bool),
            np.zeros(len(x), int),
            spectrum=None if by_bin is None else by_bin.sum(axis=1),
            by_bin=by_bin if by_bin is not None and by_bin.shape[1] > 1 else None,
            count=counts if sources is None else None,
        )

    def refined(self, points: np.ndarray, data: Data, problem: Problem) -> np.ndarray:
        """Each trial's points, up to the first that is not finite."""
        counts, points = np.isfinite(points).all(axis=2).cumprod(axis=1).sum(axis=1), points.copy()
        for count in np.unique(counts[counts > 0]):
            trials = np.flatnonzero(counts == count)
            points[trials, :count] = super().refined(points[trials, :count], data[trials], problem)
        return points


class OwnWideband(OwnDirections):
    """It gets bins x sensors x frames."""

    offers = (*OwnDirections.offers, "frequencies_hz")


def _split(answer: Any, problem: Problem) -> tuple[Any, Any]:
    """The angles, and any spectrum as 1 x M or J x M."""
    if hasattr(answer, "angles_deg"):  # what `estimate` returns, whose spectrum may be on another grid
        names = ("angles_deg", "elevations_deg", "ranges")
        wanted = (True, problem.dictionary.space.elevation, problem.dictionary.space.near)
        return np.stack([getattr(answer, name) for name, used in zip(names, wanted, strict=True) if used], -1), None
    # A tuple of two plain angles is no spectrum.
    if not (isinstance(answer, tuple) and len(answer) == 2 and (answer[1] is None or np.size(answer[1]) > 3)):
        return answer, None
    if answer[1] is None:
        return answer
    spectrum, points, bins = np.asarray(answer[1]), problem.dictionary.points, problem.dictionary.bins
    if spectrum.dtype.kind not in "iufc" or np.squeeze(spectrum).shape not in ((points,), (bins, points)):
        raise WrongAnswer(
            f"a spectrum must have a power for each of the {points} grid points, not {described(spectrum)}"
        )
    return answer[0], spectrum.real.astype(float).reshape(-1, points)


def _points(angles: Any, sources: int | None, coordinates: int) -> np.ndarray:
    """K x coordinates. Where the method counts, NaN is only padding."""
    try:
        points = np.asarray(angles)
    except ValueError:
        raise WrongAnswer("the function must return angles, or (angles, spectrum), but returned other parts") from None
    fits = coordinates == 1 or not points.size or points.shape[-1:] == (coordinates,)
    if points.dtype.kind not in "iuf" or not fits or (sources and points.size != sources * coordinates):
        what = "real angles in degrees" if coordinates == 1 else f"rows of {coordinates} real coordinates"
        miscounted = fits and points.dtype.kind in "iuf"
        hint = "; to count the sources itself, it must take no argument for their number" if miscounted else ""
        raise WrongAnswer(f"the function must return {sources or 'its'} {what}, but returned {described(angles)}{hint}")
    points = points.reshape(-1, coordinates)
    if sources is None and len(points := points[~np.isnan(points[:, 0])]) > MAX_SOURCES:
        raise WrongAnswer(f"the function returned {len(points)} angles, over the limit of {MAX_SOURCES}")
    return points
