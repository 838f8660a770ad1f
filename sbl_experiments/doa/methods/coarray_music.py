"""MUSIC on the difference co-array."""

from sbl_experiments.doa.methods.music import Music
from sbl_experiments.doa.needs import FEWER_SOURCES, LINE, UNCORRELATED
from sbl_experiments.doa.transforms import Name
from sbl_experiments.support.solver import Card


class CoarrayMusic(Music):
    """`music` after the `coarray` transform: the covariance's mean at each lag, from 0 up to the first lag that the
    line lacks, stands for a uniform line that long. A sparse line can so find more sources than it has sensors:
    the sources need only be fewer than that line's.
    """

    card = Card(
        "MUSIC on the spatially smoothed difference co-array",
        "Pal and Vaidyanathan, IEEE Trans. Signal Process. 58(8), 2010",
        needs=(LINE, UNCORRELATED, FEWER_SOURCES),
    )

    @property
    def transforms(self) -> tuple[Name, ...]:
        return ("coarray", *(name for name in self.transform if name != "coarray"))
