"""`spec check --base`, on git repositories of our own writing."""

import subprocess
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from shardcheck.ledger.clauses import extension_pages, pages

WORKFLOW = Path(__file__).parents[3] / "docs" / "workflows" / "zarr-specs.yml"
PAGE = Path("text", pages()["sharding"])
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

A parcel has one table. Pieces MUST NOT overlap in a parcel. Writers may leave gaps between them.

The table looks like this::

    | piece one     | piece two     |
    | start | size  | start | size  |

.. list-table::

   * - ``start``
     - eight bytes

.. include:: sums.txt

Reading
-------

The steps are these.

1. Fetch the table.
2. Verify its sum.

Readers SHOULD keep the table in memory.
"""
INCLUDED = "\n\nEvery table MUST end with a sum.\n"


def git(*arguments, folder="text"):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *settings, "-C", folder, *arguments], check=True, capture_output=True)


def commit(files=()):
    for path, text in dict(files).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    git("init")
    git("add", "--all")
    git("commit", "--allow-empty", "--no-gpg-sign", "-m", "Write")


def edit(old, new, path=PAGE):
    assert old in path.read_text()
    path.write_bytes(path.read_text().replace(old, new).encode())


@pytest.fixture
def review(cli, corpus, monkeypatch):
    monkeypatch.setattr("shardcheck.cli.spec.load_cases", corpus.values)
    # With no pins, every paragraph gets the clauses that the ledger has for its section.
    monkeypatch.setattr("shardcheck.tools.spec.pins.BUILT_IN", Path("pins"))
    Path("pins").mkdir()
    Path("pins/1.0.json").write_text('{"version": "1.0", "pages": {}}')
    commit({PAGE: SHARDING, PAGE.with_name("sums.txt"): INCLUDED})

    def invoke(status=1, base="HEAD", folder="text"):
        return cli("spec", "check", folder, "--base", base, "--markdown", "out.md", status=status)

    return invoke


@pytest.mark.parametrize(
    ("old", "new", "line", "kind"),
    [
        ("MUST NOT overlap", "SHOULD NOT overlap", 16, "weakened"),
        ("MUST NOT overlap", "MUST overlap", 16, "reversed"),
        ("MUST NOT overlap", "SHOULD overlap", 16, "reversed"),
        ("MUST NOT overlap", "MAY overlap", 16, "weakened"),
        ("overlap in a", "overlap in the", 16, "reworded"),
        ("may leave", "must leave", 16, "strengthened"),
        ("parcel has one", "parcel MAY have one", 16, "weakened"),
        ("SHOULD keep", "MUST keep", 38, "strengthened"),
        ("Readers SHOULD keep the table in memory.", "", 36, "removed"),
        ("between them.", "between them. Gaps SHALL hold zeros.", 16, "added"),
        ("| start | size  | start", "| size  | start | start", 20, "changed"),
        ("eight bytes", "four bytes", 25, "changed"),
        ("1.0", "1.1", 6, "the Version line"),
        ("are a nuisance", "MUST NOT exist", 11, "added"),
        ("are a nuisance", "must not exist", 11, "added"),
    ],
)
def test_a_change_is_classified_and_shown_in_its_words(review, old, new, line, kind):
    edit(old, new)
    output = review()
    assert "1 change to review" in output and f"{pages()['sharding']}:{line}: {kind}" in output
    shown = {line[4:7]: line for line in output.splitlines() if line[4:8] in ("Old:", "New:")}
    assert kind == "added" or " ".join(old.split()) in shown["Old"]
    assert kind == "removed" or " ".join(new.split()[-3:]) in shown["New"]


def test_a_requirement_in_a_directive_of_sphinx_is_shown_as_such(review):
    edit("The steps are", ".. versionadded:: 2\n\n   Tables MUST fold.\n\nThe steps are")
    output = review()
    assert "added: a normative directive is new" in output and "Tables MUST fold." in output


def test_a_sentence_that_becomes_an_example_leaves_its_neighbours_alone(review):
    edit("Pieces MUST NOT overlap", "Pieces lie apart")
    commit()
    edit("Pieces lie apart", "For example, pieces lie apart")
    assert "1 change to review: 1 removed" in review()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("table. Pieces", "table.\n\nPieces"),
        ("\n", "\r\n"),
        ("MUST NOT", "**MUST\nNOT**"),
        ("a nuisance", "a bother"),
        ("Layout", "Shapes"),
        (".. include:: sums.txt", INCLUDED.strip()),
    ],
)
def test_a_change_that_binds_nobody_passes(review, old, new):
    edit(old, new)
    assert "No normative text has changed" in review(0)


@pytest.mark.parametrize("directive", ["image:: part", "csv-table::\n   :file: part"])
def test_a_change_to_a_picture_or_a_table_in_another_file_is_seen(review, directive):
    edit("sums.txt", f"sums.txt\n\n.. {directive}")
    commit({PAGE.with_name("part"): "start,8"})
    PAGE.with_name("part").write_text("start,4")
    assert "1 change to review" in review()


def test_the_order_of_steps_matters(review):
    edit("1. Fetch the table.\n2. Verify its sum.", "1. Verify its sum.\n2. Fetch the table.")
    assert "another place among steps" in review()


def test_only_a_section_that_calls_itself_non_normative_is_dropped(review):
    edit("The steps are these.", "The steps are these, unlike the non-normative hints.")
    commit()
    edit("Verify its", "Ignore its")
    assert "1 change to review" in review()
    git("checkout", ".")
    edit("The steps are", "This section is non-normative. The steps are")
    assert review().count("no longer normative") == 4


def test_clauses_and_cases_are_named_and_so_is_their_absence(review):
    edit("Layout\n------", "Binary shard format\n-------------------")
    commit()
    edit("MUST NOT", "SHOULD NOT")
    output = review()
    assert "sharding.entry: " in output and "index/at-end" in output
    edit("in memory.", "in memory.\n\nA cache MUST expire.")
    assert "No clause or case covers this new requirement" in review()


def test_the_weightiest_change_comes_first_in_the_comment(review):
    edit("has one table", "has a single table")
    edit("may leave", "should leave")
    edit("MUST end", "MAY end", PAGE.with_name("sums.txt"))
    review()
    comment = Path("out.md").read_text()
    marks = ["sums.txt:3", "<del>MUST</del>", "<ins>MAY</ins>", "<ins>should", "<ins>a single"]
    assert sorted(marks, key=comment.index) == marks


@pytest.mark.parametrize("stub", [None, "Parcels\n=======\n\nMotivation\n----------\n\nMoved.\n"])
def test_a_moved_page_is_followed(review, stub):
    git("mv", PAGE.parent.relative_to("text"), "parcels")
    if stub:
        PAGE.parent.mkdir()
        PAGE.write_text(stub)
    assert "has moved here" in review(0)
    edit("MUST NOT", "SHOULD NOT", Path("text/parcels/index.rst"))
    assert "parcels/index.rst:16: weakened" in review()


def test_text_that_leaves_or_joins_the_pages_is_named(review):
    Path("text/docs/new.rst").write_text("Things MUST be new.")
    assert "docs/new.rst" in review(0)
    PAGE.unlink()
    assert "the page sharding is gone" in review()


@pytest.mark.parametrize("target", ["../" * 5 + "private", "/../../private", "link", "/../.git/x"])
def test_an_include_never_leaves_the_checkout(review, target):
    for path in ("private", "text/.git/x"):
        Path(path).write_text("This MUST stay private.")
    PAGE.with_name("link").symlink_to(Path("private").resolve())
    edit("sums.txt", f"sums.txt\n.. include:: {target}")
    output = review()
    assert "outside the checkout" in output and "stay private" not in output


@pytest.mark.parametrize(
    ("text", "words"),
    [(".. include:: sums.txt\n" * 2, "includes at most"), ("x " * 300_000, "larger than")],
    ids=["loop", "large"],
)
def test_includes_have_limits(review, text, words):
    PAGE.with_name("sums.txt").write_text(text)
    assert words in review()


def test_text_from_a_pull_request_stays_text(review, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    PAGE.with_name("a,b: c.txt").write_text(
        "You MUST ``<img src=x> [a](https://example.org) @all 100%0A::stop-commands::x``\n\n"
        "::\n\n  ```\n  ::error::x\n  # Heading \x1b[2J\n"
    )
    edit("sums.txt", "sums.txt\n.. include:: a,b: c.txt")
    output = review()
    commands = [line for line in output.splitlines() if line.lstrip().startswith("::")]
    assert len(commands) == 2 and all("/a%2Cb%3A c.txt,line=" in line for line in commands)
    assert "100%250A" in commands[0] and "\x1b" not in output
    comment = Path("out.md").read_text()
    html = MarkdownIt().render(comment)
    assert "@all" not in comment and not any(tag in html for tag in ("<img", "<a", "<pre", "<h1"))


def test_a_base_that_cannot_be_had_is_exit_2(review, monkeypatch):
    for base in ("nowhere", "--all", "HEAD:docs"):
        assert f"no revision '{base}'" in review(2, base)
    commit()
    git("clone", "--depth=1", Path("text").resolve().as_uri(), "shallow", folder=".")
    assert "shallow clone" in review(2, "HEAD^", "shallow")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd()))
    assert "needs the git history" in review(2, folder="pins")


def test_markdown_pages_are_reviewed(review):
    git("rm", "-r", "docs")
    page = Path("text", extension_pages()["zstd"])
    table = "| name | needed |\n|-|-|\n| effort | yes |\n"
    commit({page: f"# Squeeze\n\nFrames MUST be whole.\n\n{table}\n> **Note:** Be kind.\n"})
    for old, new in [("MUST", "MAY"), ("yes", "no"), ("kind", "nice")]:
        edit(old, new, page)
    output = review()
    assert "2 changes to review" in output
    assert "README.md:3: weakened" in output and "New: effort | no" in output


def test_the_workflow_needs_no_settings_and_reviews_against_the_base(review):
    text = WORKFLOW.read_text()
    assert "vars." not in text and "secrets." not in text
    checkout, *steps = yaml.safe_load(text)["jobs"]["review"]["steps"]
    words = next(step["run"] for step in steps if "run" in step).split()
    edit("MUST NOT", "SHOULD NOT")
    commit()
    depth, folder = checkout["with"]["fetch-depth"], checkout["with"]["path"]
    git("clone", f"--depth={depth}", Path("text").resolve().as_uri(), folder, folder=".")
    assert "weakened" in review(
        1, words[words.index("--base") + 1], words[words.index("check") + 1]
    )
