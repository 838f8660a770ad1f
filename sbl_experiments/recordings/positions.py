"""A positions file: one sensor a line, as x, y and z in metres or as latitude, longitude and height."""

import re
from pathlib import Path

import numpy as np

from sbl_experiments.model.arrays import MAX_SENSORS
from sbl_experiments.recordings.text import Table, read_table
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import check_readable

_HEIGHT = r"z|up|height|alt\w*|elev\w*|stel"
_CARTESIAN = (r"x|east\w*", r"y|north\w*", _HEIGHT)
_GEOGRAPHIC = (r"lon|lng|long|longitude|stlo", r"lat|latitude|stla", _HEIGHT)
_OTHER_UNIT = r"mm|cm|km|(?:milli|centi|kilo)met\w+|inch\w*|ft|feet|wavelengths?"
# The WGS 84 ellipsoid.
_EQUATOR_M, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_99e-3


def read_positions(path: Path, notes: list[str]) -> np.ndarray:
    """N x 3, in metres. Headings choose the columns; without them they are x, y and z, as far as they go."""
    check_readable(path)
    table = read_table(path)
    if len(bad := np.argwhere((table.values.imag != 0) | (np.abs(table.values) > 1e9))):
        raise InputError(f"{path}, line {table.lines[bad[0, 0]]}: a position must be a real number of metres")
    if _word(_GEOGRAPHIC[1], table.words) and (places := _headed(table, _GEOGRAPHIC, 2)) is not None:
        places = _east_north_up(path, places)
        notes.append(f"{path} holds latitudes and longitudes, which became metres: x is east and y is north.")
    else:
        places = _headed(table, _CARTESIAN, 1)
        places = _unheaded(path, table) if places is None else places
        _check_metres(path, table, places)
    if not 2 <= len(places) <= MAX_SENSORS:
        raise InputError(f"{path}: it lists {len(places)} sensors; give 2 to {MAX_SENSORS}, one a line")
    return places


def _word(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", text, re.IGNORECASE)


def _headed(table: Table, names: tuple[str, ...], needed: int) -> np.ndarray | None:
    """The columns with these names, or zeros for those after the first `needed`."""
    columns = [[at for at, heading in enumerate(table.headings) if _word(name, heading)] for name in names]
    if not all(columns[:needed]) or any(len(found) > 1 for found in columns):
        return None
    return np.column_stack([table.values.real[:, found].sum(axis=1) for found in columns])


def _unheaded(path: Path, table: Table) -> np.ndarray:
    if _word(_GEOGRAPHIC[1], table.words):
        raise InputError(f"{path}: it speaks of latitude; head the columns lat and lon, or x and y if they are metres")
    values = table.values.real
    if len(values) == 1 and values.size > 2:
        values = values.T
    if values.shape[1] > 3:
        raise InputError(f"{path}: it has {values.shape[1]} values a line; give one sensor a line, as x, x,y or x,y,z")
    counts = len(values) > 2 and values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all()
    if counts and np.ptp(values[:, 1:], axis=0).any():
        raise InputError(f"{path}: the first column may number the sensors; remove it, or head the columns x and y")
    return np.pad(values, ((0, 0), (0, 3 - values.shape[1])))


def _check_metres(path: Path, table: Table, places: np.ndarray) -> None:
    extent, furthest = np.ptp(places[:, :2], axis=0).max(), np.abs(places[:, :2]).max()
    # A remark such as "35 mm apart" may also stand over metres, which are then small numbers.
    headings = " ".join(heading for heading in table.headings if _word("|".join(_CARTESIAN), heading))
    if unit := _word(_OTHER_UNIT, table.words if np.ptp(places, axis=0).max() > 1 else headings):
        raise InputError(f"{path}: it says {unit[0]!r}, but positions must be in metres; convert them")
    if 0 < 1000 * extent < furthest <= 360:
        raise InputError(
            f"{path}: the sensors lie within {extent:.2g} of each other, {furthest:.4g} from the origin, as latitudes "
            "and longitudes do; head the columns lat and lon, or give metres from a point in the array"
        )


def _east_north_up(path: Path, places: np.ndarray) -> np.ndarray:
    """From longitude and latitude in degrees and height in metres, to metres from the first sensor."""
    if np.abs(places[:, 1]).max() > 90 or np.abs(places[:, 0]).max() > 360:
        raise InputError(f"{path}: latitude and longitude must be decimal degrees, within 90 and 360")
    longitude, latitude = np.radians(places[:, :2].T)
    longitude -= longitude[0]
    radius = _EQUATOR_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    from_axis = (radius + places[:, 2]) * np.cos(latitude)
    from_equator = (radius * (1 - _ECCENTRICITY_SQUARED) + places[:, 2]) * np.sin(latitude)
    north = from_equator * np.cos(latitude[0]) - from_axis * np.cos(longitude) * np.sin(latitude[0])
    # Heights stay as given: waves follow the ground, and its curvature would turn a level array into a solid one.
    local = np.column_stack([from_axis * np.sin(longitude), north, places[:, 2]])
    return local - local[0]
