"""Other implementations as witnesses: their arrays, and their bytes."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorstore
import zarr

import shardref
from documents import BIG, CRC, LITTLE, counting, document, sharding, shards, stored, transpose

FOREIGN = Path(__file__).parents[3] / "shared" / "foreign"
needs_foreign = pytest.mark.skipif(not FOREIGN.is_dir(), reason="the foreign arrays are not here")

UNCOMPRESSED = {
    "flat": document((7, 10), (6, 10), sharding((2, 2))),
    "start": document(
        (5, 6, 7), (3, 4, 10), sharding((1, 2, 2), BIG, CRC, index=[LITTLE], at="start")
    ),
    "nested": document((12, 9), (12, 6), sharding((4, 3), sharding((2, 1), at="start"))),
    "transposed": document((4, 4, 4), (4, 4, 4), transpose(1, 2, 0), sharding((1, 2, 4))),
}


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != "zarr.json")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.parametrize("name", UNCOMPRESSED)
@pytest.mark.parametrize("peer", ["zarr-python", "tensorstore"])
def test_bytes_are_those_of_the_peers(tmp_path, peer, name):
    metadata = UNCOMPRESSED[name]
    values = counting(metadata["shape"])
    values[:2, :2] = metadata["fill_value"]
    (tmp_path / "zarr.json").write_text(json.dumps(metadata))
    if peer == "zarr-python":
        zarr.open_array(tmp_path, mode="r+")[...] = values
    else:
        tensorstore.open({"driver": "zarr3", "kvstore": f"{tmp_path.as_uri()}/"}).result()[...] = (
            values
        )
    layout = shardref.Layout("morton" if peer == "zarr-python" else "lexicographic")
    assert shards(stored(metadata, values, layout=layout)) == files_in(tmp_path)


@needs_foreign
def test_every_foreign_array_reads_exactly():
    folders = sorted(FOREIGN.glob("*/*.zarr"))
    assert folders
    for folder in folders:
        expected, actual = np.load(folder.with_suffix(".npy")), shardref.open_array(folder).read()
        assert (actual.shape, actual.dtype, actual.tobytes()) == (
            expected.shape,
            expected.dtype,
            expected.tobytes(),
        ), folder


@needs_foreign
def test_uncompressed_clipped_arrays_are_rewritten_byte_for_byte():
    texts = {
        folder: (folder / "zarr.json").read_text() for folder in FOREIGN.glob("clipped/*.zarr")
    }
    folders = [folder for folder, text in texts.items() if "gzip" not in text]
    assert folders
    for folder in folders:
        array = stored(json.loads(texts[folder]), np.load(folder.with_suffix(".npy")))
        assert shards(array) == files_in(folder), folder
