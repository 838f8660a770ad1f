"""Wideband direction finding."""

from sbl_experiments.experiments.tasks.directions import DirectionTask
from sbl_experiments.model.wideband_scene import WidebandScene


class WidebandTask(DirectionTask):
    """X_j = A_j S_j + noise in each bin j of a band. Only Gaussian bins are independent, and so have bounds."""

    scenario = WidebandScene

    def trial_bytes(self, scenario: WidebandScene) -> int:
        """The tapered frames in time and their transform, which outweigh the bins that are kept."""
        sources = scenario.source_count
        return 16 * scenario.frame_length * (scenario.sensors + sources) * max(scenario.snapshots, sources)
