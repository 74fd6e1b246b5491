"""The project as people get it: its docs, its package and its workflows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from shardcheck.cli import COMMANDS, main
from shardcheck.ledger.clauses import clauses

ROOT = Path(__file__).parents[3]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "fixtures" / "README.md"]
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}


def blocks(page, language):
    """Fenced blocks in a language. Those with more words after it, such as "sketch", do not run."""
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def each_page_with(language):
    pages = sorted(page for page in PAGES if blocks(page, language))
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def succeed(*command, cwd, **options):
    ended = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, **{"env": ENVIRONMENT, **options}
    )
    assert ended.returncode == 0, ended.stdout[-3000:] + ended.stderr[-3000:]
    return ended.stdout


def test_links_cases_and_clauses_in_the_docs_exist(corpus):
    families = "|".join({case.family for case in corpus.values()})
    groups = "|".join({name.partition(".")[0] for name in clauses()})
    for page in PAGES:
        text = page.read_text("utf-8")
        for target in re.findall(r"\]\((?!https:)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)
        assert set(re.findall(rf"`((?:{families})/[a-z0-9-]+)`", text)) <= set(corpus), page
        assert set(re.findall(rf"`((?:{groups})\.(?!py`)[a-z0-9-]+)`", text)) <= set(clauses()), (
            page
        )


def test_every_option_is_in_the_reference_page():
    text, context = (ROOT / "docs" / "commands.md").read_text("utf-8"), click.Context(main)
    pending = [main.get_command(context, name) for name in COMMANDS]
    for command in pending:
        pending += getattr(command, "commands", {}).values()
        for option in (one for one in command.params if isinstance(one, click.Option)):
            assert option.opts[0] in text, "run scripts/update_docs.py"


@pytest.mark.slow
@each_page_with("sh")
def test_documented_commands(page, tmp_path):
    succeed("bash", "-e", cwd=tmp_path, input="\n".join(blocks(page, "sh")))


@pytest.mark.slow
@each_page_with("python")
def test_documented_python(page, tmp_path):
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    for number, code in enumerate(blocks(page, "python")):
        (tmp_path / f"test_{number}.py").write_text(code)
        runner = ["-m", "pytest", "-q"] if re.search(r"^(def )?test_", code, re.MULTILINE) else []
        succeed(sys.executable, *runner, f"test_{number}.py", cwd=tmp_path)


@pytest.mark.slow
def test_a_wheel_holds_everything_and_runs_from_any_folder(tmp_path):
    succeed(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-compile",
        "--target",
        "site",
        ROOT,
        cwd=tmp_path,
    )
    environment = {**ENVIRONMENT, "PYTHONPATH": str(tmp_path / "site")}
    code = "from shardcheck.cases.load import built_in_folder; print(built_in_folder())"
    assert succeed(sys.executable, "-c", code, cwd=tmp_path, env=environment).startswith(
        str(tmp_path)
    )
    chosen = ["--family", "index", "--html", "report.html"]
    output = succeed(
        sys.executable, "-m", "shardcheck", "run", *chosen, cwd=tmp_path, env=environment
    )
    assert output.count(" passed, 0 failed") == 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("actionlint"), reason="there is no actionlint on the PATH")
def test_the_workflows_and_through_them_the_action():
    succeed("actionlint", ".github/workflows/ci.yml", "docs/workflows/zarr-specs.yml", cwd=ROOT)


@pytest.mark.slow
def test_the_actions_script(tmp_path):
    script = (ROOT / "action.yml").read_text().partition("run: |\n")[2]
    adapter = f"{sys.executable} {Path(__file__).parents[1] / 'broken_adapter.py'} always-exit"
    inputs = {"COMMAND": adapter, "KNOWN": "", "AS_OF": "1", "STRICT": "true", "REPORTS": "out dir"}
    github = {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_STEP_SUMMARY": "summary",
        "PYTHON": sys.executable,
    }
    ended = subprocess.run(
        ["bash", "-e"],
        input=script,
        text=True,
        cwd=tmp_path,
        env={**ENVIRONMENT, **inputs, **github},
    )
    assert ended.returncode == 1 and "shardcheck: failed" in (tmp_path / "summary").read_text()
    assert len(list((tmp_path / "out dir").iterdir())) == 4
