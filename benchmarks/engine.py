"""Whole commands: start-up, compilation, scaling with workers, trials and size, and refusals."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from benchmarks.measure import ROOT, SBLX, command_cost
from sbl_experiments.figures.tables import markdown

_MAIN_CONFIG = ROOT / "configs" / "rmse_vs_snr.yaml"
_TRIALS = 15_000


class _Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.results = path, path / "results" / "study"

    def configure(self, **config: Any) -> None:
        (self.path / "study.yaml").write_text(yaml.safe_dump(config))
        shutil.rmtree(self.results, ignore_errors=True)

    def run(self, *options: Any, **config: Any) -> tuple[float, float]:
        self.configure(**config)
        return command_cost([*SBLX, "run", "study.yaml", *options], cwd=self.path)

    def summary(self) -> pd.DataFrame:
        return pd.read_parquet(self.results / "summary.parquet")


def table() -> str:
    """Wall times, with start-up, the summary and the figure."""
    with tempfile.TemporaryDirectory() as name:
        folder = _Folder(Path(name))
        return markdown(["What", "Measured"], [*_start_up(folder), *_scaling(folder), *_sizes(folder), *_stops(folder)])


def main_config_table() -> str:
    """The main config with all its trials, which takes minutes."""
    with tempfile.TemporaryDirectory() as folder:
        seconds = command_cost([*SBLX, "run", _MAIN_CONFIG], cwd=folder)[0]
        summary = pd.read_parquet(Path(folder, "results/rmse_vs_snr/summary.parquet"))
    solving = (summary["cpu_s_per_trial"] * summary["trials"]).sum()
    return markdown(["The run (s)", "The methods' CPU time (s)"], [[seconds, solving]])


def _start_up(folder: _Folder) -> Iterator[list[str]]:
    yield ["`sblx --help`", f"{min(command_cost([*SBLX, '--help'])[0] for _ in range(3)):.2f} s"]
    demo = [*SBLX, "run", _MAIN_CONFIG]
    options = {"cwd": folder.path, "env": os.environ | {"NUMBA_CACHE_DIR": str(folder.path / "compiled")}}
    cases = {
        "`configs/rmse_vs_snr.yaml` at 200 trials, with nothing compiled yet": "cold",
        "The same, once compiled": "warm",
        "The same, with its results already stored": "warm",
    }
    for case, out in cases.items():
        yield [case, f"{command_cost([*demo, '--trials', 200, '--out', out], **options)[0]:.1f} s"]


def _scaling(folder: _Folder) -> Iterator[list[str]]:
    sweep = {"methods": ["bsbl", "sbl"], "sweep": {"snr_db": [0, 10, 20]}}
    folder.run(**sweep, trials=20)
    one = folder.run("--jobs", 1, **sweep, trials=_TRIALS)[0]
    solving = (folder.summary()["cpu_s_per_trial"] * _TRIALS).sum()
    two = folder.run("--jobs", 2, **sweep, trials=_TRIALS)[0]
    yield [
        f"{3 * _TRIALS:,} trials each of `bsbl` and `sbl`, on one worker",
        f"{one:.1f} s, of which the methods take {solving:.1f} s",
    ]
    yield ["The same with two workers", f"{two:.1f} s ({one / two:.2f} times faster)"]
    for trials in (30_000, 300_000):
        seconds, megabytes = folder.run(methods="sbl", trials=trials)
        files = sum(path.is_file() for path in folder.results.rglob("*"))
        yield [
            f"{trials:,} trials of `sbl`",
            f"{seconds:.1f} s, {megabytes:.0f} MB in the largest process, {files} files",
        ]


def _sizes(folder: _Folder) -> Iterator[list[str]]:
    folder.run(methods="bsbl", sweep={"snapshots": [20, 2000]}, trials=1000)
    few, many = 1e3 * folder.summary()["cpu_s_per_trial"]
    yield ["A trial of `bsbl` at 20 and at 2000 snapshots", f"{few:.2f} ms and {many:.2f} ms"]
    folder.run(task="wideband", methods=["bsbl", "sbl", "srp-phat"], sweep={"frame_length": [160, 1790]}, trials=30)
    growth = folder.summary().groupby("method", sort=False)["cpu_s_per_trial"].agg(lambda t: t.iloc[1] / t.iloc[0])
    yield [
        "A wideband trial with 90 bins, against 9",
        ", ".join(f"`{method}` {ratio:.1f} times" for method, ratio in growth.items()),
    ]
    scenario = {"sensors": 128, "snapshots": 20, "grid_step_deg": 0.05}
    megabytes = folder.run(methods=["bsbl", "sbl", "sbl-gridless"], scenario=scenario, trials=20)[1]
    times = ", ".join(f"`{row.method}` {1e3 * row.cpu_s_per_trial:.0f} ms" for row in folder.summary().itertuples())
    yield ["A trial with 128 sensors on a 0.05° grid", f"{times}; {megabytes:.0f} MB"]


def _stops(folder: _Folder) -> Iterator[list[str]]:
    command, quiet = [*SBLX, "run", "study.yaml"], {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for number in (signal.SIGINT, signal.SIGTERM):
        folder.configure(methods="bsbl", trials=1_000_000)
        with subprocess.Popen(command, cwd=folder.path, **quiet) as process:
            time.sleep(3)
            began = time.perf_counter()
            process.send_signal(number)
        yield [f"Stopping on {number.name}", f"{time.perf_counter() - began:.2f} s"]
    folder.configure(methods="sbl", scenario={"sensors": 100, "snapshots": 500_000})
    began = time.perf_counter()
    cap = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))}
    code = subprocess.run(command, cwd=folder.path, check=False, **quiet, **cap).returncode
    yield ["Refusing a plan too large for a 2 GB cap", f"{time.perf_counter() - began:.2f} s (exit {code})"]
