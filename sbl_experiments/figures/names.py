"""The words in figures and tables. They are kept here so that editing one makes no stored result stale."""

import re
from numbers import Real
from typing import Any

from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.sweep import as_text

# The built-in methods as their papers print them. A name's place also fixes its line, and neighbours differ most, so
# methods that are compared with each other stand together.
PAPER_NAMES = {
    "directions": {
        "bsbl": "BSBL",
        "bsbl-appr": "BSBL-APPR",
        "bsbl-gamp": "BSBL-GAMP",
        "sbl": "SBL",
        "l1-svd": r"$\ell_1$-SVD",
        "l1-sracv": r"$\ell_1$-SRACV",
        "ic-spice": "IC-SPICE",
        "ss-anm": "SS-ANM",
        "struccovmle": "StrucCovMLE",
        "sbl-gridless": "Gridless SBL",
        "music": "MUSIC",
        "root-music": "Root-MUSIC",
        "esprit": "ESPRIT",
        "nomp": "NOMP",
        "sbl-em": "SBL (EM)",
        "ogsbi": "OGSBI",
        "sbl-robust": "Robust SBL",
        "rvm-doa": "RVM-DOA",
        "rv-on-sbl": "RV-ON-SBL",
        "on-sblrvm": "ON-SBLRVM",
        "sblmc": "SBLMC",
        "hsl": "HSL",
        "beamformer": "Beamformer",
        "mvdr": "MVDR",
        "spice": "SPICE",
        "iaa": "IAA",
        "coarray-music": "Co-array MUSIC",
        "ml": "ML",
        "wsf": "WSF",
        "onset": "Onset",
        "jlza-doa": "JLZA-DOA",
        "w-spsf": "W-SpSF",
        "w-sbl": "W-SBL",
        "gs-wspsf": "GS-WSpSF",
        "anm": "ANM",
        "norm-music": "NormMUSIC",
        "srp-phat": "SRP-PHAT",
        "cssm": "CSSM",
        "tops": "TOPS",
    },
    "recovery": {
        "l-sbl": "L-SBL",
        "l-sbl-nw2": "L-SBL NW-2",
        "l-sbl-shared": "L-SBL shared",
        "sbl": "SBL",
        "sbl-fixed-point": "Fixed-point SBL",
        "m-sbl": "M-SBL",
        "pc-sbl": "PC-SBL",
        "eb-sbl": "EB-SBL",
        "omp": "OMP",
        "cosamp": "CoSaMP",
        "bp": "BP",
        "lista": "LISTA",
        "sbl-blind": "Blind SBL",
        "lasso": "LASSO",
        "oracle-mmse": "Oracle MMSE",
        "least-squares": "Least squares",
    },
}
# Escaped dollar signs, then stretches of mathematics.
MATH = re.compile(r"(?<!\\)(\$.+?(?<!\\)\$)")
_KEYS = {"max_iter": "Iteration limit"}
_UNITS = {"_deg": " (degrees)", "_db": " (dB)", "_hz": " (Hz)"}


def plain(text: object) -> str:
    """Users' text, safe from being read as mathematics."""
    return str(text).replace("$", r"\$")


def typed(results: Results, text: str) -> str:
    """A title or label from the config: text, unless `plot.math` lets dollar signs enclose mathematics."""
    return text if results.config.plot.math else plain(text)


def paper_names(results: Results) -> dict[str, str]:
    """For this task's methods."""
    return PAPER_NAMES["recovery" if results.config.task == "recovery" else "directions"]


def method_name(results: Results, label: str) -> str:
    """What a reader sees: the name from `plot.names`, or the label with the paper's spelling of a leading method name.

    Any truth that the method was told follows it.
    """
    name, told = results.cells_of(label)[0].name, given_note(results, label).replace("beta", "β")
    if label in results.config.plot.names:
        return typed(results, results.config.plot.names[label]) + told
    if name in paper_names(results) and re.match(rf"{re.escape(name)}($|[ ,:])", label.lower()):
        return paper_names(results)[name] + typed(results, label[len(name) :]) + told
    return typed(results, label) + told


def given_note(results: Results, label: str) -> str:
    """What follows the label of a method that was told a truth."""
    cells = results.cells_of(label)
    given = ", ".join(dict.fromkeys(truth for cell in cells for truth in cell.given))
    where = "" if all(cell.given for cell in cells) else " at some points"
    return f" (given true {given}{where})" if given else ""


def axis_label(results: Results, key: str) -> str:
    """A swept key in words, with its unit."""
    if key in results.task.view.axis_labels:
        return results.task.view.axis_labels[key]
    label, _, option = key.rpartition(".")
    suffix = next((suffix for suffix in _UNITS if option.endswith(suffix)), "")
    words = _KEYS.get(option) or plain(option.removesuffix(suffix).replace("_", " ").capitalize())
    owner = f" of {method_name(results, label)}" if label in results.labels else ""
    return words + owner + _UNITS.get(suffix, "")


def setting(results: Results, key: str, value: Any) -> str:
    """A swept key's value in words, as `SNR = 10 dB` or `L = 4`."""
    words, _, unit = axis_label(results, key).rpartition(", ")[2].removesuffix(")").partition(" (")
    return f"{words} = {value_text(value)}" + {"": "", "degrees": "°"}.get(unit, f" {unit}")


def point_name(results: Results, coordinates: dict[str, Any]) -> str:
    """Several keys' values."""
    return ", ".join(setting(results, key, value) for key, value in coordinates.items() if key != "sweep")


def value_text(value: Any) -> str:
    """A swept value, cut short if it is a long list."""
    if isinstance(value, Real) and value == value:
        return f"{float(value):.7g}".replace("-", "\N{MINUS SIGN}")
    text = "none" if value is None or value != value else as_text(value)
    return plain(text if len(text) <= 30 else text[:29] + "…")
