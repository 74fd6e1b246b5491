"""Starters, the step-by-step check, and the pytest plugin."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from schema_check import check_against
from shardcheck.peers import folder_of


def test_the_python_starter_works_and_its_replies_fit_the_schema(cli):
    starter = cli("adapter", "new", "python")
    Path("adapter.py").write_text(starter)
    assert starter.count("\n") <= 45
    assert "The adapter works" in cli("adapter", "check", "--", sys.executable, "adapter.py")

    cli(
        "run",
        "-k",
        "update/rank-0",
        "--keep",
        "--workdir",
        "kept",
        "--",
        sys.executable,
        "adapter.py",
        status=None,
    )
    requests = next(Path("kept").rglob("requests.jsonl")).read_text()
    replies = subprocess.run(
        [sys.executable, "adapter.py"], input=requests, capture_output=True, text=True
    )
    assert replies.stdout.count("\n") == requests.count("\n")
    for line in replies.stdout.splitlines():
        check_against("reply", json.loads(line), "a reply")


@pytest.mark.slow
def test_the_javascript_starter_works(cli):
    Path("node_modules").symlink_to(folder_of("zarrita") / "node_modules")
    Path("adapter.mjs").write_text(cli("adapter", "new", "javascript"))
    assert "The adapter works" in cli("adapter", "check", "--cmd", "node adapter.mjs")


@pytest.mark.parametrize(
    ("how", "status", "advice"),
    [
        (["no-flush"], 2, "flush after each reply"),
        (["always-log"], 1, "Log to standard error"),
        (["always-swap-bytes"], 1, "byte order is wrong"),
        (["always-no-file"], 1, 'no "data" file'),
    ],
)
def test_advice_for_the_usual_slips(cli, broken, monkeypatch, how, status, advice):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    allowance = 2 if status == 2 else 30
    assert advice in cli(
        "adapter", "check", "--startup-timeout", allowance, *broken(*how), status=status
    )


def test_advice_for_a_feature_that_is_missing_from_lacks(cli):
    starter = cli("adapter", "new", "python").replace(
        "    selection = tuple(", '    assert array.dtype != "int8"\n    selection = tuple('
    )
    Path("adapter.py").write_text(starter)
    output = cli("adapter", "check", "--", sys.executable, "adapter.py", status=1)
    assert 'add "dtype:int8" to "lacks"' in output and output.count("FAIL") == 1


SUITE = """
import shardref
from shardcheck.testing import conformance_test

def read(path, selection):
    assert '"start"' not in open(path + "/zarr.json").read()
    return shardref.open_array(path).read(selection)

def write(path, selection, values):
    shardref.open_array(path).write(values, selection)

chosen = ["index/at-*", "write/baseline", "selection/lists-plain", "*/unknown-data-type-write"]
test_all = conformance_test(read=read, write=write, patterns=chosen, known_failures="known.txt")
"""


@pytest.mark.parametrize(
    ("known", "outcomes"),
    [
        ("", {"passed": 3, "failed": 1}),
        ("index-start", {"passed": 3, "xfailed": 1}),
        ("index/*", {"passed": 3, "xfailed": 1}),
        ("index-start\nwrite/baseline", {"passed": 2, "xfailed": 1, "failed": 1}),
    ],
)
def test_the_plugin_with_functions(pytester, known, outcomes):
    pytester.makepyfile(SUITE)
    pytester.maketxtfile(known=known or "# none")
    pytester.runpytest_inprocess().assert_outcomes(skipped=1, **outcomes)


@pytest.mark.slow
def test_the_plugin_with_a_command_under_xdist_and_its_fixture(pytester, broken):
    pytester.makepyfile(f"""
        import shardref
        from shardcheck.testing import conformance_test

        command = {broken("abort")[1:]!r}
        test_sharding = conformance_test(command=command, patterns=["index/at-*", "keys/v2-dot*"])

        def test_fixture(make_shards):
            (made,) = make_shards(shape=(4, 6), inner=(2, 3))
            assert (shardref.open_array(made.array).read() == made.values).all()
    """)
    pytester.runpytest_subprocess("-n", "2").assert_outcomes(passed=4, failed=1)
