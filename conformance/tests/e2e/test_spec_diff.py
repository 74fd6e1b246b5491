"""`spec diff`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest


@pytest.fixture
def diff(cli, monkeypatch):
    def invoke(cases, *arguments, status=0):
        monkeypatch.setattr("shardcheck.cli.spec.load_cases", lambda: list(cases))
        return cli("spec", "diff", *arguments, status=status)

    return invoke


def verdicts(output):
    lines = output.partition("newly allows\n")[2].splitlines()
    return [line.split(maxsplit=2)[2] for line in lines if line[2] != " "]


@pytest.mark.slow
def test_it_says_what_implementations_do_with_the_new_arrays(cli, diff, corpus):
    chosen = ["--family", "clipping", "--as-of", "1", "-j", "1"]
    cli("run", "zarr-python", "tensorstore", "reference", *chosen, "--json", "a.json")
    cli("run", "tensorstore", "--spec", "1.1-draft", *chosen, "--json", "b.json", status=1)
    some = [case for case in corpus.values() if case.family == "clipping"]
    output = diff(some, "1.0", "1.1-draft", "a.json", "b.json")
    for words in ("dropped sharding.divides", "added sharding.clipping", "Compatible"):
        assert words in output
    assert "clipping/twelve-by-five\n" in output
    assert verdicts(output) == [
        "misreads them silently",
        "refuses them cleanly",
        "reads them rightly",
        "refuses them cleanly",
    ]


@pytest.mark.parametrize(
    ("name", "because", "verdict"),
    [
        ("twelve-by-five", "twin", "refuses them cleanly"),
        ("twelve-by-five", "needs", "was not run on them"),
        ("twelve-by-five", None, "refuses them cleanly"),
        ("transpose-before-write", None, "was not run on them"),
    ],
)
def test_a_skip_is_read_from_its_cause_and_not_from_its_words(diff, corpus, name, because, verdict):
    case = corpus[f"clipping/{name}"]
    result = {"case": case.id, "clauses": [], "level": "must", "outcome": "skipped"}
    result |= {"reason": None, "known": False, "expectation": "refusal", "detail": "a twin or not"}
    result |= {"skipped_because": because} if because else {}
    plain = {**result, "case": "index/at-end", "outcome": "pass", "tags": ["codec:crc32c"]}
    one = {"name": "some", "version": "1", "spec": "1.0", "results": [result, plain]}
    report = {"format": 1, "corpus": "1", "complete": True, "implementations": [one]}
    Path("report.json").write_text(json.dumps(report))
    output = diff([case, corpus["index/at-end"]], "1.0", "1.1-draft", "report.json")
    assert verdicts(output) == [verdict]


def test_going_back_is_not_compatible(diff, corpus):
    cases = [corpus["index/at-end"], corpus["clipping/twelve-by-five"]]
    output = diff(cases, "1.1-draft", "1.0", status=1)
    assert output.endswith("the array is refused: 1\n    clipping/twelve-by-five\n")


@pytest.mark.parametrize("versions", [("1.0", "1.1-draft"), ("1.1-draft", "1.0")])
def test_a_version_that_the_corpus_does_not_know_is_exit_2(diff, corpus, versions):
    case = corpus["index/at-end"]
    output = diff([replace(case, versions={"1.0": case.versions["1.0"]})], *versions, status=2)
    assert "no case that is valid under version 1.1-draft" in output and "Compatible" not in output


def test_a_case_that_cannot_be_compared_is_neither_kept_nor_broken(diff, corpus):
    plain = corpus["index/at-start"]
    unreadable = replace(plain, store={**plain.store, "zarr.json": b"{}"})
    cases = [corpus["index/at-end"], corpus["scale/offsets-past-2-to-32-at-end"], unreadable]
    output = diff(cases, "1.0", "1.1-draft", "-v")
    assert "Compatible: all 1 compared case " in output and "leaves out 2 cases" in output
    assert output.endswith("    index/at-start\n")
    assert "could run no case" in diff([unreadable], "1.0", "1.1-draft", status=2)
