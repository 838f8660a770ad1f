import json

import pytest
from typer.testing import CliRunner

from sbl_experiments.cli.app import app
from sbl_experiments.support.errors import InputError


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def printed():
    """What `sblx estimate` prints, in this process."""

    def run(arguments):
        result = CliRunner().invoke(app, ["estimate", *arguments.split()], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def answer(printed):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return lambda arguments: json.loads(printed(f"{arguments} --json"), parse_constant=refuse)


@pytest.fixture
def refusal(printed):
    def run(arguments):
        with pytest.raises(InputError) as caught:
            printed(arguments)
        return str(caught.value)

    return run
