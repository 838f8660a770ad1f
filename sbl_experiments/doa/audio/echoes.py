"""Tell an echo from a second talker: its sound is a delayed copy of another source's."""

import numpy as np

from sbl_experiments.doa.audio.search import Search
from sbl_experiments.doa.audio.survey import Survey

# The coherence at one delay, averaged over the band. Reverberation alone, which leaks into every beam, gives less.
_COPY = 0.25
_LOADING, _MOST_TESTED = 0.05, 12


def origins_of(
    survey: Survey, search: Search, waves: np.ndarray, band_hz: tuple[float, float], speed: float
) -> np.ndarray:
    """For each of K x 4 waves, the number of the one that it repeats, or its own. `search` has the survey's sensors.

    Each pair of sources is separated by least squares in every bin. An echo that is t seconds late makes the coherence
    of the two signals turn as exp(j 2 pi f t), so its transform over frequency peaks at t.
    """
    frequencies, origins = survey.frequencies_hz, np.arange(len(waves))
    inside = (band_hz[0] <= frequencies) & (frequencies <= band_hz[1])
    if len(waves) < 2 or inside.sum() < 16:
        return origins
    atoms = search.responses(frequencies[inside] / speed, waves[:_MOST_TESTED]) * survey.live[survey.sensors]
    overlaps = atoms.conj() @ atoms.mT / survey.live[survey.sensors].sum()
    beams = atoms.conj() @ survey.covariances[inside] @ atoms.mT
    size = 4 * 2 ** int(np.log2(inside.sum()) + 1)
    delays = np.fft.fftfreq(size, frequencies[1] - frequencies[0])
    # Whatever both beams hear at once shows within the time that sound takes to cross the array.
    crossing = np.linalg.norm(np.ptp(search.positions, axis=0)) / speed
    late = np.abs(delays) > crossing + 2 / (band_hz[1] - band_hz[0])
    for pair in np.transpose(np.triu_indices(min(len(waves), _MOST_TESTED), 1)):
        unmixing = np.linalg.inv(overlaps[:, pair][:, :, pair] + _LOADING * np.eye(2))
        signals = unmixing @ beams[:, pair][:, :, pair] @ unmixing
        coherence = signals[:, 0, 1] / np.sqrt(np.abs(signals[:, 0, 0] * signals[:, 1, 1]) + 1e-300)
        weights = (1 - np.abs(overlaps[:, *pair]) ** 2) * survey.usable[inside] + 1e-12
        profile = np.abs(np.fft.fft(weights * coherence, size)) * late / weights.sum()
        if profile.max() > max(_COPY, 4 * np.linalg.norm(weights * coherence) / weights.sum()):
            earlier, later = pair if delays[profile.argmax()] > 0 else pair[::-1]
            origins[later] = earlier
    return origins
