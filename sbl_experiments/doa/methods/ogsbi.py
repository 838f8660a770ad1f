"""Off-grid sparse Bayesian inference."""

import numpy as np
from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.methods.off_grid import Fit, OffGridSolver, principal_rows
from sbl_experiments.doa.needs import LINE
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import Workspace, em_noise
from sbl_experiments.kernels.offsets import Offsets, offset_evidence, place, update_shifts
from sbl_experiments.kernels.peaks import find_peaks
from sbl_experiments.support.jit import inline, kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

# The shape and the rate of the Gamma prior on the noise precision.
_NOISE_PRIOR = 1e-4


class Ogsbi(OffGridSolver):
    """EM for X = (A + D diag(b)) S + noise, with an exponential prior of rate rho on each variance and abs(b) at most
    half a cell. For T columns and e = g + g^2 (z - q), the update is g <- 2 e / (1 + sqrt(1 + 4 rho e / T)).

    The authors give offsets to the K largest variances, which may all belong to one source; we give them to the K
    highest peaks. The start is that of `bsbl`.
    """

    card = Card(
        "Off-grid sparse Bayesian inference",
        "Yang, Xie and Zhang, IEEE Trans. Signal Process. 61(1), 2013",
        needs=(LINE,),
    )

    rho: float = Field(0.01, ge=0, le=1e6)
    """The rate of the exponential prior on each variance, for data of unit mean power."""
    svd: bool = True
    """First reduce the data to its K strongest singular vectors (OGSBI-SVD)."""
    tolerance: Tolerance = 1e-4
    max_iter: StepLimit = 5000

    def locate(self, data: Data, problem: Problem) -> Found:
        dictionary = problem.dictionary
        y = principal_rows(data.y[:, 0], problem.sources) if self.svd else data.y[:, 0]
        columns = y.shape[1] if self.svd else problem.snapshots
        fit = Fit.start(y, dictionary)
        work, offsets = dictionary.workspace(y.shape[1]), self.offsets(problem)
        _iterate(y, columns, work, dictionary.tables[0], offsets, self.rho, self.tolerance, self.max_iter, fit)
        return self.read_offsets(fit, problem)


@inline
def _update_variances(g: np.ndarray, q: np.ndarray, z: np.ndarray, rate: float) -> float:
    """Returns the relative l2 change."""
    change = size = 0.0
    for m in range(len(g)):
        moment = abs(g[m] + g[m] * g[m] * (z[m] - q[m]))
        updated = 2 * moment / (1 + np.sqrt(1 + 4 * rate * moment))
        change += (updated - g[m]) ** 2
        size += g[m] ** 2
        g[m] = updated
    return np.sqrt(change / size)


@kernel
def _iterate(
    y: np.ndarray,
    columns: int,
    work: Workspace,
    table: np.ndarray,
    offsets: Offsets,
    rho: float,
    tolerance: float,
    max_iter: int,
    fit: Fit,
) -> None:
    sensors = offsets.atoms.shape[1]
    entries = sensors * columns
    for trial in range(len(y)):
        g, shifts = fit.g[trial], fit.shifts[trial]
        for _ in range(max_iter):
            fit.steps[trial] += 1
            noise = fit.noise[trial]
            find_peaks(g, offsets.neighbours, offsets.cells)
            place(offsets, g, shifts)
            trace, energy = offset_evidence(offsets, work, table, g, noise, y[trial])
            update_shifts(offsets, offsets.columns, noise, shifts)
            misfit = entries * em_noise(noise, trace, energy, sensors)
            fit.noise[trial] = (misfit + _NOISE_PRIOR) / (entries - 1 + _NOISE_PRIOR)
            if not _update_variances(g, work.q, work.z, rho / columns) >= tolerance:
                break
