"""A metric over the first two swept keys, with a panel for each method and each value of any further key."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import MaxNLocator

from sbl_experiments.experiments.plot import Limits, reaches_zero
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Metric
from sbl_experiments.figures import names
from sbl_experiments.figures.curves import label_x, place_on_x
from sbl_experiments.figures.lines import failure_style, flag_entries, unsettled_style
from sbl_experiments.figures.panels import MAX_PANELS, Panel, footer, panels, shown_labels, shown_rows, unsettled
from sbl_experiments.figures.sheet import Sheet, near_square
from sbl_experiments.figures.style import HALO, colour_map


def draw(results: Results) -> Sheet:
    """A metric's panels share one scale of colours."""
    plot, rows, y_key = results.config.plot, shown_rows(results), list(results.config.sweep)[1]
    metrics = [results.task.metrics[name] for name in plotted_metrics(results.config)]
    every = [(label, panel) for panel in panels(results, rows, together=y_key) for label in shown_labels(results)]
    maps = every[:MAX_PANELS]
    columns = near_square(len(maps))
    sheet = Sheet(plot, len(maps) * len(metrics), columns, (2.9 + 1.0 / columns, 2.8), least_in=1.6)
    notes = []
    for number, metric in enumerate(metrics):
        own = sheet.panels[number * len(maps) : (number + 1) * len(maps)]
        norm = _norm(metric, rows, (None, None) if number else plot.y_limits, plot.log_y)
        for axes, (label, panel) in zip(own, maps, strict=True):
            placed = place_on_x(panel._replace(rows=panel.rows[panel.rows["method"] == label]))
            mesh = _draw_map(axes, results, placed, y_key, metric, norm)
            axes.set_title(", ".join(filter(None, [names.method_name(results, label), axes.get_title()])))
        title = metric.label if number or plot.y_label is None else names.typed(results, plot.y_label)
        sheet.colorbar(mesh, ax=own, label=title, aspect=25, pad=0.02)
        notes += ["The line is where the rate crosses one half."] if metric.kind == "rate" else []
    sheet.label_edges(sheet.panels[0].get_xlabel(), names.axis_label(results, y_key))
    doubtful = any(unsettled(rows, metric).any() for metric in metrics)
    entries = flag_entries(plot, doubtful, rows["failures"].any())
    return sheet.finish(
        names.typed(results, results.config.title), footer(results, len(every), notes), entries, "below"
    )


def _norm(metric: Metric, rows: pd.DataFrame, limits: Limits, log: bool | None) -> Normalize:
    values = rows[metric.column].clip(lower=metric.floor)
    positive = values[values > 0]
    if len(positive) and (metric.kind != "rate" and not reaches_zero(limits) if log is None else log):
        kind, ends = LogNorm, (positive.min(), positive.max())
    else:
        kind, ends = Normalize, (0, 1 if metric.kind == "rate" or not len(positive) else positive.max())  # type: ignore[assignment]
    low, high = sorted(own if end is None else end for end, own in zip(limits, ends, strict=True))
    return kind(low, high)


def _draw_map(axes: Axes, results: Results, panel: Panel, y_key: str, metric: Metric, norm: Normalize) -> QuadMesh:
    plot, up = results.config.plot, place_on_x(Panel(panel.rows, y_key, {})).rows
    rows = panel.rows.assign(y=up["x"])
    table = rows.pivot(index="y", columns="x", values=metric.column).astype(float).clip(lower=metric.floor)
    x, y = table.columns.to_numpy(float), table.index.to_numpy(float)
    x_edges = np.exp(_edges(np.log(x))) if plot.log_x and x[0] > 0 else _edges(x)
    values = np.ma.masked_invalid(table.to_numpy().clip(norm.vmin, norm.vmax))
    mesh = axes.pcolormesh(x_edges, _edges(y), values, cmap=colour_map(plot, "viridis_r"), norm=norm, rasterized=True)
    if values.mask.any():
        axes.patch.set(hatch="////", edgecolor="0.75")
    if metric.kind == "rate" and min(table.shape) > 1 and table.min(axis=None) < 0.5 < table.max(axis=None):
        axes.contour(x, y, table, [0.5], colors="black", linewidths=0.9).set_path_effects(HALO)
    for flagged, style in ((unsettled(rows, metric), unsettled_style()), (rows["failures"] > 0, failure_style(plot))):
        if flagged.any():
            axes.plot(rows["x"][flagged], rows["y"][flagged], path_effects=HALO, **style)
    label_x(axes, results, panel)
    if not up[y_key].equals(up["x"]) or len(y) <= 8:
        axes.set_yticks(y, [names.value_text(value) for value in up[y_key].unique()])
    else:
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=bool((y % 1 == 0).all()), steps=[1, 2, 5, 10]))
    axes.grid(False)
    return mesh


def _edges(centres: np.ndarray) -> np.ndarray:
    if len(centres) == 1:
        return centres + np.array([-0.5, 0.5])
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])
