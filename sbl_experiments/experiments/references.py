"""The names by which one part of a config refers to another: labels, swept keys, metrics and pictures."""

from typing import Any

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.plot import COMMON_PICTURES
from sbl_experiments.experiments.sweep import point_matches, swept_points
from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.support.errors import SettingError, unknown


def plotted_metrics(config: Config) -> tuple[str, ...]:
    """The names of the metrics that the figure shows."""
    return config.plot.metric or (next(iter(task_named(config.task).metrics)),)


def with_labels_as_spelt(config: Config, known: list[str]) -> Config:
    """Let the claims name a method in any letter case."""
    spellings = {label.lower(): label for label in known} | {label: label for label in known}

    def spelt(labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(spellings.get(label) or spellings.get(label.lower(), label) for label in labels)

    claims = (
        claim.model_copy(update={"methods": spelt(claim.methods), "beat": spelt(claim.beat)}) for claim in config.claims
    )
    return config.model_copy(update={"claims": tuple(claims)})


def check_references(config: Config, labels: list[str]) -> None:
    """The sweep, the plot and the claims may only name what exists."""

    def require(path: tuple[str | int, ...], kind: str, names: Any, valid: Any) -> None:
        for name in names:
            if name not in valid:
                raise SettingError(path, unknown(kind, name, map(str, valid)))

    task = task_named(config.task)
    for key in config.sweep:
        label, dot, _ = key.rpartition(".")
        require(
            ("sweep", key), "label" if dot else "key", [label or key], labels if dot else task.scenario.model_fields
        )
    require(("plot", "metric"), "metric", config.plot.metric, task.metrics)
    require(("plot", "picture"), "picture", filter(None, [config.plot.picture]), (*COMMON_PICTURES, *task.pictures))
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
