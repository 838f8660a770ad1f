"""The look that all figures share, and each method's line."""

import re
import zlib
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib import RcParams, rcParamsDefault
from matplotlib.colors import is_color_like
from matplotlib.markers import MarkerStyle
from matplotlib.mathtext import MathTextParser
from matplotlib.patheffects import AbstractPathEffect, withStroke

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.plot import Plot
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.names import paper_names
from sbl_experiments.support.errors import SettingError, unknown

Style = dict[str, Any]  # the properties of a matplotlib line

_SCREEN = {
    "font.size": 9,
    "axes.titlesize": "medium",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.handlelength": 3.2,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 5.0,
    "lines.markeredgewidth": 0.9,
    "figure.titlesize": 10,
    "figure.labelsize": 7,
    "savefig.dpi": 150,
    # Hinted text has another width at each resolution, so what fitted in the layout would not in the file.
    "text.hinting": "none",
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "sblx",
}
_PRINT = {
    "font.size": 8,
    "axes.linewidth": 0.6,
    "axes.labelpad": 2,
    "axes.titlepad": 4,
    "grid.linewidth": 0.5,
    "legend.fontsize": 7,
    "legend.handlelength": 2.8,
    "legend.labelspacing": 0.35,
    "lines.linewidth": 0.7,
    "lines.markersize": 4.0,
    "lines.markeredgewidth": 0.7,
    "figure.titlesize": 9,
    "figure.labelsize": 6.5,
    "savefig.dpi": 300,
}
_BEFORE_COMMENT = re.compile(r'(?:"[^"]*"|[^#])*')
# A style may not change the width that was asked for, nor send users' text through TeX.
_FIXED = {
    "savefig.bbox": None,
    "text.usetex": False,
    "text.parse_math": True,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}

# Okabe and Ito's palette without its yellow, then Tol's muted one: both suit colour-blind readers. The three lists'
# lengths share no factor, so methods with one colour differ in marker and dashes.
_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#332288"),
    *("#CC79A7", "#999933", "#882255", "#117733", "#555555"),
)
# Solid markers have colours of their own, so that a user's method never takes that of a built-in one.
_SOLID_COLOURS = ("#000000", "#EE3377", "#44AA99", "#8C510A", "#AA4499", "#CC3311", "#6A3D9A")
_MARKERS = ("o", "s", "^", "D", "v", "x", "<", "+", ">", "*", "p", "X", "d")
_SOLID_MARKERS = ("o", "s", "^", "D", "v", "X", "<", "P", ">", "*", "p", "h", "d")
DASHES = ("-", (0, (5, 2)), (0, (1.2, 1.6)), (0, (6, 2, 1.2, 2)))
# Keeps a black mark visible on a dark map.
HALO: list[AbstractPathEffect] = [withStroke(linewidth=2, foreground="white")]


def settings_of(plot: Plot, folder: Path) -> dict[str, Any]:
    """matplotlib's settings for this figure. A style file is looked for in `folder`."""
    chosen: Any = {}
    if plot.style is not None:
        if (folder / plot.style).is_file():
            chosen = _read_style(folder / plot.style)
        elif plot.style in matplotlib.style.library:
            chosen = matplotlib.style.library[plot.style]
        else:
            cause = f"there is no file {folder / plot.style}, and it is an "
            raise SettingError(("plot", "style"), cause + unknown("style", plot.style, matplotlib.style.available))
    settings = _SCREEN | (_PRINT if plot.width_in else {}) | dict(chosen) | _FIXED
    # Some styles draw no edges, which are all that a hollow marker has.
    return settings | {"lines.markeredgewidth": settings["lines.markeredgewidth"] or 0.7}


def _read_style(path: Path) -> RcParams:
    """Line by line, since matplotlib's own reader goes on past a misspelt key or a byte-order mark."""
    settings, place = RcParams(), str(path)
    try:
        for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
            place = f"{path}, line {number}"
            key: Any
            key, colon, value = map(str.strip, _BEFORE_COMMENT.findall(line)[0].partition(":"))
            if key and not colon:
                raise ValueError("write a key, a colon and a value, as in `font.family: serif`")
            if key and key not in rcParamsDefault:
                raise ValueError(unknown("setting", key, rcParamsDefault))
            if key and key != "axes.prop_cycle":  # which matplotlib would evaluate as code, and no curve here uses
                settings[key] = value.strip('"')
    except UnicodeDecodeError:
        raise SettingError(("plot", "style"), f"cannot use {path}: save it as UTF-8") from None
    except (ValueError, OSError) as error:
        raise SettingError(("plot", "style"), f"cannot use {place}: {error}") from None
    return settings


