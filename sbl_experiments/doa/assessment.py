"""`Estimate`: any method's answer, with what the data say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbl_experiments.doa.aliases import aliases
from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.problem import Problem
from sbl_experiments.doa.robust.account import Account, Verdict, accounts
from sbl_experiments.doa.robust.notes import DECIBELS_A_NEPER, notes
from sbl_experiments.kernels.flawed import GAIN, PHASE


@dataclass(frozen=True, repr=False)
class Estimate:
    """The result of `estimate`. Shapes are for one trial; a batch adds a leading axis, or gives a list.

    Whatever the method, its points are assessed by the fit of `sbl-robust`, which is worked out on first use.
    """

    _found: Found
    _data: Data
    _problem: Problem
    _batch: bool
    _channels: Sequence[int]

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
        powers = [account.powers(points) for account, points in zip(self._accounts, self._found.points, strict=True)]
        return self._shaped(np.array(powers) * self._data.power[:, None])

    @property
    def noise_variance(self) -> np.ndarray:
        """The mean over the sensors."""
        return self._shaped(np.array([account.noise for account in self._accounts]) * self._data.power)

    @property
    def std_deg(self) -> np.ndarray:
        """K standard deviations of `angles_deg`. They allow for the array's flaws, and for the method's distance from
        the best fit. Infinite where the data say nothing."""
        return self.point_std[..., 0]

    @property
    def point_std(self) -> np.ndarray:
        """The standard deviations of all of `points`: the angle's, then the elevation's and the range's."""
        return self._shaped(np.array([verdict.deviations for verdict in self._verdicts]))

    @property
    def significant(self) -> np.ndarray:
        """K flags: False for a source that the data do not need or do not place, and for all unless `plausible`."""
        return self._shaped(np.array([verdict.significant for verdict in self._verdicts]))

    @property
    def fit(self) -> np.ndarray:
        """From 0 to 1: the share of the data's structure that point sources explain, on the array as described."""
        return self._shaped(np.array([account.share for account in self._accounts]))

    @property
    def plausible(self) -> np.ndarray:
        """False if the data cannot have come from the array as described. `notes` then name the likely causes."""
        return self._shaped(np.array([account.plausible for account in self._accounts]))

    @property
    def gain_error_db(self) -> np.ndarray:
        """The spread of the channels' gains, as learned."""
        return self._shaped(DECIBELS_A_NEPER * np.array([account.fit.error(GAIN) for account in self._accounts]))

    @property
    def phase_error_deg(self) -> np.ndarray:
        """The spread of the channels' phases about the model's, as learned."""
        return self._shaped(np.degrees([account.fit.error(PHASE) for account in self._accounts]))

    @property
    def ignored_channels(self) -> list:
        """Those that the fit left out, as dead or as copies of another."""
        found = [sorted({self._channels[row] for row in (*one.dead, *one.copies[:, 0])}) for one in self._accounts]
        return found if self._batch else found[0]

    @property
    def notes(self) -> tuple:
        """Sentences on what was found wrong with the array or the data; none if all is well."""
        found = tuple(tuple(notes(account, self._problem.sources, self._channels)) for account in self._accounts)
        return found if self._batch else found[0]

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
    def _accounts(self) -> list[Account]:
        return accounts(self._data, self._problem)

    @cached_property
    def _verdicts(self) -> list[Verdict]:
        return [account.judge(points) for account, points in zip(self._accounts, self._found.points, strict=True)]

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values if self._batch else values[0]
