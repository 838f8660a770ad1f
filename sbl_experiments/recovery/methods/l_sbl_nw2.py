"""Learned-SBL, NW-2."""

from sbl_experiments.recovery.learned import PAPER, TRAINED_WEIGHTS, Learned
from sbl_experiments.recovery.noise import NoiseAware
from sbl_experiments.support.solver import Card


class LSblNw2(Learned, NoiseAware):
    """As `l-sbl`, but a layer maps 2NL inputs to NL variances, so each vector has a support of its own.

    The paper's ML x ML inverse, for A kron I, splits exactly into L inverses of M x M.
    """

    card = Card("Learned-SBL, with one variance an entry (NW-2)", PAPER, reconstruction=True, needs=(TRAINED_WEIGHTS,))
    network = "l-sbl-nw2"
    prefix = "nw2"
