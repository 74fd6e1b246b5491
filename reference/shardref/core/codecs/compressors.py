"""The `gzip`, `zstd` and `blosc` codecs: their configuration, and a bound on what they inflate."""

import gzip
import io
import sys
import threading
import zlib
from dataclasses import dataclass
from typing import Any, Self

from shardref.core.codecs.interfaces import BytesToBytes, Context
from shardref.core.data_types import Bytes
from shardref.core.documents import Json, check_members, parse_choice, parse_integer, refuse
from shardref.core.errors import DamagedDataError, UnsupportedError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

# A streaming writer may declare a larger window than decoders accept by default.
_WINDOW = zstd.DecompressionParameter.window_log_max
_ANY_WINDOW: dict[int, int] = {_WINDOW: _WINDOW.bounds()[1]}


class Compressor(BytesToBytes):
    """The size depends on the data, which bars these from `index_codecs`."""


@dataclass(frozen=True)
class Gzip(Compressor):
    """One or more gzip members, whose contents are joined [gzip.format].

    Zero bytes after a member are skipped, as the gzip program does. Any other bytes there are
    damage. Empty input decodes to no bytes, which every array-to-bytes codec then refuses.
    """

    level: int

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        check_members(configuration, "gzip", "gzip.level", ["level"])
        return cls(parse_integer(configuration["level"], "level", "gzip.level", 0, 9))

    def encode(self, data: Bytes) -> Bytes:
        return gzip.compress(data, self.level, mtime=0)

    def decode(self, data: Bytes, most: int) -> Bytes | None:
        try:
            whole = _in_one_call(zlib.decompressobj(wbits=31), data, most)
            return whole or _read_at_most(gzip.GzipFile(fileobj=io.BytesIO(data)), most)
        except (OSError, EOFError, zlib.error) as error:
            raise DamagedDataError(f"not valid gzip: {error}", "gzip.format") from None


@dataclass(frozen=True)
class Zstd(Compressor):
    """One or more Zstandard frames, which need not state their size [zstd.format]."""

    level: int
    checksum: bool

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        clause = "zstd.configuration"
        check_members(configuration, "zstd", clause, ["level"], ["checksum"])
        checksum = configuration.get("checksum", False)
        if not isinstance(checksum, bool):
            refuse("checksum", "true or false", checksum, clause)
        return cls(parse_integer(configuration["level"], "level", clause, -131072, 22), checksum)

    def encode(self, data: Bytes) -> Bytes:
        options: dict[int, int] = {
            zstd.CompressionParameter.compression_level: self.level,
            zstd.CompressionParameter.checksum_flag: self.checksum,
        }
        return zstd.compress(data, options=options)

    def decode(self, data: Bytes, most: int) -> Bytes | None:
        try:
            whole = _in_one_call(zstd.ZstdDecompressor(options=_ANY_WINDOW), data, most)
            return whole or _read_at_most(
                zstd.ZstdFile(io.BytesIO(data), options=_ANY_WINDOW), most
            )
        except (EOFError, zstd.ZstdError) as error:
            raise DamagedDataError(f"not valid zstd: {error}", "zstd.format") from None


def _in_one_call(decompressor: Any, data: Bytes, most: int) -> bytes | None:
    """The content of the usual single member or frame, during which other threads can run."""
    content: bytes = decompressor.decompress(data, most + 1)
    is_all = decompressor.eof and not decompressor.unused_data and len(content) <= most
    return content if is_all else None


def _read_at_most(stream: io.BufferedIOBase, most: int) -> bytes | None:
    """Read any number of members or frames in pieces, so that memory follows the content."""
    pieces, room = [], most + 1
    while room and (piece := stream.read(min(room, 2**22))):
        pieces.append(piece)
        room -= len(piece)
    return b"".join(pieces) if room else None


SHUFFLES = ("noshuffle", "shuffle", "bitshuffle")
_CNAMES = ("lz4", "lz4hc", "blosclz", "zstd", "snappy", "zlib")
_BLOSC_LOCK = threading.Lock()  # The library keeps its settings in globals.


def _blosc() -> Any:
    import blosc  # Slow to load, and starts threads.

    blosc.set_releasegil(True)  # Only then does it ignore the BLOSC_* environment variables.
    blosc.set_nthreads(1)  # With more, blocks land in whatever order they finish.
    return blosc


@dataclass(frozen=True)
class Blosc(Compressor):
    """A Blosc 1 buffer, whose header says all that decoding needs [blosc.format]."""

    cname: str
    clevel: int
    shuffle: str
    typesize: int
    blocksize: int

    @classmethod
    def parse(cls, configuration: Json, context: Context) -> Self:
        clause = "blosc.configuration"
        shuffles = configuration.get("shuffle") != "noshuffle"
        required = ["cname", "clevel", "shuffle"] + (["typesize"] if shuffles else [])
        check_members(configuration, "blosc", clause, required, ["typesize", "blocksize"])
        if "blocksize" not in configuration:  # The page does not say whether it is required.
            context.warnings.append("blosc has no blocksize, which some readers require")
        if configuration["cname"] == "snappy":
            raise UnsupportedError("blosc is built without its 'snappy' compressor", clause)
        return cls(
            parse_choice(configuration["cname"], "cname", clause, _CNAMES),
            parse_integer(configuration["clevel"], "clevel", clause, 0, 9),
            parse_choice(configuration["shuffle"], "shuffle", clause, SHUFFLES),
            parse_integer(configuration["typesize"], "typesize", clause, 1) if shuffles else 1,
            parse_integer(configuration.get("blocksize", 0), "blocksize", clause, 0),
        )

    def encode(self, data: Bytes) -> Bytes:
        blosc = _blosc()
        typesize = self.typesize if self.typesize <= blosc.MAX_TYPESIZE else 1
        shuffle = SHUFFLES.index(self.shuffle)
        with _BLOSC_LOCK:
            blosc.set_blocksize(min(self.blocksize, len(data)))
            return bytes(blosc.compress(data, typesize, self.clevel, shuffle, self.cname))

    def decode(self, data: Bytes, most: int) -> Bytes | None:
        blosc = _blosc()
        if len(data) < 16 or not blosc.cbuffer_validate(data):
            raise DamagedDataError("not a valid blosc header for this length", "blosc.format")
        if int.from_bytes(data[4:8], "little") > most:
            return None
        try:
            return bytes(blosc.decompress(data))
        except blosc.blosc_extension.error as error:
            raise DamagedDataError(f"not valid blosc: {error}", "blosc.format") from None
