"""What every registered method promises, whatever its task."""

import numpy as np
import pytest

from sbl_experiments.experiments.tasks.table import task_named
from sbl_experiments.registry import METHODS, solver_class
from sbl_experiments.support.errors import InputError

pytestmark = pytest.mark.parametrize(
    ("task_name", "name"), [(task, name) for task in METHODS for name in METHODS[task]]
)

# A network that was trained on another scenario refuses the default one.
SCENARIOS = {("recovery", "l-sbl-nw2"): {"pattern": "moving", "rows": 15, "columns": 30}}


def solve(task_name, name, choose=slice(None)):
    task, solver = task_named(task_name), solver_class(task_name, name)()
    scenario = task.scenario.parse(SCENARIOS.get((task_name, name), {}))
    problem = task.problem(scenario, solver.given())
    assert solver.refusal(problem) is None
    data = {key: values[choose].copy() for key, values in task.simulate(scenario, 7, 0, 5).items()}
    before = {key: values.copy() for key, values in data.items()}
    columns = task.score(data, task.solve(solver, problem, data))
    np.testing.assert_equal(data, before, "the method changed its data")
    return columns


def test_a_trial_does_not_depend_on_its_batch(task_name, name):
    whole = solve(task_name, name)
    for choose in ([3], [4, 1, 2]):
        np.testing.assert_equal(solve(task_name, name, choose), {key: values[choose] for key, values in whole.items()})
    assert all(np.isfinite(values).all() for values in whole.values())


def test_it_is_documented(task_name, name):
    solver = solver_class(task_name, name)
    assert solver.__doc__
    assert "card" in vars(solver)
    assert all(meaning for _, _, meaning in solver.reference())


def test_an_unknown_option_is_refused(task_name, name):
    with pytest.raises(InputError, match="unknown key 'colour'"):
        solver_class(task_name, name).parse({"colour": 1})
