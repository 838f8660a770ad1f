"""Write a result's figure as PNG and PDF. matplotlib is imported only if there is something new to draw."""

import io
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from sbl_experiments.experiments.replay import Replay
from sbl_experiments.experiments.results import Results
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically
from sbl_experiments.support.fingerprint import digest, module_fingerprint

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_figure(results: Results, folder: Path, *, reuse: bool = False) -> list[Path]:
    """With `reuse`, files that already show exactly these results, drawn by this code, are left alone."""
    name, module = results.folder.resolve().name, _drawing_module(results)
    paths = [folder / f"{name}.png", folder / f"{name}.pdf"]
    shown = [results.summary.to_json(double_precision=15), results.config.model_dump_json(), repr(results.cells)]
    stamp = "sblx " + digest([*shown, module_fingerprint(module)])
    if not (reuse and all(path.is_file() and stamp.encode() in path.read_bytes() for path in paths)):
        save(lambda: import_module(module).draw(results), paths, stamp)
    return paths


def write_trial_figure(results: Results, trial: Replay, folder: Path) -> list[Path]:
    """The task's picture of one trial, if any method answered."""
    if not trial.answers:
        return []
    name = f"{results.folder.resolve().name}_point{trial.point}_trial{trial.trial}"
    module, paths = (
        f"{__package__}.pictures.{results.task.trial_picture}",
        [folder / f"{name}.png", folder / f"{name}.pdf"],
    )
    save(lambda: import_module(module).draw_trial(results, trial), paths)
    return paths


def load_matplotlib() -> None:
    """Import what drawing needs ahead of time, while there is something else to wait for."""
    for module in ("figure", "style", "backends.backend_agg", "backends.backend_pdf"):
        import_module(f"matplotlib.{module}")


def save(draw: Callable[[], "Figure"], paths: list[Path], stamp: str = "sblx") -> None:
    """Call `draw` under the shared style, and write the figure in each path's format."""
    import matplotlib.style

    from sbl_experiments.figures.style import RC

    with matplotlib.style.context(["default", RC]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure = draw()
        for path in paths:
            kind = path.suffix[1:].lower()
            metadata = {"png": {"Comment": stamp}, "pdf": {"Subject": stamp, "CreationDate": None}, "svg": {}}
            if kind not in metadata:
                raise InputError(f"{path}: a figure's name must end in .png, .pdf or .svg")
            content = io.BytesIO()
            figure.savefig(content, format=kind, metadata=metadata[kind])
            figure.set_layout_engine("none")  # the next format keeps this layout
            write_atomically(path, content.getvalue())


def _drawing_module(results: Results) -> str:
    picture = results.config.plot.picture
    return f"{__package__}.pictures.{picture}" if picture in results.task.pictures else f"{__package__}.curves"
