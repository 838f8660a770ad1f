"""SBL's evidence, maximised over K atoms at any angles."""

import math
from typing import NamedTuple

import numpy as np

from sbl_experiments.doa.methods.music import Music
from sbl_experiments.doa.methods.sbl import Sbl
from sbl_experiments.doa.problem import Line, Problem, Snapshots, prepared_line
from sbl_experiments.doa.solver import Directions, DoaSolver
from sbl_experiments.kernels.atoms import Phasors, best_power, climb_around, synthesise_atoms
from sbl_experiments.kernels.counting import count_sources
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Workspace, accumulate, evaluate, invert
from sbl_experiments.kernels.linalg import invert_hermitian
from sbl_experiments.kernels.peaks import pick_peaks
from sbl_experiments.model import arrays
from sbl_experiments.model.bounds import angle_variances
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit

# The search stops when no atom moves by more than about this share of its standard deviation.
_SETTLED = 0.01
_SPARE_SWEEPS = 6


class _Fit(NamedTuple):
    """K atoms for each trial. An atom of power 0 has no place yet."""

    sines: np.ndarray
    powers: np.ndarray
    noise: np.ndarray
    cost: np.ndarray
    sweeps: np.ndarray


class SblGridless(DoaSolver):
    """Minimise ln det C + tr(C^-1 R) for C = sum_k p_k a(theta_k) a(theta_k)^H + noise I.

    A sweep takes each atom out, puts it back at its best angle and power, and then updates the noise. The search runs
    from the peaks of `sbl`, from no atoms and, on an uneven line, from MUSIC's peaks (or, where that cannot apply,
    from one peak too many); the lowest cost wins. The grid only guides it, and is subdivided if it is coarse for the
    array. The spectrum is that of the `sbl` start.

    With no source count given, each source must raise the log evidence by 1.5 ln(N L), and by more
    when few snapshots leave the noise poorly known.
    """

    card = Card("Gridless SBL, which can also count the sources", "This project")

    max_iter: StepLimit = 300

    def obstacle(self, problem: Problem) -> str | None:
        return super().obstacle(Problem(_search_line(problem.line), problem.sources, problem.snapshots))

    def locate(self, data: Snapshots, problem: Problem) -> Directions:
        line = _search_line(problem.line)
        spectrum = _rough_spectrum(data, line, problem.snapshots)
        fit = self._search(data, Problem(line, problem.sources, problem.snapshots), spectrum)
        angles, std = np.degrees(np.arcsin(fit.sines)), None
        if problem.sources >= line.sensors:
            # No least-squares fit exists to judge these angles by, but the model's own bound may.
            covariance = fit.powers[:, None] * np.eye(problem.sources) / fit.noise[:, None, None]
            variances = angle_variances(line.positions, angles, covariance, 1.0, problem.snapshots, "uncorrelated")
            std = np.sqrt(np.nan_to_num(variances, nan=np.inf, posinf=np.inf))
        if line is not problem.line:
            cells = np.searchsorted(line.grid_deg, problem.line.grid_deg - problem.line.grid_step_deg / 2)
            spectrum = np.add.reduceat(spectrum, cells, axis=1)
        return Directions(angles, fit.powers.min(axis=1) > 0, fit.sweeps, spectrum, std)

    def count(self, data: Snapshots, line: Line, snapshots: int) -> int:
        """The number of sources in one trial."""
        line, sensors = _search_line(line), line.sensors
        spectrum = _rough_spectrum(data, line, snapshots)

        def cost(sources: int) -> float:
            # With no source, C is the identity for data of unit power.
            return self._search(data, Problem(line, sources, snapshots), spectrum).cost[0] if sources else sensors

        return count_sources(cost, sensors, snapshots, most=sensors - 1, coordinates=1, patience=6)

    def _search(self, data: Snapshots, problem: Problem, spectrum: np.ndarray) -> _Fit:
        line, sources = problem.line, problem.sources
        work, phasors = line.workspace(data.y.shape[1]), Phasors.create(line.positions, line.lags)
        grid, settled = np.sin(np.radians(line.grid_deg)), _SETTLED / math.sqrt(problem.snapshots)

        def descend(sines: np.ndarray, powers: np.ndarray, noise: float, sweeps: int = self.max_iter) -> _Fit:
            fit = _Fit(sines, powers, np.full(len(data), noise), np.empty(len(data)), np.zeros(len(data), np.int64))
            _descend(data.y, work, phasors, line.table, grid, settled, sweeps, fit)
            return fit

        def peaks(count: int) -> tuple[np.ndarray, np.ndarray]:
            cells = pick_peaks(spectrum, count)[0]
            return grid[cells], np.take_along_axis(spectrum, cells, axis=1)

        best, shape = descend(*peaks(sources), 0.1), (len(data), sources)
        others = [descend(np.zeros(shape), np.zeros(shape), 1.0)]
        # On an uneven line sidelobes are high, and wrong atoms can hold each other in place. One more start frees them.
        if not line.spacing and not Music().obstacle(problem):
            sines = np.sin(np.radians(Music().locate(data, problem).angles_deg))
            others.append(descend(sines, np.full(shape, 1 / sources), 0.1))
        elif not line.spacing and sources < line.points:
            spare = descend(*peaks(sources + 1), 0.1, _SPARE_SWEEPS)
            strongest = np.argsort(-spare.powers, axis=1)[:, :sources]
            sines, powers = (np.take_along_axis(part, strongest, axis=1) for part in (spare.sines, spare.powers))
            others.append(descend(sines, powers, 0.1))
        for other in others:
            better = other.cost < best.cost - 1e-6 / problem.snapshots
            for kept, offered in zip(best, other, strict=True):
                kept[better] = offered[better]
        return best


