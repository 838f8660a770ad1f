"""The evidence step's arithmetic rate, against that of a large matrix product on the same core."""

import numpy as np

from benchmarks.measure import timed
from sbl_experiments.doa.problem import dictionary_of
from sbl_experiments.figures.tables import markdown
from sbl_experiments.kernels.evidence import Workspace, evidence
from sbl_experiments.kernels.simd import pad_rows
from sbl_experiments.model.manifolds import Manifold
from sbl_experiments.model.signals import complex_gaussian
from sbl_experiments.support.jit import kernel

_STEPS = 2000


@kernel
def _repeat(work: Workspace, table: np.ndarray, g: np.ndarray, y: np.ndarray, steps: int) -> None:
    for step in range(steps):
        evidence(work, table, g, 0.1 + 1e-9 * step, y)


def table() -> str:
    """A complex multiply-add counts as 8 operations."""
    rng = np.random.default_rng(0)
    square = rng.random((1000, 1000))
    peak = 2 * len(square) ** 3 / timed(lambda: square @ square)[1] / 1e9
    rows = []
    for name, positions, columns, step in (
        ("8 sensors, 4 snapshots, 180 angles", 0.5 * np.arange(8), 4, 1.0),
        ("32 sensors, 32 or more snapshots, 720 angles", 0.5 * np.arange(32), 32, 0.25),
        ("8 irregular sensors, 4 snapshots, 180 angles", np.cumsum(0.3 + 0.4 * rng.random(8)), 4, 1.0),
    ):
        line = dictionary_of(Manifold.of(positions), step)
        n, y = line.sensors, complex_gaussian(rng, columns, line.sensors)
        arguments = line.workspace(columns), line.tables[0], pad_rows(rng.random(line.points) / line.points), y
        _repeat(*arguments, 1)
        seconds = timed(lambda arguments=arguments: _repeat(*arguments, _STEPS))[1] / _STEPS
        inverse = 12 * n**2 if line.spacing else 4 * n**3
        rate = (3 * 2 * len(line.tables[0]) * line.points + 16 * n**2 * columns + inverse) / seconds / 1e9
        rows.append([name, 1e6 * seconds, rate, f"{rate / peak:.0%}"])
    return markdown(["Step", "Microseconds", "GFLOP/s", f"Share of {peak:.0f} GFLOP/s (BLAS)"], rows)
