"""What the data say about any method's angles: powers, noise, standard deviations and significance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbl_experiments.doa.problem import Problem
from sbl_experiments.doa.solver import Directions
from sbl_experiments.kernels.refine import fit_angles
from sbl_experiments.model import arrays
from sbl_experiments.model.bounds import fisher_information, variances_from

# The chance that noise alone passes for a source, roughly.
_FALSE_ALARM = 1e-3
# A residual below this share of the data's power is rounding.
_RESIDUAL_FLOOR = 1e-11


@dataclass(frozen=True, repr=False)
class Estimate:
    """The result of `estimate`. Shapes are for one trial; a batch adds a leading axis.

    Powers, noise, standard deviations and significance come from a least-squares fit at the angles, worked out on first
    use. That fit needs fewer sources than sensors; otherwise they are NaN, and no source is ruled out.
    """

    _found: Directions
    _y: np.ndarray
    _data_power: np.ndarray
    _problem: Problem
    _batch: bool

    def __repr__(self) -> str:
        return f"Estimate(angles_deg={np.array2string(self.angles_deg, precision=3, separator=', ')})"

    @property
    def angles_deg(self) -> np.ndarray:
        """K angles from broadside, sorted."""
        return self._shaped(self._found.angles_deg)

    @property
    def resolved(self) -> np.ndarray:
        """False if the method found fewer than K peaks, and the next best cells were filled in."""
        return self._shaped(self._found.resolved)

    @property
    def iterations(self) -> np.ndarray:
        """0 for a method that does not iterate."""
        return self._shaped(self._found.iterations)

    @property
    def grid_deg(self) -> np.ndarray:
        """The M angles of `spectrum`."""
        return self._problem.line.grid_deg.copy()

    @property
    def spectrum(self) -> np.ndarray | None:
        """The method's spatial spectrum, in its own unit; None if it has none."""
        return None if self._found.spectrum is None else self._shaped(self._found.spectrum)

    @property
    def powers(self) -> np.ndarray:
        """K source powers at one sensor, in the data's unit squared."""
        return self._shaped(np.diagonal(self._fit[0], 0, 1, 2).real * self._data_power[:, None])

    @property
    def noise_variance(self) -> np.ndarray:
        """The residual power at one sensor."""
        return self._shaped(self._fit[1] * self._data_power)

    @cached_property
    def std_deg(self) -> np.ndarray:
        """K standard deviations: the method's own, or else the stochastic bound at the fit. Infinite at endfire.

        An angle that lies on the grid also has the variance of rounding to it.
        """
        if self._found.std_deg is not None:
            return self._shaped(self._found.std_deg)
        covariance, noise = self._fit
        angles, problem = self._found.angles_deg, self._problem
        if not self._can_fit:
            return self._shaped(np.full(angles.shape, np.nan if angles.size else 0.0))
        positions = problem.line.positions
        relative = covariance / np.maximum(noise, _RESIDUAL_FLOOR**2)[:, None, None]
        information = fisher_information(positions, angles, relative, 1.0, problem.snapshots, "stochastic")
        # An angle about which the data say nothing must not spoil the others.
        blind = np.diagonal(information, 0, 1, 2) <= 0
        variances = variances_from(information + blind[:, None] * np.eye(problem.sources))
        variances += np.isin(angles, problem.line.grid_deg) * problem.line.grid_step_deg**2 / 12
        return self._shaped(np.where(blind | np.isnan(variances), np.inf, np.sqrt(variances)))

    @cached_property
    def significant(self) -> np.ndarray:
        """K flags: False for a source that the data do not need.

        The source whose removal costs least, once the others are refitted, is dropped while an F test, allowing for
        the search over angles, finds that cost no more than noise would explain.
        """
        from scipy.optimize import linear_sum_assignment

        keep = np.full(self._found.angles_deg.shape, not self._can_fit)
        for trial, angles in enumerate(self._found.angles_deg if self._can_fit else ()):
            # A refit may slide a false source onto a true one, so what is left goes to the nearest of the angles.
            needed = self._needed_angles(trial, angles)
            keep[trial, linear_sum_assignment(np.subtract.outer(needed, angles) ** 2)[1]] = True
        return self._shaped(keep)

    @property
    def aliases_deg(self) -> list:
        """For each source, an array of the other angles that fit as well."""
        positions = self._problem.line.positions
        trials = zip(self._found.angles_deg, np.atleast_2d(self.std_deg), strict=True)
        found = [[arrays.aliases(positions, *source) for source in zip(*trial, strict=True)] for trial in trials]
        return found if self._batch else found[0]

    @property
    def _can_fit(self) -> bool:
        return 0 < self._problem.sources < self._problem.line.sensors

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray]:
        """The amplitudes' sample covariance, less what the noise adds to it, and the noise, for data of unit power."""
        line, sources = self._problem.line, self._problem.sources
        if not self._can_fit:
            return np.full((len(self._y), sources, sources), np.nan), np.full(len(self._y), np.nan if sources else 1.0)
        a = arrays.steering(line.positions, self._found.angles_deg)
        unmix = np.linalg.pinv(a, rcond=1e-8)
        amplitudes = unmix @ self._y.mT
        residual = np.sum(np.abs(self._y.mT - a @ amplitudes) ** 2, axis=(1, 2))
        per_angle = 0.5 / self._problem.snapshots  # an angle is one real unknown, against 2L for its amplitudes
        noise = residual / max(line.sensors - sources * (1 + per_angle), per_angle)
        excess = amplitudes @ amplitudes.conj().mT - noise[:, None, None] * (unmix @ unmix.conj().mT)
        values, vectors = np.linalg.eigh(excess)
        return vectors * np.maximum(values, 0)[:, None] @ vectors.conj().mT, noise

    def _needed_angles(self, trial: int, angles: np.ndarray) -> np.ndarray:
        from scipy.special import fdtrc

        line, snapshots = self._problem.line, self._problem.snapshots
        looks = max(1.0, 8 * line.aperture)
        angles, residual = self._best_refit(trial, angles[None])
        while count := len(angles):
            fewer, without = self._best_refit(trial, np.array([np.delete(angles, k) for k in range(count)]))
            gained, left = 2 * snapshots + 1, max(1, 2 * snapshots * (line.sensors - count) - count)
            if looks * fdtrc(gained, left, max(without / residual - 1, 0) * left / gained) < _FALSE_ALARM:
                break
            angles, residual = fewer, without
        return angles

    def _best_refit(self, trial: int, starts: np.ndarray) -> tuple[np.ndarray, float]:
        """The angles and the residual of the best least-squares fit from any of these starts."""
        line = self._problem.line
        if not starts.shape[1]:
            return starts[0], line.sensors
        y = np.repeat(self._y[trial][None, None], len(starts), axis=0)
        angles, residuals = fit_angles(y, line.positions[None], starts, 180.0)
        return angles[residuals.argmin()], max(residuals.min(), _RESIDUAL_FLOOR * line.sensors)

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values if self._batch else values[0]
