"""`sblx train`."""

import os
import time
from pathlib import Path
from typing import Annotated

import typer

from sbl_experiments.cli.stopping import resumable
from sbl_experiments.support.errors import InputError


def train(
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML training file.")],
    out: Annotated[Path, typer.Option(help="Where NAME.npz, the weights, goes.")] = Path("weights"),
    work: Annotated[Path, typer.Option(help="Where the checkpoint and the loss curve go.")] = Path("scratch/training"),
) -> None:
    """Train a network for sparse recovery. An interrupted training resumes from its checkpoint."""
    with resumable("Run the same command again to resume from the last line above."):
        _train(config, out / f"{config.stem}.npz", work / config.stem)


def _train(config: Path, weights: Path, work: Path) -> None:
    from sbl_experiments.recovery.recipe import Recipe
    from sbl_experiments.support.yaml_file import read_yaml

    # The layers are too small to gain from XLA's threads.
    os.environ.setdefault("PJRT_NPROC", "1")
    with read_yaml(config) as values:
        if "methods" in values:
            raise InputError(f"{config} is an experiment, for `sblx run`; training files are like configs/training/*")
        recipe = Recipe.parse(values)
        try:
            from sbl_experiments.recovery.training.trainer import Trainer
        except ImportError:
            raise InputError("training needs JAX and Optax; install this package with its `train` extra") from None
        trainer = Trainer(recipe, config.parent)

    checkpoint, curve = work / "checkpoint.npz", work / "loss.png"
    print(
        f"{config.stem}: {recipe.layers} layers of {recipe.network}, {trainer.total_steps:,} batches of {recipe.batch}"
    )
    if trainer.resume(checkpoint):
        print(f"Resuming after batch {trainer.step:,}, from {checkpoint}")
    elif checkpoint.exists():
        print(f"Starting afresh: {checkpoint} is damaged, or is from another config or version")
    began = time.monotonic()
    for report in trainer.run():
        trainer.save(checkpoint)
        progress = f"{report.step / trainer.total_steps:4.0%} after {time.monotonic() - began:3.0f} s"
        losses = f"training loss {report.training_loss:.4g}, validation loss {report.validation_loss:.4g}"
        print(f"  {progress}, depth {report.depth}: {losses}", flush=True)
    trainer.weights().save(weights)

    from sbl_experiments.figures.loss import draw_loss
    from sbl_experiments.figures.output import save

    save(lambda: draw_loss(config.stem, trainer.history), [curve])
    print("Wrote", weights, curve, sep="\n  ")
    print(f"Use it as a method: {{name: {recipe.network}, weights: {weights.absolute()}}}")
