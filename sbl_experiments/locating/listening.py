"""Sound to answers, by the onset method or any wideband one."""

from typing import cast

import numpy as np

from sbl_experiments.doa.audio.listener import Listener
from sbl_experiments.doa.audio.sound import Sound
from sbl_experiments.locating.answer import Answer, Finder, Search
from sbl_experiments.locating.sector import lie_in
from sbl_experiments.recordings.recording import Recording
from sbl_experiments.recordings.request import Request


def search_of(sound: Recording, places: np.ndarray, speed: float, request: Request) -> Search:
    """For real samples with a rate, and positions in metres."""
    sector = request.sector
    is_wanted = (lambda points: lie_in(sector, points[:, 0])) if sector else None
    listener = Listener(
        cast(Sound, sound),
        places,
        speed,
        request.band_hz,
        request.method,
        request.near_field,
        is_wanted,
        request.in_plane,
    )

    def finder(start: int, stop: int) -> Finder | None:
        if (find := listener.finder(start, stop)) is None:
            return None

        def answer(sources: int | None) -> Answer:
            heard = find(sources)
            return Answer.of(listener.space, heard, heard.spectrum)

        return answer

    low, high = listener.band_hz
    description = f"{sound.description}, {low:.4g} to {high:.5g} Hz, {speed:g} m/s"
    return Search(finder, listener.shortest, listener.space, listener.method, description)
