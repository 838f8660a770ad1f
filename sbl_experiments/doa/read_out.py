"""From a spectrum's peaks to directions: which peaks are the sources, and where off the grid they lie."""

from typing import Literal

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.kernels.refine import TO_CONVERGENCE, fit_waves
from sbl_experiments.kernels.waves import Geometry, boxes

Refinement = Literal["none", "taylor", "ml"]

# A further peak is worth trying if it has this share of the height of the lowest one that was taken.
_WORTH_TRYING = 0.1


def refine_points(
    y: np.ndarray,
    geometry: Geometry,
    problem: Problem,
    points: np.ndarray,
    kind: Refinement,
    reach_deg: float | None = None,
) -> np.ndarray:
    """Move trials x K points to fit trials x J x rows x N data, by at most `reach_deg`.

    The default reach is a cell or a fifth of a beam, whichever is more. With K >= N every set of points fits, and none
    moves.
    """
    if kind == "none" or not 0 < points.shape[1] < y.shape[3]:
        return points
    space = problem.dictionary.space
    waves = space.waves(points)
    limits = boxes(space, waves, reach_deg) if reach_deg else _within_reach(problem, geometry, waves)
    return space.points(fit_waves(y, geometry, waves, limits, 1 if kind == "taylor" else TO_CONVERGENCE)[0])


def best_fitting(data: Data, problem: Problem, points: np.ndarray, spectrum: np.ndarray, spare: int) -> np.ndarray:
    """Let each of the trials x M spectrum's next `spare` peaks take the place of one of the trials x K `points`, where
    that leaves less of the data unexplained after one off-grid step.

    A sparse spectrum may show one source as two peaks: side by side, or at both ends of a line. Both can be higher
    than a weak source's, which the K highest peaks then miss.
    """
    y, dictionary, sources = data.y, problem.dictionary, points.shape[1]
    spare = min(spare, dictionary.points - sources)
    if spare < 1 or not 0 < sources < y.shape[3]:
        return points
    grid, points = dictionary.grid, points.copy()
    cells = pick_peaks(spectrum, grid.neighbours, sources + spare)[0][:, sources - 1 :]
    heights = np.take_along_axis(spectrum, cells, axis=1)
    is_peak = heights >= spectrum[np.arange(len(cells))[:, None, None], grid.neighbours[cells]].max(axis=2)
    for rank in range(1, spare + 1):
        trials = np.flatnonzero(is_peak[:, rank] & (heights[:, rank] > _WORTH_TRYING * heights[:, 0]))
        if len(trials):
            points[trials] = _best_swap(y[trials], problem, points[trials], grid.points[cells[trials, rank]])
    return points


def _best_swap(y: np.ndarray, problem: Problem, points: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each trial's points as they are, or with its `other` point in the place of one."""
    dictionary, sources = problem.dictionary, np.arange(points.shape[1])
    choices = np.repeat(points[None], 1 + len(sources), axis=0)
    choices[1 + sources, :, sources] = other
    waves = dictionary.space.waves(choices)
    limits = _within_reach(problem, dictionary.geometry, waves)
    # The second evaluation gives the residual after the first step.
    residuals = [fit_waves(y, dictionary.geometry, *choice, 2)[1] for choice in zip(waves, limits, strict=True)]
    return choices[np.argmin(residuals, axis=0), np.arange(len(points))]


def _within_reach(problem: Problem, geometry: Geometry, waves: np.ndarray) -> np.ndarray:
    """Noise moves a peak by some share of a beam however fine the grid is, and by many degrees near endfire."""
    limits = boxes(problem.dictionary.space, waves, problem.dictionary.step_deg)
    limits[..., 0, :] = np.minimum(limits[..., 0, :], waves - geometry.stride)
    limits[..., 1, :] = np.maximum(limits[..., 1, :], waves + geometry.stride)
    return limits
