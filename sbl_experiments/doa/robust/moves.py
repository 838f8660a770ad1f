"""Starts for the fits next to a given one: with a source more or fewer, with echoes, or with correlated noise."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sbl_experiments.doa.robust.model import Fit, Model
from sbl_experiments.doa.robust.sensors import Sensors
from sbl_experiments.kernels.flawed import DISTORTION, NOISE
from sbl_experiments.kernels.refine import fit_waves
from sbl_experiments.model.spaces import CURVATURE_LIMITS

# These only spare the work of fits that cannot win; the evidence decides among the rest. An addition must promise this
# many nats while all else stays, and what stands this many variances from 0 is not tried without.
_PROMISING = 2.5
_BEYOND_DOUBT = 200
_FAINT = 12
# Distortions are fitted one by one up to this many, and past that are left to `Fit.dispersion`.
_MOST_DISTORTIONS = 128


def added(fit: Fit, always: bool = False) -> Iterator[Model]:
    """With an independent source at the best place: new, or on an echo's path, or parted from a source nearby."""
    model, sensors, (excess, q) = fit.model, fit.sensors, fit.scan
    cell = excess.argmax()
    ratio, wave = max(float(excess[cell]), 1e-3), sensors.layout.grid[cell]
    if sensors.snapshots * (ratio - math.log1p(ratio)) < _PROMISING and not always:
        return
    if model.paths < sensors.most_sources or always:
        yield model.with_source(wave, ratio / q[cell])
    if model.paths:
        gaps = np.abs(model.waves - wave).max(axis=1) / sensors.geometry.stride
        path = int(gaps.argmin())
        if path not in model.leads and gaps[path] < 5:
            yield model.with_signal(path, ratio / q[cell])
        elif gaps[path] < 5 and model.paths < sensors.most_sources:
            yield split(fit, path)


def split(fit: Fit, path: int) -> Model:
    """With this path parted in two independent halves, along the line on which the residual is greatest."""
    model, sensors = fit.model, fit.sensors
    offsets = sensors.layout.grid - model.waves[path]
    gaps = np.maximum(np.sqrt(np.vecdot(offsets, offsets)) / sensors.geometry.stride, 1e-9)
    cell = np.where(gaps < max(4, 2 * gaps.min()), fit.scan[0], -np.inf).argmax()
    pair = model.waves[path] + np.outer([-0.4, 0.4], offsets[cell] / gaps[cell])
    lengths = np.sqrt(np.vecdot(pair[:, :3], pair[:, :3]))[:, None]
    pair[:, :3] /= lengths if sensors.geometry.shell else np.maximum(lengths, 1)
    if sensors.geometry.bend:
        pair[:, 3] = pair[:, 3].clip(*CURVATURE_LIMITS)
    waves, mix = model.waves.copy(), model.mix.copy()
    waves[path], mix[path] = pair[0], mix[path] / math.sqrt(2)
    return replace(model, waves=waves, mix=mix).with_source(pair[1], model.powers[path] / 2)


def simplified(fit: Fit) -> Iterator[Model]:
    """Without the parts that are least sure: faint links, the faintest echo, the faintest signal, and idle flaws."""
    model, signals = fit.model, len(fit.model.leads)
    variances = fit.covariance.diagonal()[model.paths * fit.sensors.dimensions :] * fit.dispersion
    if len(fit.links):
        path, signal = fit.links.T
        ratios = model.mix[path, signal] / model.mix[model.leads[signal], signal]
        strengths = np.abs(ratios) ** 2 / variances[signals : signals + 2 * len(path)].reshape(-1, 2).mean(axis=1)
        faint, order = np.count_nonzero(strengths < _FAINT), strengths.argsort()
        for cut in sorted({max(faint, 1), 1}, reverse=True) if strengths.min() < _BEYOND_DOUBT else ():
            mix = model.mix.copy()
            mix[path[order[:cut]], signal[order[:cut]]] = 0
            yield model.reduced(mix)
    if signals and variances[signal := variances[:signals].argmax()] * _BEYOND_DOUBT > 1:
        if fit.sensors.snapshots < _BEYOND_DOUBT:  # where few snapshots leave every power unsure
            white = fit.scored.signals @ fit.scored.whitener.T
            signal = np.vecdot(white, white).real.argmin()
        yield model.reduced(model.mix * (np.arange(signals) != signal))
    if model.colouring and model.colour**2 < 25 * variances[signals + 2 * len(fit.links) + 1]:
        yield replace(model, colouring=0, colour=0.0)
    if model.distortions is not None and fit.scored.determined[DISTORTION] < 1:
        yield replace(model, distortions=None)


def distorted(fit: Fit) -> Iterator[Model]:
    """With errors of each signal's own, if common gains leave too much or echoes may be standing in for them."""
    model, shape = fit.model, (len(fit.model.leads), fit.sensors.count)
    allowed = fit.flexible and model.distortions is None and math.prod(shape) <= _MOST_DISTORTIONS
    if allowed and 1 < shape[0] < shape[1] and (fit.dispersion > 1 or model.paths > shape[0]):
        own = model.mix * (np.arange(model.paths)[:, None] == model.leads)
        yield replace(model.reduced(own), distortions=np.zeros(shape, complex))


