"""The docs' examples run, their links lead somewhere, and what is generated is up to date."""

import json
import re
import shutil
from urllib.parse import unquote

import jsonschema
import pytest
import yaml

import sbl_experiments
from docs.update_reference import with_reference
from sbl_experiments.experiments.engine import Engine
from sbl_experiments.experiments.schema import config_schema
from sbl_experiments.workflow import load_plan
from tests.support import ROOT

every_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def anchors(page):
    """Those that GitHub makes from the headings, and those written out."""
    text = page.read_text("utf-8")
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    made = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    return made + re.findall(r'<a id="(.*?)">', text)


@every_page
def test_the_examples_run_and_print_what_their_comments_say(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in blocks(page, "python"):
        exec(code, names)
        printed = capsys.readouterr().out
        for expected in re.findall(r"# -> (.*)", code):
            assert expected in printed
    for config in blocks(page, "yaml"):
        if re.search("^methods:", config, re.MULTILINE):
            (tmp_path / "configs/example.yaml").write_text(config)
            assert load_plan(tmp_path / "configs/example.yaml", Engine(1)).jobs


@every_page
def test_tables_are_current_and_links_are_whole(page):
    text = page.read_text("utf-8")
    assert with_reference(text) == text, "run `make docs`"
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
        target = page.parent / unquote(file) if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_python_page_names_all_that_the_package_exports():
    text = (ROOT / "docs/python.md").read_text("utf-8")
    assert [name for name in sbl_experiments.__all__ if f"`{name}`" not in text] == []


def test_the_example_method_is_printed_as_it_is_shipped():
    page = ROOT / "docs/own-method.md"
    assert (ROOT / "configs/mine.py").read_text() in blocks(page, "python")
    assert blocks(page, "yaml")[0] in (ROOT / "configs/mine.yaml").read_text()


def test_the_schema_is_current_accepts_the_shipped_configs_and_rejects_mistakes():
    schema = json.loads((ROOT / "configs/schema.json").read_text())
    assert schema == json.loads(json.dumps(config_schema())), "run `make docs`"
    validator = jsonschema.Draft202012Validator(schema)
    for path in ROOT.glob("configs/*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    for mistake in ({"methods": ["bslb"]}, {"methods": [{"name": "sbl", "refin": "ml"}]}, {"scenario": {"rows": 3}}):
        assert not validator.is_valid({"methods": ["sbl"]} | mistake)
