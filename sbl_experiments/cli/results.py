"""The commands that work on a result folder."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from sbl_experiments.experiments.results import Results

ResultDir = Annotated[
    Path, typer.Argument(metavar="RESULT_DIR", help="A folder that `sblx run` wrote, as results/NAME.")
]
Figures = Annotated[Path, typer.Option(help="Where the figure goes.")]


def plot(result_dir: ResultDir, figures: Figures = Path("figures")) -> None:
    """Draw whatever a result folder holds, finished or not."""
    from sbl_experiments.figures.output import write_figure

    results = _open(result_dir)
    stored, asked = results.summary["trials"].sum(), results.summary["trials_asked"].sum()
    if stored < asked:
        print(f"This run is unfinished: {stored:,} of {asked:,} trials are stored, and the figure says so.")
    print("Wrote", *write_figure(results, figures), sep="\n  ")


def _open(result_dir: Path) -> "Results":
    from sbl_experiments.experiments.results import Results

    results = Results.open(result_dir)
    for shard in results.store.damaged:
        print(f"{shard} is damaged and left out; `sblx run` computes its trials again")
    return results