def coloured(fit: Fit) -> Iterator[Model]:
    """With each kind of correlated noise that the residual suggests, by a score test."""
    model, scored, sensors = fit.model, fit.scored, fit.sensors
    if model.colouring:
        kinds = np.flatnonzero(np.arange(len(sensors.layout.colourings)) != model.colouring)[1:]
    else:
        whitener = scored.whitener * np.exp(model.flaws[NOISE] / 2)
        changes = whitener @ sensors.layout.faint_colours @ whitener.conj().T
        flat = changes.reshape(len(changes), -1)
        scores = (flat.conj() @ scored.residual.ravel()).real ** 2 / (np.vecdot(flat, flat).real + 1e-300)
        kinds = np.flatnonzero(sensors.snapshots * scores > 2 * _PROMISING)
    for kind in kinds:
        yield replace(model, colouring=int(kind), colour=0.2)


def recoloured(fit: Fit) -> Iterator[Model]:
    """With correlated noise in place of a source near the noise, or a source at broadside in place of such noise.

    Either can stand in for the other, and leave nothing in the residual.
    """
    model = fit.model
    if model.paths and not model.colouring and model.powers.min() < 5 * math.exp(model.level):
        others = np.arange(model.paths)[:, None] != model.powers.argmin()
        yield replace(model.reduced(model.mix * others), colouring=1, colour=0.3)
    if model.colouring and model.colour > 0.7 and model.paths < fit.sensors.most_sources:
        layout, white = fit.sensors.layout, replace(model, colouring=0, colour=0.0, level=model.level - 1)
        yield white.with_source(layout.grid[np.abs(layout.atoms.sum(axis=1)).argmax()], math.exp(model.level))


def with_echoes(fit: Fit, flaws: np.ndarray, most: int) -> Iterator[Model]:
    """With 0 to `most` more paths, and signals as coherent as least squares finds them, from these flaws.

    Learned gains would hide an echo, so the paths are chosen and moved without them.
    """
    sensors, waves, signals = fit.sensors, fit.model.waves, len(fit.model.leads)
    base = replace(fit.model, flaws=flaws, distortions=None)
    gains = base.gains
    sample = sensors.sample / (gains[:, None] * gains.conj())
    values, vectors = np.linalg.eigh(sample)
    rows = (vectors[:, -signals:] * np.sqrt(np.maximum(values[-signals:] - values[0], 0))).T
    for extra in range(most + 1):
        paths = fit.model.paths + extra
        if paths >= sensors.count or paths > sensors.most_sources:
            return
        if extra:
            # Orthogonal least squares: the response that takes most from the residual.
            basis = np.linalg.qr(sensors.responses(waves))[0]
            along, left = (
                sensors.layout.atoms @ basis.conj().astype(sensors.layout.atoms.dtype),
                rows - rows @ basis.conj() @ basis.T,
            )
            taken = sensors.layout.atoms @ left.conj().T.astype(sensors.layout.atoms.dtype)
            room = sensors.count * (1 + 1e-3) - np.vecdot(along, along).real
            waves = np.concatenate([waves, sensors.layout.grid[None, (np.vecdot(taken, taken).real / room).argmax()]])
        if paths > 1:
            waves = fit_waves(rows[None, None], sensors.geometry, waves[None], steps=15)[0][0]
            model = _by_least_squares(sensors, sample, replace(base, waves=waves))
            rank = len(model.leads)
            # With more unknowns than the signal subspace has numbers, many sets of paths would fit.
            if model.linked and paths * sensors.dimensions <= 2 * rank * (sensors.count - paths):
                yield model


def _by_least_squares(sensors: Sensors, sample: np.ndarray, model: Model) -> Model:
    """The mix for these waves: a pivoted Cholesky factor of the amplitudes' covariance, less what is within error."""
    responses, paths = sensors.responses(model.waves), model.paths
    leak = np.linalg.inv(responses.conj().T @ responses + 1e-9 * np.eye(paths))
    unmix = leak @ responses.conj().T
    projected = unmix @ sample
    noise = max((sample.trace() - np.vdot(responses.conj().T, projected)).real / (sensors.count - paths), 1e-9)
    left = projected @ unmix.conj().T
    totals, floors = left.diagonal().real.copy(), noise * leak.diagonal().real
    left = left - noise * leak
    least_coherence = max(1 - math.exp(-6 / sensors.snapshots), 0.01)
    mix, leads, waiting = np.zeros((paths, paths), complex), list[int](), np.ones(paths, bool)
    while waiting.any():
        lead = int(np.where(waiting, left.diagonal().real, -np.inf).argmax())
        waiting[lead], power = False, left[lead, lead].real
        if power > floors[lead] + 1e-4 * totals[lead]:
            column = left[:, lead] / math.sqrt(power)
            left = left - column[:, None] * column.conj()
            mix[:, len(leads)] = column * (waiting & (np.abs(column) ** 2 > least_coherence * totals))
        elif mix[lead].any():
            continue
        mix[lead, len(leads)] = math.sqrt(max(power, 0.1 * floors[lead]))
        leads.append(lead)
    return replace(model, mix=mix[:, : len(leads)], leads=np.array(leads), level=math.log(noise))
