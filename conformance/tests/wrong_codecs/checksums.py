"""Wrong codecs that skip or weaken a check, or take a special value for more than it is."""

import struct
import zlib

import numpy as np

from shardcheck.protocol.selections import Points
from shardref.core.codecs.compressors import zstd
from wrong_codecs.plain import EMPTY, Plain


def _skips_when(what, condition):
    class Codec(Plain):
        __doc__ = f"Does not verify a checksum {what}."
        kind = "checksums"

        def verify(self, data):
            if not condition(self, data):
                super().verify(data)

    return Codec


def _payload(data):
    return set(data[:-4])


ZeroChecksumSkipped = _skips_when("that is stored as 0", lambda _, data: not any(data[-4:]))
OnesChecksumSkipped = _skips_when("of all ones", lambda _, data: data[-4:] == b"\xff" * 4)
EmptyIndexUnchecked = _skips_when("of an empty index", lambda _, data: _payload(data) == {255})
ZeroedChunkUnchecked = _skips_when("of only zeros", lambda _, data: _payload(data) == {0})
LargeChecksumSkipped = _skips_when("over 64 KiB or more", lambda _, data: len(data) >= 2**16)
ChecksumSkippedInUpdates = _skips_when("in an update", lambda self, _: self.is_writing)
ChecksumSkippedForStrings = _skips_when(
    "of a chunk of strings", lambda self, _: self.type.hasobject and not self.in_index
)
ChecksLowHalfOfChecksum = _skips_when(
    "whose low half is right", lambda self, data: self.checksum(data[:-4])[:2] == data[-4:-2]
)
ChecksumInEitherOrder = _skips_when(
    "that is right when reversed", lambda self, data: self.checksum(data[:-4])[::-1] == data[-4:]
)


class ChecksumSkippedInPartOfShard(Plain):
    """Verifies no checksum when only part of a shard is read."""

    kind = "checksums"
    reads_part = False

    def read_shard(self, blob, shape, coordinates):
        self.reads_part = len(coordinates) < np.prod(shape)
        return super().read_shard(blob, shape, coordinates)

    def verify(self, data):
        if self.is_writing or not self.reads_part:
            super().verify(data)


def _unchecked_path(what, condition):
    class Codec(Plain):
        __doc__ = f"Has a path of its own for {what}, which verifies no checksum."
        kind = "checksums"
        is_careless = False

        def read(self, array, selection):
            self.is_careless = condition(array, selection)
            return super().read(array, selection)

        def verify(self, data):
            if self.is_writing or not self.is_careless:
                super().verify(data)

    return Codec


RemoteReadsUnchecked = _unchecked_path("HTTP", lambda array, _: array.location.startswith("http"))
ScatteredReadsUnchecked = _unchecked_path(
    "points and lists",
    lambda _, selection: isinstance(selection, Points) or list in map(type, selection),
)


class OneChecksumPerShard(Plain):
    """Verifies the outermost checksum of a shard that it reads, and trusts all inside it."""

    kind = "checksums"
    has_verified = False

    def read_shard(self, blob, shape, coordinates):
        self.has_verified = False
        return super().read_shard(blob, shape, coordinates)

    def verify(self, data):
        if self.is_writing or not self.has_verified:
            super().verify(data)
        self.has_verified = True


def _without_own_checksum(name, data):
    """Decompress each frame of gzip with a plain header, or of zstd, ignoring its checksum."""
    pieces = []
    while data:
        if name == "gzip":
            stream = zlib.decompressobj(-15)
            pieces.append(stream.decompress(data[10:]))
            data = stream.unused_data[8:]
        else:
            size = zstd.get_frame_size(data)
            frame = data[:4] + bytes([data[4] & ~4]) + data[5 : size - (data[4] & 4)]
            pieces.append(zstd.decompress(frame))
            data = data[size:]
    return b"".join(pieces)


