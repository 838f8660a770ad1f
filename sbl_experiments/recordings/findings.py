"""What was found in a recording, and how a sector narrows it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from sbl_experiments.kernels import sky
from sbl_experiments.support.errors import InputError

# How many sources outside a sector are looked past.
_MOST_OUTSIDE = 6


@dataclass(frozen=True)
class Source:
    """NaN and None stand for what the data cannot say."""

    angle_deg: float
    std_deg: float
    power: float  # at one sensor, in the data's unit squared
    significant: bool | None
    aliases_deg: tuple[float, ...] = ()  # other angles that fit as well
    elevation_deg: float = math.nan  # a planar array's

    @property
    def all_angles(self) -> tuple[float, ...]:
        """The angle, then its aliases."""
        return (self.angle_deg, *self.aliases_deg)


@dataclass(frozen=True)
class Finding:
    """The sources in one stretch of a recording, and the spectrum over the reported angle. Silence has neither."""

    sources: tuple[Source, ...] = ()
    grid_deg: np.ndarray = field(default_factory=lambda: np.empty(0))
    spectrum: np.ndarray = field(default_factory=lambda: np.empty(0))
    outside_deg: tuple[float, ...] = ()  # significant sources that a sector left out

    def levels_db(self, range_db: float) -> np.ndarray:
        """The spectrum from its peak down, and no lower than `range_db` below."""
        return 10 * np.log10(np.maximum(self.spectrum / (self.spectrum.max() or 1), 10 ** (-range_db / 10)))


Finder = Callable[[int | None], Finding]  # from the number of sources, or None to count them


class Recording(Protocol):
    """Snapshots or audio, with the method that will search it."""

    length: int  # in snapshots or samples
    shortest: int  # the least length of a stretch
    rate_hz: float | None
    method: str
    description: str

    def finder(self, start: int, stop: int) -> Finder | None:
        """Read one stretch; None if it is silent."""


def sources_of(found: sky.Sources, power: float, aliases: list[np.ndarray]) -> tuple[Source, ...]:
    """`power` is the data's mean at one sensor, and `aliases` holds each source's other directions."""
    planar = found.directions.shape[1] == 2
    elevations = sky.elevations_of(found.directions) if planar else np.full(len(found.directions), np.nan)
    columns = sky.angles_of(found.directions), found.std_deg, found.shares * power, found.significant
    others = [tuple(sky.angles_of(directions).tolist()) for directions in aliases]
    return tuple(map(Source, *(column.tolist() for column in columns), others, elevations.tolist()))


def within(sector: tuple[float, float], find: Finder, sources: int | None) -> Finding:
    """The sources in a sector, each under whichever of its aliases lies there.

    Those outside are fitted too and then left out. Confining the search instead would make them pile up at its edges.
    """
    best = _narrowed(find(sources), sector, sources)
    for extra in range(1, _MOST_OUTSIDE + 1) if sources else ():
        assert sources
        if _merit(best) == (sources, sources):
            break
        try:
            wider = find(sources + extra)
        except InputError:  # the method can fit no more
            break
        best = max(best, _narrowed(wider, sector, sources), key=_merit)
    return best


def _merit(finding: Finding) -> tuple[int, int]:
    return sum(source.significant is not False for source in finding.sources), len(finding.sources)


def _narrowed(finding: Finding, sector: tuple[float, float], most: int | None) -> Finding:
    low, width = sector[0], (sector[1] - sector[0]) % 360 or 360
    inside, outside = [], []
    for source in sorted(finding.sources, key=lambda source: (source.significant is False, -source.power)):
        angle = next((angle for angle in source.all_angles if (angle - low + 1e-6) % 360 <= width + 2e-6), None)
        if angle is not None:
            others = tuple(other for other in source.all_angles if other != angle)
            elevation = source.elevation_deg if angle == source.angle_deg else math.nan
            inside.append(replace(source, angle_deg=angle, aliases_deg=others, elevation_deg=elevation))
        elif source.significant is not False:
            outside.append(source.angle_deg)
    return replace(finding, sources=tuple(inside[:most]), outside_deg=tuple(sorted(outside)))
