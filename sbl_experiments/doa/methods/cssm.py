"""The coherent signal-subspace method."""

from dataclasses import replace

from pydantic import Field

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.methods.beamformer import Beamformer
from sbl_experiments.doa.methods.music import Music
from sbl_experiments.doa.needs import FEWER_SOURCES
from sbl_experiments.doa.problem import Problem
from sbl_experiments.doa.transforms import focused
from sbl_experiments.support.solver import Card


class Cssm(Method):
    """Rotate every bin to the band's centre, add the covariances, and run MUSIC on the sum; then focus again around
    its peaks. Adding bins restores the rank that coherent sources with different delays take away.

    The rotations are the unitary ones of Hung and Kaveh (1988), which keep the noise white. The first round focuses
    around the beamformer's peaks and a quarter of a beam to either side, and each later one a third as widely.
    """

    card = Card(
        "MUSIC on the covariance focused to one frequency",
        "Wang and Kaveh, IEEE Trans. Acoust. Speech Signal Process. 33(4), 1985",
        needs=(FEWER_SOURCES,),
    )
    wideband = True

    rounds: int = Field(3, ge=1, le=100)
    """Of focusing and MUSIC."""

    def working_bytes(self, problem: Problem) -> int:
        return problem.dictionary.table_bytes + 100 * problem.dictionary.bins * problem.dictionary.sensors**2

    def locate(self, data: Data, problem: Problem) -> Found:
        found, spread_deg = Beamformer().locate(data, problem), min(14.3 / problem.dictionary.aperture, 15)
        for turn in range(self.rounds):
            covariance, at_focus = focused(data, problem, found.points, spread_deg / 3**turn)
            found = Music().locate(Data.of_covariance(covariance[:, None], at_focus.dictionary.order), at_focus)
        return replace(found, iterations=found.iterations + self.rounds)
