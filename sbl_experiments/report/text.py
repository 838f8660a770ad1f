"""Findings in words and Markdown."""

import re
from collections import Counter
from collections.abc import Iterable

from sbl_experiments.experiments.judged import UNSETTLED, Judged
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.verdicts import EQUIVALENT, FAILS, HOLDS, NOT_JUDGED, UNDECIDED, Finding
from sbl_experiments.figures.names import method_name
from sbl_experiments.figures.tables import cell_text

# In the order in which a reader wants them.
SHOWN_VERDICTS = (HOLDS, FAILS, EQUIVALENT, UNDECIDED, UNSETTLED, NOT_JUDGED)


def escaped(text: str) -> str:
    """Users' text, safe from being read as Markdown, mathematics or HTML."""
    return re.sub(r"[\\`*_\[\]<>|$~&]|^[-+#=]", r"\\\g<0>", " ".join(text.split()))


def tally(verdicts: Iterable[str]) -> str:
    """As `holds: 3; equivalent: 1`."""
    counts = Counter(verdicts)
    return "; ".join(f"{verdict}: {counts[verdict]}" for verdict in SHOWN_VERDICTS if counts[verdict])


def ratio_text(finding: Finding) -> str:
    """With its interval, if it has one."""
    if not finding.ratio_low < finding.ratio_high:
        return cell_text(finding.ratio)
    return f"{cell_text(finding.ratio)} ({cell_text(finding.ratio_low)} to {cell_text(finding.ratio_high)})"


def reason(results: Results, judged: Judged) -> str:
    """The config's own explanation, then the comparison that decides the verdict."""
    deciding = [finding for finding in judged.findings if finding.verdict == judged.first_verdict]
    weakest = max(deciding, key=lambda finding: finding.ratio)
    sentences = [escaped(judged.claim.why if judged.claim else "")]
    if judged.recheck and judged.verdict == UNSETTLED:
        sentences.append(f'"{judged.first_verdict}" became "{judged.recheck.verdict}" in the recheck')
    if weakest.verdict != NOT_JUDGED:
        rival = "itself at the other points" if weakest.rival == weakest.method else _name(results, weakest.rival)
        measured = f"{_name(results, weakest.method)} against {rival}: {ratio_text(weakest)}"
        if weakest.limit != 1:
            measured += f", with a limit of {cell_text(weakest.limit)}"
        if len(judged.findings) > 1:
            measured += f"; this verdict in {len(deciding)} of {len(judged.findings)} comparisons"
        sentences.append(measured)
    sentences.append(escaped(weakest.note))
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences if sentence)


def _name(results: Results, label: str) -> str:
    """As in the legend, but as plain text. A picture's reading may name something that is no method."""
    name = method_name(results, label) if label in results.labels else label
    return escaped(name.replace(r"$\ell_1$", "l1").replace(r"\$", "$"))
