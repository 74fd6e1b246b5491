"""`spec check` and `spec pin` with pins, on small pages of our own writing."""

import json
from pathlib import Path

import pytest

from shardcheck.ledger.clauses import clauses, extension_pages, pages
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
def check(cli, corpus, monkeypatch):
    monkeypatch.setattr("shardcheck.cli.spec.load_cases", corpus.values)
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
    Path("types.md").write_text("# Data Types\n\nThose of some other project.\n")
    assert "not a checkout of zarr-specs" in cli("spec", "check", ".", status=2)


def test_pins_know_key_words_but_hold_no_text(check, cli):
    check("sharding", "Pieces come", "Pieces MUST NOT come", 1)
    cli("spec", "pin", "text", "--pins", "pins")
    assert "Pieces" not in Path("pins/1.0.json").read_text()
    assert "weakened" in check("sharding", "MUST NOT come", "SHOULD NOT come", 1)


@pytest.mark.parametrize("name", ["sharding", "crc32c"])
def test_a_new_version_line_alone_is_a_change(check, name):
    output = check(name, "    1.0", "    1.7", 1)
    assert "1 change to review" in output and f"{pages()[name]}:6: the Version line" in output


@pytest.mark.parametrize("name", ["sharding", "crc32c"])
def test_a_moved_page_is_still_checked_after_pinning(check, cli, name):
    moved = page(name).rename("text/elsewhere.rst")
    assert "has moved here" in cli("spec", "check", "text", "--pins", "pins")
    cli("spec", "pin", "text", "--pins", "pins")
    moved.write_text(moved.read_text().replace("goes last", "goes first").replace("`low", "`top"))
    output = cli("spec", "check", "text", "--pins", "pins", status=1)
    assert "elsewhere.rst:" in output and "1 change to review" in output


def test_pinning_does_not_hide_lost_coverage(check, cli):
    page("crc32c").unlink()
    assert "crc32c.checksum" in check("sharding", "* Pieces come in any order.", "", 1)
    for command in ("pin", "check"):
        output = cli("spec", command, "text", "--pins", "pins")
        assert pages()["crc32c"] in output and "sharding.any-order" in output


def test_standing_notes_are_shown_on_request(check, cli):
    assert "trailing commas" not in check("sharding", '"level": 1}', '"level": 1,}', 0)
    assert "trailing commas" in cli("spec", "check", "text", "--pins", "pins", "-v")


def test_pins_of_the_first_release_still_hold(check, cli):
    content = json.loads(Path("pins/1.0.json").read_text())
    del content["files"]
    Path("pins/1.0.json").write_text(json.dumps(content))
    assert "leave out diagrams" in check("sharding", ".. note::", "::\n\n  | a |\n\n.. note::", 0)
    assert "sharding.empty-marker" in check("sharding", "2^64", "2^63", 1)


def test_a_checkout_of_the_extensions_is_pinned_and_checked(cli):
    file = Path("text", extension_pages()["zstd"])
    file.parent.mkdir(parents=True)
    text = "# Squeeze\n\n## Configuration parameters\n\n### `effort` (Optional)\n\nUp to *nine*.\n"
    file.write_text(text)
    Path("pins").mkdir()
    Path("pins/none.json").write_text('{"version": "zarr-extensions", "pages": {}}')
    cli("spec", "pin", "text", "--pins", "pins")
    file.write_text(text.replace("*nine*", "\n`nine`") + "\n## Change log\n\nNothing.\n")
    cli("spec", "check", "text", "--pins", "pins")
    for old, new, words in [
        ("nine", "ten", ":7: reworded"),
        ("Optional", "Required", "strengthened"),
    ]:
        file.write_text(text.replace(old, new))
        output = cli("spec", "check", "text", "--pins", "pins", status=1)
        assert words in output and "zstd.configuration" in output


def test_every_clause_of_the_text_is_pinned_in_each_of_its_versions():
    for version, pinned in load_pins(None).items():
        is_extension = version == "zarr-extensions"
        paths = extension_pages() if is_extension else pages()
        assert set(pinned) == set(paths)
        assert {name for one in pinned.values() for pin in one.blocks for name in pin.clauses} == {
            c.id
            for c in clauses().values()
            if c.page in paths
            and (is_extension or version in c.versions)
            and not c.id.startswith("ruling.")
        }
