"""Off-grid SBL that also learns the mutual coupling between the sensors."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.off_grid import Fit, OffGridSolver
from sbl_experiments.doa.methods.sbl import fixed_point_update, prune
from sbl_experiments.doa.needs import LINE
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import Workspace, add_sums, em_noise, evaluate, skip_dead
from sbl_experiments.kernels.linalg import abs2, invert_hermitian, product, solve_positive
from sbl_experiments.kernels.momentum import Momentum, begin, push
from sbl_experiments.kernels.offsets import Offsets, evaluate_chosen, place, signal_covariance, update_shifts
from sbl_experiments.kernels.peaks import PeakFit, find_peaks, residual_noise
from sbl_experiments.kernels.simd import padded_zeros
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance


class _Coupling(NamedTuple):
    """B = sum_i c_i E_i, and scratch space. Every Hermitian matrix is stored as its transpose."""

    links: np.ndarray  # (row, column, i) for each one in an E_i, in order of row
    starts: np.ndarray  # N + 1: where each row's links begin
    matrix: np.ndarray  # B
    conjugate: np.ndarray
    signal: np.ndarray  # T = F G F^H
    mixed: np.ndarray
    inverse: np.ndarray  # C^-1
    moment: np.ndarray  # E[F s s^H F^H]
    seen: np.ndarray  # the offsets' columns times B
    solved: np.ndarray  # row l is C^-1 y_l
    means: np.ndarray  # row l is E[F s_l]
    normal: np.ndarray
    solution: np.ndarray

    @staticmethod
    def create(positions: np.ndarray, taps: int, sources: int, rows: int) -> "_Coupling":
        sensors = len(positions)
        distances = np.round(np.abs(np.subtract.outer(positions, positions)) / np.ptp(positions), 9) - np.eye(sensors)
        ranks = np.unique(distances, return_inverse=True)[1].reshape(sensors, sensors)
        links = np.column_stack([*np.nonzero(ranks < taps), ranks[ranks < taps]])
        starts = np.searchsorted(links[:, 0], np.arange(sensors + 1))
        heights = [sensors] * 6 + [2 * sources, rows, rows]
        scratch = [padded_zeros(height, sensors, dtype=complex) for height in heights]
        return _Coupling._make([links, starts, *scratch, np.zeros((2 * taps, 2 * taps)), np.zeros(2 * taps)])


class Sblmc(OffGridSolver):
    """X = B (A + D diag(b)) S + noise, where B is symmetric and has one unknown tap c_i for each of the shortest
    distances between sensors, so it is Toeplitz on a uniform line.

    A step is that of `on-sblrvm` with these columns, then the EM update of the taps, each of which has a Gaussian
    prior of precision 1 / (`tap_rate` + abs(c_i)^2). The original is for MIMO radar; this is its one-transmitter case.
    It learns every tap and every cell's offset, with Gamma priors of rate 1e-4 throughout. With few snapshots those
    priors switch the taps off before they have grown, and the noise estimate collapses. So we widen the taps' prior,
    drop the others, and take the noise from the residual outside the K peaks.
    """

    card = Card(
        "Off-grid SBL with unknown mutual coupling",
        "Chen, Cao, Chen and Wang, IEEE Trans. Signal Process., 2019 (arXiv 1804.04460)",
        reconstruction=True,
        needs=(LINE,),
    )

    taps: int = Field(3, ge=1, le=64)
    """The number of coupling coefficients, counting the diagonal's. Each costs accuracy where it is not needed."""
    tap_rate: float = Field(0.03, ge=1e-12, le=1e6)
    """The rate of the Gamma prior on each tap's precision: about the squared size of a tap that is expected."""
    momentum: bool = True
    """Carry the variances on along their last move, which reaches the same fixed points in far fewer steps."""
    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1000

    def infer(self, data: Data, problem: Problem) -> tuple[Fit, np.ndarray]:
        """The fit, and the trials x `taps` coupling coefficients, of which the first is 1."""
        dictionary, rows = problem.dictionary, data.y.shape[2]
        fit = Fit.start(data.y[:, 0], dictionary)
        taps = np.tile(np.eye(1, self.taps, dtype=complex), (len(data), 1))
        _iterate(
            data.y[:, 0],
            problem.snapshots,
            dictionary.workspace(rows),
            dictionary.tables[0],
            # A source moves as the coupling is learned, by more than a fine cell: allow a quarter of a beam.
            self.offsets(problem, min(0.25 / dictionary.aperture, 0.1)),
            _Coupling.create(dictionary.in_frame[:, 0], self.taps, problem.sources, rows),
            dictionary.peak_fit(problem.sources, rows),
            padded_zeros(dictionary.points),
            Momentum.create(dictionary.points),
            self.momentum,
            self.tap_rate,
            self.tolerance,
            self.max_iter,
            fit,
            taps,
        )
        return fit, taps

    def locate(self, data: Data, problem: Problem) -> Found:
        return self.read_offsets(self.infer(data, problem)[0], problem)


