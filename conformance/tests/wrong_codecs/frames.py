"""Wrong codecs that misread a legal frame, or store one that breaks its format or the metadata."""

import struct
import zlib

from shardref.core.codecs.compressors import zstd
from wrong_codecs.plain import Plain, need


def _refuses(compressor, what, condition):
    class Codec(Plain):
        __doc__ = f"Refuses a {compressor} frame with {what}."
        kind = "framings"

        def inflate(self, name, data):
            need(name != compressor or not condition(data), f"unsupported: {what}")
            return super().inflate(name, data)

    return Codec


def _first_block(frame):
    """The header of the first block of a zstd frame."""
    is_single = frame[4] >> 5 & 1
    start = 6 - is_single + (0, 1, 2, 4)[frame[4] & 3] + (is_single, 2, 4, 8)[frame[4] >> 6]
    return int.from_bytes(frame[start : start + 3], "little")


def _starts(buffer):
    """Where each block of a blosc buffer starts."""
    nbytes, blocksize = struct.unpack_from("<2I", buffer, 4)
    return (
        []
        if buffer[2] & 2
        else list(struct.unpack_from(f"<{-(-nbytes // blocksize)}I", buffer, 16))
    )


RefusesGzipExtra = _refuses("gzip", "an extra field", lambda frame: frame[3] & 4)
RefusesGzipComment = _refuses("gzip", "a comment", lambda frame: frame[3] & 16)
RefusesGzipHeaderCrc = _refuses("gzip", "a checksum of its header", lambda frame: frame[3] & 2)
RefusesGzipText = _refuses("gzip", "the text flag", lambda frame: frame[3] & 1)
RefusesSeveralDeflateBlocks = _refuses(
    "gzip", "several blocks", lambda frame: not frame[3] and not frame[10] & 1
)
RefusesFixedCodes = _refuses(
    "gzip",
    "fixed codes for a long block",
    lambda frame: not frame[3] and frame[10] & 6 == 2 and len(frame) > 200,
)
RefusesSkippableFrame = _refuses(
    "zstd", "a skippable frame first", lambda frame: frame[0] >> 4 == 5
)
RefusesBytesAfterZstdFrame = _refuses(
    "zstd", "anything after it", lambda frame: zstd.get_frame_size(frame) < len(frame)
)
RefusesZstdDictionaryField = _refuses("zstd", "a dictionary field", lambda frame: frame[4] & 3)
RefusesZstdUnusedBit = _refuses("zstd", "the unused bit set", lambda frame: frame[4] & 16)
RefusesWideZstdSize = _refuses("zstd", "a size in 8 bytes", lambda frame: frame[4] >> 6 == 3)
RefusesZstdWindow = _refuses("zstd", "a window", lambda frame: not frame[4] & 32)
RefusesSeveralZstdBlocks = _refuses(
    "zstd", "several blocks", lambda frame: not _first_block(frame) & 1
)
RefusesBloscBlocksOutOfOrder = _refuses(
    "blosc", "blocks out of order", lambda buffer: _starts(buffer) != sorted(_starts(buffer))
)
RefusesSplitBlosc = _refuses("blosc", "split blocks", lambda buffer: not buffer[2] & 0x12)
RefusesOddBloscTypesize = _refuses(
    "blosc", "an unusual type size", lambda buffer: buffer[3] not in (1, 2, 4, 8, 16)
)
RefusesCopiedBlosc = _refuses("blosc", "copied bytes", lambda buffer: buffer[2] & 2)
RefusesBitShuffle = _refuses("blosc", "a bit shuffle", lambda buffer: buffer[2] & 4)


class SmallDeflateWindow(Plain):
    """Inflates with a window of 16 KiB."""

    kind = "framings"

    def inflate(self, name, data):
        if name != "gzip":
            return super().inflate(name, data)
        stream, pieces = zlib.decompressobj(16 + 14), []
        while data and not stream.eof:
            pieces.append(stream.decompress(data, 1024))
            data = stream.unconsumed_tail
        return b"".join(pieces) + stream.flush()


class FirstZstdFrameOnly(Plain):
    """Stops after the first zstd frame, and leaves the rest of its buffer 0."""

    kind = "framings"

    def inflate(self, name, data):
        whole = super().inflate(name, data)
        if name != "zstd":
            return whole
        return zstd.decompress(data[: zstd.get_frame_size(data)]).ljust(len(whole), b"\0")


class FrameUnlikeMetadataIsZeros(Plain):
    """Ignores the library's error for a frame with other settings than the metadata names."""

    kind = "framings"

    def unwrap(self, data, after):
        decoded = super().unwrap(data, after)
        name, settings = after[-1] if after else (None, {})
        if name == "zstd" and data[0] == 0x28:
            is_like = bool(data[4] & 4) == settings.get("checksum", False)
        elif name == "blosc":
            is_like = data[2] >> 5 == self.deflate(name, settings, decoded)[2] >> 5
        else:
            return decoded
        return decoded if is_like else bytes(len(decoded))


class LargeZstdWindowIsZeros(Plain):
    """Ignores the library's error for a zstd window above its limit."""

    kind = "framings"

    def gather(self, blob, codecs, shape, coordinates):
        if blob and blob.read(0, 6) in (bytes.fromhex(f"28b52ffd{d}a0") for d in ("00", "04")):
            return self.missing(len(coordinates)) * 0
        return super().gather(blob, codecs, shape, coordinates)


def _writes_with(compressor, **settings):
    class Codec(Plain):
        __doc__ = f"Writes {compressor} with {settings}, whatever the metadata says."
        kind = "writers"

        def deflate(self, name, configuration, data):
            changed = configuration | settings if name == compressor else configuration
            return super().deflate(name, changed, data)

    return Codec


NeverWritesZstdChecksum = _writes_with("zstd", checksum=False)
AlwaysWritesZstdChecksum = _writes_with("zstd", checksum=True)
BloscAlwaysLz4 = _writes_with("blosc", cname="lz4")
BloscNeverShuffles = _writes_with("blosc", shuffle="noshuffle")
BloscTypesizeOfTwo = _writes_with("blosc", typesize=2)
BloscChoosesItsBlocks = _writes_with("blosc", blocksize=0)


def _alters(compressor, what, change):
    class Codec(Plain):
        __doc__ = f"Writes {compressor} frames with {what}."
        kind = "writers"

        def deflate(self, name, configuration, data):
            frame = super().deflate(name, configuration, data)
            return change(frame) if name == compressor else frame

    return Codec


SetsReservedGzipFlag = _alters("gzip", "a reserved flag", lambda f: f[:3] + b"\x20" + f[4:])
PadsGzip = _alters("gzip", "zeros after them", lambda frame: frame + bytes(3))
WrongGzipHeaderCrc = _alters(
    "gzip", "a header checksum of 0", lambda f: f[:3] + b"\2" + f[4:10] + bytes(2) + f[10:]
)
SetsUnusedZstdBit = _alters("zstd", "the unused bit", lambda f: f[:4] + bytes([f[4] | 16]) + f[5:])


class PadsLargeShards(Plain):
    """Pads a shard above 1 MiB to whole pages, after its index."""

    kind = "writers"

    def store(self, location, key, data):
        is_large = data is not None and len(data) > 2**20
        super().store(location, key, data + bytes(-len(data) % 4096) if is_large else data)
