"""Snapshots to findings, on a line or a plane."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from sbl_experiments.kernels.sky import aperture
from sbl_experiments.recordings.findings import Finder, Finding, Source, sources_of
from sbl_experiments.recordings.geometry import Geometry
from sbl_experiments.recordings.snapshots import Snapshots
from sbl_experiments.registry import METHODS
from sbl_experiments.support.errors import InputError, unknown

DEFAULT_METHOD = "sbl-gridless"


class Narrowband:
    """A `Recording` of snapshots."""

    shortest = 1

    def __init__(self, snapshots: Snapshots, geometry: Geometry, method: str | None, rate_hz: float | None) -> None:
        self.length, self.description, self.rate_hz = snapshots.length, snapshots.description, rate_hz
        self.method = (method or DEFAULT_METHOD).lower()
        self._snapshots, self._positions = snapshots, geometry.positions / geometry.wavelength
        if self.method in ("onset", *METHODS["wideband"]) and self.method not in METHODS["doa"]:
            raise InputError(
                f"{self.method} is a wideband method, for audio without --frequency-hz; see `sblx methods`"
            )
        if self.method not in METHODS["doa"]:
            raise InputError(unknown("method", method, METHODS["doa"]))

    def finder(self, start: int, stop: int) -> Finder | None:
        """Read these snapshots; None if all are zero."""
        x = self._snapshots.read(start, stop)
        if not (x[:, :100].any() or x.any()):
            return None
        find = partial(self._on_line, x) if self._positions.shape[1] == 1 else self._on_plane(x)
        return find if self._snapshots.count_known else lambda sources: _without_statistics(find(sources))

    def _on_line(self, x: np.ndarray, sources: int | None) -> Finding:
        from sbl_experiments.doa.estimate import estimate

        # Halve the grid's step until a beam spans several cells.
        step = 0.5 ** np.clip(math.ceil(math.log2(aperture(self._positions) / 20)), 0, 7)
        run = partial(estimate, x, positions=self._positions[:, 0], grid_step_deg=step)
        found = run(sources, method=self.method)
        spectrum = run(1, method="beamformer").spectrum if found.spectrum is None else found.spectrum
        assert spectrum is not None
        columns = [column.tolist() for column in (found.angles_deg, found.std_deg, found.powers, found.significant)]
        aliases = [tuple(angles.tolist()) for angles in found.aliases_deg]
        return Finding(tuple(map(Source, *columns, aliases)), found.grid_deg, spectrum)

    def _on_plane(self, x: np.ndarray) -> Finder:
        from sbl_experiments.doa import planar

        if self.method not in planar.METHODS:
            raise InputError(f"{self.method} is written for a line; on a plane, choose {', '.join(planar.METHODS)}")
        with np.errstate(all="ignore"):
            covariance = x @ x.conj().T / x.shape[1]
        if not 1e-250 < (power := np.diagonal(covariance).real.mean()) < 1e250:
            raise InputError(f"the data have values near {np.abs(x).max():.0e}, too far from 1 to square; rescale them")
        array = planar.Planar(covariance, x.shape[1], self._positions)

        def find(sources: int | None) -> Finding:
            found, spectrum = array.estimate(self.method, sources)
            aliases = [array.sky.aliases(self._positions[None], direction, 0.999) for direction in found.directions]
            return Finding(sources_of(found, power, aliases), array.sky.grid_deg, array.sky.profile(spectrum))

        return find


def _without_statistics(finding: Finding) -> Finding:
    sources = tuple(replace(source, std_deg=math.nan, significant=None) for source in finding.sources)
    return replace(finding, sources=sources)
