"""`sblx estimate`: its time and memory, and its errors on measured recordings and in simulated rooms.

Run as `python -m benchmarks.recordings [speed] [measured] [simulated]`; with no word, it does all three.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from scipy.optimize import linear_sum_assignment

from benchmarks import rooms
from sbl_experiments.figures.tables import markdown
from sbl_experiments.recordings.locate import locate
from sbl_experiments.recordings.request import Request

MEASURED = Path(__file__).parents[2] / "shared" / "recordings"
METHODS = ("onset", "srp-phat", "norm-music", "sbl")
LINE32 = {7: (0.48, 22.20, 38.94), 8: (-20.06, 1.62, 22.87)}
SCENES = 20
PARTS = ("speed", "measured", "simulated")

Case = tuple[Request, np.ndarray]


def main(parts: tuple[str, ...] = PARTS) -> None:
    """Print a Markdown table for each part."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "speed" in parts:
            print(markdown(["Input", "Seconds", "Peak MB"], list(_speed(folder))), end="\n\n")
        if "measured" in parts and MEASURED.is_dir():
            print(_accuracy(_measured()), end="\n\n")
        if "simulated" in parts:
            print(_accuracy(_simulated(folder)))


def _speed(folder: Path) -> Iterator[list[str]]:
    """Whole commands, start-up included, with the sources counted."""
    estimate = [sys.executable, "-m", "sbl_experiments", "estimate", "--json"]
    speech = rooms.synthetic_speech()
    for shape, places in (("line", rooms.line(8, 0.04)), ("circle", rooms.circle(8, 0.1))):
        np.savetxt(folder / "positions.csv", places)
        samples = rooms.scene(rooms.Setting(places, 2, 60), speech, 0)[0]
        command = [*estimate, str(folder / "audio.wav"), "--positions-m", str(folder / "positions.csv")]
        for minutes in (1, 10):
            with soundfile.SoundFile(folder / "audio.wav", "w", rooms.RATE, 8) as file:
                for _ in range(minutes):
                    file.write(samples)
            yield [f"{minutes} min of 16 kHz audio, {shape} of 8", *_cost(command)]
    rng, path = np.random.default_rng(0), folder / "snapshots.npy"
    x = rng.normal(size=(8, 2_000_000)).view(complex)
    np.save(path, x + np.exp(-1j * np.arange(8))[:, None] * rng.normal(size=2_000_000).view(complex))
    np.save(folder / "few.npy", np.load(path)[:, :100])
    yield ["A million snapshots on 8 sensors", *_cost([*estimate, str(path)])]
    yield ["A hundred snapshots (start-up)", *_cost([*estimate, str(folder / "few.npy")])]
    covariance = "import sys, numpy; x = numpy.load(sys.argv[1]); x @ x.conj().T"
    yield ["NumPy alone: load the million, form the covariance", *_cost([sys.executable, "-c", covariance, str(path)])]


def _cost(command: list[str]) -> list[str]:
    """The least wall time of three runs, and the peak memory."""
    # A child's peak includes its parent's at the fork, so a small process starts the command.
    launcher = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    runs = [subprocess.check_output([sys.executable, "-c", launcher, *command], env=environment) for _ in range(3)]
    seconds, megabytes = min(tuple(map(float, run.split())) for run in runs)
    return [f"{seconds:.2f}", f"{megabytes:.0f}"]


def _measured() -> Iterator[tuple[str, list[Case]]]:
    line = []
    for source, truths in LINE32.items():
        for first, truth in zip((0, 12, 24), truths, strict=True):
            path, channels = MEASURED / f"line32/rir_source_{source}.wav", tuple(range(first, first + 8))
            line.append((Request((path,), spacing_m=0.03, channels=channels), np.array([truth])))
    yield "line32", line
    square = [
        (
            Request((path,), positions_m=path.with_name("positions.csv")),
            np.array(re.findall(r"a(\d+)e\d\d_", path.name), float),
        )
        for path in sorted(MEASURED.glob("square4/*.wav"))
    ]
    for talkers in (1, 2, 3):
        yield f"square4, {talkers} talker{'s' * (talkers > 1)}", [case for case in square if len(case[1]) == talkers]


def _simulated(folder: Path) -> Iterator[tuple[str, list[Case]]]:
    speech = rooms.synthetic_speech()
    for number, (name, setting) in enumerate(rooms.SETTINGS.items()):
        np.savetxt(folder / "positions.csv", setting.positions_m)
        cases = []
        for scene in range(SCENES):
            samples, truth = rooms.scene(setting, speech, SCENES * number + scene)
            soundfile.write(folder / f"{scene}.wav", samples, rooms.RATE)
            cases.append((Request((folder / f"{scene}.wav",), positions_m=folder / "positions.csv"), truth))
        yield name, cases


def _accuracy(groups: Iterator[tuple[str, list[Case]]]) -> str:
    """Mean (worst) errors in degrees with the count given; then how the default counts, and judges its own errors."""
    rows = []
    for name, cases in groups:
        scores = [np.hstack([_errors(*case, method) for case in cases]) for method in METHODS]
        counted = sum(len(locate(request).whole.sources) == len(truth) for request, truth in cases)
        covered = np.mean(scores[0][0] <= 2 * scores[0][1])
        errors = [f"{error.mean():.1f} ({error.max():.1f})" for error, _ in scores]
        rows.append([name, *errors, f"{counted} of {len(cases)}", f"{covered:.0%}"])
    return markdown(["Recordings", *METHODS, "Count right", "Within 2 std"], rows)


def _errors(request: Request, truth: np.ndarray, method: str) -> np.ndarray:
    """2 x K: each source's error, and its stated standard deviation."""
    sources = locate(replace(request, sources=len(truth), method=method)).whole.sources
    angles, spreads = np.transpose([(source.angle_deg, source.std_deg) for source in sources])
    apart = np.abs((angles[:, None] - truth + 180) % 360 - 180)
    return np.array([apart[linear_sum_assignment(apart**2)], spreads])


if __name__ == "__main__":
    main(tuple(sys.argv[1:]) or PARTS)
