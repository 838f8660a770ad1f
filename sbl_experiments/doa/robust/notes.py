"""Tell the user, in plain words, what the fit found wrong with the array or the data."""

import math
from collections.abc import Iterator, Sequence

from sbl_experiments.doa.robust.account import MOST_SENSORS, Account
from sbl_experiments.kernels.flawed import GAIN, PHASE

DECIBELS_A_NEPER = 20 / math.log(10)
# Errors that are worth a word, in nepers and radians: about 0.9 dB and 6 degrees.
_NOTABLE = 0.1


def notes(account: Account, sources: int, channels: Sequence[int]) -> Iterator[str]:
    """For an answer with this many sources. `channels` are the user's numbers for the rows of the data."""
    fit, sensors, total = account.fit, account.fit.sensors, account.dictionary.sensors
    if len(dead := [channels[row] for row in account.dead]) == 1:
        yield f"Channel {dead[0]} hears nothing that the others do, and was left out of the fit."
    elif dead:
        yield f"Channels {', '.join(map(str, dead))} hear nothing that the others do, and were left out of the fit."
    for copy, original in dict(account.copies.tolist()).items():
        yield f"Channel {channels[copy]} repeats channel {channels[original]}, and was left out of the fit."
    if total > MOST_SENSORS:
        yield f"The count and the deviations come from {MOST_SENSORS} of the {total} sensors, and are cautious."
    if not account.plausible:
        transposed = "a transposed matrix (rows must be sensors), " if total > sensors.snapshots > 1 else ""
        yield (
            f"No sources on this array fit the data, so none is significant. Likely causes: {transposed}"
            "channels in the wrong order (swapped cables), receivers with unknown phases or reversed polarity (see "
            "`calibration`), positions in the wrong units, or a wrong frequency or speed."
        )
        return
    if account.count and max(fit.error(GAIN), fit.error(PHASE)) > _NOTABLE and fit.flawed:
        yield (
            f"The channels differ from the array's model by about {DECIBELS_A_NEPER * fit.error(GAIN):.1f} dB and "
            f"{math.degrees(fit.error(PHASE)):.0f} degrees. The deviations allow for that; `calibration` may help."
        )
    if fit.dispersion > 3:
        yield (
            "The data hold more than point sources and noise, such as a diffuse background or coupling between "
            "sensors. The deviations allow for that, and weak sources may be hidden."
        )
    if account.count >= sensors.most_sources:
        yield (
            f"The count is at its limit of {account.count} for these sensors and snapshots. There may be more sources, "
            "and then the directions are unreliable."
        )
    if account.count > sources:
        yield f"The data hold {account.count} sources, more than `sources` asks for."
