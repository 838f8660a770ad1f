"""Wideband data and calls, written apart from the package's own simulator."""

import numpy as np

from sbl_experiments.registry import solver_class
from tests.support import gaussian, posed, response

WAVENUMBERS = np.linspace(2 / 3, 1, 5)
IRREGULAR = np.array([0, 0.4, 1.1, 1.55, 2.4, 2.9, 3.75])


def dictionaries(positions, angles_deg, wavenumbers=WAVENUMBERS):
    return np.array([response(wavenumber * positions, angles_deg) for wavenumber in wavenumbers])


def frames(positions, angles_deg, count, snr_db, *, shared=False, wavenumbers=WAVENUMBERS):
    """J x N x count, scaled to unit mean power."""
    rng, bins = np.random.default_rng(0), len(wavenumbers)
    x = dictionaries(positions, angles_deg, wavenumbers) @ gaussian(rng, 1 if shared else bins, len(angles_deg), count)
    x += 10 ** (-snr_db / 20) * gaussian(rng, *x.shape)
    return x / np.sqrt(np.mean(np.abs(x) ** 2))


def pose(x, positions, sources, step=1.0, wavenumbers=WAVENUMBERS):
    return posed(x, positions, sources, step, wavenumbers)


def method(name, **options):
    return solver_class("wideband", name).parse(options)
