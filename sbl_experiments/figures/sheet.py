"""A figure's frame: its size, its grid of panels, and the heading, legend and footer around them."""

import io
import math
import re
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from sbl_experiments.experiments.plot import Plot
from sbl_experiments.support.errors import SettingError

Entries = Sequence[tuple[str, Artist]]  # of a legend

_GAP_IN = 0.04
_WORD = re.compile(r"(?:\\\$|\$[^$]*\$|\S)+")  # mathematics is never broken
_SAVING = ("savefig.dpi", "pdf.fonttype", "ps.fonttype", "svg.fonttype", "svg.hashsalt")
_FONTS = ("font.serif", "font.sans-serif", "font.monospace")


class Sheet(Figure):
    """A matplotlib figure of `count` panels, each `panel_in` wide and high unless `plot` sets the size.

    Under `plot.width_in` the panels are scaled to fit, in fewer columns if they would be narrower than `least_in`.
    With `strips`, each has low axes above it that share its x.
    """

    def __init__(
        self,
        plot: Plot,
        count: int = 1,
        columns: int = 1,
        panel_in: tuple[float, float] = (5.4, 3.7),
        least_in: float = 2.1,
        strips: bool = False,
    ) -> None:
        count, (width, height) = max(count, 1), panel_in
        columns = max(1, min(columns, count))
        if plot.width_in:
            columns = max(1, min(columns, int(plot.width_in / least_in)))
            height = max(min(height * plot.width_in / columns / width, height), min(height, 1.75))
        rows = math.ceil(count / columns)
        super().__init__(figsize=(plot.width_in or max(5.0, width * columns), height * rows), layout="constrained")
        FigureCanvasAgg(self)
        self.plot, self.columns = plot, columns
        parts = (2, 5) if strips else (1,)
        grid = self.add_gridspec(rows * len(parts), columns, height_ratios=parts * rows)
        places = [((index // columns + 1) * len(parts) - 1, index % columns) for index in range(count)]
        self.panels: list[Axes] = [self.add_subplot(grid[place]) for place in places]
        self.strips: list[Axes] = [
            self.add_subplot(grid[row - 1, column], sharex=axes)
            for axes, (row, column) in zip(self.panels, places, strict=True)
            if strips
        ]
        self._settings: Any = {key: value for key, value in mpl.rcParams.items() if key in _SAVING + _FONTS}

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """With the fonts and resolution that it was drawn under, whenever it is saved."""
        with mpl.rc_context(self._settings):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        """For notebooks."""
        content = io.BytesIO()
        self.savefig(content, format="png", dpi=150)
        return content.getvalue()

    def share_y(self, run: int) -> None:
        """Put each `run` of successive panels on one scale. Call this before drawing in them."""
        for index, axes in enumerate(self.panels):
            if index % run:
                axes.sharey(self.panels[index - index % run])

    def label_edges(self, x_label: str, y_label: str) -> None:
        """For panels that all have the same axes: label only the lowest and the leftmost."""
        for index, axes in enumerate(self.panels):
            lowest, leftmost = index + self.columns >= len(self.panels), index % self.columns == 0
            axes.set(xlabel=x_label if lowest else "", ylabel=y_label if leftmost else "")
            axes.tick_params(labelleft=leftmost)

    def finish(self, title: str, note: str, entries: Entries = (), usual_place: str = "right") -> "Sheet":
        """Add the heading, the legend and the footer, for which the figure grows, and lay it all out."""
        plot, (width, height) = self.plot, self.get_size_inches()
        place: Any = (
            {"auto": "below" if plot.width_in else usual_place}.get(plot.legend, plot.legend) if entries else "none"
        )
        above: list[Any] = []
        below: list[Any] = []
        beside = 0.0
        if place in ("above", "below"):
            (above if place == "above" else below).append(self._wide_legend(entries, width))
        elif place == "right":
            rows = max(4, int(height * 72 / (1.6 * self._text("", "legend.fontsize").get_fontsize())))  # type: ignore[operator]
            legend = self._legend(entries, math.ceil(len(entries) / rows), min(3.0, width / 3) if plot.width_in else 3)
            beside = self._size_in(legend)[0] + _GAP_IN
            width = plot.width_in or width + beside
        elif place != "none":
            labels, handles = zip(*entries, strict=True)
            inside = self.panels[0].legend(handles, labels, loc=place, frameon=True, framealpha=1, edgecolor="0.8")
            inside.set_in_layout(False)
        if title and plot.heading:
            above.insert(0, self.suptitle(self._wrapped(title, "figure.titlesize", width), y=1, va="top"))
        if note and plot.footer:
            wrapped = self._wrapped(note, "figure.labelsize", width)
            below.append(self.supxlabel(wrapped, y=0, va="top", color="black" if plot.black_and_white else "0.3"))
        for axes in self.panels + self.strips:
            axes.title.set_text(
                self._wrapped(axes.get_title(), "axes.titlesize", (width - beside) / self.columns - 0.3)
            )

        top, bottom = ([self._size_in(part)[1] + _GAP_IN for part in parts] for parts in (above, below))
        margin = sum(top) + sum(bottom) + _GAP_IN
        height = plot.height_in or height + margin
        self.set_size_inches(width, height)
        floor = sum(bottom) + _GAP_IN
        self._stack(above, top, height - _GAP_IN)
        self._stack(below, bottom, floor - _GAP_IN)
        area = (0, floor / height, 1 - beside / width, max(height - margin, 0.1) / height)
        if place == "right":
            legend.set_loc("center right")
            legend.set_bbox_to_anchor((1, area[1] + area[3] / 2))
        engine = ConstrainedLayoutEngine(rect=area)
        self.set_layout_engine(engine)
        with warnings.catch_warnings():
            warnings.filterwarnings("error" if plot.width_in or plot.height_in else "ignore", "constrained_layout not")
            try:
                engine.execute(self)
            except UserWarning:
                cause = "this leaves the axes no room; give more, or show fewer panels, or no legend or footer"
                raise SettingError(("plot", "height_in" if plot.height_in else "width_in"), cause) from None
        return self

    def _stack(self, parts: list[Any], heights_in: list[float], top_in: float) -> None:
        for part, height in zip(parts, heights_in, strict=True):
            part.set_in_layout(False)
            if isinstance(part, Text):
                part.set_y(top_in / self.get_figheight())
            else:
                part.set_bbox_to_anchor((0.5, top_in / self.get_figheight()))
            top_in -= height

    def _wide_legend(self, entries: Entries, width_in: float) -> Artist:
        """In as few rows as fit."""
        em = float(self._text("", "legend.fontsize").get_fontsize()) / 72
        handle, spacing = (
            em * (mpl.rcParams["legend.handlelength"] + mpl.rcParams["legend.handletextpad"]),
            em * mpl.rcParams["legend.columnspacing"],
        )
        widths = np.array([self._size_in(self._text(label, "legend.fontsize"))[0] for label, _ in entries])

        def fits(columns: int) -> bool:
            total = sum(column.max() + handle + spacing for column in np.array_split(widths, columns))
            return total - spacing < width_in - 2 * _GAP_IN

        choices = [math.ceil(len(entries) / rows) for rows in range(1, len(entries) + 1)]
        return self._legend(entries, next(filter(fits, choices), 1), width_in - handle)

    def _legend(self, entries: Entries, columns: int, label_in: float) -> Any:
        labels = [self._wrapped(label, "legend.fontsize", label_in) for label, _ in entries]
        handles = [handle for _, handle in entries]
        return self.legend(handles, labels, loc="upper center", ncols=columns, borderaxespad=0, borderpad=0.2)

    def _text(self, text: str, size: Any) -> Text:
        return Text(text=text, fontsize=mpl.rcParams[size], figure=self)

    def _size_in(self, artist: Artist) -> np.ndarray:
        return np.array(artist.get_window_extent().size) / self.dpi

    def _wrapped(self, text: str, size: str, width_in: float) -> str:
        """Broken between words into lines that fit. `size` names the setting of its type."""
        room = 0.98 * width_in - 2 * _GAP_IN
        lines, limit = text, len(text)
        while text and limit > 8 and (needed := self._size_in(self._text(lines, size))[0]) > room:
            limit = min(limit - 1, int(max(map(len, lines.splitlines())) * room / needed))
            lines = "\n".join(_filled(line, limit) for line in text.splitlines())
        return lines


def _filled(text: str, limit: int) -> str:
    lines: list[str] = []
    for word in _WORD.findall(text):
        if lines and len(lines[-1]) + len(word) < limit:
            lines[-1] += " " + word
        else:
            lines.append(word)
    return "\n".join(lines)


def near_square(count: int, most: int = 4) -> int:
    """The columns of a grid of panels that leaves few places empty."""
    least = min(most, count if count <= 3 else math.ceil(math.sqrt(count)))
    return min(range(max(1, least), max(1, min(most, count, least + 1)) + 1), key=lambda columns: -count % columns)
