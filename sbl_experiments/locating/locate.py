"""`locate`: the sources in a user's files or samples."""

import math
from contextlib import ExitStack
from dataclasses import fields, replace
from itertools import pairwise
from typing import Any

import numpy as np

from sbl_experiments.doa import calibration
from sbl_experiments.locating.answer import Answer, Search
from sbl_experiments.locating.report import Report
from sbl_experiments.locating.sector import check_sector, within
from sbl_experiments.recordings import formats
from sbl_experiments.recordings.layout import Layout
from sbl_experiments.recordings.recording import Recording
from sbl_experiments.recordings.request import Request
from sbl_experiments.recordings.snapshots import narrowband
from sbl_experiments.support.errors import InputError

MOST_WINDOWS = 100_000


def locate(recording: Any, sources: int | None = None, **options: Any) -> Report:
    """Find the sources in a recording, as `sblx estimate` does.

    `recording` is a file's name, a list of them, or an array: complex snapshots, or real sound with `rate_hz`. The
    options are the command's, with underscores: `spacing_m=0.035`, `band_hz=(500, 4000)`, `channels=range(4)`.
    `positions_m` and `calibration` take arrays as well as files. Without `sources`, they are counted. Whatever was
    assumed is in the result's `notes`. Bad input raises `InputError`, a `ValueError`.
    """
    request, notes = Request.of(options | {"sources": sources}), list[str]()
    given = formats.as_input(recording, "recording")
    name = formats.name_of(given)
    try:
        with ExitStack() as stack:
            layout = Layout(request, notes)
            opened, places = layout.open(given, stack)
            is_sound = not (opened.is_complex or request.frequency_hz)
            search = (_search_sound if is_sound else _search_snapshots)(opened, places, layout, request, notes)
            if request.sector:
                check_sector(request.sector, search.space)
            edges = _window_edges(request.window, opened, search.shortest) if request.window else []
            whole = _answer(search, request, opened, 0, opened.length)
            if not whole.spectrum.size:
                raise InputError(f"{name} is all zeros or silent, so there is no direction to find")
            windows = tuple(_answer(search, request, opened, *ends) for ends in pairwise(edges))
    except OSError as error:
        raise InputError(f"cannot read {error.filename or name}: {error.strerror}") from None
    doubt = ["A source that is not significant may be only noise, an echo or a flaw of the array."] * bool(
        whole.doubted.any()
    )
    whole = replace(whole, notes=tuple(dict.fromkeys([*whole.notes, *doubt, *notes])))
    return Report(
        **{field.name: getattr(whole, field.name) for field in fields(whole)},
        name=name,
        description=search.description,
        method=search.method,
        sector=request.sector,
        counted=sources is None,
        range_unit="metres" if layout.in_metres else "wavelengths",
        windows=windows,
    )


def _search_snapshots(
    recording: Recording, places: np.ndarray, layout: Layout, request: Request, notes: list[str]
) -> Search:
    from sbl_experiments.locating.narrowband import Narrowband

    if not recording.is_complex:
        request.refuse("sound at one `frequency_hz`", "band_hz", "dc")
    snapshots = narrowband(recording, request, notes)
    wavelength, speed = 1.0, ""
    if layout.in_metres:
        if snapshots.frequency_hz is None:
            raise InputError("positions in metres need a wavelength: give `frequency_hz`")
        wavelength = layout.speed(places, snapshots.frequency_hz) / snapshots.frequency_hz
        speed = f", {wavelength * snapshots.frequency_hz:.9g} m/s"
    if snapshots.frequency_hz:
        snapshots = replace(snapshots, description=f"{snapshots.description}, {snapshots.frequency_hz:.10g} Hz{speed}")
    gains = None
    if request.calibration is not None:
        gains = calibration.narrowband_gains(
            request, recording.all_channels, recording.channels, places / wavelength, notes
        )
    return Narrowband(snapshots, places / wavelength, wavelength, gains, recording.channels, request).search


def _search_sound(sound: Recording, places: np.ndarray, layout: Layout, request: Request, notes: list[str]) -> Search:
    from sbl_experiments.locating.listening import search_of

    request.refuse("sound", "dc")
    if not layout.in_metres:
        raise InputError(
            "sound needs the microphones' positions in metres; give `spacing_m` or `positions_m`, "
            "or `iq_pairs` if the channels are I and Q of a radio"
        )
    assert sound.rate_hz
    if request.band_hz and not 0 <= request.band_hz[0] < request.band_hz[1] <= sound.rate_hz / 2:
        raise InputError(
            "`band_hz`: got {:g} {:g}, but the sound starts at 0 and ends at {:g} Hz".format(
                *request.band_hz, sound.rate_hz / 2
            )
        )
    speed = layout.speed(places, min(sound.rate_hz / 2, 20e3))
    if request.calibration is not None:
        calibration.equalise(sound, request, places, speed, notes)
    return search_of(sound, places, speed, request)


def _window_edges(seconds: float, recording: Recording, shortest: int) -> list[int]:
    """A last stretch of under half a window joins the one before."""
    if recording.rate_hz is None:
        raise InputError("`window` needs `rate_hz`, the number of snapshots a second")
    size = seconds * recording.rate_hz
    least = max(shortest, recording.length / MOST_WINDOWS)
    if size < least * (1 - 1e-9):
        raise InputError(f"`window`: got {seconds:g}; for this recording, give {least / recording.rate_hz:.3g} or more")
    count = max(1, round(recording.length / size))
    count -= recording.length - round((count - 1) * size) < shortest
    return [round(window * size) for window in range(count)] + [recording.length]


def _answer(search: Search, request: Request, recording: Recording, start: int, stop: int) -> Answer:
    if (find := search.finder(start, stop)) is None:
        answer = Answer.silence(search.space)
    else:
        answer = within(request.sector, find, request.sources) if request.sector else find(request.sources)
    rate_hz = recording.rate_hz or math.nan
    return replace(answer, start_s=start / rate_hz, stop_s=stop / rate_hz)
