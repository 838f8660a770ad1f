"""The whole answer for a recording, as JSON and as a table of bearings against time."""

import csv
import io
import json
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from sbl_experiments.recordings.findings import Finding
from sbl_experiments.recordings.geometry import Geometry

FORMAT_VERSION = 1


class Window(NamedTuple):
    """One stretch of a recording."""

    start_s: float
    stop_s: float
    finding: Finding


@dataclass(frozen=True)
class Report:
    """Sources are sorted by angle."""

    name: str
    description: str
    method: str
    geometry: Geometry
    sector: tuple[float, float] | None
    counted: bool  # the number of sources was not given
    whole: Finding
    windows: tuple[Window, ...]
    notes: tuple[str, ...]

    def as_json(self, written: list[str]) -> str:
        """One object. What is unknown or unbounded is null."""
        windows = [{"start_s": start, "stop_s": stop, **self._lists(finding)} for start, stop, finding in self.windows]
        content = self._lists(self.whole) | {
            "counted": self.counted,
            "method": self.method,
            "convention": self.geometry.convention,
            "input": self.description,
            "notes": self.notes,
            "written": written,
            "version": FORMAT_VERSION,
        }
        return json.dumps(content | ({"windows": windows} if windows else {}), allow_nan=False)

    def as_csv(self) -> str:
        """A row for each source in each window. A window with none has a row with its times alone."""
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["start_s", "stop_s", "angle_deg", "std_deg", "power", "elevation_deg", "significant"])
        for start, stop, finding in self.windows:
            times = [round(start, 9), round(stop, 9)]
            for source in finding.sources:
                numbers = source.angle_deg, source.std_deg, source.power, source.elevation_deg
                cells = [f"{number:.6g}" if math.isfinite(number) else "" for number in numbers]
                writer.writerow([*times, *cells, str(source.significant).lower()])
            if not finding.sources:
                writer.writerow(times + [""] * 5)
        return text.getvalue()

    def _lists(self, finding: Finding) -> dict[str, Any]:
        def numbers(name: str) -> list[float | None]:
            values = (getattr(source, name) for source in finding.sources)
            return [value if math.isfinite(value) else None for value in values]

        return {
            "angles_deg": numbers("angle_deg"),
            "std_deg": numbers("std_deg"),
            "powers": numbers("power"),
            "significant": [source.significant for source in finding.sources],
            "aliases_deg": [source.aliases_deg for source in finding.sources],
        } | ({"elevations_deg": numbers("elevation_deg")} if self.geometry.axis_deg is None else {})
