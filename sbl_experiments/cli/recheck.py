"""`sblx recheck`."""

from pathlib import Path
from typing import Annotated

import typer

from sbl_experiments.cli.stopping import resumable


def recheck(
    result_dirs: Annotated[list[Path], typer.Argument(metavar="RESULT_DIR...", help="What `sblx run` wrote.")],
    trials: Annotated[
        int | None, typer.Option(min=1, help="At most this many at a point. [default: the run's]")
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="Worker processes. [default: one a core]")] = None,
) -> None:
    """Judge the claims again on another seed, with every tolerance ten times tighter.

    A claim whose verdict changes is unsettled, here and in the report.
    """
    with resumable("Finished trials are kept: run the same command again to resume."):
        from sbl_experiments.cli.terminal import TerminalListener, print_table
        from sbl_experiments.experiments.engine import Engine
        from sbl_experiments.experiments.judged import UNSETTLED, judged_claims
        from sbl_experiments.experiments.results import Results
        from sbl_experiments.workflow import run_recheck

        engine, rows = Engine(jobs), []
        for results in [Results.open(folder) for folder in result_dirs]:
            name = results.folder.resolve().name
            if not judged_claims(results):
                print(f"{name} has no claims")
                continue
            run_recheck(results, trials, engine, TerminalListener(name))
            for judged in judged_claims(results):
                again = judged.recheck.verdict if judged.recheck else "-"
                rows.append([name, judged.first_verdict, again, judged.verdict, judged.text])
    print_table(["experiment", "first run", "recheck", "verdict", "claim"], rows)
    print(f"Verdicts that changed: {sum(row[3] == UNSETTLED for row in rows)} of {len(rows)}")