@inline
def _coupled_evidence(coupling: _Coupling, work: Workspace, noise: float, y: np.ndarray) -> tuple[float, float]:
    """For C = B T B^H + noise I, leave W = B^H C^-1 B and Z = B^H C^-1 R C^-1 B in `work` as `accumulate` would."""
    rows, sensors = y.shape
    product(coupling.signal, coupling.matrix, coupling.mixed, sensors, sensors, 1.0)
    product(coupling.conjugate, coupling.mixed, coupling.inverse, sensors, sensors, 1.0)
    for n in range(sensors):
        coupling.inverse[n, n] += noise
    invert_hermitian(coupling.inverse, work.square, sensors)
    product(y, coupling.inverse, coupling.solved, rows, sensors, 1.0)
    trace = energy = 0.0
    for n in range(sensors):
        trace += coupling.inverse[n, n].real
        for row in range(rows):
            energy += abs2(coupling.solved[row, n])
    product(coupling.inverse, coupling.conjugate, work.square, sensors, sensors, 1.0)
    product(coupling.matrix, work.square, work.inverse, sensors, sensors, 1.0)
    product(coupling.solved, coupling.conjugate, work.solved, rows, sensors, 1.0)
    add_sums(work, rows, 1.0, 1.0)
    return trace, energy


@inline
def _update_taps(
    coupling: _Coupling, work: Workspace, y: np.ndarray, spread: float, rate: float, c: np.ndarray
) -> None:
    """Minimise E||y - B F s||^2 + spread sum_i u_i abs(c_i)^2, by the normal equations in real and imaginary parts."""
    (rows, sensors), taps = y.shape, len(c)
    links, normal, solution = coupling.links, coupling.normal, coupling.solution
    # The second moment is T + T (Z - W) T.
    for i in range(sensors):
        for j in range(sensors):
            work.square[i, j] -= work.inverse[i, j]
    product(work.square, coupling.signal, coupling.mixed, sensors, sensors, 1.0)
    for n in range(sensors):
        coupling.mixed[n, n] += 1.0
    product(coupling.signal, coupling.mixed, coupling.moment, sensors, sensors, 1.0)
    product(work.solved, coupling.signal, coupling.means, rows, sensors, 1.0)
    for i in range(2 * taps):
        solution[i] = 0.0
        for k in range(2 * taps):
            normal[i, k] = 0.0
        normal[i, i] = spread / (rate + abs2(c[i // 2]))
    for link in range(len(links)):
        sensor, source, i = links[link, 0], links[link, 1], 2 * links[link, 2]
        for row in range(rows):
            match = coupling.means[row, source].conjugate() * y[row, sensor]
            solution[i] += match.real
            solution[i + 1] += match.imag
        for other in range(coupling.starts[sensor], coupling.starts[sensor + 1]):
            k, entry = 2 * links[other, 2], coupling.moment[source, links[other, 1]]
            normal[i, k] += entry.real
            normal[i + 1, k + 1] += entry.real
            normal[i, k + 1] -= entry.imag
            normal[i + 1, k] += entry.imag
    # Only the product of B and S is determined, so c_0 stays at 1.
    for i in range(2, 2 * taps):
        solution[i] -= normal[i, 0]
    solve_positive(normal[2:, 2:], solution[2:])
    for i in range(1, taps):
        c[i] = complex(solution[2 * i], solution[2 * i + 1])


@kernel
def _iterate(
    y: np.ndarray,
    snapshots: int,
    work: Workspace,
    table: np.ndarray,
    offsets: Offsets,
    coupling: _Coupling,
    peaks: PeakFit,
    active: np.ndarray,
    momentum: Momentum,
    accelerated: bool,
    tap_rate: float,
    tolerance: float,
    max_iter: int,
    fit: Fit,
    taps: np.ndarray,
) -> None:
    sensors = offsets.atoms.shape[1]
    for trial in range(len(y)):
        g, shifts, c, noise = fit.g[trial], fit.shifts[trial], taps[trial], fit.noise[trial]
        begin(momentum, g)
        for _ in range(max_iter):
            fit.steps[trial] += 1
            prune(g, active)
            skip_dead(work, active)
            find_peaks(g, offsets.neighbours, offsets.cells)
            place(offsets, active, shifts)
            for link in range(len(coupling.links)):
                i, j, tap = coupling.links[link, 0], coupling.links[link, 1], c[coupling.links[link, 2]]
                coupling.matrix[i, j], coupling.conjugate[i, j] = tap, tap.conjugate()
            product(offsets.columns, coupling.matrix, coupling.seen, len(coupling.seen), sensors, 1.0)
            if len(offsets.cells) < sensors:
                noise = residual_noise(peaks, coupling.seen, y[trial])
            signal_covariance(offsets, work, table, active, coupling.signal)
            trace, energy = _coupled_evidence(coupling, work, noise, y[trial])
            evaluate(work, table)
            evaluate_chosen(offsets, work)
            update_shifts(offsets, coupling.seen, noise, shifts)
            _update_taps(coupling, work, y[trial], noise / snapshots, tap_rate, c)
            noise = em_noise(noise, trace, energy, sensors)
            settled = not fixed_point_update(g, active, work.q, work.z) >= tolerance
            if accelerated:
                for m in range(len(momentum.fresh)):
                    momentum.fresh[m], momentum.slope[m] = g[m], work.z[m] - work.q[m] if active[m] > 0.0 else 0.0
                settled = push(momentum, g, tolerance, 0.0)[1]
            if settled:
                break
