"""Reporting only the sources between two angles."""

from dataclasses import replace

import numpy as np

from sbl_experiments.locating.answer import Answer, Finder
from sbl_experiments.model.spaces import ANGLE_CONVENTION, Space
from sbl_experiments.support.errors import InputError

Sector = tuple[float, float]  # counter-clockwise from the first angle, in degrees; it may cross 0
# How many sources outside a sector are looked past.
_MOST_OUTSIDE = 6


def check_sector(sector: Sector, space: Space) -> None:
    """Stop if its ends are no angles of this array."""
    low, high = sector
    if space.broadside and not -90 <= low < high <= 90:
        raise InputError(f"`sector`: got {low:g} {high:g}; give the low end first, and mind that {ANGLE_CONVENTION}")
    if not (abs(low) <= 360 and abs(high) <= 360 and low != high):
        raise InputError(f"`sector`: got {low:g} {high:g}; give two azimuths, such as 0 180 or 300 60")


def lie_in(sector: Sector, angles_deg: np.ndarray) -> np.ndarray:
    """The ends count as inside."""
    return (angles_deg - sector[0] + 1e-6) % 360 <= ((sector[1] - sector[0]) % 360 or 360) + 2e-6


def within(sector: Sector, find: Finder, sources: int | None) -> Answer:
    """The sources in a sector, each under whichever of its aliases lies there.

    Those outside are fitted too and then left out. Confining the search instead would make them pile up at its edges.
    """
    best = _narrowed(find(sources), sector, sources)
    if sources is None:
        return best
    for extra in range(1, _MOST_OUTSIDE + 1):
        if _merit(best) == (sources, sources):
            break
        try:
            wider = find(sources + extra)
        except InputError:  # the method can fit no more
            break
        best = max(best, _narrowed(wider, sector, sources), key=_merit)
    if len(best.points) < sources:
        return best.noting(f"Only {len(best.points)} of the {sources} sources asked for lie in the sector.")
    return best


def _merit(answer: Answer) -> tuple[int, int]:
    return int(np.count_nonzero(~answer.doubted)), len(answer.points)


def _narrowed(answer: Answer, sector: Sector, most: int | None) -> Answer:
    points, aliases = answer.points.copy(), []
    for at, others in enumerate(answer.alias_points):
        places = np.vstack([points[at], others])
        first_inside = lie_in(sector, places[:, 0]).argmax()
        points[at] = places[first_inside]
        aliases.append(np.delete(places, first_inside, axis=0))
    inside, best_first = lie_in(sector, points[:, 0]), np.lexsort([-answer.powers, answer.doubted])
    narrowed = replace(answer, points=points, alias_points=aliases).only(best_first[inside[best_first]][:most])
    outside = ", ".join(f"{angle:.1f}" for angle in points[~inside & ~answer.doubted, 0])
    return narrowed.noting(f"Outside the sector, and left out: {outside}.") if outside else narrowed