def _rough_spectrum(data: Snapshots, line: Line, snapshots: int) -> np.ndarray:
    """A short run of `sbl`. Told of N sources, it learns the noise by EM, and so does not depend on the count."""
    spectrum = Sbl(tolerance=1e-2, max_iter=200).locate(data, Problem(line, line.sensors, snapshots)).spectrum
    assert spectrum is not None
    return spectrum


def _search_line(line: Line) -> Line:
    """The grid, subdivided until a beam spans at least 8 cells and there are more cells than sensors."""
    widest = min(2.0, 90 / line.sensors, math.degrees(1 / (8 * line.aperture)))
    widest = max(widest, 180 / arrays.MAX_GRID_POINTS)
    parts = math.ceil(line.grid_step_deg / widest)
    return line if parts == 1 else prepared_line(tuple(line.positions.tolist()), line.grid_step_deg / parts)


@inline
def _best_place(work: Workspace, phasors: Phasors, grid: np.ndarray, now: float) -> tuple[float, float, float]:
    """The highest z/q, climbing from the atom's present sine and, if that may be beaten, from the grid's best."""
    cell = 0
    for m in range(len(grid)):
        if work.z[m] * work.q[cell] > work.z[cell] * work.q[m]:
            cell = m
    best = (now, -np.inf, 1.0)
    for start in (now, grid[cell]):
        found = climb_around(work, phasors, start)
        if found[1] > best[1] * (1 + 1e-9):
            best = found
        if abs(grid[cell] - best[0]) <= phasors.stride:
            break
    return best


@kernel
def _descend(
    y: np.ndarray,
    work: Workspace,
    phasors: Phasors,
    table: np.ndarray,
    grid: np.ndarray,
    settled: float,
    max_iter: int,
    fit: _Fit,
) -> None:
    sensors, sources = y.shape[2], fit.sines.shape[1]
    for trial in range(len(y)):
        rows, sines, powers, noise = y[trial], fit.sines[trial], fit.powers[trial], fit.noise[trial]
        for sweep in range(max_iter):
            fit.sweeps[trial] = sweep + 1
            moved, change = 0.0, 1.0
            # The last turn of a sweep leaves no atom out, and is the noise's.
            for k in range(sources + 1):
                synthesise_atoms(work, phasors, sines, powers, k)
                invert(work, 1.0, noise)
                trace, energy = accumulate(work, rows, 1.0, 1.0)
                if k < sources:
                    evaluate(work, table)
                    sine, ratio, q = _best_place(work, phasors, grid, sines[k])
                    moved = max(moved, abs(sine - sines[k]))
                    sines[k], powers[k] = sine, best_power(ratio, q)
                else:
                    change = max(energy / trace, NOISE_FLOOR / noise)
            if abs(change - 1) < 1e-3 and moved < phasors.stride * max(settled * np.sqrt(noise), 1e-5):
                break
            noise *= change
        cost = 0.0
        for row in range(len(rows)):
            for n in range(sensors):
                cost += (rows[row, n].conjugate() * work.solved[row, n]).real
        invert_hermitian(work.inverse, work.square, sensors)
        for n in range(sensors):
            cost += 2 * np.log(work.square[n, n].real)
        fit.noise[trial], fit.cost[trial] = noise, cost
