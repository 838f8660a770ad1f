"""What several test files need."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.problem import Problem, dictionary_of
from sbl_experiments.model.manifolds import Manifold

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the folder of outside data is absent")
SBLX = [sys.executable, "-m", "sbl_experiments"]


def sblx(*arguments, cwd, **options):
    """The real command line."""
    command = [*SBLX, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=400, check=False, **options)


def response(positions, angles_deg):
    """Steering vectors, written apart from the package's own."""
    return np.exp(-2j * np.pi * np.outer(positions, np.sin(np.radians(angles_deg))))


def gaussian(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def half_wave(sensors):
    return 0.5 * np.arange(sensors)


def snapshots(positions, angles_deg, count, snr_db, seed=0, trials=()):
    """[trials x] sensors x count, of unit-power Gaussian sources in white noise."""
    rng, lead = np.random.default_rng(seed), np.atleast_1d(trials).astype(int)
    signal = response(positions, angles_deg) @ gaussian(rng, *lead, len(angles_deg), count)
    return signal + 10 ** (-snr_db / 20) * gaussian(rng, *lead, len(positions), count)


def posed(x, positions, sources, step=1.0, wavenumbers=(1.0,), **space):
    """The data and the problem, for [trials x] [bins x] sensors x snapshots."""
    dictionary = dictionary_of(Manifold.of(positions, wavenumbers, **space), step)
    data = Data.of_snapshots(x.reshape(-1, len(wavenumbers), *x.shape[-2:]), dictionary.order)
    return data, Problem(dictionary, sources, x.shape[-1])
