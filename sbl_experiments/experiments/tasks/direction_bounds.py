"""The Cramer-Rao bounds of a scene's trials. They are the flawless array's, with independent snapshots and bins."""

import numpy as np

from sbl_experiments.experiments.tasks.base import Arrays
from sbl_experiments.model.bounds import Kind, place_variances
from sbl_experiments.model.noise import LAWS, information_ratio
from sbl_experiments.model.placement import true_points
from sbl_experiments.model.scene import Scene
from sbl_experiments.model.signals import group_leaders, source_covariance


def why_no_bound(scenario: Scene) -> str:
    """Or nothing, if some bound can apply."""
    if scenario.function is not None:
        return "a function of yours makes the data"
    if scenario.bits:
        return "the data are quantised"
    if scenario.count_varies:
        return "there is no source" if scenario.sources == 0 else "the number of sources varies"
    if (waveform := getattr(scenario, "waveform", "gaussian")) == "shared":
        return "the bins share their amplitudes, and so are not independent"
    if waveform != "gaussian":
        return "the bins and frames of a signal in time are not independent"
    if scenario.angles_can_degenerate:
        return "the angles come arbitrarily near each other or endfire, where it has no finite mean"
    if not (_is_gaussian(scenario) or _amplitudes_average(scenario)):
        return "the noise is not Gaussian, and each source has one amplitude"
    return ""


def bound_columns(scenario: Scene, data: Arrays) -> Arrays:
    """Each bound that applies, as its mean over the sources, for each trial or for all."""
    manifold, snapshots, noise = scenario.manifold, scenario.snapshots, scenario.noise_variance
    points = true_points(data)[: 1 if scenario.angles_are_fixed else None]
    signals = data["signals"].reshape(len(data["x"]), -1, *data["signals"].shape[-2:])
    drawn = signals @ signals.conj().mT / snapshots
    kinds: dict[str, tuple[np.ndarray, Kind]] = {}
    if _is_gaussian(scenario):
        expected = _expected_covariance(scenario, drawn)
        kinds["crb_deg2"] = expected, "stochastic"
        if not (scenario.source_correlation or max(scenario.coherent_groups, default=1) > 1):
            kinds["uncorrelated_crb_deg2"] = expected, "uncorrelated"
    if _amplitudes_average(scenario):
        kinds["conditional_crb_deg2"] = drawn, "deterministic"
    if scenario.noise in LAWS:
        sharing = scenario.sensors if scenario.impulses == "joint" else 1
        noise /= information_ratio(scenario.noise, scenario.noise_parameter, sharing)
    whitener = None if (root := scenario.noise_root(data)) is None else np.linalg.inv(root)
    columns = {}
    for name, (covariance, kind) in kinds.items():
        variances = place_variances(manifold, points, covariance, noise, snapshots, kind, whitener).mean(axis=1)
        columns[name] = variances[:, : manifold.space.angles].sum(axis=1)
        if manifold.space.near and kind == "stochastic":
            columns["range_crb2"] = variances[:, -1]
    return columns


def _is_gaussian(scenario: Scene) -> bool:
    return scenario.noise == scenario.signal == "gaussian"


def _amplitudes_average(scenario: Scene) -> bool:
    """With one Gaussian amplitude a source, the conditional variance goes as 1/|s|^2, which has no finite mean."""
    several = len(scenario.manifold.wavenumbers) > 1 or (scenario.snapshots > 1 and scenario.correlation < 1)
    return several or scenario.signal != "gaussian"


def _expected_covariance(scenario: Scene, drawn: np.ndarray) -> np.ndarray:
    """Within a coherent group, the `drawn` covariance shows the paths' phases exactly."""
    if not scenario.coherent_groups:
        return source_covariance(scenario.powers, scenario.source_correlation)
    leaders = group_leaders(scenario.coherent_groups, scenario.source_count)
    return source_covariance(scenario.powers, 1.0) * (leaders == leaders[:, None]) * np.exp(1j * np.angle(drawn))
