"""The trials that are still to be computed, cut into pieces as workers come free, and tried again if a worker dies."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace

from sbl_experiments.experiments.plan import Job
from sbl_experiments.experiments.worker import Outcome, Unit, error_rows

# A piece is what an interruption can lose, and each costs some time to store. So they lengthen as the run goes on.
_SHORTEST_SECONDS, _LONGEST_SECONDS, _SHARE_OF_RUN = 0.4, 2.0, 0.1
_FIRST_TRIALS = 10
_MAX_PIECE_TRIALS = 20_000
# Past this many workers the pieces grow, since one process stores them all.
_MANY_WORKERS = 8
_ATTEMPTS = 3


class Backlog:
    """Hands out pieces of `work`, and passes each outcome to `keep`.

    `seconds` holds what a trial of a unit takes, by its first key. It is updated, so that later rounds start informed.
    """

    def __init__(self, work: list[Unit], keep: Callable[[Outcome], None], seconds: dict[str, float]) -> None:
        self.workers = 1
        # Pieces of one job each, to be run with a process to themselves, so that a death names its cause.
        self.suspects: deque[Unit] = deque()
        self._keep, self._seconds = keep, seconds
        self._uncut = deque(work)
        self._deaths: Counter[tuple[str, int]] = Counter()
        self._killers: set[str] = set()
        self._survivors: set[str] = set()
        self._spent_seconds = 0.0

    @property
    def is_empty(self) -> bool:
        """Every piece has been handed out."""
        return not (self._uncut or self.suspects)

    def next_piece(self) -> Unit | None:
        """Cut as late as possible, so that its length follows the speed so far. None if only suspects are left."""
        while self._uncut:
            if (unit := self._without_hopeless(self._uncut.popleft())).jobs:
                stop = min(unit.stop, unit.start + max(1, self._length(unit)))
                if stop < unit.stop:
                    self._uncut.appendleft(replace(unit, start=stop))
                return replace(unit, stop=stop)
        return None

    def finish(self, outcome: Outcome, piece: Unit) -> None:
        """A piece is done."""
        self._seconds[piece.jobs[0].key] = outcome.seconds_per_trial
        self._spent_seconds += outcome.seconds_per_trial * (piece.stop - piece.start)
        self._survivors.update(map(_method, piece.jobs))
        self._keep(outcome)

    def lose(self, piece: Unit) -> None:
        """A worker died with this piece under way."""
        for job in piece.jobs:
            self._deaths[job.key, piece.start] += 1
            deaths = self._deaths[job.key, piece.start]
            if deaths < _ATTEMPTS and not self._hopeless(job):
                self.suspects.append(replace(piece, jobs=(job,)))
                continue
            self._killers.add(_method(job))
            times = f"{deaths} times" if deaths > 1 else "again"
            message = f"the worker died {times} on these trials (a crash, or out of memory)"
            self._keep(Outcome(piece.start, piece.stop, {job.key: error_rows(piece.stop - piece.start, message)}))

    def _hopeless(self, job: Job) -> bool:
        """It has killed workers and finished nothing. Each death costs seconds, so it gets one try at each point."""
        return _method(job) in self._killers and _method(job) not in self._survivors

    def _without_hopeless(self, unit: Unit) -> Unit:
        for job in filter(self._hopeless, unit.jobs):
            for start in range(unit.start, unit.stop, _MAX_PIECE_TRIALS):
                stop = min(unit.stop, start + _MAX_PIECE_TRIALS)
                self.suspects.append(replace(unit, jobs=(job,), start=start, stop=stop))
        return replace(unit, jobs=tuple(job for job in unit.jobs if not self._hopeless(job)))

    def _length(self, unit: Unit) -> int:
        if not self._seconds:
            return _FIRST_TRIALS
        key, so_far = unit.jobs[0].key, self._spent_seconds / self.workers
        duration = min(max(_SHORTEST_SECONDS, _SHARE_OF_RUN * so_far), _LONGEST_SECONDS)
        duration *= max(1, self.workers / _MANY_WORKERS)
        seconds = self._seconds.get(key, next(reversed(self._seconds.values())))
        length = int(min(_MAX_PIECE_TRIALS, duration / (seconds + 1e-9)))
        if key not in self._seconds:  # another point's speed is only a guess
            return min(length, 10 * _FIRST_TRIALS)
        if not self._uncut:  # shorter pieces at the end, so that the workers finish together
            return min(length, max(length // 8, (unit.stop - unit.start) // (2 * self.workers)))
        return length


def _method(job: Job) -> str:
    """The same at every point."""
    return repr((job.recipe["method"], job.recipe["options"]))
