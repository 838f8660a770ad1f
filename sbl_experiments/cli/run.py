"""`sblx run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sbl_experiments.cli.stopping import resumable
from sbl_experiments.support.errors import InputError

if TYPE_CHECKING:
    from sbl_experiments.experiments.plan import Plan


def run(
    configs: Annotated[list[Path], typer.Argument(metavar="CONFIG...", help="YAML experiment files.")],
    trials: Annotated[int | None, typer.Option(help="Trials at each point, in place of the config's.")] = None,
    jobs: Annotated[int | None, typer.Option(help="Worker processes. [default: one a core]")] = None,
    methods: Annotated[
        str, typer.Option(metavar="A,B", help='Only these labels or names; "quote" one with a comma.')
    ] = "",
    out: Annotated[Path, typer.Option(help="Where the result folders go.")] = Path("results"),
    figures: Annotated[Path, typer.Option(help="Where the figures go.")] = Path("figures"),
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what is stored, missing and skipped.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Take over another config's result folder.")] = False,
) -> None:
    """Run experiments and draw their figures. Only trials that are not yet stored are computed."""
    with resumable("Finished trials are kept: run the same command again to resume."):
        from sbl_experiments.experiments.engine import Engine
        from sbl_experiments.workflow import load_plan, run_plan

        engine = Engine(jobs, cluster)
        paths: dict[str, Path] = {}
        for path in configs:
            if paths.setdefault(path.stem, path).resolve() != path.resolve():
                raise InputError(f"{paths[path.stem]} and {path} would share {out / path.stem}; rename one")
        plans = {name: load_plan(path, engine, trials, methods) for name, path in paths.items()}

        from sbl_experiments.cli.terminal import TerminalListener, print_results
        from sbl_experiments.experiments.ownership import check_owner

        for name, plan in plans.items():
            if not replace:
                check_owner(plan, out / name)
        failed = False
        for name, plan in plans.items():
            if dry_run:
                _print_plan(plan, out / name)
                continue
            done = run_plan(plan, out / name, figures, engine, TerminalListener(name), replace)
            print_results(done.results)
            print(
                "Wrote",
                *(out / name / f"summary.{kind}" for kind in ("parquet", "csv", "tex")),
                *done.figures,
                sep="\n  ",
            )
            failed |= done.summary["failures"].any()
    raise typer.Exit(int(failed))


def _print_plan(plan: "Plan", folder: Path) -> None:
    from sbl_experiments.cli.terminal import print_table
    from sbl_experiments.experiments.execution import as_far_as_stored, stale_labels
    from sbl_experiments.experiments.own.ledger import Ledger
    from sbl_experiments.figures.tables import place_of

    plan = Ledger(folder).renewed(plan)
    results, trials = as_far_as_stored(plan, folder), plan.config.trials
    store = results.store
    stale, rows = stale_labels(plan, store), []
    for label in results.labels:
        cells = results.cells_of(label)
        asked, missing = sum(results.trials[cell.point] for cell in cells if cell.key), sum(map(results.missing, cells))
        skipped = sum(bool(cell.skipped) for cell in cells)
        rows.append([label, asked - missing, missing, skipped, "stale: its code changed" * (label in stale)])
    print(
        f"{folder}: {plan.cells[-1].point + 1} points, {'at most ' * bool(plan.config.precision)}{trials:,} trials each"
    )
    print_table(["method", "trials stored", "remaining", "points skipped", ""], rows)
    for cell in plan.cells:
        if cell.skipped:
            print(f"Skipped {cell.label} at {place_of(cell.coordinates)}: it {cell.skipped}")
    for shard in store.damaged:
        print(f"{shard} is damaged, and its trials count as remaining")
