"""Where trials are computed: in local processes, or on a Dask cluster."""

from collections.abc import Callable

import joblib

from sbl_experiments.experiments.backlog import Backlog
from sbl_experiments.experiments.processes import run_locally
from sbl_experiments.experiments.worker import Outcome, Unit
from sbl_experiments.support.errors import InputError


class Engine:
    """`jobs` local processes, or the cluster at an address."""

    def __init__(self, jobs: int | None = None, cluster: str | None = None) -> None:
        if jobs not in (None, -1, *range(1, 1025)):
            raise InputError(f"--jobs: got {jobs!r}; give 1 to 1024 workers, or -1 for one a core")
        self.jobs = joblib.cpu_count() if jobs in (None, -1) else jobs
        self.cluster = cluster
        self._seconds: dict[str, float] = {}

    def run(self, work: list[Unit], keep: Callable[[Outcome], None], waiting: Callable[[str], None]) -> None:
        """Compute `work`, and pass each outcome to `keep` as it arrives. `waiting` hears why none is arriving."""
        backlog = Backlog(work, keep, self._seconds)
        if not self.cluster:
            run_locally(backlog, self.jobs)
            return
        try:
            from sbl_experiments.experiments.cluster import run_on_cluster
        except ImportError:
            raise InputError("--cluster needs Dask; install this package with its `cluster` extra") from None
        run_on_cluster(backlog, self.cluster, waiting)
