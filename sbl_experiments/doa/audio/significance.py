"""Which of the sources that share out some cells are more than chance or reverberation."""

import numpy as np

from sbl_experiments.model.arrays import distances

# The least excess agreement, in standard deviations of chance. Reverberation gathers near a source, so one that has a
# neighbour within this many beamwidths needs more.
_SCORE_ALONE, _SCORE_IN_COMPANY, _COMPANY_BEAMS = 7.0, 15.0, 2.0
# The least mean excess: of one source, of each of several, and as a share of the clearest one's.
_EXCESS_ALONE, _EXCESS_OF_SEVERAL, _OF_CLEAREST = 0.05, 0.1, 0.25
_LEAST_GAIN = 0.035  # of the agreement that all sources reach together
# Within this many beamwidths of another, a source must add this share of what it leaves unexplained.
_CLOSE_BEAMS, _CLOSE_GAIN = 0.5, 0.18


def significant_among(
    beams: np.ndarray, excess: np.ndarray, means: np.ndarray, weights: np.ndarray, segments: np.ndarray, sensors: int
) -> np.ndarray:
    """K flags. While some source fails a test, the failing one that adds least is dropped.

    A source must beat chance in the segments that it wins, and must raise the segments' best agreement. Most echoes do
    not, since they come with a stronger direct sound. `beams` holds the K waves in beamwidths, `excess` is C x K for
    cells with these `weights` and `segments`, and `means` is its S x K mean in each segment.
    """
    keep, chance = np.ones(len(beams), bool), (sensors**2 - 1) ** -0.5
    segment_weights = np.bincount(segments, weights)
    while len(kept := np.flatnonzero(keep)):
        ranked = np.sort(np.pad(means[:, kept], ((0, 0), (2, 0))), axis=1)
        wins = means[:, kept].argmax(axis=1)[:, None] == np.arange(len(kept))
        gains = (segment_weights * (ranked[:, -1] - ranked[:, -2])) @ wins
        own = weights[:, None] * wins[segments]
        won, shares = np.sum(own * excess[:, kept], axis=0), own.sum(axis=0)
        gaps = (distances(beams[kept]) + np.diag(np.full(len(kept), np.inf))).min(axis=1)
        # A pair's beams repeat, so no distance parts two sources there.
        in_company = gaps < (_COMPANY_BEAMS if sensors > 2 else np.inf)
        clearest = np.max(won / (shares + 1e-300))
        least_excess = _EXCESS_ALONE if len(kept) == 1 else max(_EXCESS_OF_SEVERAL, _OF_CLEAREST * clearest)
        passed = (
            (won > np.where(in_company, _SCORE_IN_COMPANY, _SCORE_ALONE) * chance * np.linalg.norm(own, axis=0))
            & (won > least_excess * shares)
            & (gains > _LEAST_GAIN * segment_weights @ ranked[:, -1])
            & ((gaps > _CLOSE_BEAMS) | (gains > _CLOSE_GAIN * (shares - won)))
        )
        if passed.all():
            break
        keep[kept[np.argmin(np.where(passed, np.inf, gains))]] = False
    return keep
