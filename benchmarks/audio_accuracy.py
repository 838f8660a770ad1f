"""The audio methods' errors, on measured recordings and in simulated rooms."""

import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from scipy.optimize import linear_sum_assignment

from benchmarks import rooms
from benchmarks.measure import ROOT
from sbl_experiments import locate
from sbl_experiments.figures.tables import markdown

MEASURED = ROOT.parent / "shared" / "recordings"
METHODS = ("onset", "srp-phat", "norm-music", "sbl")
LINE32 = {7: (0.48, 22.20, 38.94), 8: (-20.06, 1.62, 22.87)}
SCENES = 20
PARTS = ("speed", "measured", "simulated")

Case = tuple[partial, np.ndarray]


def measured_table() -> str:
    """On other people's recordings, kept beside the checkout."""
    return _accuracy(_measured())


def simulated_table() -> str:
    """In rooms that no constant of the default method was set on."""
    with tempfile.TemporaryDirectory() as folder:
        return _accuracy(_simulated(Path(folder)))


def _measured() -> Iterator[tuple[str, list[Case]]]:
    line = []
    for source, truths in LINE32.items():
        for first, truth in zip((0, 12, 24), truths, strict=True):
            path, channels = MEASURED / f"line32/rir_source_{source}.wav", tuple(range(first, first + 8))
            line.append((partial(locate, path, spacing_m=0.03, channels=channels), np.array([truth])))
    yield "line32", line
    square = [
        (
            partial(locate, path, positions_m=path.with_name("positions.csv")),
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
            cases.append((partial(locate, folder / f"{scene}.wav", positions_m=folder / "positions.csv"), truth))
        yield name, cases


def _accuracy(groups: Iterator[tuple[str, list[Case]]]) -> str:
    """Mean (worst) errors in degrees with the count given; then how the default counts, and judges its own errors."""
    rows = []
    for name, cases in groups:
        scores = [np.hstack([_errors(*case, method) for case in cases]) for method in METHODS]
        counted = sum(len(request().points) == len(truth) for request, truth in cases)
        covered = np.mean(scores[0][0] <= 2 * scores[0][1])
        errors = [f"{error.mean():.1f} ({error.max():.1f})" for error, _ in scores]
        rows.append([name, *errors, f"{counted} of {len(cases)}", f"{covered:.0%}"])
    return markdown(["Recordings", *METHODS, "Count right", "Within 2 std"], rows)


def _errors(request: partial, truth: np.ndarray, method: str) -> np.ndarray:
    """2 x K: each source's error, and its stated standard deviation."""
    found = request(len(truth), method=method)
    angles, spreads = found.angles_deg, found.std_deg
    apart = np.abs((angles[:, None] - truth + 180) % 360 - 180)
    return np.array([apart[linear_sum_assignment(apart**2)], spreads])
