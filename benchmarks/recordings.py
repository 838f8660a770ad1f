"""`sblx estimate`: its time and memory."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import rooms
from benchmarks.measure import SBLX, command_cost
from sbl_experiments.figures.tables import markdown


def table() -> str:
    """The least wall time of two runs."""
    with tempfile.TemporaryDirectory() as folder:
        return markdown(["Input", "Seconds", "Peak MB"], list(_speed(Path(folder))))


def _speed(folder: Path) -> Iterator[list[str]]:
    """Whole commands, start-up included, with the sources counted."""
    estimate = [*SBLX, "estimate", "--json"]
    rng = np.random.default_rng(0)
    # Bursts of noise, five a second, stand for speech.
    speech = list(rng.normal(size=(8, 4 * rooms.RATE)) * np.repeat(rng.random((8, 20)) ** 4, rooms.RATE // 5, axis=1))
    for shape, places in (("line", rooms.line(8, 0.04)), ("circle", rooms.circle(8, 0.1))):
        np.savetxt(folder / "positions.csv", places)
        samples = rooms.recording(rooms.room(rooms.Setting(places, 2, 60), rng), speech, 60, rng)
        command = [*estimate, str(folder / "audio.wav"), "--positions-m", str(folder / "positions.csv")]
        for minutes in (1, 5):
            with soundfile.SoundFile(folder / "audio.wav", "w", rooms.RATE, 8) as file:
                for _ in range(minutes):
                    file.write(samples)
            yield [f"{minutes} min of 16 kHz audio, {shape} of 8", *_cost(command)]
    path = folder / "snapshots.npy"
    x = rng.normal(size=(8, 2_000_000)).view(complex)
    np.save(path, x + np.exp(-1j * np.arange(8))[:, None] * rng.normal(size=2_000_000).view(complex))
    np.save(folder / "few.npy", np.load(path)[:, :100])
    yield ["A million snapshots on 8 sensors", *_cost([*estimate, str(path)])]
    yield ["A hundred snapshots (start-up)", *_cost([*estimate, str(folder / "few.npy")])]
    covariance = "import sys, numpy; x = numpy.load(sys.argv[1]); x @ x.conj().T"
    yield ["NumPy alone: load the million, form the covariance", *_cost([sys.executable, "-c", covariance, str(path)])]


def _cost(command: list[str]) -> list[str]:
    seconds, megabytes = min(command_cost(command) for _ in range(2))
    return [f"{seconds:.2f}", f"{megabytes:.0f}"]
