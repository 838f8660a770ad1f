"""From a request to its report."""

import math
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise

from sbl_experiments.kernels.sky import aperture
from sbl_experiments.recordings import iq, matrices
from sbl_experiments.recordings.findings import Finding, Recording, within
from sbl_experiments.recordings.geometry import Geometry, Layout
from sbl_experiments.recordings.report import Report, Window
from sbl_experiments.recordings.request import SPEED_OF_SOUND, Request
from sbl_experiments.recordings.snapshots import Snapshots, open_snapshots
from sbl_experiments.support.errors import InputError

AUDIO_SUFFIXES = (".wav", ".flac", ".w64", ".rf64", ".aif", ".aiff")
MOST_WINDOWS = 100_000
# A wider array in air was more likely measured in centimetres or millimetres.
_WIDEST_IN_AIR_M = 4


def locate(request: Request) -> Report:
    """Read the files, and find the sources in the whole recording and in each window. Bad input raises `InputError`."""
    notes: list[str] = []
    try:
        with ExitStack() as stack:
            recording, geometry = _open(request, notes, stack)
            if request.sector:
                geometry.check_sector(*request.sector)
            edges = _window_edges(request.window, recording) if request.window else []
            whole = _search(recording, geometry, request, 0, recording.length)
            if not whole.spectrum.size:
                raise InputError(f"{request.name} is all zeros or silent, so there is no direction to find")
            rate = recording.rate_hz or math.nan
            windows = [
                Window(start / rate, stop / rate, _search(recording, geometry, request, start, stop))
                for start, stop in pairwise(edges)
            ]
    except OSError as error:
        raise InputError(f"cannot read {error.filename or request.name}: {error.strerror}") from None
    if whole.outside_deg:
        notes.append(f"Outside the sector, and left out: {', '.join(f'{angle:.1f}' for angle in whole.outside_deg)}.")
    if request.sources and len(whole.sources) < request.sources:
        notes.append(f"Only {len(whole.sources)} of the {request.sources} sources asked for lie in the sector.")
    if any(source.significant is False for source in whole.sources):
        notes.append("A source that is not significant may be only noise or an echo.")
    return Report(
        name=request.name,
        description=recording.description,
        method=recording.method,
        geometry=geometry,
        sector=request.sector,
        counted=request.sources is None,
        whole=whole,
        windows=tuple(windows),
        notes=tuple(dict.fromkeys(notes)),
    )


def _open(request: Request, notes: list[str], stack: ExitStack) -> tuple[Recording, Geometry]:
    kinds = [AUDIO_SUFFIXES, matrices.SUFFIXES, iq.SUFFIXES]
    kind = next((kind for kind in kinds if request.files[0].suffix.lower() in kind), ())
    for path in () if request.iq_type and kind not in kinds[:2] else request.files:
        if not kind:
            raise InputError(
                f"{path}: its ending names no known format; use {', '.join(matrices.SUFFIXES)}, .wav or .flac, "
                "or give --iq-type for raw samples"
            )
        if path.suffix.lower() not in kind:
            raise InputError(f"{path} and {request.files[0]} are of different kinds; give the files of one recording")
        request.refuse(f"a {path.suffix} file", "iq_type")
    layout = Layout(request)
    if kind is AUDIO_SUFFIXES:
        return _open_audio(request, layout, notes, stack)
    request.refuse("snapshots, which are narrowband", "band_hz")
    snapshots = open_snapshots(request, layout, notes)
    return _narrowband(snapshots, layout.wavelength(request.frequency_hz), request.method, request.rate_hz)


def _narrowband(
    snapshots: Snapshots, wavelength: float, method: str | None, rate_hz: float | None
) -> tuple[Recording, Geometry]:
    from sbl_experiments.recordings.narrowband import Narrowband

    geometry = Geometry(snapshots.places, wavelength)
    return Narrowband(snapshots, geometry, method, rate_hz), geometry


def _open_audio(request: Request, layout: Layout, notes: list[str], stack: ExitStack) -> tuple[Recording, Geometry]:
    from sbl_experiments.recordings.audio import Audio
    from sbl_experiments.recordings.tones import steady_tone, tone_snapshots
    from sbl_experiments.recordings.wideband import Wideband, default_band

    request.refuse("audio", "variable", "sensor_axis", "covariance", "rate_hz")
    if not (layout.in_metres or (request.spacing and request.frequency_hz)):
        raise InputError("audio needs the microphones' places in metres; give --spacing-m or --positions-m")
    audio, speed, frequency = (
        Audio(request, layout, notes, stack),
        request.speed or SPEED_OF_SOUND,
        request.frequency_hz,
    )
    if layout.in_metres and not request.speed and (size := aperture(audio.places)) > _WIDEST_IN_AIR_M:
        notes.append(f"The array spans {size:g} m. If that is wrong, give its places in metres.")
    if not (frequency or request.band_hz or request.method) and (frequency := steady_tone(audio)):
        notes.append("The sound is one steady tone, so it was treated as narrowband; --method onset overrides that.")
    if frequency:
        snapshots, frame_rate = tone_snapshots(audio, frequency)
        return _narrowband(snapshots, layout.wavelength(frequency), request.method, frame_rate)
    low, high = request.band_hz or default_band(audio.places, audio.rate_hz, speed)
    if high > audio.rate_hz / 2:
        raise InputError(f"--band-hz: got {low:g} {high:g}, but the audio ends at {audio.rate_hz / 2:g} Hz")
    geometry = Geometry(audio.places, speed / high)
    recording = Wideband(audio, geometry, (low, high), speed, request.method, notes)
    if audio.length < recording.shortest:
        raise InputError(
            f"{request.name} has {audio.length:,} samples, but this band on an array of {aperture(audio.places):g} m "
            f"needs {recording.shortest:,}; give a longer recording or a wider --band-hz, and places in metres"
        )
    return recording, geometry


def _window_edges(seconds: float, recording: Recording) -> list[int]:
    """A last stretch of under half a window joins the one before."""
    if recording.rate_hz is None:
        raise InputError("--window needs --rate-hz, the number of snapshots a second")
    size = seconds * recording.rate_hz
    least = max(recording.shortest, recording.length / MOST_WINDOWS)
    if size < least * (1 - 1e-9):
        raise InputError(f"--window: got {seconds:g}; for this recording, give {least / recording.rate_hz:.3g} or more")
    count = max(1, round(recording.length / size))
    count -= recording.length - round((count - 1) * size) < recording.shortest
    return [round(window * size) for window in range(count)] + [recording.length]


def _search(recording: Recording, geometry: Geometry, request: Request, start: int, stop: int) -> Finding:
    if (finder := recording.finder(start, stop)) is None:
        return Finding()

    def find(sources: int | None) -> Finding:
        return geometry.reported(finder(sources))

    finding = within(request.sector, find, request.sources) if request.sector else find(request.sources)
    if not all(math.isfinite(source.angle_deg) for source in finding.sources):
        raise FloatingPointError("it gave an angle that is not finite")
    return replace(finding, sources=tuple(sorted(finding.sources, key=lambda source: source.angle_deg)))
