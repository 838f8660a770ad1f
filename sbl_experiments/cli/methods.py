"""`sblx methods`."""

import inspect
from typing import Annotated

import typer

from sbl_experiments.support.errors import InputError, unknown


def methods(name: Annotated[str | None, typer.Argument(help="A method to describe in full.")] = None) -> None:
    """List the methods, or show one's options, needs and source."""
    from sbl_experiments.cli.terminal import print_table
    from sbl_experiments.registry import CATALOGUE, solver_class

    if name is None:
        cards = [(task, name, solver_class(task, name).card) for task, table in CATALOGUE.items() for name in table]
        print_table(
            ["task", "method", ""],
            [[task, name, card.summary + " *" * card.reconstruction] for task, name, card in cards],
        )
        print("\n* a reconstruction. `sblx methods NAME` tells more.")
        return
    tasks = [task for task, table in CATALOGUE.items() if name.lower() in table]
    if not tasks:
        raise InputError(unknown("method", name, [name for table in CATALOGUE.values() for name in table]))
    for task in tasks:
        solver = solver_class(task, name)
        card = solver.card
        print(f"{name.lower()} (task: {task}): {card.summary}\n\n{inspect.getdoc(solver)}\n")
        print(f"Source: {card.source}")
        print(f"Reconstruction: {'yes, the original could not be checked in full' if card.reconstruction else 'no'}")
        print(f"Needs: {'; '.join(card.needs) or 'nothing special'}\n")
        if options := solver.reference():
            print_table(["option", "default", ""], options)
        print()
