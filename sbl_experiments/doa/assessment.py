"""What the data say about any method's angles: powers, noise, standard deviations and significance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbl_experiments.doa.aliases import aliases
from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.problem import Problem
from sbl_experiments.kernels.refine import fit_waves
from sbl_experiments.model.bounds import fisher_information, in_units, variances_from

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

    _found: Found
    _data: Data
    _problem: Problem
    _batch: bool

    def __repr__(self) -> str:
        return f"Estimate(angles_deg={np.array2string(self.angles_deg, precision=3, separator=', ')})"

    @property
    def angles_deg(self) -> np.ndarray:
        """K angles, sorted: from broadside on a line along x, and otherwise azimuths in [0, 360)."""
        return self._shaped(self._found.angles_deg)

    @property
    def elevations_deg(self) -> np.ndarray | None:
        """K elevations, in the order of the angles; None where they were not looked for."""
        return self._shaped(self._found.points[..., 1]) if self._problem.dictionary.space.elevation else None

    @property
    def ranges(self) -> np.ndarray | None:
        """K distances from the origin, in the positions' unit; None unless `near_field`."""
        return self._shaped(self._found.points[..., -1]) if self._problem.dictionary.space.near else None

    @property
    def points(self) -> np.ndarray:
        """K rows of the angle, and then the elevation and the range where there are any."""
        return self._shaped(self._found.points)

    @property
    def grid_points(self) -> np.ndarray:
        """The M points of `spectrum`, as rows like those of `points`."""
        return self._problem.dictionary.grid.points.copy()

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
        return self.grid_points[:, 0]

    @property
    def spectrum(self) -> np.ndarray | None:
        """The method's spatial spectrum, in its own unit; None if it has none."""
        return None if self._found.spectrum is None else self._shaped(self._found.spectrum)

    @property
    def powers(self) -> np.ndarray:
        """K source powers at one sensor, in the data's unit squared."""
        return self._shaped(np.diagonal(self._fit[0], 0, 1, 2).real * self._data.power[:, None])

    @property
    def noise_variance(self) -> np.ndarray:
        """The residual power at one sensor."""
        return self._shaped(self._fit[1] * self._data.power)

    @cached_property
    def std_deg(self) -> np.ndarray:
        """K standard deviations: the method's own, or else the stochastic bound at the fit. Infinite at endfire.

        An angle that lies on the grid also has the variance of rounding to it.
        """
        if self._found.std_deg is not None:
            return self._shaped(self._found.std_deg)
        points, space = self._found.points, self._problem.dictionary.space
        if not self._can_fit:
            return self._shaped(np.full(points.shape[:2], np.nan if points.size else 0.0))
        return self._shaped(
            np.sqrt(self._variances[..., 0]) / (np.cos(np.radians(points[..., 1])) if space.angles > 1 else 1)
        )

    @cached_property
    def _variances(self) -> np.ndarray:
        """trials x K x D, as `place_variances` gives them."""
        covariance, noise = self._fit
        points, dictionary = self._found.points, self._problem.dictionary
        manifold, relative = dictionary.manifold, covariance / np.maximum(noise, _RESIDUAL_FLOOR**2)[:, None, None]
        information = self._problem.snapshots * fisher_information(
            manifold.response(points), manifold.jacobian(points), relative[:, None], 1.0, "stochastic"
        )
        # A coordinate about which the data say nothing must not spoil the others.
        blind = np.diagonal(information, 0, 1, 2) <= 0
        variances = variances_from(information + blind[:, None] * np.eye(blind.shape[1]))
        variances = in_units(manifold, points, np.where(blind | np.isnan(variances), np.inf, variances))
        on_grid = np.isin(points[..., 0], dictionary.grid.points[:, 0])[..., None]
        variances[..., : dictionary.space.angles] += on_grid * dictionary.step_deg**2 / 12
        return variances

    @cached_property
    def significant(self) -> np.ndarray:
        """K flags: False for a source that the data do not need.

        The source whose removal costs least, once the others are refitted, is dropped while an F test, allowing for
        the search over angles, finds that cost no more than noise would explain.
        """
        from scipy.optimize import linear_sum_assignment

        keep = np.full(self._found.angles_deg.shape, not self._can_fit)
        for trial, waves in enumerate(
            self._problem.dictionary.space.waves(self._found.points) if self._can_fit else ()
        ):
            # A refit may slide a false source onto a true one, so what is left goes to the nearest of the angles.
            needed = self._needed_waves(trial, waves)
            keep[trial, linear_sum_assignment(np.sum((needed[:, None] - waves) ** 2, axis=2))[1]] = True
        return self._shaped(keep)

    @property
    def aliases_deg(self) -> list:
        """For each source, an array of the other angles that fit as well."""
        found = [[others[:, 0] for others in trial] for trial in self._aliases]
        return found if self._batch else found[0]

    @property
    def alias_points(self) -> list:
        """For each source, its aliases as rows like those of `points`."""
        return self._aliases if self._batch else self._aliases[0]

    @cached_property
    def _aliases(self) -> list[list[np.ndarray]]:
        trials = zip(self._found.points, np.atleast_2d(self.std_deg), strict=True)
        return [[aliases(self._problem.dictionary, *source) for source in zip(*trial, strict=True)] for trial in trials]

    @property
    def _can_fit(self) -> bool:
        return 0 < self._problem.sources < self._problem.dictionary.sensors

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray]:
        """The amplitudes' sample covariance, less what the noise adds to it, and the noise, for data of unit power."""
        dictionary, sources = self._problem.dictionary, self._problem.sources
        if not self._can_fit:
            return np.full((len(self._data), sources, sources), np.nan), np.full(
                len(self._data), np.nan if sources else 1.0
            )
        a = dictionary.manifold.response(self._found.points)[:, 0]
        unmix = np.linalg.pinv(a, rcond=1e-8)
        amplitudes = unmix @ self._data.y[:, 0].mT
        residual = np.sum(np.abs(self._data.y[:, 0].mT - a @ amplitudes) ** 2, axis=(1, 2))
        # A coordinate is one real unknown, against 2L for its amplitudes.
        per_angle = 0.5 * dictionary.space.dimensions / self._problem.snapshots
        noise = residual / max(dictionary.sensors - sources * (1 + per_angle), per_angle)
        excess = amplitudes @ amplitudes.conj().mT - noise[:, None, None] * (unmix @ unmix.conj().mT)
        values, vectors = np.linalg.eigh(excess)
        return vectors * np.maximum(values, 0)[:, None] @ vectors.conj().mT, noise

    def _needed_waves(self, trial: int, waves: np.ndarray) -> np.ndarray:
        from scipy.special import fdtrc

        dictionary, snapshots = self._problem.dictionary, self._problem.snapshots
        looks = max(1.0, 8 * dictionary.aperture) ** dictionary.space.dimensions
        waves, residual = self._best_refit(trial, waves[None])
        while count := len(waves):
            fewer, without = self._best_refit(trial, np.array([np.delete(waves, k, 0) for k in range(count)]))
            gained, left = 2 * snapshots + 1, max(1, 2 * snapshots * (dictionary.sensors - count) - count)
            if looks * fdtrc(gained, left, max(without / residual - 1, 0) * left / gained) < _FALSE_ALARM:
                break
            waves, residual = fewer, without
        return waves

    def _best_refit(self, trial: int, starts: np.ndarray) -> tuple[np.ndarray, float]:
        """The angles and the residual of the best least-squares fit from any of these starts."""
        dictionary = self._problem.dictionary
        if not starts.shape[1]:
            return starts[0], dictionary.sensors
        y = np.repeat(self._data.y[trial][None], len(starts), axis=0)
        waves, residuals = fit_waves(y, dictionary.geometry, starts)
        return waves[residuals.argmin()], max(residuals.min(), _RESIDUAL_FLOOR * dictionary.sensors)

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values if self._batch else values[0]
