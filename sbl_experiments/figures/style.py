"""The look that all figures share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from sbl_experiments.experiments.replay import Replay
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.tables import given_note, place_of
from sbl_experiments.registry import METHODS

RC = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
}

# Okabe and Ito's palette without its yellow, then Tol's muted one: both suit colour-blind readers. The three lists'
# lengths share no factor, so methods with one colour differ in marker and dashes.
_COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#332288",
    "#882255",
    "#999933",
    "#555555",
    "#117733",
)
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "p", "*", "2", "d")
_DASHES = ("-", (0, (5, 2)), (0, (1.5, 1.5)), (0, (6, 2, 1.5, 2)))


def method_styles(results: Results) -> dict[str, dict[str, Any]]:
    """Line properties by label. A method looks the same in every figure.

    A second variant of a method keeps its marker, filled, and takes the least used colour, as does a user's function.
    Markers are hollow and of different sizes, so curves that coincide both show.
    """
    names = {cell.label: cell.name for cell in results.cells}
    table = list(METHODS[results.config.task])
    styles: dict[str, dict[str, Any]] = {}
    firsts = {name: label for label, name in reversed(names.items()) if name in table}
    for label in sorted(names, key=lambda label: label not in firsts.values()):
        place = table.index(names[label]) if names[label] in table else len(styles)
        style = {
            "color": _COLOURS[place % len(_COLOURS)],
            "marker": _MARKERS[place % len(_MARKERS)],
            "linestyle": _DASHES[place % len(_DASHES)],
            "markersize": (8.0, 5.5, 4.5)[place % 3] if place < 3 else 5.0 + place % 2,
            "markerfacecolor": "none",
            "markeredgewidth": 1.0,
            "linewidth": 1.3,
        }
        if label not in firsts.values():
            used = [other["color"] for other in styles.values()]
            colour = min(_COLOURS[3:] + _COLOURS[:3], key=used.count)
            style |= {
                "color": colour,
                "markerfacecolor": colour,
                "markersize": 4.0,
                "linestyle": _DASHES[len(styles) % 4],
            }
        styles[label] = style
    return {label: styles[label] for label in names}


def plain(text: object) -> str:
    """Users' text, safe from being read as mathematics."""
    return str(text).replace("$", r"\$")


def legend_label(results: Results, label: str) -> str:
    """The label, with any truth that the method was told."""
    return plain(label) + given_note(results, label)


def trial_note(trial: Replay) -> str:
    """Which trial a picture shows, and who is missing from it."""
    note = f"Trial {trial.trial}" + f" at {place_of(trial.coordinates)}" * bool(trial.coordinates) + "."
    return plain(note + f" Left out, having raised errors: {', '.join(trial.errors)}." * bool(trial.errors))


def axis_label(results: Results, key: str) -> str:
    """A swept key in words, with its unit."""
    if key in results.task.axis_labels:
        return results.task.axis_labels[key]
    for suffix, unit in (("_deg", " (degrees)"), ("_db", " (dB)"), ("_hz", " (Hz)"), ("", "")):
        if key.endswith(suffix) and "." not in key:
            return key.removesuffix(suffix).replace("_", " ").capitalize() + unit
    return plain(key)


def finish(figure: Figure, title: str, note: str, handles: Sequence[Artist] = (), labels: Sequence[str] = ()) -> Figure:
    """Add the heading, the note under the axes, and a legend beside them, for which the figure is widened."""
    width, height = figure.get_size_inches()
    if handles:
        rows = max(4, int((height - 0.9) / 0.185))
        legend = figure.legend(
            handles, labels, loc="outside right center", handlelength=3.2, ncols=-(-len(labels) // rows)
        )
        figure.set_size_inches(width + legend.get_window_extent().width / figure.dpi, height)
    if title:
        figure.suptitle(plain(title), fontsize=10, wrap=True)
    if note:
        figure.supxlabel(note, fontsize=7, color="0.3", wrap=True)
    return figure
