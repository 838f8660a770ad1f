"""Draw a figure under the shared style, and write it. matplotlib is imported only when there is something to draw."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sbl_experiments.experiments.plot import Plot
from sbl_experiments.support.errors import InputError
from sbl_experiments.support.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEFAULT = Plot()


def load_matplotlib() -> None:
    """Import what drawing needs ahead of time, while there is something else to wait for."""
    for module in ("figure", "style", "backends.backend_agg", "backends.backend_pdf"):
        import_module(f"matplotlib.{module}")


@contextmanager
def styled(plot: Plot = _DEFAULT, folder: Path = Path()) -> Iterator[None]:
    """matplotlib's defaults, whatever the user's own are, under our style and then that of `plot`."""
    import matplotlib.style

    from sbl_experiments.figures.style import settings_of

    with matplotlib.style.context(["default", settings_of(plot, folder)]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


def save(
    draw: Callable[[], "Figure"], paths: list[Path], stamp: str = "sblx", plot: Plot = _DEFAULT, folder: Path = Path()
) -> None:
    """Call `draw`, and write the figure in each path's format, with `stamp` among its metadata."""
    metadata: dict[str, dict[str, Any]] = {
        "png": {"Comment": stamp},
        "pdf": {"Subject": stamp, "CreationDate": None},
        "svg": {"Description": stamp, "Date": None},
        "eps": {"Creator": stamp},
    }
    kinds = {path: path.suffix[1:].lower() for path in paths}
    for path, kind in kinds.items():
        if kind not in metadata:
            raise InputError(f"{path}: a figure's name must end in .png, .pdf, .svg or .eps")
    with styled(plot, folder):
        figure = draw()
        figure.set_layout_engine(None)  # it is laid out already, and each format would do that again
        for path, kind in kinds.items():
            content = io.BytesIO()
            figure.savefig(content, format=kind, metadata=metadata[kind])
            write_atomically(path, content.getvalue())
