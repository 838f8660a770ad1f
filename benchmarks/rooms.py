"""Talkers in simulated rooms, heard by imperfect microphones. Needs pyroomacoustics, and espeak-ng for the speech."""

import io
import subprocess
from dataclasses import dataclass

import numpy as np
import pyroomacoustics as pra
import soundfile
from scipy.signal import fftconvolve, lfilter, resample_poly

RATE = 16_000
SENTENCES = (
    "The ferry leaves at six, so please pack your boots and a thick jacket before supper.",
    "Nobody knew why the yellow van had stopped outside the library on Monday morning.",
    "She measured the room twice and still ordered a carpet that was far too small for it.",
    "A little rain in April will usually bring on the early beans and the new potatoes.",
)
VOICES = ("en-us", "en-gb+f3", "en-gb+m3", "en-us+f2")


def line(sensors: int, spacing_m: float) -> np.ndarray:
    return np.column_stack([spacing_m * np.arange(sensors), np.zeros(sensors)])


def circle(sensors: int, radius_m: float) -> np.ndarray:
    turn = 2 * np.pi * np.arange(sensors) / sensors
    return radius_m * np.column_stack([np.cos(turn), np.sin(turn)])


@dataclass(frozen=True)
class Setting:
    """An array and who talks to it. Each scene draws its own room, places, noise and microphone errors."""

    positions_m: np.ndarray
    talkers: int
    seconds: float
    off_broadside_deg: tuple[float, float] = (0, 70)  # for a line

    @property
    def is_line(self) -> bool:
        return not self.positions_m[:, 1].any()


SETTINGS = {
    "line of 4, 3.5 cm, 1 s, near endfire": Setting(line(4, 0.035), 1, 1, (55, 80)),
    "line of 4, 3.5 cm, 1 s": Setting(line(4, 0.035), 1, 1),
    "pair, 10 cm, 2 s": Setting(line(2, 0.1), 1, 2),
    "line of 8, 4 cm, 2 talkers": Setting(line(8, 0.04), 2, 4),
    "square, 4.5 cm": Setting(circle(4, 0.032), 1, 2),
    "square, 4.5 cm, 3 talkers": Setting(circle(4, 0.032), 3, 4),
    "circle of 6, 20 cm, 2 talkers": Setting(circle(6, 0.1), 2, 4),
}


def synthetic_speech() -> list[np.ndarray]:
    """One sentence in each voice."""
    utterances = []
    for voice, sentence in zip(VOICES, SENTENCES, strict=True):
        spoken = subprocess.run(["espeak-ng", "-v", voice, "--stdout", sentence], capture_output=True, check=True)
        samples, rate = soundfile.read(io.BytesIO(spoken.stdout))
        utterances.append(resample_poly(samples, RATE, rate))
    return utterances


def scene(setting: Setting, speech: list[np.ndarray], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Samples x microphones, cut out of running speech, and the true angles in sblx's convention.

    The reverberation time is 0.25 to 0.8 s, talkers are 1 to 2.5 m away and at least 35 degrees apart, and the noise is
    10 to 30 dB down. Microphones are off by 0.7 dB and 0.4 mm (standard deviations).
    """
    rng = np.random.default_rng(seed)
    size, centre, places = _layout(setting, rng)
    absorption, order = pra.inverse_sabine(rng.uniform(0.25, 0.8), size)
    room = pra.ShoeBox(size, fs=RATE, materials=pra.Material(absorption), max_order=min(order, 30))
    flat = np.pad(setting.positions_m - setting.positions_m.mean(axis=0), ((0, 0), (0, 1)))
    room.add_microphone_array((centre + flat + rng.normal(0, 4e-4, flat.shape)).T)
    for place in places:
        room.add_source(centre + place)
    room.compute_rir()
    length, lead = int(setting.seconds * RATE), RATE // 2
    heard = np.zeros((length, len(flat)))
    for talker, voice in enumerate(rng.permutation(len(speech))[: setting.talkers]):
        said = np.resize(np.roll(speech[voice], rng.integers(len(speech[voice]))), lead + length)
        for microphone, responses in enumerate(room.rir):
            heard[:, microphone] += fftconvolve(said / said.std(), responses[talker])[lead : lead + length]
    noise = lfilter([1], [1, -0.9], rng.normal(size=heard.shape), axis=0)
    heard += noise * heard.std() / noise.std() * 10 ** (-rng.uniform(10, 30) / 20)
    heard *= 10 ** (rng.normal(0, 0.7, len(flat)) / 20)
    if setting.is_line:
        truth = -np.degrees(np.arcsin(places[:, 0] / np.linalg.norm(places, axis=1)))
    else:
        truth = np.degrees(np.arctan2(places[:, 1], places[:, 0])) % 360
    return 0.5 * heard / np.abs(heard).max(), truth


def _layout(setting: Setting, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The room's size, the array's centre, and the talkers' places from there."""
    count = setting.talkers
    while True:
        size = rng.uniform([4, 3.5, 2.5], [9, 7, 3.5])
        centre = rng.uniform([0.4, 0.4, 0.7], [size[0] - 0.4, size[1] - 0.4, 1.5])
        if setting.is_line:
            azimuth = np.radians(90 + rng.choice([-1, 1], count) * rng.uniform(*setting.off_broadside_deg, count))
            elevation = np.radians(rng.uniform(-5, 10, count))
        else:
            azimuth, elevation = rng.uniform(0, 2 * np.pi, count), np.radians(rng.uniform(0, 45, count))
        towards = np.column_stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)]) * np.cos(elevation)[:, None]
        places = rng.uniform(1, 2.5, (count, 1)) * towards
        apart = np.cos(azimuth[:, None] - azimuth)[np.triu_indices(count, 1)] < np.cos(np.radians(35))
        if apart.all() and ((centre + places > 0.3) & (centre + places < size - 0.3)).all():
            return size, centre, places
