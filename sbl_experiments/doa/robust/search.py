"""The search among models, by their evidence."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from sbl_experiments.doa.robust import moves
from sbl_experiments.doa.robust.model import FAINT, Fit, Model
from sbl_experiments.doa.robust.plausibility import RARE, chance_of_echoes
from sbl_experiments.doa.robust.sensors import MOST_SOURCES, Sensors
from sbl_experiments.kernels.flawed import GAIN, NOISE, PHASE

# Several sources may pay only together, so the search looks this many past the best.
_PATIENCE = 6
_MOST_ECHOES_AT_ONCE = 3
# A move must gain this many nats, so that the search cannot go round in circles.
_MARGIN = 0.3
# A fit within this many nats of the best has more than 1 chance in 20 against it.
_CLOSE = 3.0
# Gains or phases that spread by more are reason to look further.
_ORDINARY_SPREAD = 0.2


class Search:
    """Climb to the model of greatest evidence, `best`, and keep the `rivals` that come close.

    The climb starts from the strong sources of a flawless array. If the outcome is not ordinary, it also starts from
    channels made equally loud, and from phases that put the strongest signal on one path.
    """

    def __init__(self, sensors: Sensors) -> None:
        self._sensors, self._near = sensors, list[Fit]()
        rigid = _strong_sources(sensors, np.zeros((3, sensors.count)))
        best = self._freed(rigid)
        if best.flexible or sensors.snapshots == 1:
            best = self._climb(best, rigid.model.flaws)
        ordinary = best.flexible and _error(best) < _ORDINARY_SPREAD and best.dispersion == 1
        if best.model.linked and chance_of_echoes(best) > RARE:
            ordinary = False
        if not ordinary and sensors.snapshots > 1:
            flaws = _equalising(sensors)
            if flaws[GAIN].std() > _ORDINARY_SPREAD or not best.flexible:
                if (fit := self._freed(_strong_sources(sensors, flaws))).beats(best):
                    best = self._climb(fit, flaws)
                elif not best.flexible:
                    best = self._climb(best, rigid.model.flaws)
            start = _rephased(sensors, flaws, len(best.model.leads))
            fit = Fit.of(sensors, start, bar=_bar(best))
            if fit.beats(best) and not _is_strained(fit, best):
                best = self._climb(fit, start.flaws)
        self.best = best
        self.rivals = [fit for fit in self._near if fit.model.paths > best.model.paths and fit.beats(best, -_CLOSE)]

    def _freed(self, rigid: Fit) -> Fit:
        """With the flaws learned, unless that would strain them."""
        if self._sensors.snapshots == 1:  # in which a flaw is just more noise
            return rigid
        fit = Fit.of(self._sensors, rigid.model)
        if _is_strained(fit, rigid):
            fit = self._best_of(fit, moves.with_echoes(fit, rigid.model.flaws, _MOST_ECHOES_AT_ONCE), until_sound=True)
        return rigid if _is_strained(fit, rigid) else fit

    def _climb(self, fit: Fit, flaws: np.ndarray) -> Fit:
        """Move for as long as that raises the evidence. `flaws` are those of the start."""
        for _ in range(2 * MOST_SOURCES):
            if (better := self._step(fit, flaws)) is fit:
                break
            fit = better
        return fit

    def _step(self, fit: Fit, flaws: np.ndarray) -> Fit:
        # Sources that are coherent would otherwise be traded for gains, and found again only later.
        if fit.dispersion > 1 and fit.model.paths > 1 and not fit.model.linked and self._sensors.snapshots > 1:
            linked = self._best_of(fit, moves.with_echoes(fit, flaws, 0))
            if linked.flexible and linked.dispersion == 1:
                return linked
        for start in moves.simplified(fit):
            if (simpler := Fit.of(self._sensors, start, fit.flexible, bar=_bar(fit))).beats(fit, _MARGIN):
                return simpler
        best = self._best_of(fit, chain(moves.coloured(fit), moves.recoloured(fit)))
        best = self._best_of(best, moves.added(fit))
        if best is fit or best.dispersion > 1:
            best = self._best_of(best, moves.distorted(fit))
            if fit.model.paths and self._sensors.snapshots > 1 and fit.flawed:
                most = _MOST_ECHOES_AT_ONCE if _error(fit) > _ORDINARY_SPREAD / 2 or fit.dispersion > 1 else 1
                best = self._best_of(best, moves.with_echoes(fit, flaws, most), until_sound=True)
        if not best.flexible and best is not fit and best.model.linked:  # echoes may have been the strain
            return self._freed(best)
        return self._look_ahead(fit) if best is fit and fit.dispersion > 1 else best

    def _best_of(self, best: Fit, starts: Iterable[Model], until_sound: bool = False) -> Fit:
        """With `until_sound`, stop at the first gain that leaves nothing amiss."""
        for start in starts:
            fit = Fit.of(self._sensors, start, best.flexible, bar=best.cost)
            if fit.has_ghost:
                continue
            if fit.beats(best, _MARGIN):
                best = fit
                if until_sound and fit.dispersion == 1 and _error(fit) < _ORDINARY_SPREAD / 2:
                    break
            elif fit.cost < best.cost + _CLOSE and best.dispersion == 1:
                self._near.append(fit)
        return best

    def _look_ahead(self, fit: Fit) -> Fit:
        """Each of several missing sources may be lost in the residual that the others leave."""
        ahead = fit
        # The more sensors, the better one source stands out by itself.
        for _ in range(min(_PATIENCE, 1 + 100 // self._sensors.count)):
            if (start := next(moves.added(ahead), None)) is None:
                break
            last, ahead = ahead, Fit.of(self._sensors, start, fit.flexible, bar=ahead.cost)
            if ahead.beats(fit, _MARGIN) and not ahead.has_ghost:
                return ahead
            if ahead.cost > last.cost or ahead.dispersion == 1:
                break
        return fit


def may_be_reversed(fit: Fit) -> bool:
    """Whether channels of reversed polarity explain the data better than this fit's echoes do.

    Some patterns of signs turn one wavefront into exactly two. What gives them away is a signal of equal size on
    every channel, whose square is still one wavefront.
    """
    sensors, model = fit.sensors, fit.model
    if not model.linked:
        return False
    signal = fit.scored.signals[np.count_nonzero(model.mix, axis=0).argmax()]
    if np.abs(signal).std() > _ORDINARY_SPREAD * np.abs(signal).mean():
        return False
    beams = sensors.layout.atoms**2 @ np.sign(signal).conj() ** 2
    cell = np.abs(beams).argmax()
    signs = np.sign((signal * sensors.layout.atoms[cell].conj() * np.sqrt(beams[cell])).real)
    turned = replace(sensors, sample=sensors.sample * np.outer(signs, signs))
    rival = Fit.of(turned, _strong_sources(turned, np.zeros((3, sensors.count))).model)
    return bool(np.ptp(signs) and rival.beats(fit, sensors.count * math.log(2) + _CLOSE))


def _cost(fit: Fit) -> float:
    return fit.cost


def _error(fit: Fit) -> float:
    return max(fit.error(GAIN), fit.error(PHASE))


def _bar(best: Fit) -> float:
    """The cost that a fit must get under to be of any interest. Tempering can favour one that is simpler but worse."""
    return best.cost + (best.dispersion - 1) * best.scored.complexity if math.isfinite(best.cost) else math.inf


def _is_strained(fit: Fit, other: Fit) -> bool:
    """Whether large flaws are standing in for something else, such as a diffuse background: with them, more than a
    quarter of what `other` leaves unexplained remains."""
    sensors = fit.sensors
    if _error(fit) < _ORDINARY_SPREAD or fit.dispersion < 3 or sensors.snapshots < 2 * sensors.count:
        return False
    least = sensors.snapshots * np.sum(1 + np.log(sensors.eigen[0]))
    # Uneven noise alone is no strain, so it earns no credit.
    before = min(other.scored.misfit, sensors.snapshots * np.sum(1 + np.log(sensors.sample.diagonal().real)))
    return bool(4 * (fit.scored.misfit - least) > before - least)


def _strong_sources(sensors: Sensors, flaws: np.ndarray) -> Fit:
    """Add sources, or colour the noise, while the flaws stay as they are, and return the best fit on the way."""
    values = sensors.eigen[0]
    rank = np.count_nonzero(values > FAINT * values[-1])
    # Sources beyond the rank are echoes or stand in for flaws, unless the rank is all that the data could show.
    most = rank + _MOST_ECHOES_AT_ONCE if 2 * rank < min(sensors.count, sensors.snapshots) else MOST_SOURCES
    # With few snapshots the sources pass for noise until nearly all are in the model.
    few = sensors.few_snapshots
    best = fit = Fit.of(sensors, Model.empty(flaws), flexible=False)
    while fit.model.paths < min(most, sensors.most_sources, max(best.model.paths + _PATIENCE, 2 * _PATIENCE)):
        starts = list(islice(moves.added(fit, always=few), 1))
        if not starts or _is_weak(starts[0], FAINT / 10):
            break
        if fit.model.paths and not (fit.model.colouring or few):
            starts += islice(moves.coloured(fit), 1)
        fit = min((Fit.of(sensors, start, flexible=False) for start in starts), key=_cost)
        if fit.cost == math.inf or fit.has_ghost or _is_weak(fit.model, FAINT / (10 if few else 1)):
            break
        if fit.cost < best.cost and (fit.model.paths < 3 or fit.beats(best)):
            best = fit
        elif few and fit.model.paths >= best.model.paths + _PATIENCE:
            break
    return best


def _is_weak(model: Model, share: float) -> bool:
    powers = model.powers
    return bool(powers.min() < share * powers.max())


def _equalising(sensors: Sensors) -> np.ndarray:
    """The flaws that would make the channels equally loud; none if the snapshots are too few to tell."""
    flaws, loudness = np.zeros((3, sensors.count)), np.log(sensors.sample.diagonal().real)
    if sensors.snapshots > 4:
        flaws[GAIN], flaws[NOISE] = (loudness - loudness.mean()) / 2, loudness - loudness.mean()
    return flaws


def _rephased(sensors: Sensors, flaws: np.ndarray, signals: int) -> Model:
    """Independent sources, on an array whose phases are whatever puts the strongest signal on one path."""
    values, vectors = sensors.eigen
    beams = sensors.layout.atoms @ np.sign(vectors[:, -1]).conj().astype(sensors.layout.atoms.dtype)
    cell, flaws = np.abs(beams).argmax(), flaws * (flaws[GAIN].std() > _ORDINARY_SPREAD)
    flaws[PHASE] = np.angle(vectors[:, -1] * sensors.layout.atoms[cell].conj() * beams[cell])
    noise = replace(Model.empty(flaws), level=np.log(values[:-1].mean()))
    model = noise.with_source(sensors.layout.grid[cell], values[-1] / sensors.count)
    for _ in range(min(signals, _PATIENCE, sensors.most_sources) - 1):
        model = next(moves.added(Fit.of(sensors, model, flexible=model.paths > 1, steps=8), always=True))
    return model
