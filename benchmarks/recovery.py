"""Sparse recovery beside scikit-learn and SciPy, on seeds and sizes that no default was chosen on.

scikit-learn's estimators have their defaults, except that they fit no intercept, as the data have none.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks import peers_recovery as peers
from benchmarks.measure import peak_megabytes, timed_each
from sbl_experiments import recover
from sbl_experiments.figures.tables import markdown
from sbl_experiments.model.sparse import SparseScenario
from sbl_experiments.recovery.system import power

SEED = 90210
# M, N, K, and how many times fewer trials a size gets.
GAUSSIAN = [(32, 56, 7, 1), (45, 120, 9, 1), (64, 64, 8, 1), (90, 60, 9, 1), (100, 80, 6, 1), (150, 600, 18, 4)]
COHERENT: list[dict[str, Any]] = [
    {"dictionary": "fourier", "rows": 28, "columns": 84},
    {"dictionary": "blur", "rows": 72, "columns": 72, "blur_width": 3},
    {"dictionary": "correlated", "rows": 36, "columns": 90, "matrix": "fresh"},
]
SNRS_DB = (10, 20, 30)

Solve = Callable[[np.ndarray, np.ndarray], np.ndarray]


class _Trials:
    """Each has its own matrix, where the scenario's is random."""

    def __init__(self, count: int, **keys: Any) -> None:
        scenario = SparseScenario.parse(keys if "dictionary" in keys else keys | {"matrix": "fresh"})
        fixed = scenario.fixed_matrix() if scenario.matrix == "fixed" else None
        data = scenario.draw(np.random.default_rng(SEED), count, fixed)
        self.a = data["a"] if fixed is None else [fixed] * count
        self.x, self.y, self.noise = data["x"][:, 0], data["y"][:, 0], data["noise"]

    def errors(self, answers: Any) -> np.ndarray:
        x = self.x[: len(answers)]
        return power(np.array(answers) - x).sum(axis=1) / power(x).sum(axis=1)

    def errors_of(self, solve: Solve) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            return self.errors([solve(a, y) for a, y in zip(self.a, self.y, strict=True)])

    def told_sbl(self) -> float:
        cases = zip(self.a, self.y, self.noise, strict=True)
        return self.errors([recover(a, y, method="sbl", noise=noise).x for a, y, noise in cases]).mean()

    def on_the_true_support(self) -> float:
        answers = np.zeros_like(self.x)
        for answer, a, x, y in zip(answers, self.a, self.x, self.y, strict=True):
            answer[x != 0] = np.linalg.lstsq(a[:, x != 0], y)[0]
        return self.errors(answers).mean()

    def race(self, solve: Solve, seconds: float = 1.0) -> tuple[list[Any], float]:
        with warnings.catch_warnings(action="ignore"):
            return timed_each(lambda trial: solve(self.a[trial], self.y[trial]), len(self.y), seconds)


def _ours(a: np.ndarray, y: np.ndarray, **options: Any) -> np.ndarray:
    return recover(a, y, **options).x


