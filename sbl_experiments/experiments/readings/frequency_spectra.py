"""What Li et al. (2024) say of the shapes of the wideband spectra in their Fig. 8."""

import numpy as np

from sbl_experiments.doa.found import Found
from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import NO_INTERVAL, percentile_interval, resampled_means
from sbl_experiments.experiments.verdicts import MIN_TRIALS, Finding, verdict
from sbl_experiments.experiments.worker import answer

# Spectra are not stored, so this many trials are solved again to judge them.
_SHAPE_TRIALS = 40
_SPIKE_CELLS = 2
# A share or a variation below this does not show in a picture, and counts as none.
_SHAPE_FLOOR = 1e-3

_SIDELOBES = f"share of power over {_SPIKE_CELLS} cells from a peak"
_BLUNTNESS = "share of power outside the peak cells"
_RIPPLE = "variation of the peaks over the bins"
_RIVALS = ("jlza-doa", "w-spsf", "w-sbl", "gs-wspsf", "anm")
# The claim, its measure, the methods said to have less of it, and those said to have more. `bsbl` is Algorithm 4.
_CLAIMS = (
    (
        "JLZA-DOA and W-SpSF have sidelobes that the other four methods lack.",
        _SIDELOBES,
        ("bsbl", "w-sbl", "gs-wspsf", "anm"),
        ("jlza-doa", "w-spsf"),
    ),
    ("BSBL has the highest spikes.", _BLUNTNESS, ("bsbl",), _RIVALS),
    ("BSBL's spikes vary least with frequency (eq. 57 makes them equal by construction).", _RIPPLE, ("bsbl",), _RIVALS),
    (
        "W-SBL's spikes vary more with frequency than those of GS-WSpSF and ANM.",
        _RIPPLE,
        ("gs-wspsf", "anm"),
        ("w-sbl",),
    ),
)


def findings(results: Results) -> list[Finding]:
    """The paper's claims about the shapes, for a config that runs Algorithm 4 and its five rivals."""
    built_in = [
        cell.label for cell in results.cells if cell.point == 0 and cell.key and cell.name in ("bsbl", *_RIVALS)
    ]
    if len(built_in) <= len(_RIVALS):
        return []
    plan = results.replan(tuple(built_in))
    cells = {
        cell.name: cell
        for cell in reversed(plan.cells)
        if cell.point == 0 and cell.key and getattr(plan.jobs[cell.key].solver, "amplitudes", "shared") == "shared"
    }
    if len(cells) <= len(_RIVALS):
        return []
    jobs, trials = {name: plan.jobs[cell.key] for name, cell in cells.items()}, min(results.trials[0], _SHAPE_TRIALS)
    task, scenario = plan.task, jobs["bsbl"].scenario
    data = task.simulate(scenario, plan.config.seed, 0, trials)
    singles = [{key: values[trial : trial + 1] for key, values in data.items()} for trial in range(trials)]
    grid_deg = task.problem(scenario, ()).dictionary.grid.points[:, 0]
    measured = {name: [shape_of(answer(task, jobs[name], single), grid_deg) for single in singles] for name in jobs}
    rows = []
    for text, measure, better, worse in _CLAIMS:
        means = {name: resampled_means(np.array([shape[measure] for shape in measured[name]])) for name in jobs}
        for method in better:
            for rival in worse:
                ratios = np.maximum(means[method], _SHAPE_FLOOR) / np.maximum(means[rival], _SHAPE_FLOOR)
                ratio = percentile_interval(ratios) if trials >= MIN_TRIALS else NO_INTERVAL
                labels = cells[method].label, cells[rival].label
                rows.append(Finding(text, *labels, measure, 1, *ratio, 1.0, verdict(ratio, 1.0)))
    return rows


def shape_of(found: Found, grid_deg: np.ndarray) -> dict[str, float]:
    """One trial's measures. They are taken about the method's own peaks, so they say nothing of its accuracy."""
    power = np.asarray(found.by_bin)[0].T
    share = power / (power.sum() or 1)
    nearest = np.abs(grid_deg - found.angles_deg[0][:, None]).argmin(axis=1)
    spikes = np.abs(np.arange(len(grid_deg)) - nearest[:, None]) <= _SPIKE_CELLS
    summits = np.unique((spikes * share.sum(axis=1)).argmax(axis=1))
    heights = spikes @ share
    return {
        _SIDELOBES: share[~spikes.any(axis=0)].sum(),
        _BLUNTNESS: 1 - share[summits].sum(),
        _RIPPLE: np.mean(heights.std(axis=1) / (heights.mean(axis=1) + 1e-300)),
    }
