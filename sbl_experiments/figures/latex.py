"""The figure's numbers as LaTeX tables that need no package."""

import math
import re
import unicodedata

import pandas as pd

from sbl_experiments.experiments.fitting_bounds import fitting_bounds
from sbl_experiments.experiments.references import plotted_metrics
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Metric
from sbl_experiments.figures import names
from sbl_experiments.figures.panels import Panel, panels, shown_labels, shown_rows, trial_count, unsettled

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_SYMBOLS = {"°": r"^\circ", "ℓ": r"\ell", "₀": "_0", "₁": "_1", "₂": "_2", "²": "^2", "≤": r"\le", "≥": r"\ge"} | {  # noqa: RUF001
    unicodedata.lookup(f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name.upper().replace('MB', 'M')}"): (
        "\\" + name
    )
    for name in f"{_GREEK} {_CAPITALS}".split()
}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\N{MINUS SIGN}": "$-$", "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {character: f"${_SYMBOLS.get(character, character)}$" for character in ("<", ">", "|", *_SYMBOLS)}
)
# About how many characters fit across a page. A wider table is continued underneath.
_LINE_LENGTH = 80


def latex(results: Results) -> str:
    """A `table` for each plotted metric in each panel, with the label `tab:NAME`, and then `tab:NAME-2` and so on."""
    stem = "tab:" + re.sub(r"[^A-Za-z0-9]+", "-", results.folder.resolve().name)
    metrics = [results.task.metrics[name] for name in plotted_metrics(results.config)]
    pairs = [(metric, panel) for metric in metrics for panel in panels(results, shown_rows(results))]
    return "\n".join(
        _table(results, metric, panel, f"{stem}-{number}" if number > 1 else stem)
        for number, (metric, panel) in enumerate(pairs, 1)
    )


def _table(results: Results, metric: Metric, panel: Panel, label: str) -> str:
    bounds = fitting_bounds(results, metric, panel.rows)
    labels, columns = shown_labels(results), {}
    for value, rows in panel.rows.groupby(panel.x_key, sort=False, dropna=False) if panel.x_key else [("", panel.rows)]:
        rows = rows.assign(unsettled=unsettled(rows, metric)).set_index("method").loc[labels]
        least = [_number(rows[bound.column].mean(), metric) for bound in bounds]
        if panel.x_key:
            heading = _text(names.value_text(value))
            columns[value] = [_centred(heading), *_scores(rows, metric), *least]
        else:
            columns[0] = [_centred("Value"), *_scores(rows, metric), *least]
            for place, heading in ((1, r"95\% low"), (2, r"95\% high")):
                limits = [_number(limit, metric) for limit in rows[metric.columns[place]]]
                columns[place] = [_centred(heading), *limits, *["&"] * len(bounds)]
    first = [_text(names.axis_label(results, panel.x_key)) if panel.x_key else "Method"]
    first += [_text(names.method_name(results, label)) for label in labels] + [_text(bound.label) for bound in bounds]
    cells = list(columns.values())
    longest = max(_length(cell) for column in cells for cell in column)
    most = max(1, (_LINE_LENGTH - max(map(_length, first))) // (longest + 1))
    width = math.ceil(len(cells) / math.ceil(len(cells) / most))
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{_caption(results, metric, panel)}}}", rf"\label{{{label}}}"]
    lines += [r"\smallskip\footnotesize\setlength{\tabcolsep}{3.5pt}\renewcommand{\arraystretch}{1.2}"]
    lines += [rf"\begin{{tabular}}{{l*{{{width}}}{{r@{{}}l}}}}", r"\hline"]
    for start in range(0, len(cells), width):
        for number, (name, *row) in enumerate(zip(first, *cells[start : start + width], strict=True)):
            lines.append(" & ".join([f"{{{name}}}", *row]) + r" \\")
            lines += [r"\hline"] if number in (0, len(labels), len(first) - 1) else []
    return "\n".join([*lines, r"\end{tabular}", r"\end{table}", ""])


def _scores(rows: pd.DataFrame, metric: Metric) -> list[str]:
    """One point's cells. Values that print alike are bold alike, and one with failed trials is never the best."""
    printed = rows[metric.column].clip(lower=metric.floor).map(lambda value: float(f"{value:.3g}"))
    rivals = printed[rows["failures"] == 0]
    best = math.nan if len(rows) < 2 else rivals.max() if metric.higher_is_better else rivals.min()
    return [
        _number(value, metric, bold=shown == best and not failures, marks=_marks(doubtful, failures > 0))
        for value, shown, failures, doubtful in zip(
            rows[metric.column], printed, rows["failures"], rows["unsettled"], strict=True
        )
    ]


def _marks(doubtful: bool, failed: bool) -> str:
    symbols = (r"\dagger" if doubtful else "") + ("*" if failed else "")
    return f"$^{{{symbols}}}$" if symbols else ""


def _number(value: float, metric: Metric, *, bold: bool = False, marks: str = "") -> str:
    """Three significant digits in two cells, split before the decimal point so that a column's digits line up."""
    if not math.isfinite(value):
        return _centred("--" + marks)
    digits, _, exponent = f"{value:.2e}".partition("e")
    power = ""
    if value < metric.floor:
        digits, power = "", f"${{<}}10^{{{math.log10(metric.floor):.3g}}}$"
    elif value == 0:
        digits = "0"
    elif metric.kind == "rate" and -4 <= int(exponent) < -1:
        digits = f"{value:.4f}"
    elif -3 <= int(exponent) < 5:
        digits = f"{float(f'{value:.2e}'):.{max(0, 2 - int(exponent))}f}"
    else:
        power = rf"$\times10^{{{int(exponent)}}}$"
    whole, point, fraction = digits.partition(".")
    parts = [whole, point + fraction + power]
    if bold:
        parts = [rf"\textbf{{\boldmath{part}}}" if "$" in part else rf"\textbf{{{part}}}" for part in parts]
    return "&".join(parts) + marks


def _length(source: str) -> int:
    """Roughly, in printed characters."""
    return len(re.sub(r"\\multicolumn\{2\}\{c\}|\\[a-z]+|[{}$^_&]", "", source.replace(r"\times", " x ")))


def _centred(text: str) -> str:
    return rf"\multicolumn{{2}}{{c}}{{{text}}}"


def _caption(results: Results, metric: Metric, panel: Panel) -> str:
    config, rows = results.config, panel.rows
    opening = names.typed(results, config.plot.caption or config.title).strip().rstrip(".")
    place = f" at {names.point_name(results, panel.fixed)}" if panel.fixed else ""
    sentences = [opening, f"{metric.label}{place}, from {trial_count(rows)}"]
    if rows["method"].nunique() > 1:
        sentences.append("The best value" + (" in each column" if panel.x_key else "") + " is in bold")
    if unsettled(rows, metric).any():
        sentences.append(r"$^\dagger$Unsettled: a few trials carry the value")
    if rows["failures"].any():
        sentences.append("$^*$Some trials raised errors, and count as the worst answer")
    if shortfall := results.shortfall():
        sentences.append(f"Unfinished run: {shortfall}")
    return " ".join(_text(sentence) + ("" if sentence[-1] in "?!" else ".") for sentence in sentences if sentence)


def _text(text: str) -> str:
    """From a figure's text, in which dollar signs enclose mathematics unless they are escaped."""
    parts = names.MATH.split(" ".join(text.split()))
    return "".join(
        part if index % 2 else part.replace(r"\$", "$").translate(_ESCAPES) for index, part in enumerate(parts)
    )
