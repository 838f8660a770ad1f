"""Snapshots to findings, on a line or a plane."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from sbl_experiments.recordings.findings import Finder, Finding, Source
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
        find = partial(self._find, x)
        return find if self._snapshots.count_known else lambda sources: _without_statistics(find(sources))

    def _find(self, x: np.ndarray, sources: int | None) -> Finding:
        from sbl_experiments.doa.estimate import estimate

        run = partial(estimate, x, positions=self._positions)
        found = run(sources, method=self.method)
        spectrum = run(1, method="beamformer").spectrum if found.spectrum is None else found.spectrum
        assert spectrum is not None
        columns = [column.tolist() for column in (found.angles_deg, found.std_deg, found.powers, found.significant)]
        aliases = [tuple(angles.tolist()) for angles in found.aliases_deg]
        elevations = np.full(len(aliases), np.nan) if found.elevations_deg is None else found.elevations_deg
        grid_deg, cells = np.unique(
            np.round(found.grid_deg / 5) * 5 % 360 if self._positions.shape[1] > 1 else found.grid_deg,
            return_inverse=True,
        )
        profile = np.zeros(len(grid_deg))
        np.maximum.at(profile, cells, spectrum)
        return Finding(tuple(map(Source, *columns, aliases, elevations.tolist())), grid_deg, profile)


def _without_statistics(finding: Finding) -> Finding:
    sources = tuple(replace(source, std_deg=math.nan, significant=None) for source in finding.sources)
    return replace(finding, sources=sources)
