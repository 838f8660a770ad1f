"""From each cell's trials to its row of the summary."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sbl_experiments.experiments.plan import Cell
from sbl_experiments.experiments.store import answered
from sbl_experiments.experiments.tasks.base import Task


def summarise(task: Task, cell: Cell, table: pa.Table, asked: int, plotted: tuple[str, ...]) -> dict[str, Any]:
    """`table` holds the cell's stored trials, of `asked`. `plotted` names the metrics that the figure shows."""
    rows = answered(table)
    row = {
        "method": cell.label,
        **cell.coordinates,
        "trials": len(table),
        "failures": len(table) - len(rows["trial"]),
    }
    row["unresolved"] = pc.sum(pc.equal(table["status"], "unresolved"), min_count=0).as_py()
    errors = table["message"].filter(pc.equal(table["status"], "error"))
    del table  # a million rows are worth not holding twice
    metrics = {name: metric for name, metric in task.metrics.items() if name in plotted or not metric.on_request}
    for metric in metrics.values():
        row |= zip(metric.columns, metric.interval(rows, row["failures"]), strict=True)
        for bound in metric.bounds:
            variances = rows[bound.variance_column]
            row[bound.column] = np.sqrt(variances.mean()) if len(variances) else np.nan
    errors_shown = [metrics[name] for name in plotted if metrics[name].heavy_tailed] or list(metrics.values())[:1]
    return row | {
        "unsettled": any(metric.unsettled(rows) for metric in errors_shown),
        "iterations": rows["iterations"].mean() if len(rows["trial"]) else np.nan,
        "trials_asked": 0 if cell.skipped else asked,
        "given": ", ".join(cell.given),
        "skipped": cell.skipped,
        "no_bound": cell.no_bound,
        "first_error": errors[0].as_py() if len(errors) else "",
    }


def as_table(task: Task, rows: list[dict[str, Any]], plotted: tuple[str, ...]) -> pd.DataFrame:
    """The cells' rows together, without the optional metrics that none has a value for."""
    table = pd.DataFrame(rows)
    for name, metric in task.metrics.items():
        if metric.optional and name not in plotted and table[metric.column].isna().all():
            table = table.drop(columns=[*metric.columns, *(bound.column for bound in metric.bounds)])
    return table