def accuracy_table(trials: int = 100) -> str:
    """The relative MSE of `sbl-blind`, and its ratio to others'."""
    rows = []
    for *size, fewer in GAUSSIAN:
        for snr_db in SNRS_DB:
            for amplitudes in ("uniform", "gaussian"):
                keys = dict(zip(("rows", "columns", "nonzeros"), size, strict=True))
                data = _Trials(trials // fewer, **keys, snr_db=snr_db, amplitudes=amplitudes)
                ours = data.errors_of(_ours).mean()
                best, name = min((data.errors_of(peer).mean(), name) for name, peer in peers.BLIND.items())
                ratios = ours / best, name, ours / data.told_sbl(), ours / data.on_the_true_support()
                rows.append(["{} x {}, {}".format(*size), snr_db, amplitudes, ours, *ratios])
    header = ["M x N, K", "SNR (dB)", "Amplitudes", "Relative MSE", "Over scikit-learn's best", "Which is"]
    header += ["Over `sbl` told the noise", "Over least squares told the support"]
    return f"{markdown(header, rows)}\n\n{trials} trials a row, and a quarter of that at the largest size."


def hard_cases_table(trials: int = 300) -> str:
    """Coherent matrices, data without noise, the probabilities, and noise alone."""
    rows: list[list[Any]] = []
    for keys in COHERENT:
        for snr_db in SNRS_DB:
            data = _Trials(trials // 5, **keys, nonzeros=4, snr_db=snr_db)
            case = f"`{keys['dictionary']}`, {keys['rows']} x {keys['columns']}, K = 4, {snr_db} dB: relative MSE"
            rows.append([case, data.errors_of(_ours).mean(), data.told_sbl()])
    em = partial(_ours, method="sbl", noise=0, tolerance=1e-7, max_iter=2000)
    for nonzeros, amplitudes in ((15, "uniform"), (18, "gaussian"), (20, "spread")):
        data = _Trials(trials, nonzeros=nonzeros, amplitudes=amplitudes)
        case = f"No noise, 30 x 50, K = {nonzeros}, {amplitudes} amplitudes: share over 0.1% off"
        rows.append([case, *(np.mean(data.errors_of(solve) > 1e-6) for solve in (_ours, em))])
    hits: list[bool] = []
    for amplitudes in ("uniform", "gaussian"):
        data = _Trials(trials, rows=45, columns=120, nonzeros=9, snr_db=12, amplitudes=amplitudes)
        probability = recover(data.a, data.y[..., None]).probability
        assert probability is not None
        hits += list(data.x[np.abs(probability[..., 0] - 0.9) < 0.05] != 0)
    rows.append([f"Of {len(hits)} entries given 0.85 to 0.95 at 12 dB: share that are non-zero", np.mean(hits), ""])
    rng = np.random.default_rng(SEED)
    for shape in ((16, 40), (45, 120), (90, 60), (150, 600)):
        empty = [not _ours(rng.normal(size=shape), rng.normal(size=shape[0])).any() for _ in range(trials // 2)]
        rows.append(["Noise alone, {} x {}: share of empty answers".format(*shape), np.mean(empty), ""])
    counts = f"{trials} trials a row; {trials // 5} on the coherent matrices and {trials // 2} of noise alone."
    return markdown(["Case", "`sbl-blind`", "`sbl` told the noise"], rows) + f"\n\n{counts}"


def speed_table() -> str:
    """One call of `recover` a trial, beside the quickest peer that solves the same problem. Times are CPU ms."""
    rows = []
    for m, n, k, trials in ((30, 50, 8, 40), (200, 1000, 25, 10)):
        data = _Trials(trials, rows=m, columns=n, nonzeros=k, snr_db=20)
        rows.append(_row("sbl-blind", data, _ours, peers.BLIND))
    # The other two take many minutes at this size.
    data = _Trials(1, rows=1000, columns=8192, nonzeros=100, snr_db=20)
    name = "OrthogonalMatchingPursuitCV"
    rows.append(_row("sbl-blind", data, _ours, {name: peers.BLIND[name]}))
    for m, n, k, trials in ((30, 50, 7, 200), (120, 256, 25, 20)):
        exact, noisy = (_Trials(trials, rows=m, columns=n, nonzeros=k, snr_db=snr_db) for snr_db in (None, 20))
        for method, options, has_noise, name, peer in peers.LIKE_FOR_LIKE:
            ours = partial(_ours, method=method, **options)
            rows.append(_row(method, noisy if has_noise else exact, ours, {name: peer}))
    header = ["Method", "M x N", "ms", "Peer", "Its ms", "Times faster", "Relative MSE", "The peer's"]
    return markdown([*header, "Memory, over A's"], rows)


def _row(method: str, data: _Trials, ours: Solve, rivals: dict[str, Solve]) -> list[Any]:
    a, y = data.a[0], data.y[0]
    answers, seconds = data.race(ours, 2.0)

    name, (theirs, their_seconds) = min(
        ((name, data.race(peer)) for name, peer in rivals.items()), key=lambda r: r[1][1]
    )
    errors = data.errors(answers[: len(theirs)]).mean(), data.errors(theirs[: len(answers)]).mean()
    memory = 1e6 * peak_megabytes(lambda: ours(a, y)) / a.nbytes
    times = 1e3 * seconds, name, 1e3 * their_seconds, their_seconds / seconds
    return [f"`{method}`", "{} x {}".format(*a.shape), *times, *errors, memory]
