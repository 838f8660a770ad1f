"""Which channels are used, where their sensors are, and how long the waves are."""

import re
from contextlib import ExitStack

import numpy as np

from sbl_experiments.model.arrays import MAX_SENSORS
from sbl_experiments.recordings.formats import Input, as_input, kind_of, name_of, open_streams, refuse_idle_options
from sbl_experiments.recordings.positions import read_positions
from sbl_experiments.recordings.recording import Recording
from sbl_experiments.recordings.request import Request
from sbl_experiments.support.errors import InputError

SPEED_OF_SOUND, SPEED_OF_LIGHT = 343.0, 299_792_458.0
_HIGHEST_SOUND_HZ = 200e3
# In wavelengths of radio. A smaller array is more likely one for ultrasound.
_LEAST_RADIO_APERTURE = 0.02
# A wider array for audible sound was more likely measured in centimetres or millimetres.
_WIDEST_IN_AIR_M = 4


class Layout:
    """What the options say about the sensors, before the number of channels is known."""

    def __init__(self, request: Request, notes: list[str]) -> None:
        self._request, self._notes = request, notes
        self._listed: np.ndarray | None = None
        self.in_metres = request.positions_m is not None or request.spacing_m is not None
        if request.positions_m is not None:
            given = as_input(request.positions_m, "positions_m")
            self._lister = "`positions_m`" if isinstance(given, np.ndarray) else name_of(given)
            self._listed = _places(given) if isinstance(given, np.ndarray) else read_positions(given[0], notes)

    def open(self, given: Input, stack: ExitStack) -> tuple[Recording, np.ndarray]:
        """The chosen channels, and their N x 3 positions: in metres if `in_metres`, and otherwise in wavelengths."""
        refuse_idle_options(given, self._request, self._notes)
        streams = open_streams(given, self._request, self._mismatch, self._notes, stack, name_of(given))
        chosen, places = self._place(given, sum(stream.channels for stream in streams))
        return Recording(name_of(given), streams, chosen, self._request.rate_hz), places

    def _mismatch(self, channels: int) -> str | None:
        """Why data with this many channels does not fit, or None."""
        chosen, listed = self._request.channels, self._listed
        if chosen and max(chosen) >= channels:
            return f"`channels` names channel {max(chosen)}, and they count from 0"
        if listed is not None and len(listed) not in (channels, len(chosen or ())):
            lists = f"{self._lister} lists {len(listed)} sensors"
            return f"{lists} for {len(chosen)} chosen channels" if chosen else f"{lists}; correct it or give `channels`"
        if not 2 <= len(chosen or range(channels)) <= MAX_SENSORS:
            return f"an array takes 2 to {MAX_SENSORS} sensors; give one file with all channels, or one file for each"
        return None

    def _place(self, given: Input, channels: int) -> tuple[list[int], np.ndarray]:
        request, notes = self._request, self._notes
        if mismatch := self._mismatch(channels):
            is_raw = kind_of(given, request).startswith("raw")
            remedy = ". If channels take turns within a file, give their number as `interleaved`" if is_raw else ""
            raise InputError(
                f"{name_of(given)} has {channels} channel{'' if channels == 1 else 's'}, but {mismatch}{remedy}"
            )
        chosen, names = (
            list(request.channels or range(channels)),
            [] if isinstance(given, np.ndarray) else list(map(str, given)),
        )
        if names == sorted(names) != sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name)):
            notes.append("The files were taken in the order given, which is not that of the numbers in their names.")
        if self._listed is None:
            if (np.abs(np.diff(chosen)) != 1).any():
                notes.append("The chosen channels were taken to be one spacing apart; if not, give `positions_m`.")
            if not (request.spacing_m or request.spacing):
                notes.append("No geometry was given, so a line with a spacing of half a wavelength was assumed.")
            return chosen, np.outer(np.arange(len(chosen)), [request.spacing_m or request.spacing or 0.5, 0, 0])
        places = self._listed if len(self._listed) == len(chosen) else self._listed[chosen]
        if not np.ptp(places, axis=0).any():
            raise InputError(f"{self._lister}: the sensors are all in one place")
        return chosen, places

    def speed(self, places: np.ndarray, frequency_hz: float) -> float:
        """In m/s: as given, or else that of sound in air, or of light at a frequency too high for that."""
        if self._request.speed:
            return self._request.speed
        extent = np.ptp(places, axis=0).max()
        if frequency_hz <= _HIGHEST_SOUND_HZ:
            self._notes.append(
                f"The speed was taken to be {SPEED_OF_SOUND:g} m/s, that of sound in air; `speed` sets another."
            )
            if extent > _WIDEST_IN_AIR_M and frequency_hz > 200:
                self._notes.append(
                    f"The array is {extent:.4g} m across. If that is wrong, give its positions in metres."
                )
            return SPEED_OF_SOUND
        if extent * frequency_hz / SPEED_OF_LIGHT < _LEAST_RADIO_APERTURE:
            raise InputError(
                f"{frequency_hz:g} Hz is no sound in air, and the array is tiny for radio; give `speed` in m/s"
            )
        self._notes.append(f"The speed was taken to be {SPEED_OF_LIGHT:.0f} m/s, that of radio; `speed` sets another.")
        return SPEED_OF_LIGHT


def _places(array: np.ndarray) -> np.ndarray:
    columns = array[:, None] if array.ndim == 1 else array
    if columns.ndim != 2 or columns.shape[1] > 3 or array.dtype.kind == "c" or not (np.abs(array) < 1e9).all():
        raise InputError(f"`positions_m` has shape {array.shape}; give real, finite metres, as N, N x 2 or N x 3")
    return np.pad(columns.astype(float), ((0, 0), (0, 3 - columns.shape[1])))
