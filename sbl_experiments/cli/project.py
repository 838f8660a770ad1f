"""The commands that work on a whole study."""

import json
from pathlib import Path
from typing import Annotated

import typer

from sbl_experiments.support.files import write_atomically

_PACKAGE = Path(__file__).parents[1]


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the study goes.")]) -> None:
    """Write the shipped configs, an example method and the editors' schema into DIR/configs."""
    from sbl_experiments.experiments.schema import config_schema

    # A wheel carries the configs inside the package, and a checkout beside it.
    shipped = next(place for place in (_PACKAGE / "configs", _PACKAGE.parent / "configs") if place.is_dir())
    target, written = folder / "configs", 0
    for source in sorted([*shipped.rglob("*.yaml"), *shipped.rglob("*.py")]):
        path = target / source.relative_to(shipped)
        if not path.exists():
            write_atomically(path, source.read_bytes())
            written += 1
        elif path.read_bytes() != source.read_bytes():
            print(f"Kept your {path}, which differs from the shipped one")
    write_atomically(target / "schema.json", json.dumps(config_schema(), separators=(",", ":")).encode() + b"\n")
    print(f"Wrote {written} files and schema.json to {target}. Next, in {folder}:\n  sblx run configs/rmse_vs_snr.yaml")


def report(
    results: Annotated[Path, typer.Option(help="The folder of result folders.")] = Path("results"),
    figures: Annotated[Path, typer.Option(help="Where the figures are.")] = Path("figures"),
    out: Annotated[Path, typer.Option(help="The first page. The others go in a folder of the same name.")] = Path(
        "docs/reproduction.md"
    ),
) -> None:
    """Judge every config's claims from its stored trials, and write the report with its pictures and tables."""
    from sbl_experiments.report.publish import publish

    print("Wrote", *publish(results, figures, out), sep="\n  ")
