import contextlib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sbl_experiments import InputError
from sbl_experiments.experiments.config import Config
from sbl_experiments.experiments.engine import Engine
from sbl_experiments.experiments.tasks.table import TASKS, task_named
from sbl_experiments.registry import METHODS, solver_class
from sbl_experiments.workflow import load_plan
from tests.support import ROOT


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    path = tmp_path_factory.mktemp("configs") / "study.yaml"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_plan(path, Engine(1))

    return read


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("[1e-3, -.5, 010, +2, 2E1]", [0.001, -0.5, 10, 2, 20]),
        ("-10:5:5", [-10, -5, 0, 5]),
        ("[-10:10:10, 40]", [-10, 0, 10, 40]),
        ("1:3", [1, 2, 3]),
        ("7", [7]),
        ("{start: 0, stop: 0.3, step: 0.1}", [0, 0.1, 0.2, 0.3]),
        ("{start: 10, stop: 0, step: -5}", [10, 5, 0]),
    ],
)
def test_values_as_people_type_them(plan, typed, values):
    assert [cell.coordinates["snr_db"] for cell in plan(f"methods: sbl\nsweep:\n  snr_db: {typed}").cells] == values


def test_a_name_in_any_case_is_the_same_method_and_keeps_its_spelling(plan):
    upper, lower = plan("methods: [Root-MUSIC]").cells[0], plan("methods: root-music").cells[0]
    assert (upper.key, upper.label) == (lower.key, "Root-MUSIC")
    assert plan("methods: [SBL, music]\nclaims: {text: x, methods: sbl}").config.claims[0].methods == ("SBL",)


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("rmse_vs_[cs]n*.yaml")), ids=lambda path: path.stem)
def test_a_config_saved_by_another_editor_means_the_same(plan, path):
    text = path.read_text()
    expected = plan(text).cells
    for saved in (text.encode("utf-8-sig"), text.encode("utf-16"), text.replace("\n", "\r\n"), f"---\n{text}\n\n...\n"):
        assert plan(saved).cells == expected


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("methods: [bslb]", ["line 1", "methods[0]", "did you mean 'bsbl'"]),
        ("methods: sbl\nscenario:\n  snr: 3", ["line 3", "scenario.snr", "did you mean 'snr_db'"]),
        ("methods: sbl\ntrails: 3", ["line 2", "did you mean 'trials'"]),
        ("methods:\n- {name: sbl, refin: ml}", ["line 2", "did you mean 'refine'"]),
        ("methods: sbl\nsweep: {snapshot: [1]}", ["did you mean 'snapshots'"]),
        ("methods: sbl\nsweep: {sbl.tolerance: [0.1, 7]}", ["sweep.sbl.tolerance", "less than 1"]),
        ("methods: sbl\ntrials: 1\ntrials: 2", ["line 3", "duplicate key", "line 2"]),
        ("methods: sbl\nscenario: {snr_db: .nan}", ["snr_db", "not a finite number"]),
        ("methods: sbl\nscenario: {snr_db: nan}", ["snr_db", "finite"]),
        ("methods: sbl\nscenario: {snr_db: true}", ["snr_db", "true and false"]),
        ("methods: sbl\nscenario: {angles_deg: 120}", ["angles_deg", "from broadside"]),
        ("methods: sbl\nscenario: {sensors: 100000}", ["sensors", "1024"]),
        ("methods: sbl\nscenario: {grid_step_deg: 1e-9}", ["grid_step_deg", "0.005"]),
        ("methods: sbl\nscenario: {snapshots: 1e12}", ["snapshots", "1000000"]),
        ("methods: sbl\nscenario: {sensors: 1024, snapshots: 1000000}", ["GB of memory"]),
        ("methods: sbl\nsweep: {snr_db: '0:1e-9:10'}", ["snr_db", "limit of 2000"]),
        ("methods: sbl\nsweep: {snr_db: '1:100', snapshots: '1:100'}", ["10,000 points"]),
        ("methods: sbl\nsweep: {snr_db: [1, 1.0]}", ["twice"]),
        ("methods: [sbl, sbl]", ["another `label`"]),
        ("methods: music\nscenario: {sensors: 3}", ["no method can run", "fewer sources than sensors"]),
        ("methods: omp", ["task: recovery"]),
        ("methods: sbl\nclaims: {text: x, methods: sbll}", ["claims[0].methods", "did you mean 'sbl'"]),
        ("methods: sbl\nclaims: [a claim]", ["claims[0]"]),
        (
            "methods: sbl\nsweep: {snr_db: '1:3'}\nclaims: {text: x, methods: sbl, beat_where: {snr_db: [1, 2]}}",
            ["selects 2 points"],
        ),
        ("trials: 3", ["methods", "required"]),
        ("methods: [sbl", ["not valid YAML"]),
        ("methods: !!python/object/apply:os.getcwd []", ["methods"]),
        ("", ["key: value"]),
        (b"methods: caf\xe9", ["UTF-8"]),
        (BOMB, ["aliases"]),
        ("methods: &self [*self]", ["aliases"]),
    ],
)
def test_a_bad_config_is_refused_with_place_cause_and_remedy(plan, text, parts):
    with pytest.raises(InputError) as refusal:
        plan(text)
    assert all(part in str(refusal.value) for part in ["study.yaml", *parts]), refusal.value


def test_a_label_with_a_comma_can_be_chosen():
    config = {"methods": [{"name": "sbl", "label": "SBL, plain"}, "music", "esprit"]}
    assert [cell.label for cell in load_plan(config, Engine(1), methods='Music, "SBL, plain"').cells] == [
        "SBL, plain",
        "music",
    ]


def test_a_method_that_cannot_apply_is_skipped_with_its_reason(plan):
    cells = plan("methods: music\nsweep: {sensors: [3, 4]}").cells
    assert ["3 sources on 3 sensors" in cell.skipped for cell in cells] == [True, False]


SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 12),
    st.floats(),
    st.sampled_from([0.5, 10**30, "1:3", "0:0:1", "sbl", "ml", "known", "time", "x.py:f", "a.b:c", ":", "", "\0"]),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["start", "stop", "step", "name", "metric", "text", "methods"]), inner, max_size=3
        )
    ),
    max_leaves=4,
)


def mappings(keys):
    return st.dictionaries(st.sampled_from(sorted(keys)), VALUES, max_size=2)


@pytest.mark.parametrize("task", TASKS)
@settings(max_examples=200)
@given(data=st.data())
def test_any_config_ends_in_a_plan_or_a_clear_error(plan, task, data):
    name, keys = data.draw(st.sampled_from(list(METHODS[task]))), task_named(task).scenario.model_fields
    options = solver_class(task, name).model_fields
    changes = st.one_of(
        mappings(Config.model_fields),
        st.fixed_dictionaries({"scenario": mappings(keys)}),
        st.fixed_dictionaries({"sweep": mappings([*keys, *(f"{name}.{option}" for option in options)])}),
        mappings([*options, "label"]).map(lambda chosen: {"methods": [{"name": name} | chosen]}),
    )
    with contextlib.suppress(InputError):
        assert plan(yaml.safe_dump({"task": task, "methods": [name]} | data.draw(changes))).jobs


@given(cut=st.integers(0, 200), length=st.integers(0, 5), junk=st.binary(max_size=3))
def test_a_damaged_file_ends_in_a_plan_or_a_clear_error(plan, cut, length, junk):
    content = (ROOT / "configs/mine.yaml").read_bytes().replace(b"mine.py:estimate", b"music")
    with contextlib.suppress(InputError):
        assert plan(content[:cut] + junk + content[cut + length :]).jobs
