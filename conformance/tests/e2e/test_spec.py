"""`spec check` on small pages of our own writing, and `spec diff`."""

import json
from pathlib import Path

import pytest

from shardcheck.cases.load import load_cases
from shardcheck.ledger.clauses import clauses, pages
from shardcheck.tools.spec.diff import difference
from shardcheck.tools.spec.pins import load_pins

SHARDING = """
Parcels
=======

Version:
    1.0

Motivation
----------

Small files are a nuisance.

Layout
------

A missing piece is flagged with ``2^64 - 1`` in both
of its slots. For example, a blank page has it throughout.

Without a stated :ref:`place <somewhere>`, the table goes last.

* Pieces come in any order.

For example::

    {"codecs": [{"name": "gzip", "configuration": {"level": 1}}]}

.. note:: Tables are handy.

Hints
-----

This part is non-normative. You MUST enjoy it.
"""
CHECKSUM = """
Sums
====

Version:
    1.0

Rule
----

====== =========================
sum    stored :ref:`low <x>` end first
====== =========================
"""
CARRIED = {
    "sharding": ["sharding.empty-marker", "sharding.index-location-default", "sharding.any-order"],
    "crc32c": ["crc32c.checksum"],
}


def page(name):
    return Path("text", pages()[name])


@pytest.fixture
def check(cli):
    for name, text in {"sharding": SHARDING, "crc32c": CHECKSUM}.items():
        page(name).parent.mkdir(parents=True)
        page(name).write_text(text)
    cli("spec", "pin", "text", "--pins", "pins")
    content = json.loads(Path("pins/1.0.json").read_text())
    for name, carried in CARRIED.items():
        for pin, clause in zip(content["pages"][name], carried, strict=True):
            pin["clauses"] = [clause]
    Path("pins/1.0.json").write_text(json.dumps(content))

    def edited(name, old, new, status):
        assert old in page(name).read_text()
        page(name).write_bytes(page(name).read_text().replace(old, new).encode())
        return cli(
            "spec", "check", "text", "--pins", "pins", "--markdown", "summary.md", status=status
        )

    return edited


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("sharding", "in both\nof its", "in\nboth of   its"),
        ("sharding", "\n", "\r\n"),
        ("sharding", "``2^64 - 1``", "**2^64 - 1**"),
        ("sharding", ":ref:`place <somewhere>`", "`place <https://example.org>`_"),
        ("sharding", "a nuisance", "a bother"),
        ("sharding", "a blank page", "an empty sheet"),
        ("sharding", "are handy", "are fine"),
        ("sharding", "MUST enjoy", "SHALL relish"),
        ("sharding", "Layout", "Shapes"),
        ("sharding", '"level": 1}', '"level": 2,}'),
        ("crc32c", "Rule\n", "\n\n\nRule\n"),
    ],
)
def test_what_binds_nobody_passes(check, name, old, new):
    assert "No normative text has changed" in check(name, old, new, 0)


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "words"),
    [
        (
            "sharding",
            "2^64",
            "2^63",
            16,
            ["changed", "sharding.empty-marker", "index/all-empty-at-end"],
        ),
        (
            "sharding",
            "goes last",
            "goes first",
            19,
            ["sharding.index-location-default", "index/location-omitted"],
        ),
        ("crc32c", "`low", "`top", 12, ["crc32c.checksum"]),
        ("sharding", "* Pieces come in any order.\n", "", 19, ["removed", "sharding.any-order"]),
        (
            "sharding",
            "last.\n",
            "last.\n\nTables MUST be round.\n",
            21,
            ["is new", "sharding.index-location-default"],
        ),
        ("sharding", "throughout.", "throughout. Slots MUST match.", 16, ["sharding.empty-marker"]),
        ("sharding", "are handy", "MUST be handy", 27, ["is new"]),
        ("sharding", "are a nuisance", "MUST NOT exist", 11, ["is new", "No clause or case"]),
        (
            "sharding",
            ".. note:: Tables are handy.",
            ".. versionadded:: 2\n\n   Tables MUST fold.",
            27,
            ["is new"],
        ),
        ("sharding", '"level": 1', '"level": 11', 25, ["refuses this example", "gzip.level"]),
    ],
)
def test_a_normative_change_is_named(check, name, old, new, line, words):
    output = check(name, old, new, 1)
    assert f"{pages()[name]}:{line}: " in output and "1 change to review" in output
    assert all(word in output for word in words), output
    assert "To review" in Path("summary.md").read_text()


def test_annotations_and_pinning_again(check, cli, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert f"\n::error file={pages()['sharding']},line=16," in check("sharding", "2^64", "2^63", 1)
    cli("spec", "pin", "text", "--pins", "pins")
    cli("spec", "check", "text", "--pins", "pins")
    assert "sharding.empty-marker" in check("sharding", "2^63", "2^62", 1)


def test_another_folder_is_exit_2(cli):
    assert "not a checkout of zarr-specs" in cli("spec", "check", ".", status=2)


def test_every_clause_of_the_text_is_pinned_in_each_of_its_versions():
    for version, pins in load_pins(None).items():
        pinned = {name for listed in pins.values() for pin in listed for name in pin.clauses}
        expected = {
            c.id
            for c in clauses().values()
            if c.page in pages() and version in c.versions and not c.id.startswith("ruling.")
        }
        assert pinned == expected


def test_diff_says_what_implementations_do_with_the_new_arrays(cli, monkeypatch):
    some = [case for case in load_cases() if case.family in ("clipping", "index")]
    monkeypatch.setattr("shardcheck.cli.spec.load_cases", lambda: some)
    cli(
        "run", "zarr-python", "tensorstore", "reference", "--family", "clipping", "--json", "a.json"
    )
    cli(
        "run",
        "tensorstore",
        "--spec",
        "1.1-draft",
        "--family",
        "clipping",
        "--json",
        "b.json",
        status=1,
    )
    output = cli("spec", "diff", "1.0", "1.1-draft", "a.json", "b.json")
    for words in (
        "dropped sharding.divides",
        "added sharding.clipping",
        "clipping/twelve-by-five\n",
        "Compatible",
    ):
        assert words in output
    verdicts = [
        line.split(maxsplit=2)[2]
        for line in output.partition("newly allows\n")[2].splitlines()
        if line[2] != " "
    ]
    assert verdicts == [
        "misreads them silently",
        "refuses them cleanly",
        "reads them rightly",
        "refuses them cleanly",
    ]


def test_going_back_is_not_compatible(corpus):
    cases = [corpus["index/at-end"], corpus["clipping/twelve-by-five"]]
    assert difference("1.1-draft", "1.0", cases).broken == ["clipping/twelve-by-five"]
