"""The test of orthogonality of projected subspaces."""

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.needs import ENOUGH_SNAPSHOTS, FEWER_SOURCES
from sbl_experiments.doa.problem import Problem
from sbl_experiments.support.solver import Card


class Tops(Method):
    """The peaks of 1 / (least singular value of [U_j^H W_j] over the bins j). W_j is bin j's noise subspace, and U_j is
    the strongest bin's signal subspace, moved to bin j as a wave from the candidate point would be, less its part along
    that point's steering vector. It needs no first estimate, and is known for false peaks at any SNR.
    """

    card = Card(
        "Test of orthogonality of projected subspaces",
        "Yoon, Kaplan and McClellan, IEEE Trans. Signal Process. 54(6), 2006",
        needs=(FEWER_SOURCES, ENOUGH_SNAPSHOTS),
    )
    wideband = True

    def obstacle(self, problem: Problem) -> str | None:
        dictionary = problem.dictionary
        if (dictionary.bins - 1) * (dictionary.sensors - problem.sources) < problem.sources < dictionary.sensors:
            return f"needs more than {dictionary.bins} bins for {problem.sources} sources; raise the frames' length"
        return super().obstacle(problem)

    def locate(self, data: Data, problem: Problem) -> Found:
        atoms, sources = problem.dictionary.atoms, problem.sources
        bins, points, sensors = atoms.shape
        values, vectors = np.linalg.eigh(data.covariance)
        grams = np.zeros((len(data), points, sources, sources), complex)
        for gram, powers, bases in zip(grams, values.sum(axis=2), vectors, strict=True):
            first = powers.argmax()
            signal, own = bases[first, :, -sources:], atoms[first]
            # In the frame of the candidate's own phases, the projection is the removal of the mean.
            moved = own.conj()[:, None] * signal.T
            moved -= moved.mean(axis=2, keepdims=True)
            for j in np.flatnonzero((np.arange(bins) != first) & (powers > 0)):
                tested = (atoms[j, :, None] * moved).reshape(-1, sensors) @ bases[j, :, :-sources].conj()
                tested = tested.reshape(points, sources, -1)
                gram += np.vecdot(tested[:, :, None], tested[:, None])
        return Found.at_peaks(np.maximum(np.linalg.eigvalsh(grams)[..., 0], 1e-15) ** -0.5, problem)
