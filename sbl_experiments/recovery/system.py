"""A batch of problems Y = A X + noise, in the units that all methods work in.

The columns of A have unit norm and the vectors y have the mean energy N, so unit variances explain the data and no
answer depends on the user's units. Vectors lie along the last axis: y is trials x L x M, and x is trials x L x N.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sbl_experiments.recovery.blind.columns import Columns, columns_of, energies
from sbl_experiments.recovery.stage import Operator, Scratch, run_stage

# The noise variance of noiseless data, in these units, which keeps C invertible when few variances are left. The
# networks were trained with it. The iterative methods take the second, under which entries 80 dB down still show.
NOISE_FLOOR = 1e-6
FINE_NOISE_FLOOR = 1e-10
# Columns with a smaller ratio of singular values count as dependent.
_INDEPENDENT = 1e-9
# The deviation of the log norms of Gaussian columns is about 0.26 with 8 rows, and falls with more.
_CHANCE_SPREAD = 0.35


def power(values: np.ndarray) -> np.ndarray:
    """Squared magnitudes."""
    return values.real**2 + values.imag**2 if np.iscomplexobj(values) else values * values


def as_real(vectors: np.ndarray) -> np.ndarray:
    """The real parts, then any imaginary parts, along the last axis."""
    return np.concatenate([vectors.real, vectors.imag], axis=-1) if np.iscomplexobj(vectors) else vectors


class Dictionary:
    """One M x N matrix or trials x M x N, real or complex, with what is prepared from it alone.

    Only `columns_for` serves a sparse matrix or a linear operator.
    """

    def __init__(self, a: Any) -> None:
        self.raw, self.shared = a, a.ndim == 2
        self.rows, self.columns = a.shape[-2:]

    def columns_for(self, trial: int) -> Columns:
        """This trial's matrix, as `sbl-blind` sees it."""
        return self._columns if self.shared else columns_of(self.raw[trial])

    @cached_property
    def _columns(self) -> Columns:
        return columns_of(self.raw)

    @cached_property
    def norms(self) -> np.ndarray:
        """matrices x 1 x N; 1 for a column of zeros."""
        norms = np.sqrt(energies(self.raw)).reshape(-1, 1, self.columns)
        return np.where(norms > 0, norms, 1.0)

    @cached_property
    def unit(self) -> np.ndarray:
        """matrices x M x N, with columns of unit norm."""
        return self.raw / self.norms

    @cached_property
    def log_gains(self) -> np.ndarray:
        """matrices x 1 x N: the logarithms of the columns' norms, about their mean.

        Unit columns blur the law of the amplitudes by this much, and a network can undo that. Norms that differ by
        more than chance suggest that the entries have different units, and then all are 0.
        """
        alive = self.unit.any(axis=1, keepdims=True)
        logs, count = np.log(self.norms), alive.sum(axis=2, keepdims=True)
        gains = alive * (logs - logs.sum(axis=2, keepdims=True) / count)
        return gains * ((gains * gains).sum(axis=2, keepdims=True) < _CHANCE_SPREAD**2 * count)

    def unit_of(self, trials: np.ndarray) -> np.ndarray:
        """`unit`, to broadcast against these trials."""
        return self.unit if self.shared else self.unit[trials]

    @cached_property
    def left_inverse(self) -> tuple[np.ndarray, np.ndarray]:
        """matrices x N x M for a matrix that is not wide, and for each whether its columns are independent."""
        left, values, right = np.linalg.svd(self.unit, full_matrices=False)
        least = _INDEPENDENT * values[:, :1]
        inverse = right.conj().mT / np.maximum(values, least)[:, None] @ left.conj().mT
        return inverse / self.norms.mT, values[:, -1] > least[:, 0]

    @cached_property
    def reduced(self) -> tuple[np.ndarray | None, Operator]:
        """An orthonormal basis for the data, if one pays, and the real matrix in it.

        A rotation leaves white noise white. This one brings A to echelon form, and drops a tall matrix's spare rows.
        A complex matrix becomes [[Re, -Im], [Im, Re]].
        """
        a = self.unit
        if np.iscomplexobj(a):
            a = np.block([[a.real, -a.imag], [a.imag, a.real]])
        if not self.shared and self.rows <= self.columns:
            return None, Operator.of(a, a.shape[2])
        basis, triangle = np.linalg.qr(a[..., ::-1])
        band = triangle.shape[2] - triangle.shape[1] + 1
        return np.ascontiguousarray(basis[..., ::-1]), Operator.of(triangle[:, ::-1, ::-1], band)


class Posterior(NamedTuple):
    """What the MAP stage finds. For variances g, the means are g u and the error variances g (1 - g q)."""

    u: np.ndarray  # trials x L x N
    q: np.ndarray  # shaped like the prior


class System:
    """`noise` holds the trials' noise variances, in the data's unit. Without it there is none but the `floor`."""

    def __init__(
        self, dictionary: Dictionary, y: np.ndarray, noise: np.ndarray | None = None, floor: float = NOISE_FLOOR
    ) -> None:
        self.dictionary, self.columns = dictionary, dictionary.columns
        self.trials, self.vectors = y.shape[:2]
        scale = np.sqrt(power(y).reshape(len(y), -1).sum(axis=1) / (self.vectors * self.columns))
        self.gain = scale[:, None, None] / dictionary.norms  # takes an answer back to the user's units
        self.scale = np.where(scale > 0, scale, 1.0)
        self.y = y / self.scale[:, None, None]
        self.noise = np.full(len(y), floor) if noise is None else np.maximum(noise / self.scale**2, floor)
        self._scratch: dict[int, Scratch] = {}

    @cached_property
    def reduced_y(self) -> np.ndarray:
        """Real, and in the basis of `Dictionary.reduced`."""
        basis = self.dictionary.reduced[0]
        return np.ascontiguousarray(as_real(self.y) if basis is None else as_real(self.y) @ basis)

    def posterior(
        self,
        g: np.ndarray,
        mean: np.ndarray | None = None,
        trials: np.ndarray | None = None,
        scratch: Scratch | None = None,
    ) -> Posterior:
        """The MAP stage, for all trials or these. `g` is trials x 1 x N, or trials x L x N for a prior each.

        With a fourth axis before the last, `g` is a real banded covariance as in `run_stage`, and q the bands of Re H.
        A prior `mean`, for real data only, is taken off the data, and must be added to g u.
        """
        operator, is_complex = self.dictionary.reduced[1], np.iscomplexobj(self.y)
        y, groups, chosen = self.reduced_y, g.shape[1], np.arange(self.trials) if trials is None else trials
        if mean is not None:
            y, atoms = y.copy(), operator.atoms if self.dictionary.shared or trials is None else operator.atoms[trials]
            y[chosen] -= (mean @ atoms)[..., : y.shape[2]]
        if scratch is None and groups not in self._scratch:
            self._scratch[groups] = Scratch.create(operator, self.vectors // groups)
        prior = g.reshape(len(g), groups, -1, self.columns)
        prior = np.require(np.tile(prior, 2) if is_complex else prior, float, ["C", "W"])
        u, h = np.empty((len(g), self.vectors, prior.shape[3])), np.empty(prior.shape)
        run_stage(operator, y, self.noise, chosen, prior, scratch or self._scratch[groups], u, h)
        if is_complex:
            u = u[..., : self.columns] + 1j * u[..., self.columns :]
        return Posterior(u, h[..., : self.columns].reshape(g.shape))
