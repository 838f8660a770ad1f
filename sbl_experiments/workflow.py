"""A config from start to finish: plan, compute, summarise, judge and draw."""

import dataclasses
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from sbl_experiments.experiments.config import MAX_TRIALS, Config
from sbl_experiments.experiments.engine import Engine
from sbl_experiments.experiments.memory import check_memory
from sbl_experiments.experiments.own.session import with_names
from sbl_experiments.experiments.plan import Plan, make_plan, split_labels
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically
from sbl_experiments.support.yaml_file import read_yaml

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from sbl_experiments.experiments.execution import Listener
    from sbl_experiments.experiments.results import Results

ConfigSource = str | Path | Mapping[str, Any]


@dataclass(frozen=True)
class RunResult:
    """What `run` made."""

    results: "Results"
    figures: list[Path]

    @property
    def summary(self) -> "pd.DataFrame":
        """A row for each method and point."""
        return self.results.summary

    @property
    def result_dir(self) -> Path:
        """For `load_trials`."""
        return self.results.folder

    def figure(self, **keys: Any) -> "Figure":
        """The matplotlib figure, drawn afresh. `keys` are those of the config's `plot`, and replace them."""
        from sbl_experiments.drawing import figure_of

        return figure_of(self.results, **keys)

    def __fspath__(self) -> str:
        return str(self.result_dir)

    def _repr_html_(self) -> str:
        from sbl_experiments.drawing import write_figure
        from sbl_experiments.figures.notebook import html

        written = [path for path in self.figures if path.suffix == ".png"]
        with TemporaryDirectory() as folder:
            (png,) = written or write_figure(self.results, Path(folder), formats=["png"])
            return html(self.results, png.read_bytes())


def run(
    config: ConfigSource,
    *,
    trials: int | None = None,
    jobs: int | None = None,
    methods: str | Iterable[str] = (),
    out: str | Path = "results",
    figures: str | Path | None = "figures",
    cluster: str | None = None,
    name: str | None = None,
    replace: bool = False,
) -> RunResult:
    """Do what `sblx run` does, quietly. `config` is a YAML file's path, or a mapping with the same keys.

    The results go to `out/name`; `name` defaults to the file's. A mapping with no name gets "experiment", or
    "experiment-2" and so on if that holds another. `replace` takes over a folder that another config wrote.
    `figures=None` draws nothing.
    A method that raises does not raise here: see the summary's `failures`.
    """
    from sbl_experiments.experiments.execution import Listener
    from sbl_experiments.experiments.ownership import free_folder

    engine = Engine(jobs, cluster)
    plan = load_plan(config, engine, trials, methods)
    name = name or (plan.file.stem if plan.file else free_folder(plan, Path(out)).name)
    return run_plan(plan, Path(out) / name, None if figures is None else Path(figures), engine, Listener(), replace)


def load_plan(
    config: ConfigSource, engine: Engine, trials: int | None = None, methods: str | Iterable[str] = ()
) -> Plan:
    """Read and check a config, without doing any work."""
    if trials is not None and not (isinstance(trials, int | Integral) and 1 <= trials <= MAX_TRIALS):
        raise InputError(f"--trials: got {trials!r}; give 1 to {MAX_TRIALS:,}")
    only = split_labels(methods) if isinstance(methods, str) else tuple(methods or ())
    source = nullcontext(with_names(config)) if isinstance(config, Mapping) else read_yaml(Path(config))
    with source as values:
        folder = Path() if isinstance(config, Mapping) else Path(config).parent
        plan = make_plan(Config.parse(values | ({"trials": trials} if trials else {})), folder, only)
        check_memory(plan, 1 if engine.cluster else engine.jobs)
        if plan.config.plot.needs_checking:
            from sbl_experiments.drawing import check_looks

            check_looks(plan.config, folder)
    return plan if isinstance(config, Mapping) else dataclasses.replace(plan, file=Path(config))


def run_plan(
    plan: Plan, folder: Path, figures: Path | None, engine: Engine, listener: "Listener", replace: bool = False
) -> RunResult:
    """Compute what is missing, then write the summary, the claims' comparisons and the figure."""
    # Imported late, so that a bad config is refused without waiting for pandas.
    import pandas as pd

    from sbl_experiments.drawing import write_figure
    from sbl_experiments.experiments.claims import judge
    from sbl_experiments.experiments.execution import execute, locked
    from sbl_experiments.experiments.ownership import check_owner
    from sbl_experiments.experiments.saved_tables import write_table
    from sbl_experiments.figures.latex import latex
    from sbl_experiments.figures.output import load_matplotlib

    with locked(folder) as alone:
        if not alone:
            listener.notice(f"{folder} cannot be locked on this file system, so start only one run there at a time")
        if not replace:
            check_owner(plan, folder)
        results = execute(plan, folder, engine, listener, meanwhile=load_matplotlib if figures else lambda: None)
        write_table(folder, "summary", results.summary)
        write_atomically(folder / "summary.tex", latex(results).encode())
        if findings := judge(results):
            write_table(folder, "claims", pd.DataFrame(findings))
        return RunResult(results, write_figure(results, figures, reuse=True) if figures else [])


def run_recheck(results: "Results", trials: int | None, engine: Engine, listener: "Listener") -> None:
    """Run the methods that the claims name again, tightened, in a folder of their own within the result's."""
    from sbl_experiments.experiments.recheck import claimed_labels, recheck_folder, tightened
    from sbl_experiments.experiments.staleness import changed_since_run

    if stale := changed_since_run(results):
        raise InputError(f"{results.folder}: the code of {', '.join(stale)} has changed; `sblx run` its config first")
    config = tightened(results.config)
    config = config.model_copy(update={"trials": min(config.trials, trials or config.trials)})
    labels = tuple(label for label in results.labels if label in (claimed_labels(config) or results.labels))
    run_plan(make_plan(config, results.config_folder, labels), recheck_folder(results.folder), None, engine, listener)
