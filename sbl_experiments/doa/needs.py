"""What a method may need of a problem. Its card lists the words, and the table here checks them."""

from collections.abc import Callable

import numpy as np

from sbl_experiments.doa.problem import Problem

LINE = "far sources on a line"
UNIFORM_LINE = "a uniform line"
SYMMETRIC_LINE = f"{UNIFORM_LINE} or another symmetric one"
FEWER_SOURCES = "fewer sources than sensors"
ENOUGH_SNAPSHOTS = "at least as many snapshots as sources"


def _line(problem: Problem) -> str | None:
    space = problem.dictionary.space
    return None if space.is_line else "these sources are near" if space.axes == 1 else "these sensors do not form one"


def _uniform_line(problem: Problem) -> str | None:
    return _line(problem) or (None if problem.dictionary.spacing else "these sensors do not form one")


def _symmetric_line(problem: Problem) -> str | None:
    along = problem.dictionary.in_frame[:, 0]
    lopsided = np.ptp(along + along[::-1]) > 1e-9 * np.ptp(along)
    return _line(problem) or ("these sensors are not symmetric about their centre" if lopsided else None)


def _fewer_sources(problem: Problem) -> str | None:
    sources, sensors = problem.sources, problem.dictionary.sensors
    return None if sources < sensors else f"there are {sources} sources on {sensors} sensors"


def _enough_snapshots(problem: Problem) -> str | None:
    sources, snapshots = problem.sources, problem.snapshots
    return None if snapshots >= sources else f"{snapshots} cannot span a subspace of {sources}"


# Each gives the reason why its need is not met, or None.
CHECKS: dict[str, Callable[[Problem], str | None]] = {
    LINE: _line,
    UNIFORM_LINE: _uniform_line,
    SYMMETRIC_LINE: _symmetric_line,
    FEWER_SOURCES: _fewer_sources,
    ENOUGH_SNAPSHOTS: _enough_snapshots,
}
