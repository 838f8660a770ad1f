"""Which channels are used, where their sensors are, and the convention in which angles are reported."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sbl_experiments.kernels.sky import aperture
from sbl_experiments.model.arrays import MAX_SENSORS
from sbl_experiments.model.spaces import ANGLE_CONVENTION
from sbl_experiments.recordings.findings import Finding
from sbl_experiments.recordings.positions import read_positions
from sbl_experiments.recordings.request import SPEED_OF_SOUND, Request
from sbl_experiments.support.errors import InputError

# In wavelengths. The grid over a plane grows with the square.
MAX_PLANAR_APERTURE = 30
_HIGHEST_SOUND_HZ = 200e3


class Layout:
    """What the options say about the sensors, before the number of channels is known."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._listed = read_positions(request.positions_m, [])[:, :2] if request.positions_m else None
        self.in_metres = bool(request.positions_m or request.spacing_m)

    def mismatch(self, channels: int) -> str | None:
        """Why data with this many channels does not fit, or None."""
        chosen, listed = self._request.channels, self._listed
        if chosen and max(chosen) >= channels:
            return f"--channels names channel {max(chosen)}, and they count from 0"
        if listed is not None and len(listed) not in (channels, len(chosen or ())):
            lists = f"{self._request.positions_m} lists {len(listed)} sensors"
            return f"{lists} for {len(chosen)} chosen channels" if chosen else f"{lists}; correct it or give --channels"
        if not 2 <= len(chosen or range(channels)) <= MAX_SENSORS:
            return f"an array takes 2 to {MAX_SENSORS} sensors; give one file with all channels, or one file for each"
        return None

    def place(self, channels: int, notes: list[str]) -> tuple[list[int], np.ndarray]:
        """The channels to use and their N x 2 positions, in metres if `in_metres` and otherwise in wavelengths."""
        request = self._request
        if mismatch := self.mismatch(channels):
            raise InputError(f"{request.name} has {channels} channel{'s' * (channels != 1)}, but {mismatch}")
        chosen, names = list(request.channels or range(channels)), list(map(str, request.files))
        if names == sorted(names) != sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name)):
            notes.append("The files were taken in the order given, which is not that of the numbers in their names.")
        if self._listed is None:
            if (np.abs(np.diff(chosen)) != 1).any():
                notes.append("The chosen channels were taken to be one spacing apart; if not, give --positions-m.")
            if not (request.spacing_m or request.spacing):
                notes.append("No geometry was given, so a line with a spacing of half a wavelength was assumed.")
            return chosen, np.outer(np.arange(len(chosen)), [request.spacing_m or request.spacing or 0.5, 0])
        places = self._listed if len(self._listed) == len(chosen) else self._listed[chosen]
        if not aperture(places):
            raise InputError(f"{request.positions_m}: the sensors are all in one place")
        return chosen, places

    def wavelength(self, frequency_hz: float | None) -> float:
        """In the unit of the positions."""
        if not self.in_metres:
            return 1.0
        if frequency_hz is None:
            raise InputError("positions in metres need a wavelength: give --frequency-hz, and --speed if it is not 343")
        if frequency_hz > _HIGHEST_SOUND_HZ and self._request.speed is None:
            raise InputError(f"{frequency_hz:g} Hz is no sound in air; give --speed, which is 299792458 for radio")
        return (self._request.speed or SPEED_OF_SOUND) / frequency_hz


@dataclass(frozen=True)
class Geometry:
    """A line or a plane. Solvers see a line along its own axis; `reported` turns their angles into the user's."""

    places: np.ndarray  # N x 2
    wavelength: float  # the shortest, in the unit of `places`

    def __post_init__(self) -> None:
        if self.axis_deg is None and (size := aperture(self.places) / self.wavelength) > MAX_PLANAR_APERTURE * 1.001:
            raise InputError(
                f"the array spans {size:.4g} wavelengths, and a planar one may span {MAX_PLANAR_APERTURE}; "
                "check the positions' unit, the frequency and --speed"
            )

    @cached_property
    def axis_deg(self) -> float | None:
        """The azimuth of a line, below 180; None for a plane. Rounded positions still make a line."""
        centred = self.places - self.places.mean(axis=0)
        axes = np.linalg.svd(centred, full_matrices=False)[2]
        straight = min(0.02 * aperture(self.places), 0.05 * self.wavelength)
        if np.ptp(centred[:, 1]) <= straight:
            return 0.0
        return float(np.degrees(np.arctan2(*axes[0, ::-1])) % 180) if np.ptp(centred @ axes[1]) <= straight else None

    @property
    def positions(self) -> np.ndarray:
        """N x 1 along a line, or N x 2."""
        if self.axis_deg is None:
            return self.places - self.places.mean(axis=0)
        return self.places @ np.array([[np.cos(np.radians(self.axis_deg))], [np.sin(np.radians(self.axis_deg))]])

    @property
    def in_azimuth(self) -> bool:
        """Only a line along x reports angles from broadside."""
        return self.axis_deg != 0

    @property
    def convention(self) -> str:
        """In words."""
        if not self.in_azimuth:
            return "degrees from broadside, positive towards -x (azimuth minus 90); front and back look the same"
        azimuth = "azimuth in degrees, counter-clockwise from +x towards the source"
        return azimuth + ("; the two sides of this line look the same" if self.axis_deg else "")

    def reported(self, finding: Finding) -> Finding:
        """A line that does not lie along x gives azimuths, each with its mirror image among the aliases."""
        if not (axis := self.axis_deg):
            return finding
        sources = []
        for source in finding.sources:
            angles = [(axis + side * (90 + angle)) % 360 for side in (1, -1) for angle in source.all_angles]
            sources.append(replace(source, angle_deg=angles[0], aliases_deg=tuple(angles[1:])))
        grid = np.concatenate([axis + 90 + finding.grid_deg, axis - 90 - finding.grid_deg]) % 360
        grid, cells = np.unique(grid, return_index=True)
        return Finding(tuple(sources), grid, np.tile(finding.spectrum, 2)[cells])

    def check_sector(self, low: float, high: float) -> None:
        """An azimuth's sector runs counter-clockwise from `low`, and may cross 0."""
        if not self.in_azimuth and not -90 <= low < high <= 90:
            raise InputError(
                f"--sector: got {low:g} {high:g}; give the low end first, and mind that {ANGLE_CONVENTION}"
            )
        if not (abs(low) <= 360 and abs(high) <= 360 and low != high):
            raise InputError(f"--sector: got {low:g} {high:g}; give two azimuths, such as 0 180 or 300 60")
