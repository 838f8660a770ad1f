"""Narrowband direction finding."""

from sbl_experiments.experiments.tasks.directions import DirectionTask
from sbl_experiments.model.scene import Scene


class DoaTask(DirectionTask):
    """X = A S + noise."""

    scenario = Scene

    def trial_bytes(self, scenario: Scene) -> int:
        return 16 * (scenario.sensors + scenario.source_count) * (scenario.snapshots + scenario.source_count)
