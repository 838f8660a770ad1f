"""Sparse Bayesian learning experiments: direction finding, sparse recovery and Monte Carlo sweeps."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sbl_experiments.doa.estimate import estimate
    from sbl_experiments.drawing import plot
    from sbl_experiments.experiments.results import load_trials
    from sbl_experiments.experiments.simulation import simulate
    from sbl_experiments.locating.locate import locate
    from sbl_experiments.model.bounds import crb
    from sbl_experiments.recovery.recover import recover
    from sbl_experiments.support.errors import InputError
    from sbl_experiments.workflow import run

__version__ = "0.2.0"
__all__ = ["InputError", "crb", "estimate", "load_trials", "locate", "plot", "recover", "run", "simulate"]

# Imported on first use, so that `sblx --help` loads no numerical library.
_HOMES = {
    "InputError": "support.errors",
    "crb": "model.bounds",
    "estimate": "doa.estimate",
    "load_trials": "experiments.results",
    "locate": "locating.locate",
    "plot": "drawing",
    "recover": "recovery.recover",
    "run": "workflow",
    "simulate": "experiments.simulation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
