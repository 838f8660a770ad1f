"""From results to their figure: `experiments` works out what it shows, and `figures` draws that."""

import copy
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.plot import Plot
from sbl_experiments.experiments.references import check_plot, with_labels_as_spelt
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.output import save, styled
from sbl_experiments.support.fingerprint import digest, module_fingerprint

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sbl_experiments.experiments.replay import Replay


def plot(result_dir: str | Path, **keys: Any) -> "Figure":
    """The matplotlib figure of a result folder. `keys` are those of a config's `plot`, and replace the run's."""
    return figure_of(Results.open(result_dir), **keys)


def figure_of(results: Results, **keys: Any) -> "Figure":
    """As `plot`. Nothing is written."""
    results = with_plot(results, keys)
    with styled(results.config.plot, results.config_folder):
        return _draw(results, results.config.plot.picture)


def with_plot(results: Results, keys: Mapping[str, Any]) -> Results:
    """The same results, with these keys of `plot` replaced. A style file among them is named from here."""
    if not keys:
        return results
    keys = dict(keys)
    if keys.get("style") and Path(keys["style"]).is_file():
        keys["style"] = str(Path(keys["style"]).resolve())
    changed = copy.copy(results)
    chosen = Plot.parse(results.config.plot.model_dump() | keys, ("plot",))
    changed.config = with_labels_as_spelt(results.config.model_copy(update={"plot": chosen}), results.config_labels)
    check_plot(changed.config, results.config_labels)
    check_looks(changed.config, results.config_folder)
    return changed


def check_looks(config: Config, folder: Path) -> None:
    """Refuse a style, colour, marker or formula that matplotlib cannot draw, before any trial is run."""
    from sbl_experiments.figures import style

    style.settings_of(config.plot, folder)
    style.check_lines(config.plot)
    style.check_math(config)


def write_figure(results: Results, folder: Path, *, reuse: bool = False, formats: Sequence[str] = ()) -> list[Path]:
    """In `formats`, by default the config's. With `reuse`, files that already show exactly this are left alone."""
    config, name = results.config, results.folder.resolve().name
    paths = [folder / f"{name}.{kind}" for kind in dict.fromkeys(formats or config.plot.formats)]
    style = results.config_folder / (config.plot.style or "")
    shown = [results.summary.to_json(double_precision=15), config.model_dump_json(), repr(results.cells)]
    code = [module_fingerprint(module) for module in (__name__, _drawing_module(config.plot.picture))]
    stamp = "sblx " + digest([*shown, *code, digest(style.read_bytes()) if style.is_file() else ""])
    if not (reuse and all(path.is_file() and stamp.encode() in path.read_bytes() for path in paths)):
        save(lambda: _draw(results, config.plot.picture), paths, stamp, config.plot, results.config_folder)
    return paths


def write_trial_figure(results: Results, trial: "Replay", folder: Path) -> list[Path]:
    """The task's picture of one trial, if any method answered."""
    if not trial.answers:
        return []
    picture, name = (
        results.task.view.trial_picture,
        f"{results.folder.resolve().name}_point{trial.point}_trial{trial.trial}",
    )
    if results.config.plot.picture != picture:  # the limits are those of other axes
        results = with_plot(results, {"x_limits": (None, None), "y_limits": (None, None), "height_in": None})
    paths = [folder / f"{name}.{kind}" for kind in results.config.plot.formats]
    save(lambda: _draw(results, picture, trial), paths, plot=results.config.plot, folder=results.config_folder)
    return paths


def _draw(results: Results, picture: str | None, trial: "Replay | None" = None) -> "Figure":
    draw = import_module(_drawing_module(picture)).draw
    if picture in (None, "heatmap"):  # the summary is all that they need
        return draw(results)
    from sbl_experiments.experiments.pictures import exhibit

    return draw(results, exhibit(results, str(picture), trial))


def _drawing_module(picture: str | None) -> str:
    return f"{__package__}.figures." + (f"pictures.{picture}" if picture else "curves")
