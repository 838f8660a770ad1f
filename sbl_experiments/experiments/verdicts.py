"""From the interval of a ratio of losses to a verdict, by one rule for `sblx compare` and the report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbl_experiments.experiments.config import EQUIVALENT_WITHIN
from sbl_experiments.experiments.statistics import Interval

HOLDS = "holds"
EQUIVALENT = "equivalent"
UNDECIDED = "too close to call"
NOT_JUDGED = "not judged"  # a method was left out, or too few trials were answered
FAILS = "does not hold"
# From the best for a claim to the worst.
VERDICTS = (HOLDS, EQUIVALENT, UNDECIDED, NOT_JUDGED, FAILS)
# With fewer trials, the bootstrap's interval is too narrow to decide anything.
MIN_TRIALS = 20


class Finding(NamedTuple):
    """One comparison behind a claim: a row of claims.csv."""

    claim: str
    method: str
    rival: str
    metric: str
    points: int
    ratio: float  # the method's loss over the rival's
    ratio_low: float
    ratio_high: float
    limit: float  # the ratio below which the claim holds
    verdict: str
    note: str = ""  # why it is not judged, or which method raised errors
    equivalent_within: float = EQUIVALENT_WITHIN


def verdict(ratio: Interval, limit: float = 1.0, within: float = EQUIVALENT_WITHIN) -> str:
    """Whether the ratio is below `limit`, as far as its interval can tell.

    Enough trials make any difference significant. So where the claim is simply "better" (a limit of 1), an interval
    that lies within the share `within` of 1 is equivalent, on whichever side of 1 it falls.
    """
    if np.isnan(ratio.value):
        return NOT_JUDGED
    equivalent = ratio.low >= 1 - within and ratio.high <= 1 + within
    if equivalent and limit == 1:
        return EQUIVALENT
    if ratio.high < limit:
        return HOLDS
    if ratio.low > limit:
        return FAILS
    return EQUIVALENT if equivalent else UNDECIDED


def overall(findings: Sequence[Finding]) -> str:
    """A claim has the worst verdict of its comparisons.

    Once one is a tie, the claim can at best be a tie. So another that is either a win or a tie leaves nothing open.
    """
    verdicts = {finding.verdict for finding in findings}
    undecided = (finding for finding in findings if finding.verdict == UNDECIDED)
    if EQUIVALENT in verdicts and all(each.ratio_high <= 1 + each.equivalent_within for each in undecided):
        verdicts.discard(UNDECIDED)
    return max(verdicts, key=VERDICTS.index)
