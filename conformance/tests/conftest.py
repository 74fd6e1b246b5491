import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from shardcheck.cases.filters import Filter
from shardcheck.cases.load import load_cases
from shardcheck.cli import main


@pytest.fixture(scope="session")
def corpus():
    """The cases that a run takes by default, by id."""
    return {case.id: case for case in Filter().apply(load_cases())}


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in this test's own folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert status is None or result.exit_code == status, result.output
        return result.output

    return invoke


@pytest.fixture
def run(cli):
    """`shardcheck run`, returning its output and the first implementation's results by case."""

    def invoke(*arguments, status=0):
        output = cli("run", "--json", "report.json", *arguments, status=status)
        report = json.loads(Path("report.json").read_text())
        return output, {
            result["case"]: result for result in report["implementations"][0]["results"]
        }

    return invoke


@pytest.fixture(scope="session")
def broken():
    """The arguments for an adapter that misbehaves in one way."""
    script = Path(__file__).with_name("broken_adapter.py")
    return lambda *how: ["--", sys.executable, str(script), *map(str, how)]
