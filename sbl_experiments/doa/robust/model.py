"""One account of a sample covariance: paths, the signals that they carry, and the sensors' flaws."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sbl_experiments.doa.robust.sensors import Sensors
from sbl_experiments.kernels.flawed import DISTORTION, GAIN, NOISE, PHASE, Unknowns
from sbl_experiments.kernels.scoring import Aim, Scored, score

# The prior odds against one more path, in nats. With Laplace's price, noise passes for one about 1 time in 1000.
_PATH_PRICE = 2.5
# Few snapshots cannot tell correlated noise from a weak source at broadside, which is this much likelier.
_COLOUR_PRICE = 6.0
# Large errors of gain seldom come without errors of phase, but two coherent paths of equal power look just so.
_LOPSIDED_PRICE = 3.0
# Ordinary flaws can pass for a source with up to this share of the strongest one's power.
FAINT = 0.03
# Tempering leaves the data worth this many samples. A fit that is worse still is lacking a source.
_LEAST_SAMPLES = 250
_FIRST_SPREADS = (0.1, 0.1, 0.3, 0.05)
_MOST_STEPS = 40


@dataclass(frozen=True)
class Model:
    """The unknowns of `kernels.flawed`, for data of unit power."""

    waves: np.ndarray  # K x 4
    mix: np.ndarray  # K x r: the amplitude of each signal on each path, and exactly 0 where there is no link
    leads: np.ndarray  # r: each signal's leading path, where its amplitude is positive
    flaws: np.ndarray  # 3 x N: ln gain, phase, and ln noise about its level
    level: float = 0.0  # ln noise
    colouring: int = 0  # which of `Layout.colourings`
    colour: float = 0.0
    distortions: np.ndarray | None = None  # r x N

    @staticmethod
    def empty(flaws: np.ndarray) -> "Model":
        """Noise alone."""
        return Model(np.zeros((0, 4)), np.zeros((0, 0), complex), np.zeros(0, np.int64), flaws)

    @property
    def paths(self) -> int:
        """K."""
        return len(self.waves)

    @property
    def linked(self) -> bool:
        """Whether any signal arrives by several paths."""
        return int(np.count_nonzero(self.mix)) > len(self.leads)

    @property
    def gains(self) -> np.ndarray:
        """N complex factors."""
        return np.exp(self.flaws[GAIN] + 1j * self.flaws[PHASE])

    @property
    def powers(self) -> np.ndarray:
        """K, at a sensor of gain 1."""
        return (np.abs(self.mix) ** 2).sum(axis=1)

    def with_signal(self, path: int, power: float) -> "Model":
        """With a signal of its own on this path."""
        column = np.zeros((self.paths, 1))
        column[path] = math.sqrt(power)
        distortions = None if self.distortions is None else np.pad(self.distortions, [(0, 1), (0, 0)])
        return replace(
            self, mix=np.hstack([self.mix, column]), leads=np.append(self.leads, path), distortions=distortions
        )

    def with_source(self, wave: np.ndarray, power: float) -> "Model":
        """With one more path, and a signal of its own."""
        mix = np.concatenate([self.mix, np.zeros((1, len(self.leads)))])
        return replace(self, waves=np.concatenate([self.waves, wave[None]]), mix=mix).with_signal(self.paths, power)

    def reduced(self, mix: np.ndarray) -> "Model":
        """With this mix, less the signals that have lost their leading path and the paths that are left empty."""
        signals = mix[self.leads, np.arange(len(self.leads))] != 0
        paths = mix[:, signals].any(axis=1)
        leads = (np.cumsum(paths) - 1)[self.leads[signals]]
        # With one signal, distortions are the gains over again.
        distortions = None if self.distortions is None or len(leads) < 2 else self.distortions[signals]
        return replace(self, waves=self.waves[paths], mix=mix[paths][:, signals], leads=leads, distortions=distortions)


@dataclass(frozen=True)
class Fit:
    """A model at its posterior's mode."""

    sensors: Sensors
    model: Model
    links: np.ndarray
    spreads: np.ndarray
    scored: Scored
    flexible: bool  # whether the flaws were learned

    @staticmethod
    def of(
        sensors: Sensors,
        start: Model,
        flexible: bool = True,
        cohesion: float = 0.0,
        steps: int = _MOST_STEPS,
        spreads: np.ndarray | None = None,
        bar: float = math.inf,
    ) -> "Fit":
        """The mode nearest to `start`; see `kernels.scoring.Aim`. A fit whose `cost` cannot pass `bar` is cut short."""
        fit = Fit._nearest(sensors, start, Aim(flexible, cohesion, steps, bar), spreads)
        if steps and (turned := _across_the_rim(fit.model, sensors)):
            other = Fit._nearest(sensors, turned, Aim(flexible, cohesion, steps, fit.cost), spreads)
            return other if other.cost < fit.cost else fit
        return fit

    @staticmethod
    def _nearest(sensors: Sensors, start: Model, aim: Aim, spreads: np.ndarray | None) -> "Fit":
        signals = len(start.leads)
        own = start.leads, np.arange(signals)
        amplitudes, links, ratios = start.mix[own].real, np.zeros((0, 2), np.int64), np.zeros(0)
        if start.linked:
            relative = start.mix / amplitudes
            relative[own] = 0
            links, ratios = np.ascontiguousarray(np.argwhere(relative)), relative[relative != 0].view(float)
        distortions = () if start.distortions is None else start.distortions.ravel().view(float)
        shared = start.level, start.colour
        values = np.concatenate([2 * np.log(amplitudes), ratios, shared, start.flaws.ravel(), distortions])
        if spreads is None:
            spreads = np.array(_FIRST_SPREADS)
            spreads[:3] = np.maximum(spreads[:3], np.sqrt(np.vecdot(start.flaws, start.flaws) / sensors.count))
        colouring = sensors.layout.colourings[start.colouring]
        unknowns = Unknowns(start.waves.copy(), values, spreads.copy(), start.leads, links, colouring)
        aim = aim._replace(bar=aim.bar - _price(start, sensors))
        scored = Scored(*score(sensors.sample, sensors.snapshots, sensors.geometry, unknowns, aim))
        mix, end = np.zeros(start.mix.shape, complex), signals + len(ratios)
        mix[own] = 1
        if len(links):
            mix[links[:, 0], links[:, 1]] = values[signals:end].view(complex)
        mix *= np.exp(values[:signals] / 2)
        level, colour = values[end : end + 2]
        rows = values[end + 2 :].reshape(-1, sensors.count)
        fitted = None if start.distortions is None else rows[3:].reshape(signals, -1).view(complex)
        model = Model(unknowns.waves, mix, start.leads, rows[:3], level, start.colouring, colour, fitted)
        return Fit(sensors, model, links, unknowns.spreads, scored, aim.flexible)

    @property
    def cost(self) -> float:
        """Minus the log posterior of the model, up to a constant, if it were exact."""
        cost = self.scored.misfit + self.scored.complexity + _price(self.model, self.sensors)
        if self.flexible:
            cost += _LOPSIDED_PRICE * min(max((self.spreads[GAIN] - 2 * self.spreads[PHASE]) / 0.2, 0), 1)
        return cost if math.isfinite(cost) else math.inf

    def beats(self, other: "Fit", margin: float = 0.0) -> bool:
        """Whether the evidence prefers this fit by more than `margin` nats.

        What neither can explain counts as noise in both: the likelihoods are tempered by the closer fit's `dispersion`.
        """
        if math.inf in (self.cost, other.cost):
            return self.cost < other.cost
        gain = other.scored.misfit - self.scored.misfit
        price = self.cost - other.cost + gain
        if (gain > price + margin) == (price + margin < 0):
            return price + margin < 0
        most = max(1.0, self.sensors.snapshots * self.sensors.count / _LEAST_SAMPLES)
        return gain / min((self if gain > 0 else other).dispersion, most) > price + margin

    @cached_property
    def dispersion(self) -> float:
        """How many times the residual exceeds the most that sampling explains, 3 standard deviations; at least 1."""
        return max(1.0, *(size / (freedom + 3 * math.sqrt(2 * freedom)) for size, freedom in self.residuals))

    @cached_property
    def residuals(self) -> list[tuple[float, float]]:
        """Sums of squares that are chi-squared if the model holds, with their degrees of freedom.

        Flaws that are not modelled (coupling, misplaced sensors) turn the signal subspace, so the residual between that
        and the rest is also judged on its own.
        """
        scored, snapshots, sensors = self.scored, self.sensors.snapshots, self.sensors.count
        signals, moves = len(self.model.leads), self.model.paths * self.sensors.dimensions
        whole = snapshots * np.vdot(scored.residual, scored.residual).real
        parts = [(whole, sensors**2 - moves - signals - 2 * len(self.links) - 1 - scored.determined.sum())]
        if 0 < signals < sensors and whole > 4:
            white = scored.whitener @ scored.signals.T
            values, vectors = np.linalg.eigh(white.conj().T @ white)
            basis = white @ (vectors / np.sqrt(np.maximum(values, 1e-12)))
            image = scored.residual @ basis
            inner = basis.conj().T @ image
            across = 2 * snapshots * (np.vdot(image, image).real - np.vdot(inner, inner).real)
            used = (
                moves + 2 * signals * (self.model.paths - signals) + scored.determined.sum() - scored.determined[NOISE]
            )
            parts.append((across, 2 * signals * (sensors - signals) - used))
        return [(size, max(freedom, 2.0)) for size, freedom in parts]

    @cached_property
    def covariance(self) -> np.ndarray:
        """The unknowns' posterior covariance, in the order of `kernels.flawed`."""
        root = self.scored.root[:, : len(self.scored.root)]
        return root.T @ root

    @cached_property
    def scan(self) -> tuple[np.ndarray, np.ndarray]:
        """`scan_of` the search's grid."""
        return self.scan_of(self.sensors.layout.atoms)

    def scan_of(self, atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """z / q - 1 and q for M x N responses a, with q = a^H C^-1 a and z = a^H C^-1 R C^-1 a as in the evidence step.

        While all else stays, one more source has the power (z / q - 1) / q, and gains L (z / q - 1 - ln(z / q)) nats.
        """
        white = atoms @ (self.scored.whitener * self.model.gains).T.astype(atoms.dtype)
        q = np.vecdot(white, white).real
        return np.vecdot(white, white @ self.scored.residual.T.astype(atoms.dtype)).real / q, q

    @property
    def flawed(self) -> bool:
        """Whether the sensors' responses seem to differ from the model's. A missing echo looks the same."""
        determined = self.scored.determined
        return determined.sum() - determined[NOISE] > 0.3 * self.sensors.count or self.dispersion > 1

    @property
    def has_ghost(self) -> bool:
        """Whether a faint path could be a ripple in the gains, which would give the strongest path a coherent twin.

        Its power must pass that of all the mismatch. One snapshot cannot tell mismatch from noise, nor which paths are
        coherent.
        """
        model = self.model
        if (self.sensors.snapshots > 1 and model.paths == len(model.leads)) or not model.paths:
            return False
        powers = model.powers
        if self.sensors.snapshots == 1:
            return bool(powers.min() < min(FAINT * powers.max(), math.exp(model.level)))
        mismatch = self.error(GAIN) ** 2 + self.error(PHASE) ** 2
        return bool(np.delete(powers, model.leads).min() < min(FAINT, mismatch) * powers.max())

    def error(self, part: int) -> float:
        """The rms error of the responses in `GAIN` (nepers) or `PHASE` (radians), distortions included."""
        distortion = 0 if self.model.distortions is None else self.spreads[DISTORTION]
        return math.hypot(self.spreads[part], distortion) if self.flexible else 0.0


def _price(model: Model, sensors: Sensors) -> float:
    return _PATH_PRICE * model.paths + _COLOUR_PRICE * (model.colouring > 0 and sensors.few_snapshots)


def _across_the_rim(model: Model, sensors: Sensors) -> Model | None:
    """With the paths that endfire has stopped put at the other end, if their lobes go on there; otherwise None."""
    if sensors.geometry.shell or not (stopped := np.vecdot(model.waves[:, :3], model.waves[:, :3]) > 1 - 1e-9).any():
        return None
    opposite = model.waves * [-1, -1, -1, 1]
    overlaps = np.vecdot(sensors.responses(opposite).T, sensors.responses(model.waves).T) / sensors.count
    if not (stopped := stopped & (np.abs(overlaps) > 0.8)).any():
        return None
    turns = np.where(stopped, np.sign(overlaps), 1)
    mix = model.mix * turns[:, None] / turns[model.leads]
    return replace(model, waves=np.where(stopped[:, None], opposite, model.waves), mix=mix)
