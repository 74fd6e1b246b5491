"""The bytes-to-bytes codecs of numcodecs.

numcodecs inflates without bound, so a compressor is undone by the library underneath it.
"""

import bz2
import lzma
import zlib
from abc import abstractmethod
from typing import Any

from shardref.core.codecs import compressors
from shardref.core.codecs.interfaces import BytesToBytes, Context
from shardref.core.data_types import Bytes
from shardref.extensions.codecs.numcodecs_base import Numcodec


class _Bytes(Numcodec, BytesToBytes):
    def encode(self, data: Bytes) -> Bytes:
        with self.encoding():
            return bytes(self.codec.encode(bytes(data)))

    def decode(self, data: Bytes, most: int) -> Bytes | None:
        with self.decoding():
            return bytes(self.codec.decode(bytes(data)))


class Shuffle(_Bytes):
    """Groups the first bytes of all elements, then their second bytes, and so on."""

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        return {"elementsize": context.data_type.itemsize}

    def encoded_size(self, size: int) -> int:
        return size


class _Checksum(_Bytes):
    def decode(self, data: Bytes, most: int) -> Bytes | None:
        with self.decoding():
            if len(data) < 4:
                raise ValueError(f"{len(data)} bytes cannot hold a checksum")
        return super().decode(data, most)

    def encoded_size(self, size: int) -> int:
        return size + 4


class Adler32(_Checksum):
    """zlib's Adler-32."""


class Crc32(_Checksum):
    """zlib's CRC-32."""


class Crc32c(_Checksum):
    """The Castagnoli CRC."""


class Fletcher32(_Checksum):
    """HDF5's checksum of data."""


class JenkinsLookup3(_Checksum):
    """HDF5's checksum of metadata."""

    @classmethod
    def codec_id(cls) -> str:
        return "jenkins_lookup3"


class Lz4(_Bytes):
    """The decoded size as a little-endian uint32, and one LZ4 block."""

    def decode(self, data: Bytes, most: int) -> Bytes | None:
        return None if int.from_bytes(data[:4], "little") > most else super().decode(data, most)


class _Stream(_Bytes):
    @abstractmethod
    def decompressor(self) -> Any: ...

    def decode(self, data: Bytes, most: int) -> Bytes | None:
        with self.decoding():
            decompressor = self.decompressor()
            content: bytes = decompressor.decompress(data, most + 1)
            if len(content) > most:
                return None
            if not decompressor.eof or decompressor.unused_data:
                raise ValueError("the bytes are not exactly one stream")
            return content


class Zlib(_Stream):
    """One zlib stream."""

    def decompressor(self) -> Any:
        return zlib.decompressobj()


class Bz2(_Stream):
    """One bzip2 stream."""

    def decompressor(self) -> Any:
        return bz2.BZ2Decompressor()


class Lzma(_Stream):
    """One LZMA stream, in the configured container."""

    def decompressor(self) -> Any:
        filters = self.codec.filters if self.codec.format == lzma.FORMAT_RAW else None
        return lzma.LZMADecompressor(self.codec.format, filters=filters)


class _Registered(_Bytes):
    """The format of a registered codec, whose output depends on no clock and no environment."""

    @abstractmethod
    def registered(self) -> BytesToBytes: ...

    def encode(self, data: Bytes) -> Bytes:
        with self.encoding():
            return self.registered().encode(data)

    def decode(self, data: Bytes, most: int) -> Bytes | None:
        with self.decoding():
            return self.registered().decode(data, most)


class Gzip(_Registered):
    """The same bytes as `gzip`."""

    def registered(self) -> BytesToBytes:
        return compressors.Gzip(self.codec.level)


class Zstd(_Registered):
    """The same bytes as `zstd`."""

    def registered(self) -> BytesToBytes:
        return compressors.Zstd(self.codec.level, self.codec.checksum)


class Blosc(_Registered):
    """The same bytes as `blosc`. Its shuffle is a number, and -1 means bits for single bytes."""

    def registered(self) -> BytesToBytes:
        codec, shuffle = self.codec, compressors.SHUFFLES[self.codec.shuffle]
        return compressors.Blosc(codec.cname, codec.clevel, shuffle, 1, codec.blocksize)
