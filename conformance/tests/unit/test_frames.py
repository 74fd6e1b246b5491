"""The audit of compressed frames blames nothing that the compressors' own libraries write."""

import itertools

import pytest

from shardcheck.audit.frames import frame_faults, frame_notes, frames
from shardcheck.cases.stores import CaseStore
from shardref import parse_metadata
from shardref.core.codecs.compressors import Blosc, Gzip, Zstd


def problems(codec, frame):
    return [fault.problem for fault in frame_faults(codec, bytes(frame))]


@pytest.mark.parametrize("cname", ["lz4", "lz4hc", "blosclz", "zstd", "zlib"])
def test_whatever_c_blosc_writes_is_free(cname):
    shuffles, sizes = ("noshuffle", "shuffle", "bitshuffle"), (6, 127, 3001, 140_001)
    for shuffle, typesize, block, size in itertools.product(
        shuffles, (1, 3, 8, 20, 300), (0, 50, 512, 70_000), sizes
    ):
        codec = Blosc(cname, 1, shuffle, typesize, block)
        assert problems(codec, codec.encode(bytes(size))) == [], (codec, size)


def test_levels_and_several_frames_are_free():
    for codec, other in ((Gzip(9), Gzip(0)), (Zstd(22, True), Zstd(-5, True))):
        assert problems(codec, other.encode(b"one") + other.encode(b"two")) == []
    copied = Blosc("lz4", 0, "shuffle", 2, 0).encode(bytes(999))
    assert problems(Blosc("zstd", 9, "bitshuffle", 4, 0), copied) == []


def test_each_setting_that_differs_is_named_with_both_values():
    frame = Blosc("zstd", 5, "bitshuffle", 4, 0).encode(bytes(999))
    assert problems(Blosc("zlib", 5, "shuffle", 2, 0), frame) == [
        "a blosc header has the compressor zstd, but the metadata says zlib",
        "a blosc header has the shuffle bitshuffle, but the metadata says shuffle",
        "a blosc header has the typesize 4, but the metadata says 2",
    ]


@pytest.mark.parametrize(
    ("name", "notes"),
    [
        ("gzip", []),
        ("zstd", []),
        ("gzip-extra", []),
        ("gzip-many-members", ["several gzip members"]),
        ("zstd-many-frames", ["several zstd frames"]),
        ("zstd-skippable-last", ["a skippable zstd frame"]),
        (
            "zstd-window-1-gib",
            ["a zstd frame that does not state its size", "a zstd window above 128 MiB"],
        ),
    ],
)
def test_legal_framings_are_no_faults_and_rare_ones_are_noted(corpus, name, notes):
    case = corpus[f"framings/{name}"]
    metadata, shard = parse_metadata(case.document), CaseStore(case.store).get("c/0", 0, 9999).data
    (frame,) = frames(shard, metadata.codecs, metadata.chunk((0,)))
    assert (list(frame_notes(*frame)), problems(*frame)) == (notes, [])
