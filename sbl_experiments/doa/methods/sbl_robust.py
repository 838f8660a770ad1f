"""Gridless SBL on an array whose flaws are learned with the sources."""

from dataclasses import replace

import numpy as np

from sbl_experiments.doa.data import Data
from sbl_experiments.doa.found import Found
from sbl_experiments.doa.method import Method
from sbl_experiments.doa.problem import Problem
from sbl_experiments.doa.robust.account import MOST_SENSORS, accounts
from sbl_experiments.doa.robust.sensors import MOST_SOURCES
from sbl_experiments.support.solver import Card


class SblRobust(Method):
    """Maximise the evidence of C = G A P A^H G^H + Q over the sources' number and places, and the array's flaws.

    G holds the channels' gains and phases, P may make sources coherent, and Q is noise that may be uneven and
    correlated. Each kind of flaw has a Gaussian prior whose spread is learned, so a flawless array loses nothing, and
    the standard deviations allow for what is learned. Dead and repeated channels are left out.

    It always counts. Told of fewer sources, it gives the strongest; told of more, it finds the rest under a prior that
    keeps the powers alike, which parts close pairs. The spectrum has each source's power at its cell, and elsewhere the
    power that the fit misses. The grid serves the spectrum alone.
    """

    card = Card("Gridless SBL that learns the array's flaws, and counts the sources", "This project")

    deviations: bool = False
    """In a run that gives the count, also work out the deviations, which the metric `coverage` needs."""

    def working_bytes(self, problem: Problem) -> int:
        return 48 * problem.dictionary.points * min(problem.dictionary.sensors, MOST_SENSORS)

    def obstacle(self, problem: Problem) -> str | None:
        if problem.sources > MOST_SOURCES:
            return f"finds at most {MOST_SOURCES} sources; take sbl-gridless"
        return super().obstacle(replace(problem, sources=1))

    def count_sources(self, data: Data, problem: Problem, original: Problem) -> np.ndarray:
        if self.count != "evidence":
            return super().count_sources(data, problem, original)
        return np.array([account.count for account in accounts(data, problem)])

    def solve(self, data: Data, problem: Problem) -> Found:
        """One trial at a time, so that counting and locating share a search, which is then let go."""
        groups, solve = np.arange(len(data))[:, None], super().solve
        if len(data) == 1:
            return solve(data, problem)
        parts = [solve(data[trial], problem) for trial in groups]
        counts = None if self.count == "given" else np.concatenate([part.count for part in parts])
        return replace(Found.joined(parts, list(groups)), count=counts)

    def solve_each(self, data: Data, problem: Problem, counts: np.ndarray) -> Found:
        if len(data) > 1:
            return super().solve_each(data, problem, counts)
        return replace(self.solve_given(data, replace(problem, sources=int(counts[0]))), count=counts)

    def locate(self, data: Data, problem: Problem) -> Found:
        grid, trials = problem.dictionary.grid.waves, []
        assessed = self.deviations or self.count != "given"
        for account in accounts(data, problem):
            points, fit = account.strongest(problem.sources)
            excess, q = fit.scan_of(fit.sensors.responses(grid).T)
            spectrum = np.abs(excess) / q
            for wave, power in zip(fit.model.waves, fit.model.powers, strict=True):
                spectrum[np.vecdot(grid - wave, grid - wave).argmin()] += power
            std = account.judge(points).deviations[:, 0] if assessed else 0
            trials.append((points, account.count >= problem.sources, fit.scored.steps, spectrum, std))
        points, resolved, steps, spectra, std = map(np.array, zip(*trials, strict=True))
        return Found(points, resolved, steps, spectra, std if assessed else None)
