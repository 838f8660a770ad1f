"""A direction finder's answer."""

import math
from dataclasses import dataclass, fields

import numpy as np

from sbl_experiments.doa.problem import Dictionary, Problem
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.model.spaces import Space


@dataclass(frozen=True)
class Found:
    """For a batch. Where the method counts the sources, a trial's points past its `count` are NaN."""

    points: np.ndarray  # trials x K x coordinates
    resolved: np.ndarray  # trials: False where the method found fewer than K and the rest were filled in
    iterations: np.ndarray  # trials
    spectrum: np.ndarray | None = None  # trials x M, in the method's own unit
    std_deg: np.ndarray | None = None  # trials x K, from a method that has its own
    by_bin: np.ndarray | None = None  # trials x J x M: a wideband spectrum before the bins are pooled
    count: np.ndarray | None = None  # trials
    space: Space | None = None  # that the points lie in; `Method.solve` sets it

    @property
    def angles_deg(self) -> np.ndarray:
        """trials x K: from broadside, or azimuths."""
        return self.points[..., 0]

    def sorted_as(self, points: np.ndarray, space: Space) -> "Found":
        """With these in place of its points, sorted by angle."""
        std = self.std_deg
        if std is None and points.shape[2] == 1:
            points = np.sort(points, axis=1)
        else:
            order = np.arange(len(points))[:, None], np.argsort(points[..., 0])
            points, std = points[order], None if std is None else std[order]
        return Found(points, self.resolved, self.iterations, self.spectrum, std, self.by_bin, self.count, space)

    @staticmethod
    def at_peaks(
        spectrum: np.ndarray, problem: Problem, iterations: np.ndarray | int = 0, by_bin: np.ndarray | None = None
    ) -> "Found":
        """Read the highest peaks off trials x M spectra, which may be padded. A spectrum with a NaN gives NaN."""
        grid, size = problem.dictionary.grid, problem.dictionary.points
        cells, resolved = pick_peaks(spectrum, grid.neighbours, problem.sources)
        points, spectrum = grid.points.take(cells, axis=0), spectrum[:, :size]
        if not math.isfinite(spectrum.sum()):
            points[~np.isfinite(spectrum.sum(axis=1))] = np.nan
        by_bin = None if by_bin is None or by_bin.shape[1] == 1 else by_bin[..., :size]
        steps = np.empty(len(spectrum), int)
        steps[:] = iterations
        return Found(points, resolved, steps, spectrum, None, by_bin)

    @staticmethod
    def summing(by_bin: np.ndarray, problem: Problem, iterations: np.ndarray | int = 0) -> "Found":
        """`at_peaks` of trials x J x M spectra, summed over the bins."""
        return Found.at_peaks(by_bin[:, 0] if by_bin.shape[1] == 1 else by_bin.sum(axis=1), problem, iterations, by_bin)

    @staticmethod
    def at_sines(sines: np.ndarray, dictionary: Dictionary) -> "Found":
        """From trials x K sines on a line. One beyond 1 gives endfire, and marks its trial unresolved."""
        waves = np.zeros((*sines.shape, 4))
        waves[..., 0] = clipped = np.minimum(np.maximum(sines, -1.0), 1.0)
        return Found(dictionary.space.points(waves), (clipped == sines).all(axis=1), np.zeros(len(sines), int))

    @staticmethod
    def joined(parts: list["Found"], trials: list[np.ndarray]) -> "Found":
        """One answer from those for some `trials` each. What any part lacks is left out, and NaN pads the points."""
        columns = []
        for name in (field.name for field in fields(Found)[:-1]):
            values = [getattr(part, name) for part in parts]
            whole = None
            if all(value is not None for value in values):
                shape = sum(map(len, trials)), *np.max([value.shape for value in values], axis=0)[1:]
                whole = np.full(shape, np.nan) if len(shape) > 1 else np.empty(shape, values[0].dtype)
                for value, rows in zip(values, trials, strict=True):
                    whole[np.ix_(rows, *map(np.arange, value.shape[1:]))] = value
            columns.append(whole)
        return Found(*columns, parts[0].space)  # type: ignore[arg-type, call-arg]
