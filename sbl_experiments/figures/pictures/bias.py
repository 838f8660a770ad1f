"""Each source's mean signed error against the first swept key."""

import pandas as pd

from sbl_experiments.experiments.results import Results
from sbl_experiments.figures import names
from sbl_experiments.figures.curves import curve_sheet, curves_of, label_x, place_on_x
from sbl_experiments.figures.lines import draw_lines, finish_curves
from sbl_experiments.figures.panels import MAX_PANELS, footer, panels, shown_rows, unsettled
from sbl_experiments.figures.sheet import Sheet


def draw(results: Results, biases: pd.DataFrame) -> Sheet:
    """A panel for each source and each value of the later swept keys, all on one scale."""
    plot, sources = results.config.plot, sorted(set(biases["source"])) or [1]
    every = [(panel, source) for panel in panels(results, shown_rows(results), plot.curves) for source in sources]
    sheet, drawn = curve_sheet(results, min(len(every), MAX_PANELS), len(sources)), []
    sheet.share_y(len(sheet.panels))
    for index, (axes, (panel, source)) in enumerate(zip(sheet.panels, every, strict=False)):
        own = biases[biases["source"] == source].add_prefix("source ")
        panel = place_on_x(panel._replace(rows=panel.rows.join(own)))
        # The gross errors that leave the RMSE unsettled also rule the mean.
        doubtful = unsettled(panel.rows, results.task.metrics["rmse"])
        drawn.append(curves_of(results, panel, ["source bias", "source low", "source high"], -float("inf"), doubtful))
        axes.axhline(0, color="0.5", linewidth=0.7, zorder=1.6)
        draw_lines(axes, drawn[-1], plot)
        label_x(axes, results, panel)
        truths = panel.rows["source true_deg"].dropna().unique()
        name = f"Source at {names.value_text(truths[0])}°" if len(truths) == 1 else f"Source {source}"
        axes.set_title(", ".join(filter(None, [name, axes.get_title()])))
        if index % sheet.columns == 0:
            axes.set_ylabel("Bias (degrees)" if plot.y_label is None else names.typed(results, plot.y_label))
    if any(end is not None for end in plot.y_limits):
        sheet.panels[0].set_ylim(*plot.y_limits)
    note = footer(results, len(every), intervals=plot.bands, failures="are left out")
    return finish_curves(sheet, drawn, names.typed(results, results.config.title), note)
