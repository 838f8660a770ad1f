"""A spectrum over one coordinate as a curve, and over two as a map, from plain arrays."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.lines import Line2D
from scipy.spatial import KDTree

from sbl_experiments.figures.lines import plain_log_ticks
from sbl_experiments.figures.style import HALO, Style

LABELS = {
    "angle": "Angle (degrees)",
    "azimuth": "Azimuth (degrees)",
    "elevation": "Elevation (degrees)",
    "range": "Range (wavelengths)",
}
TICKS = {"angle": np.arange(-90, 91, 45), "azimuth": np.arange(0, 361, 90)}
TRUTH: Style = {
    "marker": "o",
    "markersize": 9,
    "markerfacecolor": "none",
    "color": "black",
    "linestyle": "none",
    "path_effects": HALO,
}
ESTIMATE: Style = {
    "marker": "P",
    "markersize": 5,
    "markerfacecolor": "white",
    "markeredgewidth": 0.6,
    "color": "black",
    "linestyle": "none",
}
_FAR = 100  # times the median range
_COLUMNS, _ROWS = 240, 90


def levels_db(power: np.ndarray, range_db: float, reference: float | None = None) -> np.ndarray:
    """From `reference`, by default the peak, down to `range_db` below it."""
    relative = power / ((power.max() if reference is None else reference) or 1)
    return 10 * np.log10(np.maximum(relative, 10 ** (-range_db / 10)))


def draw_sky(
    axes: Axes, coordinates: Sequence[str], points: np.ndarray, level_db: np.ndarray, range_db: float, colours: str
) -> QuadMesh:
    """Paint each place with the level of the nearest of `points`, M x D, which need not form a lattice.

    `coordinates` names the columns, from `LABELS`. The map is over the first two, at its highest over any third.
    """
    ranged, ticks = coordinates[1] == "range", TICKS[coordinates[0]]
    x, y = points[:, 0], points[:, 1]
    if ranged:
        # A grid ends in points that are all but infinitely far. They are drawn at the top edge.
        near = y[y < _FAR * np.median(y)]
        low, high = np.log(np.quantile(near, 0.02) / 1.1), np.log(4 * near.max())
        y = np.log(y).clip(max=high)
    else:
        low, high = -90 if y.min() < -5 else 0, 90 if y.max() > 5 else 0
        low, high = (low, high) if low < high else (-5, 5)
    x_edges, y_edges = np.linspace(ticks[0], ticks[-1], _COLUMNS + 1), np.linspace(low, high, _ROWS + 1)
    across, up = np.meshgrid((x_edges[1:] + x_edges[:-1]) / 2, (y_edges[1:] + y_edges[:-1]) / 2)

    def embedded(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Where straight distances are fair ones: on the sphere, so that azimuth wraps and the zenith is one place."""
        if ranged:
            return np.stack([x / np.ptp(ticks), y / (high - low)], axis=-1)
        azimuth, elevation = np.radians(x), np.radians(y)
        return np.stack(
            [np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)], -1
        )

    places, place_of = np.unique(np.column_stack([x, y]), axis=0, return_inverse=True)
    highest = np.full(len(places), -np.inf)
    np.maximum.at(highest, place_of.ravel(), level_db)
    image = highest[KDTree(embedded(*places.T)).query(embedded(across, up))[1]]
    # A spike that is narrower than a pixel must not fall between two.
    pixels = np.digitize(places[:, 1], y_edges[1:-1]), np.digitize(places[:, 0], x_edges[1:-1])
    np.maximum.at(image, pixels, highest)
    y_edges = np.exp(y_edges) if ranged else y_edges
    mesh = axes.pcolormesh(x_edges, y_edges, image, cmap=colours, vmin=-range_db, vmax=0, rasterized=True)
    axes.set(xlabel=LABELS[coordinates[0]], ylabel=LABELS[coordinates[1]], xticks=ticks)
    axes.set(xlim=x_edges[[0, -1]], ylim=y_edges[[0, -1]])
    if ranged:
        axes.set_yscale("log")
        plain_log_ticks(axes.yaxis)
    else:
        axes.set_yticks(np.linspace(low, high, 4 if high - low == 90 else 5))
    axes.grid(False)
    return mesh


def mark(axes: Axes, points: np.ndarray, style: Style) -> Line2D:
    """Points, K x D, on a map. One beyond its edge, such as a very far source, is drawn at the edge."""
    return axes.plot(points[:, 0], points[:, 1].clip(*axes.get_ylim()), clip_on=False, in_layout=False, **style)[0]
