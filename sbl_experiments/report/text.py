"""Findings in words and Markdown."""

import re
from collections import Counter
from collections.abc import Iterable

from sbl_experiments.experiments.judged import UNSETTLED, Judged
from sbl_experiments.experiments.verdicts import EQUIVALENT, FAILS, HOLDS, NOT_JUDGED, UNDECIDED, Finding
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


def reason(judged: Judged) -> str:
    """The comparison that decides the verdict, then the config's own explanation."""
    deciding = [finding for finding in judged.findings if finding.verdict == judged.first_verdict]
    weakest = max(deciding, key=lambda finding: finding.ratio)
    sentences = []
    if judged.recheck and judged.verdict == UNSETTLED:
        sentences.append(f'"{judged.first_verdict}" became "{judged.recheck.verdict}" in the recheck')
    if weakest.verdict != NOT_JUDGED:
        rival = "itself at the other points" if weakest.rival == weakest.method else escaped(weakest.rival)
        measured = f"{escaped(weakest.method)} against {rival}: {ratio_text(weakest)}"
        if weakest.limit != 1:
            measured += f", with a limit of {cell_text(weakest.limit)}"
        if len(judged.findings) > 1:
            share = "all" if len(deciding) == len(judged.findings) else f"{len(deciding)} of"
            measured += f"; {share} {len(judged.findings)} comparisons have this verdict"
        sentences.append(measured)
    sentences += [escaped(weakest.note), escaped(judged.claim.why if judged.claim else "")]
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences if sentence)
