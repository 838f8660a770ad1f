"""One trial's true and recovered signals, a panel a method: stems for one vector, and otherwise images."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sbl_experiments.experiments.replay import Replay, replay
from sbl_experiments.experiments.results import Results
from sbl_experiments.figures.style import finish, legend_label, method_styles, trial_note


def draw(results: Results) -> Figure:
    """The first trial of the first point."""
    return draw_trial(results, replay(results, point=0, trial=0))


def draw_trial(results: Results, trial: Replay) -> Figure:
    """Each method's title gives its relative squared error on this trial."""
    errors = {
        label: results.task.score(trial.data, found)["relative_squared_error"][0]
        for label, found in trial.answers.items()
    }
    titles = {label: f"{legend_label(results, label)}\nrelative error² {error:.2g}" for label, error in errors.items()}
    draw_panels = _stems if trial.scenario.vectors == 1 and trial.scenario.pattern != "radar" else _images
    figure, note = draw_panels(results, trial, titles)
    return finish(figure, results.config.title, f"{trial_note(trial)} {note}")


def _grid(count: int, columns: int, width: float, height: float) -> tuple[Figure, np.ndarray]:
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(max(5.0, width * columns + 0.6), height * rows + 0.9), layout="constrained")
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes in panels[count:]:
        axes.remove()
    return figure, panels[:count]


def _stems(results: Results, trial: Replay, titles: dict[str, str]) -> tuple[Figure, str]:
    figure, panels = _grid(max(1, len(titles)), 3, 3.2, 2.0)
    truth, styles = trial.data["x"][0, 0], method_styles(results)
    for axes, (label, title) in zip(panels, titles.items(), strict=False):
        axes.vlines(np.arange(len(truth)), 0, trial.answers[label].x[0, 0], color=styles[label]["color"])
        axes.plot(np.flatnonzero(truth), truth[truth != 0], "o", color="black", markersize=4, markerfacecolor="none")
        axes.set(title=title, xlabel="Index", ylabel="Amplitude")
    return figure, "Circles are the true non-zeros, and stems the estimate."


def _images(results: Results, trial: Replay, titles: dict[str, str]) -> tuple[Figure, str]:
    scenario = trial.scenario
    signals = [("Truth", trial.data["x"][0]), *((title, trial.answers[label].x[0]) for label, title in titles.items())]
    if scenario.pattern == "radar":
        magnitudes, note = scenario.radar.image, "Magnitudes are RMS over the sweeps."
        across, labels = scenario.radar.angles_deg, {"xlabel": "Angle (degrees)", "ylabel": "Range bin"}
    else:
        magnitudes, note = np.abs, "Each row is one of the trial's vectors."
        across, labels = np.arange(scenario.columns), {"xlabel": "Index", "ylabel": "Vector"}
    figure, panels = _grid(len(signals), 3, 3.3, 2.1)
    highest = magnitudes(trial.data["x"][0]).max()
    for axes, (title, x) in zip(panels, signals, strict=True):
        image = magnitudes(x)
        mesh = axes.pcolormesh(across, 1 + np.arange(len(image)), image, cmap="Blues", vmin=0, vmax=highest)
        axes.set(title=title, **labels)
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(False)
    figure.colorbar(mesh, ax=panels, label="Magnitude", aspect=30)
    return figure, note
