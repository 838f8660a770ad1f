"""Sparse iterative covariance-based estimation."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.beamformer import beam_power
from sbl_experiments.doa.methods.block_model import Posterior
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.evidence import NOISE_FLOOR, Shortcut, Workspace, evidence
from sbl_experiments.support.jit import kernel
from sbl_experiments.support.solver import Card, StepLimit, Tolerance

# Keeps R^-1 finite for noiseless data.
_LOADING = 1e-8


class Spice(Method):
    """Fit C = A diag(p) A^H + noise I to the sample covariance R, with no parameter to tune.

    With L >= N, minimise tr(C^-1 R) + tr(R^-1 C). With fewer snapshots R is singular, and the criterion is
    tr(R C^-1 R) + tr C. Both are convex, and p <- p sqrt(z / w) never raises them, where w is a^H R^-1 a or N. All
    sensors share one noise power (SPICE+).
    """

    card = Card(
        "Sparse iterative covariance-based estimation",
        "Stoica, Babu and Li, IEEE Trans. Signal Process. 59(2), 2011",
        reconstruction=True,
    )

    tolerance: Tolerance = 1e-3
    max_iter: StepLimit = 1000

    def locate(self, data: Data, problem: Problem) -> Found:
        fit = self.fit_powers(data, problem)
        return Found.at_peaks(fit.g, problem, fit.steps)

    def fit_powers(self, data: Data, problem: Problem) -> Posterior:
        """The powers and the noise when the iteration stops."""
        dictionary, sensors = problem.dictionary, problem.dictionary.sensors
        if problem.snapshots >= sensors:
            y = data.y[:, 0]
            whitener = np.linalg.inv(np.linalg.cholesky(data.covariance + _LOADING * np.eye(sensors))).conj()
            weights = beam_power(whitener, dictionary, 1.0)[:, 0, : dictionary.points]
            noise_weights = np.square(whitener.view(float)).sum(axis=(1, 2, 3))
        else:
            y = np.ascontiguousarray(data.covariance[:, 0].mT)
            weights, noise_weights = (
                np.full((len(y), dictionary.points), float(sensors)),
                np.full(len(y), float(sensors)),
            )
        fit = Posterior.start(data.y, dictionary)
        work = dictionary.workspace(y.shape[1]), dictionary.shortcut(y)
        _iterate(y, 1 / weights, 1 / noise_weights, *work, dictionary.tables[0], self.tolerance, self.max_iter, fit)
        return fit


@kernel
def _iterate(
    y: np.ndarray,
    gains: np.ndarray,
    noise_gains: np.ndarray,
    work: Workspace,
    shortcut: Shortcut | None,
    table: np.ndarray,
    tolerance: float,
    max_iter: int,
    fit: Posterior,
) -> None:
    for trial in range(len(y)):
        p, gain = fit.g[trial], gains[trial]
        for _ in range(max_iter):
            fit.steps[trial] += 1
            _, energy = evidence(work, table, p, fit.noise[trial], y[trial], shortcut, trial)
            fit.noise[trial] = max(fit.noise[trial] * np.sqrt(energy * noise_gains[trial]), NOISE_FLOOR)
            change = size = 0.0
            for m in range(len(gain)):
                updated = p[m] * np.sqrt(abs(work.z[m] * gain[m]))
                change += abs(updated - p[m])
                size += updated
                p[m] = updated
            if not change > tolerance * size:
                break
