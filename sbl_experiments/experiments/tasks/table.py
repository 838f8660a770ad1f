"""The table of tasks."""

from functools import cache
from importlib import import_module

from sbl_experiments.experiments.tasks.base import Task

# "module:class" in this package.
TASKS = {
    "doa": "doa:DoaTask",
    "wideband": "wideband:WidebandTask",
    "recovery": "recovery:RecoveryTask",
}


@cache
def task_named(name: str) -> Task:
    """The adapter, imported on first use."""
    module, _, attribute = TASKS[name].partition(":")
    return getattr(import_module(f"{__package__}.{module}"), attribute)()
