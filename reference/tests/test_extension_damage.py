"""Mutated metadata and shards of every extension: only the reference's own errors come out."""

import contextlib
import copy
import json
import random

import pytest

import shardref
from documents import shards, stored
from extension_samples import SAMPLES, needs, values_for

ROUNDS = 2
ODD = [
    None,
    True,
    0,
    -1,
    1,
    3,
    2**31,
    2**64,
    0.5,
    1e300,
    "",
    "NaN",
    "<U1",
    "O",
    ">f8",
    "bool",
    [],
    [0],
    [[]],
    {},
]


def members(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from members(item)


def exercise(metadata, files):
    with contextlib.suppress(shardref.ShardrefError):
        store = shardref.MemoryStore({**files, "zarr.json": json.dumps(metadata).encode()})
        limits = shardref.Limits(chunk_bytes=2**20, index_entries=2**12)
        array = shardref.open_array(store, version="1.1-draft", limits=limits, threads=1)
        with contextlib.suppress(shardref.DamagedDataError):
            array.read()
        array.write(array.metadata.array.fill_element(), (0, 0))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SAMPLES)
def test_only_typed_errors_come_out(name):
    for package in needs(name):
        pytest.importorskip(package)
    choose, sound = random.Random(name), SAMPLES[name]
    files = shards(stored(sound, values_for(sound), threads=1))
    for _ in range(ROUNDS):
        metadata = json.loads(json.dumps(sound))
        parts = {key: metadata[key] for key in ("data_type", "fill_value", "codecs")}
        holder, key = choose.choice(list(members(parts)))
        holder[key] = copy.deepcopy(choose.choice(ODD))
        exercise(metadata | parts, files)

        other = choose.choice(list(SAMPLES.values()))
        exercise(sound | {key: other[key] for key in ("data_type", "fill_value")}, files)

        shard = bytearray(files["c/0/0"])
        shard[choose.randrange(len(shard) // 3)] = choose.choice([0, 1, 0x7F, 0x80, 0xFF])
        exercise(sound, {"c/0/0": bytes(shard)})
