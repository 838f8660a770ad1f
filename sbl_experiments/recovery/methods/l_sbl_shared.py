"""Learned-SBL with one small network for all entries."""

from sbl_experiments.recovery.learned import Learned
from sbl_experiments.recovery.noise import NoiseAware
from sbl_experiments.support.solver import Card


class LSblShared(Learned, NoiseAware):
    """Each layer applies one perceptron to every entry, to set that entry's prior mean and variance for a MAP stage.

    It reads the entry's posterior, its neighbours' and the average over all entries. Nothing in it depends on M or N,
    so one set of weights serves any matrix.
    """

    card = Card(
        "Learned-SBL with one small network shared by all entries",
        "This package; Balaji, Chen, Cabric and Rao, arXiv:2604.02513, also free a learned SBL of the matrix size",
        needs=("real data, and weights trained for the pattern",),
    )
    network = "l-sbl-shared"
    prefix = "shared"
