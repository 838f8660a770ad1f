"""The audio methods' errors, on measured recordings and in simulated rooms."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks import rooms
from benchmarks.measure import ROOT
from sbl_experiments import locate
from sbl_experiments.figures.tables import markdown
from sbl_experiments.locating.report import Report

MEASURED = ROOT.parent / "shared" / "recordings"
METHODS = ("onset", "srp-phat", "norm-music", "sbl")
LINE32 = {7: (0.48, 22.20, 38.94), 8: (-20.06, 1.62, 22.87)}
SCENES = 20
STEADY = {"tone": (1, 0.0), "hum": (20, 0.0), "engine": (20, 0.5), "fan": (0, 1.0)}  # harmonics, rumble

Case = tuple[partial, np.ndarray]


def measured_table() -> str:
    """On other people's recordings, kept beside the checkout."""
    return _accuracy(_measured(), METHODS)


def simulated_table() -> str:
    """In rooms that no constant of the default method was set on."""
    return _accuracy(_talkers(), METHODS[:2])


def steady_table() -> str:
    """One steady sound in each room. A direction counts as given if it is significant."""
    rows = []
    for name in ("line of 4, 3.5 cm, 1 s", "circle of 6, 20 cm, 2 talkers"):
        setting, rng = replace(rooms.SETTINGS[name], talkers=1), np.random.default_rng(0)
        drawn = [rooms.room(setting, rng) for _ in range(SCENES)]
        for kind, recipe in STEADY.items():
            cases = [_case(setting, room, [rooms.hum(rng, *recipe)], 2, rng) for room in drawn]
            errors, spreads, given = np.hstack([_errors(request(1), truth) for request, truth in cases])
            given = given.astype(bool)
            rows.append(
                [
                    f"{kind}, {name.split(',')[0]}",
                    f"{given.sum()} of {SCENES}",
                    f"{np.median(errors[given]):.1f}" if given.any() else "",
                    f"{np.mean(errors <= 2 * spreads):.0%}",
                    str(np.sum(given & (errors > 3 * spreads))),
                ]
            )
    return markdown(["Sound", "Significant", "Their median error", "Within 2 std", "Significant, 3 std off"], rows)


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
    for name, truths in (("tone4/outdoor.wav", [97.5]), ("infrasound4/events.wav", [130.0, 199.0])):
        path = MEASURED / name
        yield path.parent.name, [(partial(locate, path, positions_m=path.with_name("positions.csv")), np.array(truths))]


def _talkers() -> Iterator[tuple[str, list[Case]]]:
    speech = rooms.synthetic_speech()
    for number, (name, setting) in enumerate(rooms.SETTINGS.items()):
        rng = np.random.default_rng(number)
        yield name, [_case(setting, rooms.room(setting, rng), speech, setting.seconds, rng) for _ in range(SCENES)]


def _case(
    setting: rooms.Setting, room: rooms.Room, sounds: list[np.ndarray], seconds: float, rng: np.random.Generator
) -> Case:
    samples = rooms.recording(room, sounds, seconds, rng).T
    return partial(locate, samples, rate_hz=rooms.RATE, positions_m=setting.positions_m), room.angles_deg


def _accuracy(groups: Iterator[tuple[str, list[Case]]], methods: tuple[str, ...]) -> str:
    """Mean (worst) errors in degrees with the count given; then how the default counts, and judges its own errors."""
    rows = []
    for name, cases in groups:
        scores = [
            np.hstack([_errors(request(len(truth), method=method), truth) for request, truth in cases])
            for method in methods
        ]
        counted = sum(len(request().points) == len(truth) for request, truth in cases)
        covered = np.mean(scores[0][0] <= 2 * scores[0][1])
        errors = [f"{score[0].mean():.1f} ({score[0].max():.1f})" for score in scores]
        rows.append([name, *errors, f"{counted} of {len(cases)}", f"{covered:.0%}"])
    return markdown(["Recordings", *methods, "Count right", "Within 2 std"], rows)


def _errors(found: Report, truth: np.ndarray) -> np.ndarray:
    """3 x K: each source's error, its stated standard deviation, and whether it is significant."""
    apart = np.abs((found.angles_deg[:, None] - truth + 180) % 360 - 180)
    return np.array([apart[linear_sum_assignment(apart**2)], found.std_deg, found.significant])
