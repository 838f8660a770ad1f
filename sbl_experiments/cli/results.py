"""The commands that work on a result folder."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sbl_experiments.support.errors import InputError

if TYPE_CHECKING:
    from sbl_experiments.experiments.results import Results

ResultDir = Annotated[Path, typer.Argument(metavar="RESULT_DIR", help="What `sblx run` wrote, as results/NAME.")]
Figures = Annotated[Path, typer.Option(help="Where the figure goes.")]


def plot(result_dir: ResultDir, figures: Figures = Path("figures")) -> None:
    """Draw whatever a result folder holds, finished or not."""
    from sbl_experiments.drawing import write_figure

    print("Wrote", *write_figure(_open(result_dir), figures), sep="\n  ")


def compare(
    result_dir: ResultDir,
    method: Annotated[str, typer.Argument(help="A label.")],
    rival: Annotated[str, typer.Argument(help="Another.")],
    metric: Annotated[str | None, typer.Option(help="[default: the figure's]")] = None,
    equivalent_within: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Call a ratio this near to 1 equivalent. [default: 0.05]")
    ] = None,
) -> None:
    """Compare two methods on the same trials at each point, with 95% intervals and a verdict."""
    from sbl_experiments.cli.terminal import print_table
    from sbl_experiments.experiments import comparison
    from sbl_experiments.experiments.config import EQUIVALENT_WITHIN
    from sbl_experiments.figures.tables import place_of

    within = EQUIVALENT_WITHIN if equivalent_within is None else equivalent_within
    if not 0 <= within < 1:
        raise InputError(f"--equivalent-within: got {within:g}; give a share from 0 to below 1, such as 0.05 for 5%")
    results = _open(result_dir)
    results.require_trials()
    table = comparison.compare(results, method, rival, metric, within)
    print(f"{results.task.metrics[table.pop('metric')[0]].label}: {method} against {rival}, on the same trials")
    print(f"They are equivalent where the interval of the ratio of their losses lies within {100 * within:g}% of 1.")
    for cell, note in zip(results.cells_of(method), table.pop("note"), strict=True):
        if note:
            print(f"At {place_of(cell.coordinates)}: {note}.")
    names = {"method_value": method, "rival_value": rival}
    names |= {"ratio_low": "95% low", "ratio_high": "95% high", "low": "95% low", "high": "95% high"}
    print_table([names.get(column, column) for column in table], table.itertuples(index=False))


def replay(
    result_dir: ResultDir,
    trial: Annotated[int | None, typer.Option(min=0, help="The trial's number. [default: 0]")] = None,
    worst: Annotated[str | None, typer.Option(metavar="LABEL", help="Take this method's worst trial.")] = None,
    at: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="The point; repeat for each key.")] = None,
    methods: Annotated[str, typer.Option(metavar="A,B", help="Only these labels or names.")] = "",
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the data as .npz or .mat.")] = None,
    figures: Figures = Path("figures"),
) -> None:
    """Run one trial again, draw each method's answer, and export the data."""
    import numpy as np

    from sbl_experiments.cli.terminal import print_table
    from sbl_experiments.drawing import write_trial_figure
    from sbl_experiments.experiments import replay as replaying
    from sbl_experiments.experiments.plan import split_labels
    from sbl_experiments.figures.tables import place_of

    if worst and trial is not None:
        raise InputError("--trial and --worst each choose the trial; give one")
    results = _open(result_dir)
    points = replaying.points_at(results, at or [])
    point, number = replaying.worst_trial(results, worst, points) if worst else (points[0], trial or 0)
    again = replaying.replay(results, point, number, split_labels(methods))
    print(f"Trial {number} at {place_of(again.coordinates)}")
    task = results.task
    shown = (*task.list_columns, *task.scalar_columns)
    scores = {label: task.score(again.data, found) | again.data for label, found in again.answers.items()}
    if scores:
        names = [name for name in shown if name in next(iter(scores.values()))]
        rows = [[label, *(np.round(score[name][0], 4).tolist() for name in names)] for label, score in scores.items()]
        print_table(["method", *names], rows)
    for label, error in again.errors.items():
        print(f"{label} raised {error}")
    if export:
        replaying.export(results, again, export)
    print("Wrote", *filter(None, [export]), *write_trial_figure(results, again, figures), sep="\n  ")
    raise typer.Exit(int(bool(again.errors)))


def clean(
    result_dir: ResultDir,
    errors: Annotated[bool, typer.Option("--errors", help="Remove the error rows instead, to try them again.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. Only a terminal is ever asked.")] = False,
) -> None:
    """List the stale trials, and remove them: those of points, options, seeds or code that the config no longer has."""
    from sbl_experiments.cli.terminal import print_table
    from sbl_experiments.experiments import cleaning

    def agreed(removals: list[cleaning.Removal]) -> bool:
        print(f"To remove from {result_dir}:")
        print_table(["method", "why", "trials"], removals)
        sys.stdout.flush()
        return not dry_run and (yes or not sys.stdin.isatty() or typer.confirm("Remove them?"))

    removed = cleaning.clean(result_dir, errors, agreed)
    print(f"Removed {removed:,} trials from {result_dir}" if removed or not dry_run else "Nothing was removed")


def _open(result_dir: Path) -> "Results":
    from sbl_experiments.experiments.results import Results
    from sbl_experiments.experiments.staleness import changed_since_run

    results = Results.open(result_dir)
    for shard in results.store.damaged:
        print(f"{shard} is damaged and left out; `sblx run` computes its trials again", file=sys.stderr)
    if shortfall := results.shortfall():
        print(f"This run is unfinished: {shortfall}.")
    if stale := changed_since_run(results):
        print(f"Stale: the code of {', '.join(stale)} has changed since this run; `sblx run` recomputes the trials.")
    return results
