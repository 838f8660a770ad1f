"""Refuse a plan that cannot fit, before it starts."""

import os
from contextlib import suppress
from pathlib import Path

from sbl_experiments.experiments.plan import Plan
from sbl_experiments.support.errors import SettingError

# Simulating and solving hold a few copies of a trial; summarising holds a few of one cell's rows.
_COPIES = 6
_ROW_BYTES = 400


def check_memory(plan: Plan, workers: int) -> None:
    """Raise if the largest scenario, or the summary of one cell, needs more than this process may have."""
    shared, own = _limits()
    trial = _COPIES * max(plan.task.trial_bytes(job.scenario) for job in plan.jobs.values())
    for key, needed, available, remedy in (
        ("scenario", trial, own, "use a smaller scenario"),
        ("scenario", trial * workers, shared, "use a smaller scenario or fewer --jobs"),
        ("trials", _ROW_BYTES * plan.config.trials, min(shared, own), "ask for fewer trials"),
    ):
        if needed > available:
            cause = f"needs about {needed / 1e9:.1f} GB of memory, and the limit here is {available / 1e9:.1f} GB"
            raise SettingError((key,), f"{cause}; {remedy}")


def _limits() -> tuple[float, float]:
    """Bytes for all processes together, and for each one."""
    shared = own = float("inf")
    with suppress(AttributeError, ValueError):
        shared = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        shared = min(shared, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    with suppress(ImportError):
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        own = own if limit == resource.RLIM_INFINITY else limit
    return shared, own
