"""The names by which one part of a config refers to another: labels, swept keys, metrics and pictures."""

from typing import Any

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.plot import COMMON_PICTURES
from sbl_experiments.experiments.sweep import EVERY_METHOD, FUNCTION, as_text, point_matches, swept_points
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.support.errors import SettingError, unknown


def plotted_metrics(config: Config) -> tuple[str, ...]:
    """The names of the metrics that the figure shows."""
    return config.plot.metric or (next(iter(task_named(config.task).metrics)),)


def with_labels_as_spelt(config: Config, known: list[str]) -> Config:
    """Let the claims and the plot name a method in any letter case."""
    spellings = {label.lower(): label for label in known} | {label: label for label in known}

    def spelt(labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(spellings.get(label) or spellings.get(label.lower(), label) for label in labels)

    claims = (
        claim.model_copy(update={"methods": spelt(claim.methods), "beat": spelt(claim.beat)}) for claim in config.claims
    )
    plot = config.plot
    by_label = {
        key: dict(zip(spelt(tuple(table)), table.values(), strict=True))
        for key, table in (("names", dict[str, Any](plot.names)), ("lines", plot.lines))
    }
    plot = plot.model_copy(update={"methods": spelt(plot.methods), **by_label})
    return config.model_copy(update={"claims": tuple(claims), "plot": plot})


def check_references(config: Config, labels: list[str]) -> None:
    """The sweep, the plot and the claims may only name what exists."""
    task = task_named(config.task)
    for key in config.sweep:
        label, dot, _ = key.rpartition(".")
        valid = [*labels, EVERY_METHOD, *config.scenario.keys() & {FUNCTION}] if dot else task.scenario.model_fields
        require(("sweep", key), "label" if dot else "key", [label or key], valid)
    check_plot(config, labels)
    comparable = [name for name, metric in task.metrics.items() if metric.kind != "median"]
    for index, claim in enumerate(config.claims):
        require(("claims", index, "methods"), "label", claim.methods, labels)
        require(("claims", index, "beat"), "label", claim.beat, labels)
        require(
            ("claims", index, "metric"), "metric for a claim", [claim.metric or plotted_metrics(config)[0]], comparable
        )
        for field, where in (("where", claim.where), ("beat_where", claim.beat_where or {})):
            require(("claims", index, field), "swept key", where, config.sweep)
            for key, values in where.items():
                require(("claims", index, field, key), "swept value", values, config.sweep[key])
        counts = [
            sum(point_matches(point, where) for point in swept_points(config))
            for where in (claim.where, claim.beat_where or claim.where)
        ]
        if counts[1] not in (1, counts[0]):
            cause = f"this selects {counts[1]} points and `where` selects {counts[0]}; select as many, or one"
            raise SettingError(("claims", index, "beat_where"), cause)


def check_plot(config: Config, labels: list[str]) -> None:
    """The plot may only name what exists, and needs the sweep that its kind of figure does."""
    plot, task, keys = config.plot, task_named(config.task), list(config.sweep)
    require(("plot", "metric"), "metric", plot.metric, task.metrics)
    require(("plot", "picture"), "picture", filter(None, [plot.picture]), (*COMMON_PICTURES, *task.view.pictures))
    for field in ("methods", "names", "lines"):
        require(("plot", field), "label", getattr(plot, field), labels)
    require(("plot", "where"), "swept key", plot.where, keys)
    for key, values in plot.where.items():
        require(("plot", "where", key), "swept value", map(as_text, values), list(map(as_text, config.sweep[key])))
    if not any(point_matches(point, plot.where) for point in swept_points(config)):
        raise SettingError(("plot", "where"), "no point has all these values; give fewer keys, and a value for each")
    crossed = keys if config.sweep_mode == "product" else keys[:1]
    if plot.picture == "heatmap" and len(crossed) < 2:
        raise SettingError(("plot", "picture"), "a heat map needs two swept keys, with `sweep_mode: product`")
    if plot.picture == "distribution" and task.metrics[name := plotted_metrics(config)[0]].kind == "rate":
        raise SettingError(("plot", "metric"), f"{name} is only yes or no in one trial; give an error, or time")
    if plot.curves is not None:
        require(("plot", "curves"), "swept key", [plot.curves], keys)
        if plot.picture not in (None, "bias", "distribution"):
            raise SettingError(("plot", "curves"), f"the picture `{plot.picture}` has no curves; remove this key")
        if plot.curves not in (crossed if plot.picture == "distribution" else crossed[1:]):
            cause = f"{plot.curves} is on the x axis; give a later key of the sweep, with `sweep_mode: product`"
            raise SettingError(("plot", "curves"), cause)


def require(path: tuple[str | int, ...], kind: str, names: Any, valid: Any) -> None:
    """Refuse the first of `names`, which stand at `path`, that is not among the `valid`."""
    for name in names:
        if name not in valid:
            raise SettingError(path, unknown(kind, name, map(str, valid)))
