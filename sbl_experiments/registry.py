"""The table of methods. A name's place also fixes its style in figures, so add new ones at the end."""

from functools import cache
from importlib import import_module

from sbl_experiments.support.errors import InputError, unknown
from sbl_experiments.support.solver import Solver

_PACKAGES = {"doa": "doa.methods", "wideband": "doa.methods", "audio": "doa.audio", "recovery": "recovery.methods"}
# Task, then name, then "module:class" in the task's package. A module is imported when its method is asked for.
METHODS: dict[str, dict[str, str]] = {
    "doa": {
        "bsbl": "bsbl:Bsbl",
        "bsbl-appr": "bsbl_appr:BsblAppr",
        "bsbl-gamp": "bsbl_gamp:BsblGamp",
        "sbl": "sbl:Sbl",
        "sbl-em": "sbl_em:SblEm",
        "l1-svd": "l1_svd:L1Svd",
        "l1-sracv": "l1_sracv:L1Sracv",
        "ic-spice": "ic_spice:IcSpice",
        "ss-anm": "ss_anm:SsAnm",
        "struccovmle": "struccovmle:Struccovmle",
        "rvm-doa": "rvm_doa:RvmDoa",
        "rv-on-sbl": "rv_on_sbl:RvOnSbl",
        "on-sblrvm": "on_sblrvm:OnSblrvm",
        "sblmc": "sblmc:Sblmc",
        "hsl": "hsl:Hsl",
        "ogsbi": "ogsbi:Ogsbi",
        "sbl-gridless": "sbl_gridless:SblGridless",
        "beamformer": "beamformer:Beamformer",
        "mvdr": "mvdr:Mvdr",
        "music": "music:Music",
        "root-music": "root_music:RootMusic",
        "esprit": "esprit:Esprit",
        "spice": "spice:Spice",
        "iaa": "iaa:Iaa",
        "nomp": "nomp:Nomp",
        "sbl-robust": "sbl_robust:SblRobust",
        "coarray-music": "coarray_music:CoarrayMusic",
        "ml": "ml:Ml",
        "wsf": "ml:Wsf",
    },
    "wideband": {
        "bsbl": "bsbl:Bsbl",
        "jlza-doa": "jlza_doa:JlzaDoa",
        "w-spsf": "w_spsf:WSpsf",
        "w-sbl": "w_sbl:WSbl",
        "gs-wspsf": "gs_wspsf:GsWspsf",
        "anm": "anm:Anm",
        "sbl": "sbl:Sbl",
        "norm-music": "music:NormMusic",
        "srp-phat": "beamformer:SrpPhat",
        "beamformer": "beamformer:Beamformer",
        "cssm": "cssm:Cssm",
        "tops": "tops:Tops",
        "ml": "ml:Ml",
    },
    "recovery": {
        "l-sbl": "l_sbl:LSbl",
        "l-sbl-nw2": "l_sbl_nw2:LSblNw2",
        "l-sbl-shared": "l_sbl_shared:LSblShared",
        "sbl": "sbl:Sbl",
        "sbl-fixed-point": "sbl_fixed_point:SblFixedPoint",
        "m-sbl": "m_sbl:MSbl",
        "pc-sbl": "pc_sbl:PcSbl",
        "eb-sbl": "eb_sbl:EbSbl",
        "omp": "omp:Omp",
        "cosamp": "cosamp:Cosamp",
        "bp": "bp:Bp",
        "lista": "lista:Lista",
        "oracle-mmse": "oracle_mmse:OracleMmse",
        "least-squares": "least_squares:LeastSquares",
        "sbl-blind": "sbl_blind:SblBlind",
        "lasso": "lasso:Lasso",
    },
}
# With the methods that only `sblx estimate` runs, on recordings.
CATALOGUE = METHODS | {"audio": {"onset": "onset:Onset"}}


@cache
def solver_class(task: str, name: str) -> type[Solver]:
    """Look a method up by its name, in any letter case."""
    entry = CATALOGUE[task].get(str(name).lower())
    if entry is None:
        elsewhere = [other for other, table in METHODS.items() if str(name).lower() in table]
        hint = f" (it is a method of `task: {elsewhere[0]}`)" if elsewhere else ""
        raise InputError(unknown("method", name, CATALOGUE[task]) + hint)
    module, _, attribute = entry.partition(":")
    return getattr(import_module(f"sbl_experiments.{_PACKAGES[task]}.{module}"), attribute)
