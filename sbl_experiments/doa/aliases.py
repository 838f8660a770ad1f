"""The other places of a source that fit the data as well."""

import numpy as np

from sbl_experiments.doa.problem import Dictionary
from sbl_experiments.kernels.refine import fit_waves

_CELLS_A_BEAM = 4
# On that grid, the cell nearest a perfect alias has more than this likeness.
_CANDIDATE = 0.6


def aliases(dictionary: Dictionary, point: np.ndarray, std_deg: float = 0.0, least: float = 0.999) -> np.ndarray:
    """The points, as rows, whose beams pass at least `least` of this one's amplitude, as a root mean square over the
    bins. The mirror image in the array's line or plane is one of them.

    An alias that falls beyond endfire or the horizon, by no more than the point's error may explain, is reported there.
    """
    scan, space = dictionary.resolving(_CELLS_A_BEAM), dictionary.space
    own, wave, full = scan.manifold.response(point[None]).mT, space.waves(point), scan.bins * scan.sensors
    heights = np.sum(np.abs(own.conj() @ scan.steering) ** 2, axis=(0, 1)) / (full * scan.sensors)
    cells = np.flatnonzero((heights >= heights[scan.grid.neighbours].max(axis=1)) & (heights > _CANDIDATE**2))
    tops, residuals = fit_waves(np.repeat(own[None], len(cells), 0), scan.geometry, scan.grid.waves[cells, None])
    tops, loss = tops[:, 0], residuals / full
    error = np.radians(np.fmin(std_deg, 90)) * np.sqrt(max(1 - wave[0] ** 2 * (space.axes == 1), 0))
    beyond = (0.01 + min(3 * error, 0.5 / scan.aperture)) * scan.geometry.turns.min() * scan.in_frame[:, 0].std()
    at_rim = (not space.shell) & (np.sum(tops[:, :3] ** 2, axis=1) > 1 - 1e-9)
    kept = wave[None]
    for top in tops[(loss <= 1 - least**2) | (at_rim & (loss <= 1 - np.exp(-(beyond**2))))]:
        if np.linalg.norm((kept - top)[:, :3], axis=1).min() * scan.aperture > 0.5:
            kept = np.vstack([kept, top])
    points = np.vstack([point, space.points(kept[1:])])
    if space.has_mirror:
        images = space.mirrored(points)
        points = np.vstack([points, images[space.distance(points, images) > 1e-3]])
    return points[1:][np.argsort(points[1:, 0])]
