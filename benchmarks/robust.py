"""`sbl-robust` on flawed and misdescribed arrays, on close pairs, and against the clock."""

import time
from typing import Any

import numpy as np

from sbl_experiments import crb, estimate, simulate
from sbl_experiments.figures.tables import markdown

_PAIR = {"angles_deg": [-20, 31], "angle_jitter_deg": 5, "snr_db": 15}
_GAINS = {"gain_error_db": 0.4, "phase_error_deg": 3}
_FLAWS: dict[str, dict[str, Any]] = {
    "None": {},
    "Gains and phases off by 1%": {"gain_error_db": 0.09, "phase_error_deg": 0.6},
    "Gains and phases off by 10%": {"gain_error_db": 0.87, "phase_error_deg": 5.7},
    "Noise levels spread by 4 dB": {"noise_spread_db": 4},
    "Neighbours' noise correlated by 0.5": {"noise_correlation": 0.5},
    "A dead sensor": {"dead_sensors": 1},
    "Coherent sources": {"coherent_groups": [2]},
    "5% gains, uneven and correlated noise": _GAINS | {"noise_spread_db": 4, "noise_correlation": 0.5},
    "5% gains, coherent sources": _GAINS | {"coherent_groups": [2]},
    "Coupling of 0.1, positions off by 0.01": {"coupling": 0.1, "position_error": 0.01},
}
_SIZES = ((4, 100), (4, 10_000), (8, 1000), (16, 100), (16, 10_000))
_TOLD: dict[str, dict[str, Any]] = {
    "Equal pair 3° apart, 10 dB": {"angles_deg": [10, 13], "snr_db": 10},
    "Far apart, powers 0, 10 and -5 dB, 3 dB": {"powers_db": [0, 10, -5], "snr_db": 3},
    "Far apart, equal, 0 dB": {"snr_db": 0},
}


def flaws_table(trials: int = 200) -> str:
    """The share of trials with the right count, and then of their errors within two deviations."""
    rows = [[name, *(_counted(flaw, *size, trials) for size in _SIZES)] for name, flaw in _FLAWS.items()]
    return markdown(["Flaw", *(f"{sensors} x {snapshots:,}" for sensors, snapshots in _SIZES)], rows)


def _counted(flaw: dict[str, Any], sensors: int, snapshots: int, trials: int) -> str:
    covered = []
    for seed in range(0, trials, 50):  # in parts, as many snapshots take much memory
        data = simulate(_PAIR | flaw | {"sensors": sensors, "snapshots": snapshots}, 50, seed)
        for x, angles in zip(data.x, data.angles_deg, strict=True):
            if len((found := estimate(x)).angles_deg) == len(angles):
                covered.append(np.abs(found.angles_deg - angles) < 2 * found.std_deg)
    return f"{len(covered) / trials:.0%}, {np.mean(covered):.0%}"


def told_table(trials: int = 2000) -> str:
    """Trials over 5 degrees off, on 8 flawless sensors with 4 snapshots; and the RMSE over the bound with 100."""
    methods, rows = ("struccovmle", "sbl-gridless", "sbl-robust"), []

    def errors(scene: dict[str, Any], count: int) -> list[np.ndarray]:
        data = simulate(scene, count, 1)
        sources = data.angles_deg.shape[1]
        return [estimate(data.x, sources, method=method).angles_deg - data.angles_deg for method in methods]

    for name, scene in _TOLD.items():
        rows.append([name, *(f"{np.mean(np.abs(each).max(axis=1) > 5):.1%}" for each in errors(scene, trials))])
    angles = [-20.53, 10.10, 43.01]
    bound = np.mean(crb(0.5 * np.arange(8), angles, np.eye(3), 10**-1.5, 100) ** 2)
    flawless = errors({"angles_deg": angles, "snr_db": 15, "snapshots": 100}, trials // 2)
    ratios = (f"{np.sqrt(np.mean(each**2) / bound):.2f}" for each in flawless)
    return markdown(["Scene", *(f"`{name}`" for name in methods)], [*rows, ["RMSE over the bound", *ratios]])


def misdescribed_table(trials: int = 300) -> str:
    """Trials with a significant source more than 3 deviations off, for one source anywhere within 60 degrees."""
    rng, sizes = np.random.default_rng(0), (4, 5, 6, 8, 16)
    faults = {
        "Random receiver phases": lambda x: x * np.exp(2j * np.pi * rng.random((len(x), 1))),
        "Channels in a random order": rng.permutation,
    }

    def wrong(fault: Any, sensors: int) -> str:
        scene = {"sensors": sensors, "sources": 1, "angle_range_deg": [-60, 60], "snapshots": 1000, "snr_db": 15}
        data, count = simulate(scene, trials, 2), 0
        for x, angle in zip(data.x, data.angles_deg, strict=True):
            found = estimate(fault(x))
            count += (found.significant & (np.abs(found.angles_deg - angle) > 3 * found.std_deg)).any()
        return f"{count / trials:.1%}"

    rows = [[name, *(wrong(fault, sensors) for sensors in sizes)] for name, fault in faults.items()]
    return markdown(["Fault", *(f"{sensors} sensors" for sensors in sizes)], rows)


def speed_table() -> str:
    """The median CPU time of `estimate(x)` with its deviations, on 1,000 snapshots."""
    names = "None", "5% gains, uneven and correlated noise", "5% gains, coherent sources"

    def milliseconds(flaw: dict[str, Any], sensors: int, trials: int) -> str:
        times = []
        for x in simulate(_PAIR | flaw | {"sensors": sensors, "snapshots": 1000}, trials, 3).x:
            start = time.process_time()
            estimate(x).significant.any()
            times.append(time.process_time() - start)
        return f"{1e3 * np.median(times):,.1f} ms"

    rows = [[name, milliseconds(_FLAWS[name], 8, 41), milliseconds(_FLAWS[name], 64, 7)] for name in names]
    return markdown(["Flaw", "8 sensors", "64 sensors"], rows)
