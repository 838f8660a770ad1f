"""Sounds in simulated rooms, heard by imperfect microphones. Needs pyroomacoustics, and espeak-ng for the speech."""

import io
import subprocess
from dataclasses import dataclass
from itertools import chain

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

    positions_m: np.ndarray  # N x 2 or N x 3
    talkers: int
    seconds: float
    off_broadside_deg: tuple[float, float] = (0, 70)  # for a line
    turned_away: bool = False  # the direct sound is 6 dB down, in a dry room with one hard wall

    @property
    def is_line(self) -> bool:
        return not self.positions_m[:, 1:].any()


TETRAHEDRON = 0.03 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
SETTINGS = {
    "line of 4, 3.5 cm, 1 s, near endfire": Setting(line(4, 0.035), 1, 1, (55, 80)),
    "line of 4, 3.5 cm, 1 s": Setting(line(4, 0.035), 1, 1),
    "pair, 10 cm, 2 s": Setting(line(2, 0.1), 1, 2),
    "line of 8, 4 cm, 2 talkers": Setting(line(8, 0.04), 2, 4),
    "square, 4.5 cm": Setting(circle(4, 0.032), 1, 2),
    "square, 4.5 cm, 3 talkers": Setting(circle(4, 0.032), 3, 4),
    "circle of 6, 20 cm, 2 talkers": Setting(circle(6, 0.1), 2, 4),
    "circle of 6, 20 cm, turned to a wall": Setting(circle(6, 0.1), 1, 3, turned_away=True),
    "tetrahedron, 8.5 cm": Setting(TETRAHEDRON, 1, 2),
}


@dataclass(frozen=True)
class Room:
    """What lies between the sources and the microphones."""

    responses: list[list[np.ndarray]]  # for each microphone, for each source
    angles_deg: np.ndarray  # the sources' true ones, in sblx's convention


def synthetic_speech() -> list[np.ndarray]:
    """One sentence in each voice."""
    utterances = []
    for voice, sentence in zip(VOICES, SENTENCES, strict=True):
        spoken = subprocess.run(["espeak-ng", "-v", voice, "--stdout", sentence], capture_output=True, check=True)
        samples, rate = soundfile.read(io.BytesIO(spoken.stdout))
        utterances.append(resample_poly(samples, RATE, rate))
    return utterances


def hum(rng: np.random.Generator, harmonics: int, rumble: float = 0) -> np.ndarray:
    """Five seconds of a steady sound: a tone, or harmonics that fall by 6 dB an octave over some broadband rumble."""
    pitch = rng.uniform(500, 3000) if harmonics == 1 else rng.uniform(60, 300)
    orders = np.arange(1, harmonics + 1)[:, None]
    phases = 2 * np.pi * (pitch * orders * np.arange(5 * RATE) / RATE + rng.random(orders.shape))
    noise = lfilter([1], [1, -0.95], rng.normal(size=5 * RATE))
    return np.sum(np.sin(phases) / orders, axis=0) + rumble * noise / noise.std()


def room(setting: Setting, rng: np.random.Generator) -> Room:
    """An image-source model with a reverberation time of 0.25 to 0.8 s.

    Sources are 1 to 2.5 m away and at least 35 degrees apart. Microphones are off by 0.4 mm (standard deviation).
    """
    size, centre, places = _layout(setting, rng)
    absorption, order = pra.inverse_sabine(rng.uniform(0.25, 0.8), size)
    materials = pra.Material(absorption)
    if setting.turned_away:
        walls = dict.fromkeys(("west", "east", "south", "north", "floor", "ceiling"), 0.6)
        nearest = np.argmin([centre[0], size[0] - centre[0], centre[1], size[1] - centre[1]])
        materials, order = pra.make_materials(**walls | {list(walls)[nearest]: 0.02}), 12
    offsets = setting.positions_m - setting.positions_m.mean(axis=0)
    microphones = centre + np.pad(offsets, ((0, 0), (0, 3 - offsets.shape[1]))) + rng.normal(0, 4e-4, (len(offsets), 3))

    def responses(order: int) -> list[list[np.ndarray]]:
        box = pra.ShoeBox(size, fs=RATE, materials=materials, max_order=order)
        box.add_microphone_array(microphones.T)
        for place in places:
            box.add_source(centre + place)
        box.compute_rir()
        return box.rir

    heard = responses(min(order, 30))
    if setting.turned_away:
        for whole, direct in zip(chain(*heard), chain(*responses(0)), strict=True):
            whole[: len(direct)] -= direct / 2
    if setting.is_line:
        return Room(heard, -np.degrees(np.arcsin(places[:, 0] / np.linalg.norm(places, axis=1))))
    return Room(heard, np.degrees(np.arctan2(places[:, 1], places[:, 0])) % 360)


def recording(room: Room, sounds: list[np.ndarray], seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Samples x microphones, cut out of running sound. Noise is 10 to 30 dB down, and gains are off by 0.7 dB."""
    length, lead = int(seconds * RATE), RATE // 2
    heard = np.zeros((length, len(room.responses)))
    for source, voice in enumerate(rng.permutation(len(sounds))[: len(room.angles_deg)]):
        sound = sounds[voice]
        start = rng.integers(max(len(sound) - lead - length, 0) + 1)
        said = np.resize(sound[start:], lead + length)
        for microphone, responses in enumerate(room.responses):
            heard[:, microphone] += fftconvolve(said / said.std(), responses[source])[lead : lead + length]
    noise = lfilter([1], [1, -0.9], rng.normal(size=heard.shape), axis=0)
    heard += noise * heard.std() / noise.std() * 10 ** (-rng.uniform(10, 30) / 20)
    heard *= 10 ** (rng.normal(0, 0.7, heard.shape[1]) / 20)
    return 0.5 * heard / np.abs(heard).max()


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
