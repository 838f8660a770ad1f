"""Learned ISTA."""

from sbl_experiments.recovery.learned import TRAINED_WEIGHTS, Learned
from sbl_experiments.support.solver import Card


class Lista(Learned):
    """Each layer is x <- soft(S x + B y, threshold), trained from a step of ISTA.

    The original shares S and B between layers. Here each layer has its own, as L-SBL's have, which includes that case.
    """

    card = Card("Learned iterative soft thresholding", "Gregor and LeCun, ICML, 2010", needs=(TRAINED_WEIGHTS,))
    network = "lista"
    prefix = "lista"
