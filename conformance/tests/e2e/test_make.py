"""Fixtures to order."""

import json
from pathlib import Path

import numpy as np
import pytest

import shardcheck
import shardref
from shardcheck.recipes.faults.damage import DAMAGES
from shardcheck.tools.make.parse import parse_fill, parse_shape

SMALL = ["--shape", "4x6", "--inner", "2x3"]


def tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "text", ["64,32", "64x32", "(64, 32)", "[64 32]", " 64 X 32 ", "64\u00d732", (64, 32)]
)
def test_shapes_as_people_type_them(text):
    assert parse_shape(text) == (64, 32)


@pytest.mark.parametrize(
    ("text", "data_type", "fill"),
    [
        ("nan", "float32", "NaN"),
        (float("-inf"), "float32", "-Infinity"),
        ("1,nan", "complex64", [1, "NaN"]),
        (1 + 2j, "complex64", [1.0, 2.0]),
        ("True", "bool", True),
        ("7", "string", "7"),
        ("0x7fc00001", "float32", "0x7fc00001"),
        ("18446744073709551615", "uint64", 2**64 - 1),
    ],
)
def test_fill_values_as_people_type_them(text, data_type, fill):
    assert parse_fill(text, data_type) == fill


def test_every_option_at_once_is_read_rightly_by_the_peers(cli, run):
    np.save("values.npy", np.asfortranarray(np.arange(13 * 10).reshape(13, 10).astype(">f4")))
    options = """
        --shard 8x8 --inner 4x8 --inner 2x2 --fill NaN --codecs
        transpose:1:0,bytes:big,zstd:3:checksum,crc32c --before transpose:1:0 --after none
        --after gzip:1 --index-location start --index-codecs bytes:big,crc32c --keys v2/ --order
        unordered --seed 3 --layout gaps+append-only+shared-bytes+stored-fill --empty 0:2,4:8
        --values values.npy --name all
    """
    assert cli("make", "out", *options.split()).count("array.zarr") == 2
    cli("run", "zarr-python", "tensorstore", "reference", "--corpus", "out", "--json", "r.json")
    outcomes = [
        [r["outcome"] for r in one["results"]]
        for one in json.loads(Path("r.json").read_text())["implementations"]
    ]
    assert outcomes == [
        ["pass", "pass"],
        ["fail", "pass"],
        ["pass", "pass"],
    ]  # tensorstore takes no codec after a shard.
    expected = np.load("values.npy").astype("f4")
    expected[0:2, 4:8] = np.nan
    assert (
        shardref.open_array(next(Path("out").rglob("array.zarr"))).read().tobytes()
        == expected.tobytes()
    )


def test_several_values_give_the_combinations(cli):
    cli(
        "make",
        "out",
        "--shape",
        "4x6",
        "--inner",
        "2x3 or 2x2",
        "--type",
        "uint8,string",
        "--order",
        "morton",
        "--order",
        "unordered",
    )
    assert len(shardcheck.load_cases("out")) == 8


def test_the_function_a_zip_and_an_existing_zarr_json(cli, tmp_path):
    (made,) = shardcheck.make(
        tmp_path / "a", shape=(4, 6), inner=[(4, 3), (2, 1)], data_type="int8", empty="some"
    )
    assert (
        shardref.open_array(made.array).read() == made.values
    ).all() and "nested" in made.case.tags
    Path("saved.json").write_bytes((made.array / "zarr.json").read_text().encode("utf-8-sig"))
    cli("make", "b.zip", "--from", "saved.json", "--empty", "some", "--name", "x")
    assert shardcheck.load_cases("b.zip")[0].store == made.case.store
    assert (shardref.open_array("b.zip/made/x/array.zarr").read() == made.values).all()


@pytest.mark.parametrize("name", DAMAGES)
def test_each_damage_comes_with_its_twin(cli, name):
    codecs = "crc32c" if "chunk" in name else "gzip"
    cli(
        "make",
        "out",
        "--shape",
        "5x6",
        "--inner",
        "5x6",
        "--inner",
        "2x3",
        "--spec",
        "1.1-draft",
        "--codecs",
        codecs,
        "--damage",
        name,
        "--name",
        "x",
    )
    statuses = {one.path.split("/")[1]: one.status for one in shardcheck.validate("out").arrays}
    assert statuses == {
        "x": "invalid",
        "x-twin": "valid",
        "x-dividing": "valid",
        "x-twin-dividing": "valid",
    }


def test_a_damaged_fixture_runs_alone(cli, run):
    cli("make", "out", *SMALL, "--damage", "cut-short", "--name", "x")
    assert {
        result["outcome"] for result in run("reference", "--corpus", "out/made/x")[1].values()
    } == {"pass"}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--shape 12 --inner 5", "pass --spec 1.1-draft"),
        ("--shape 4x6", "inner chunk shape"),
        ("--inner 2", "give a shape"),
        ("--shape 4y6 --inner 2", "not a shape"),
        ("--shape 1,000 --inner 2", "thousands"),
        ("--shape 4x6 --inner 2", "rank"),
        ("--shape 4 --inner 2 --type float8", "unknown data type"),
        ("--shape 4 --inner 2 --fill 1 --fill 70000", "70000"),
        ("--shape 4 --inner 2 --codecs gzp", "gzip"),
        ("--shape 4 --inner 2 --codecs gzip:best", "the forms are"),
        ("--shape 4 --inner 2 --codecs [1]", "must be an object"),
        ("--shape 4 --inner 2 --index-codecs gzip", "fixed size"),
        ("--shape 4 --inner 2 --values absent.npy", "cannot read"),
        ("--shape 4 --inner 2 --values wavy", "position"),
        ("--shape 4 --inner 2 --empty half", "what is empty"),
        ("--shape 4 --inner 2 --damage cut-stream", "needs a compressor"),
        ("--shape 4 --inner 2 --damage cut-short --index-codecs bytes", "needs a checksum"),
        ("--shape 4 --inner 2 --damage cut-short --empty all", "no shard is stored"),
        ("--shape 4 --inner 2 --name ../up", "may hold only"),
        ("--shape 100000x100000 --inner 1000x1000", "limits"),
        ("--from absent.json", "cannot read"),
        ("--from absent.json --shape 4", "already says"),
    ],
)
def test_a_bad_request_names_its_cause_and_writes_nothing(cli, arguments, words):
    assert words in cli("make", "out", *arguments.split(), status=2)
    assert not Path("out").exists()


@pytest.mark.parametrize("target", ["out", "out.zip"])
def test_nothing_is_overwritten_unless_told(cli, target):
    cli("make", target, *SMALL, "--name", "x")
    before = tree()
    assert "--force" in cli("make", target, *SMALL, "--name", "x", "--fill", "1", status=2)
    assert tree() == before
    cli("make", target, *SMALL, "--name", "x", "--fill", "1", "--force")
    assert tree() != before


def test_an_interrupted_run_leaves_things_as_they_were(cli, monkeypatch):
    arguments = ["make", "out", *SMALL, "--name", "x", "--damage", "cut-short", "--force"]
    cli(*arguments)
    before, rename, calls = tree(), Path.rename, []

    def interrupted(source, target):
        calls.append(source)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    cli(*arguments, "--fill", "1", status=130)
    assert tree() == before
