"""What a method may need of a problem. Its card lists the words, and the table here checks them."""

from collections.abc import Callable

from sbl_experiments.doa.problem import Problem

LINE = "far sources on a line"
UNIFORM_LINE = "a uniform line"
SYMMETRIC_LINE = f"{UNIFORM_LINE} or another symmetric one"
FEWER_SOURCES = "fewer sources than sensors"
ENOUGH_SNAPSHOTS = "at least as many snapshots as sources"
UNCORRELATED = "uncorrelated sources"  # no check can see this


def _line(problem: Problem) -> str | None:
    space = problem.dictionary.space
    return None if space.is_line else "these sources are near" if space.axes == 1 else "these sensors do not form one"


def _uniform_line(problem: Problem) -> str | None:
    return _line(problem) or (None if problem.dictionary.spacing else "these sensors do not form one")


def _symmetric_line(problem: Problem) -> str | None:
    lopsided = None if problem.dictionary.is_symmetric else "these sensors are not symmetric about their centre"
    return _line(problem) or lopsided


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
