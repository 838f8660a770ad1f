"""The table of methods. A name's place also fixes its style in figures, so add new ones at the end."""

from importlib import import_module

from sbl_experiments.solvers.base import Solver
from sbl_experiments.support.errors import InputError, unknown

# Task, then name, then "module:class" under solvers/<task>/. A module is imported when its method is asked for.
METHODS: dict[str, dict[str, str]] = {
    "doa": {
        "bsbl": "bsbl:Bsbl",
        "bsbl-appr": "bsbl_appr:BsblAppr",
        "bsbl-gamp": "bsbl_gamp:BsblGamp",
        "sbl": "sbl:Sbl",
        "sbl-em": "sbl_em:SblEm",
        "beamformer": "beamformer:Beamformer",
        "music": "music:Music",
        "root-music": "root_music:RootMusic",
    },
}


def solver_class(task: str, name: str) -> type[Solver]:
    """Look a method up by its name, in any letter case."""
    entry = METHODS[task].get(str(name).lower())
    if entry is None:
        elsewhere = [other for other, table in METHODS.items() if str(name).lower() in table]
        hint = f" (it is a method of `task: {elsewhere[0]}`)" if elsewhere else ""
        raise InputError(unknown("method", name, METHODS[task]) + hint)
    module, _, attribute = entry.partition(":")
    return getattr(import_module(f"sbl_experiments.solvers.{task}.{module}"), attribute)
