"""Refuse a plan that cannot fit, before it starts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from sbl_experiments.experiments.plan import Plan
from sbl_experiments.support.errors import SettingError

# Simulating and solving hold a few copies of a trial; summarising holds a few of one cell's rows.
_COPIES = 6
_ROW_BYTES = 400
_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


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
    shared = min([psutil.virtual_memory().total, *_cgroup_limits(), *_slurm_limits()])
    own = float("inf")
    with suppress(ImportError):
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        own = own if limit == resource.RLIM_INFINITY else limit
    return shared, own


def _cgroup_limits() -> Iterator[int]:
    """Of this process's control group and of all above it: SLURM and systemd set theirs part of the way down."""
    try:
        memberships = _OWN_CGROUPS.read_text("utf-8").splitlines()
    except OSError:  # not Linux
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        # Version 1 has a tree for each controller, and version 2 one for all.
        tree, name = (controllers, "memory.limit_in_bytes") if controllers else ("", "memory.max")
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # a level that a container hides, or "max"
                yield int((_CGROUP_ROOT / tree / level / name).read_bytes())


def _slurm_limits() -> Iterator[int]:
    """What the job was granted, in MiB. Some sites enforce it by polling, with no control group. 0 means no limit."""

    def number(name: str) -> int:
        text = os.environ.get(f"SLURM_{name}", "")
        return int(text) if text.isdecimal() else 0

    for granted in (number("MEM_PER_NODE"), number("MEM_PER_CPU") * number("CPUS_ON_NODE")):
        if granted:
            yield granted * 2**20
