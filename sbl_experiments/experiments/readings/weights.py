"""The weight matrices that a dense network learned, and what the Learned-SBL paper reads off its pictures of them."""

from typing import NamedTuple

import numpy as np

from sbl_experiments.experiments.results import Results
from sbl_experiments.experiments.statistics import Interval
from sbl_experiments.experiments.verdicts import Finding, verdict
from sbl_experiments.recovery.learned import Learned
from sbl_experiments.recovery.networks import Dense
from sbl_experiments.recovery.system import Dictionary
from sbl_experiments.support.errors import InputError

# Two matrices count as different below this cosine, and a weight as negligible below a tenth of an entry's own.
_ALIKE = 0.95
_NEGLIGIBLE = 10.0


class Matrices(NamedTuple):
    """Each is inputs x N x outputs x N. The first `vectors` inputs are x^2, and the others phi."""

    label: str
    pattern: str
    vectors: int
    em: np.ndarray
    layers: dict[int, np.ndarray]  # by number, without the first, whose input is a constant

    @property
    def shown(self) -> list[int]:
        """An early and a late layer."""
        return sorted({min(self.layers), max(min(self.layers), max(self.layers) - 1)})


def findings(results: Results) -> list[Finding]:
    """What the paper reads off its pictures, as ratios. Weights are no sample, so the intervals have no width."""
    found = matrices(results)
    layers, vectors = np.stack(list(found.layers.values())), found.vectors
    early, late = found.layers[found.shown[0]], found.layers[found.shown[-1]]
    own, beside = _diagonal(layers, 0), np.maximum(_diagonal(layers, -1), _diagonal(layers, 1))
    from_em = max(_cosine(early, found.em), _cosine(late, found.em))
    rows = [
        ("The learned weights are not those of EM", "eq. (24)", "cosine", from_em, _ALIKE),
        ("Different layers learn different functions", "another layer", "cosine", _cosine(early, late), _ALIKE),
        (
            "The squared estimates weigh more than the error variances",
            "squared estimates",
            "weight of the error variances",
            own[vectors:].sum() / own[:vectors].sum(),
            1.0,
        ),
    ]
    if found.pattern == "block":
        ratio = own[:vectors].sum() / beside[:vectors].sum()
        rows.append(("Adjacent entries become coupled", "its neighbour", "an entry's own weight", ratio, _NEGLIGIBLE))
    if vectors > own.shape[1]:
        ratio = own[:vectors].max() / own[:vectors].min()
        rows.append(
            ("A variance draws on all the vectors alike", "least vector", "greatest vector's weight", ratio, 2.0)
        )
    if own.shape[1] > 1:
        others = np.maximum(beside[vectors:], own[vectors:] * (1 - np.eye(vectors)))
        ratio = np.trace(own[vectors:]) / others.max(axis=0).sum()
        text = "The error variances' half has off-diagonal terms"
        rows.append((text, "largest off-diagonal", "diagonal weight", ratio, _NEGLIGIBLE))
    return [
        Finding(
            text, found.label, rival, measure, 1, ratio, ratio, ratio, limit, verdict(Interval(*[ratio] * 3), limit)
        )
        for text, rival, measure, ratio, limit in rows
    ]


def matrices(results: Results) -> Matrices:
    """Those of the first dense network at the first point."""
    plan = results.replan()
    for cell in plan.cells:
        if cell.key and isinstance(solver := plan.jobs[cell.key].solver, Learned):
            problem = plan.task.problem(plan.jobs[cell.key].scenario, ())
            weights = solver.weights_for(problem)
            network, columns = weights.recipe.architecture, problem.columns
            if isinstance(network, Dense) and len(weights.layers) > 1:
                em = network.initial_weights(
                    np.random.default_rng(0), Dictionary(np.ones((1, columns))), problem.vectors
                )
                em, *layers = (
                    layer["weight"].reshape(-1, columns, network.groups, columns) for layer in (em, *weights.layers[1:])
                )
                return Matrices(cell.label, problem.scenario.pattern, problem.vectors, em, dict(enumerate(layers, 2)))
    raise InputError("the `weights` picture needs l-sbl or l-sbl-nw2, with two layers or more, among the methods")


def _diagonal(layers: np.ndarray, offset: int) -> np.ndarray:
    """inputs x outputs: the size of this diagonal's mean in each N x N block, averaged over the layers."""
    return np.abs(np.diagonal(layers, offset, axis1=2, axis2=4).mean(axis=-1)).mean(axis=0)


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    return float(abs(np.vdot(first, second)) / (np.linalg.norm(first) * np.linalg.norm(second)))
