"""Whether verdicts survive our own choices: the same experiment on another seed, with tighter stopping rules."""

from pathlib import Path
from typing import Any, NamedTuple

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.verdicts import NOT_JUDGED, UNDECIDED
from sbl_experiments.registry import METHODS, solver_class

TIGHTER = 10
_MOST_STEPS = 1_000_000


class Recheck(NamedTuple):
    """A claim's verdict under the tightened config."""

    verdict: str
    fewer_trials: bool

    def unsettles(self, first: str) -> bool:
        """Whether it differs from the `first` verdict by more than a smaller run would explain."""
        if NOT_JUDGED in (first, self.verdict) or (self.fewer_trials and self.verdict == UNDECIDED):
            return False
        return self.verdict != first


def recheck_folder(result_dir: Path) -> Path:
    """Where a result's recheck is kept."""
    return result_dir / "recheck"


def tightened(config: Config) -> Config:
    """The config on the next seed, with each built-in method's tolerance divided by 10 and its step limit times 10.

    A step limit that the config sets is part of the experiment, and stays. So do swept options and users' methods.
    """
    methods = [_tightened(config.task, line) for line in config.methods]
    return config.model_copy(update={"seed": (config.seed + 1) % 2**128, "methods": tuple(methods)})


def claimed_labels(config: Config) -> tuple[str, ...]:
    """The methods that the claims name, or none if some claim is about them all."""
    if config.plot.picture or not all(claim.beat for claim in config.claims):
        return ()
    return tuple(dict.fromkeys(label for claim in config.claims for label in (*claim.methods, *claim.beat)))


def tightened_options(task: str, method: str, options: dict[str, Any]) -> dict[str, Any]:
    """What to change in a built-in method's `options`: nothing, if it has no tolerance."""
    fields = solver_class(task, method).model_fields
    tolerance = options.get("tolerance", fields["tolerance"].default if "tolerance" in fields else None)
    if not tolerance:
        return {}
    changes = {"tolerance": float(tolerance) / TIGHTER}
    if "max_iter" in fields and fields["max_iter"].default and "max_iter" not in options:
        changes["max_iter"] = min(_MOST_STEPS, TIGHTER * fields["max_iter"].default)
    return changes


def _tightened(task: str, line: Any) -> Any:
    options = dict(line) if isinstance(line, dict) else {"name": line}
    name = options["name"].lower()
    return options | tightened_options(task, name, options) if name in METHODS[task] else line