def check_lines(plot: Plot) -> None:
    """Refuse a colour or marker that matplotlib does not know."""
    for label, line in plot.lines.items():
        if line.color is not None and not is_color_like(line.color):
            cause = f"unknown colour {line.color!r}; give a name such as red, or '#0072B2' in quotes"
            raise SettingError(("plot", "lines", label, "color"), cause)
        if line.marker is not None and line.marker not in MarkerStyle.markers:
            cause = f"unknown marker {line.marker!r}; choose from: {' '.join(_MARKERS)} none"
            raise SettingError(("plot", "lines", label, "marker"), cause)


def check_math(config: Config) -> None:
    """Refuse a formula that matplotlib cannot set."""
    plot = config.plot
    texts: dict[tuple[str | int, ...], Any] = {("title",): config.title}
    texts |= {("plot", "x_label"): plot.x_label, ("plot", "y_label"): plot.y_label}
    texts |= {("plot", "names", label): name for label, name in plot.names.items()}
    texts |= {("methods", i): line.get("label") for i, line in enumerate(config.methods) if isinstance(line, dict)}
    for path, text in texts.items() if plot.math else ():
        try:
            if "$" in str(text):
                MathTextParser("path").parse(text)
        except ValueError as error:
            reason = str(error).splitlines()[-1].partition(": ")[2].partition("  (at")[0]
            cause = f"cannot set {text!r} as mathematics ({reason}); correct it, or write \\$ for a dollar sign"
            raise SettingError(path, cause) from None


def nth_style(place: int, *, solid: bool = False) -> Style:
    """One of a sequence of lines that differ in colour, marker and dashes."""
    markers, colours = (_SOLID_MARKERS, _SOLID_COLOURS) if solid else (_MARKERS, _COLOURS)
    return {
        "color": colours[place % len(colours)],
        "marker": markers[place % len(markers)],
        "linestyle": DASHES[place % len(DASHES)],
        "markerfacecolor": "auto" if solid else "white",
    }


def method_styles(results: Results) -> dict[str, Style]:
    """Line properties by label, the same in every figure unless two methods there would look alike.

    A built-in method has a hollow marker. Its further variants, and users' methods, have solid ones that follow from
    their labels.
    """
    plot, table = results.config.plot, list(paper_names(results))
    names = {cell.label: cell.name for cell in results.cells}
    firsts = {name: label for label, name in reversed(names.items()) if name in table}
    firsts |= {name: label for label, name in names.items() if name in table and label.lower() == name}
    styles = {label: nth_style(table.index(name)) for name, label in firsts.items()}
    for key, palette in (("color", _COLOURS), ("marker", _MARKERS)):  # there are fewer of each than methods
        used = [style[key] for style in styles.values()]
        for label in sorted(styles, key=lambda label: table.index(names[label]), reverse=True):
            if used.count(styles[label][key]) > 1 and (free := [each for each in palette if each not in used]):
                used[used.index(styles[label][key])] = styles[label][key] = free[0]
    taken: list[Style] = []
    for label in sorted(names.keys() - styles.keys()):
        start = zlib.crc32(label.encode())
        choices = [nth_style(start + step, solid=True) for step in range(len(_MARKERS))]
        styles[label] = min(choices, key=lambda style: sum(_alike(style, other) for other in taken))
        taken.append(styles[label])
    for label, style in styles.items():
        style |= {"color": "black"} if plot.black_and_white else {}
        style |= plot.lines[label].model_dump(exclude_none=True) if label in plot.lines else {}
    return {label: styles[label] for label in names}


def _alike(style: Style, other: Style) -> bool:
    return style["marker"] == other["marker"] or style["color"] == other["color"]


def colour_map(plot: Plot, name: str) -> str:
    """`name`, or greys that darken with the value."""
    return "Greys" if plot.black_and_white else name
