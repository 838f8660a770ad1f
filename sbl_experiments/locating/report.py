"""The whole answer for a recording, also as JSON and as a table of bearings against time."""

import csv
import io
import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sbl_experiments.locating.answer import Answer
from sbl_experiments.locating.sector import Sector

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Report(Answer):
    """The result of `locate`: the answer for the whole recording, and one for each window."""

    name: str
    description: str
    method: str
    sector: Sector | None
    counted: bool  # the number of sources was not given
    range_unit: str
    windows: tuple[Answer, ...]

    @property
    def convention(self) -> str:
        """What the angles mean, in words."""
        space = self.space
        if space.broadside:
            words = "degrees from broadside, positive towards -x (azimuth minus 90); front and back look the same"
        else:
            words = "azimuth in degrees, counter-clockwise from +x towards the source"
            words += ", and elevation towards +z" if space.elevation else ""
            if not space.shell:
                words += f"; the two sides of this {'line' if space.axes == 1 else 'plane'} look the same"
        return words + (f"; ranges in {self.range_unit} from the origin" if space.near else "")

    def as_json(self, written: list[str]) -> str:
        """One object. What is unknown or unbounded is null."""
        windows = [{"start_s": part.start_s, "stop_s": part.stop_s, **_lists(part)} for part in self.windows]
        content = _lists(self) | {
            "counted": self.counted,
            "method": self.method,
            "convention": self.convention,
            "input": self.description,
            "notes": self.notes,
            "written": written,
            "version": FORMAT_VERSION,
        }
        return json.dumps(content | ({"windows": windows} if windows else {}), allow_nan=False)

    def as_csv(self) -> str:
        """A row for each source in each window. A window with none has a row with its times alone."""
        text = io.StringIO()
        headings = ["start_s", "stop_s", "angle_deg", "std_deg", "power", "elevation_deg", "significant"]
        writer = csv.DictWriter(text, headings + ["range"] * self.space.near, lineterminator="\n")
        writer.writeheader()
        for part in self.windows:
            times = {"start_s": round(part.start_s, 9), "stop_s": round(part.stop_s, 9)}
            for point, std_deg, power, significant in zip(
                part.points, part.std_deg, part.powers, part.significant, strict=True
            ):
                numbers = dict(zip(self.space.coordinates, point, strict=True), std_deg=std_deg, power=power)
                cells = {name: f"{number:.6g}" for name, number in numbers.items() if math.isfinite(number)}
                writer.writerow(times | cells | {"significant": str(significant).lower()})
            if not len(part.points):
                writer.writerow(times)
        return text.getvalue()


def _lists(answer: Answer) -> dict[str, Any]:
    content = {
        name: _nulled(values)
        for name in ("angles_deg", "std_deg", "powers", "elevations_deg", "ranges", "fit")
        if (values := getattr(answer, name)) is not None
    }
    content["significant"] = answer.significant.tolist()
    content["aliases_deg"] = [angles.tolist() for angles in answer.aliases_deg]
    if len(answer.space.coordinates) > 1:
        content["point_std"] = _nulled(answer.point_std)
        content["alias_points"] = [_nulled(points) for points in answer.alias_points]
    return content


def _nulled(values: Any) -> Any:
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
