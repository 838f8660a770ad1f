"""Learned-SBL, NW-1."""

from sbl_experiments.recovery.learned import PAPER, TRAINED_WEIGHTS, Learned
from sbl_experiments.recovery.noise import NoiseAware
from sbl_experiments.support.solver import Card


class LSbl(Learned, NoiseAware):
    """Each layer is a dense map from the NL squared estimates and N error variances to N variances, and a MAP stage.

    The paper does not name its activation. Ours is the absolute value: a rectifier sets variances to zero, where they
    get no gradient, and trained worse.
    """

    card = Card("Learned-SBL, with one variance a row (NW-1)", PAPER, reconstruction=True, needs=(TRAINED_WEIGHTS,))
    network = "l-sbl"
    prefix = "nw1"
