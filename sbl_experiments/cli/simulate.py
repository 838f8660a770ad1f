"""`sblx simulate`."""

from pathlib import Path
from typing import Annotated

import typer


def simulate(
    config: Annotated[Path, typer.Argument(help="A YAML experiment file; it need not list methods.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .npz or .mat file. [default: the config's name, .npz]")
    ] = None,
    trials: Annotated[int | None, typer.Option(min=1, help="In place of the config's.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="In place of the config's, as for training data.")] = None,
    at: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="The point; repeat for each key.")] = None,
) -> None:
    """Write a scenario's trials to a file, exactly as a run would give them to its methods."""
    from sbl_experiments.experiments.simulation import check_array_file, simulate_config, write_arrays

    out = out or Path(f"{config.stem}.npz")
    check_array_file(out)
    changes = {name: value for name, value in (("trials", trials), ("seed", seed)) if value is not None}
    data = simulate_config(config, changes, at or [])
    write_arrays(out, data)
    shapes = (f"{name}: {' x '.join(map(str, values.shape))}" for name, values in data.items())
    print(f"Wrote {out}", *shapes, sep="\n  ")