def _ignores_checksum_of(compressor, start, least=0):
    class Codec(Plain):
        __doc__ = f"Ignores the checksum that ends a {compressor} frame of {least} bytes or more."
        kind = "checksums"

        def inflate(self, name, data):
            if name == compressor and data.startswith(start) and len(data) >= least:
                return _without_own_checksum(name, data)
            return super().inflate(name, data)

    return Codec


GzipTrailerIgnored = _ignores_checksum_of("gzip", bytes.fromhex("1f8b0800"))
ZstdChecksumIgnored = _ignores_checksum_of("zstd", bytes.fromhex("28b52ffd"))
LargeGzipTrailerIgnored = _ignores_checksum_of("gzip", bytes.fromhex("1f8b0800"), 2**22)
LargeZstdChecksumIgnored = _ignores_checksum_of("zstd", bytes.fromhex("28b52ffd"), 2**22)


class BadFrameIsFill(Plain):
    """Takes a chunk that fails to decompress for an empty one."""

    kind = "checksums"

    def gather(self, blob, codecs, shape, coordinates):
        try:
            return super().gather(blob, codecs, shape, coordinates)
        except (OSError, zstd.ZstdError):
            return self.missing(len(coordinates))


class AnyDamageEmptiesShard(Plain):
    """Decodes a whole small shard for any read, and gives fill if some part of that fails."""

    kind = "damage taken as absent"

    def read_shard(self, blob, shape, coordinates):
        try:
            if 0 < np.prod(shape) < 100:
                super().read_shard(blob, shape, np.argwhere(np.ones(shape)))
        except (ValueError, OSError, EOFError, zstd.ZstdError):
            return self.missing(len(coordinates))
        return super().read_shard(blob, shape, coordinates)


class WriteSkipsDamagedShard(Plain):
    """Leaves a shard that it cannot read as it is, and reports success."""

    kind = "an update loses data"

    def write_shard(self, old, shape, coordinates, values):
        try:
            return super().write_shard(old, shape, coordinates, values)
        except ValueError:
            return old and old.read()


class ZeroChecksumMeansUnwritten(Plain):
    """Writes 1 in place of a checksum of 0, and refuses a stored 0."""

    kind = "markers"

    def checksum(self, data):
        return struct.pack("<I", struct.unpack("<I", super().checksum(data))[0] or 1)


def _empty_when(what, condition):
    class Codec(Plain):
        __doc__ = f"Takes an entry for empty if {what}."
        kind = "markers"

        def is_empty(self, offset, nbytes):
            return condition(offset, nbytes) or super().is_empty(offset, nbytes)

    return Codec


def _ones(value, bits):
    return value % 2**bits == 2**bits - 1


MarkerByLowHalves = _empty_when("both low halves are ones", lambda o, n: _ones(o & n, 32))
MarkerByHighHalves = _empty_when("both high halves are ones", lambda o, n: _ones((o & n) >> 32, 32))
MarkerByLowBytes = _empty_when("both low bytes are ones", lambda o, n: _ones(o & n, 8))
MarkerByOffsetsLowHalf = _empty_when("its offset's low half is ones", lambda o, _: _ones(o, 32))
MarkerWithoutSign = _empty_when("all but the sign bits are ones", lambda o, n: _ones(o & n, 63))
MarkerThroughDouble = _empty_when(
    "both fields equal the marker as doubles", lambda o, n: float(o) == float(n) == float(EMPTY)
)
EmptyByLowLength = _empty_when("its length is 0 in 16 bits", lambda _, n: n and not n % 2**16)


class SniffsCompression(Plain):
    """Decompresses whatever starts like gzip or zstd."""

    kind = "markers"

    def unwrap(self, data, after):
        data = super().unwrap(data, after)
        name = {b"\x1f\x8b\x08": "gzip", b"\x28\xb5\x2f": "zstd"}.get(bytes(data[:3]))
        return self.inflate(name, data) if name and not self.in_index else data
