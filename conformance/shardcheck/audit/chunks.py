"""Audit the bytes of one chunk, as far as its codecs are known."""

from typing import NoReturn

from shardcheck.audit.frames import frame_faults, frame_notes
from shardref import DamagedDataError
from shardref.core.chain import Chain
from shardref.core.codecs.compressors import Blosc, Gzip, Zstd
from shardref.core.codecs.crc32c import Crc32c
from shardref.core.data_types import Bytes
from shardref.core.representation import Representation

_MOST_GZIP_BYTES = 2**18
"""Looking at the framing of gzip costs a second decompression."""


class UnknownContentError(Exception):
    """Decoding has reached an unknown codec, and has found no fault on the way."""


class UnknownCodec:
    """The base of the classes that stand in for a codec which the reference does not have."""

    def decode(self, *_: object) -> NoReturn:
        raise UnknownContentError

    encode = decode


def chunk_fault(data: Bytes, chain: Chain, chunk: Representation) -> DamagedDataError | None:
    """What is wrong with the bytes of a chunk, as far as its codecs are known."""
    try:
        chain.decode(data, chunk)
    except DamagedDataError as fault:
        return fault
    except UnknownContentError:
        pass
    return None


def framing_remarks(data: Bytes, chain: Chain) -> set[str]:
    """What other libraries may refuse in the output of a sound chunk's last compressor."""
    codecs = list(chain.bytes_to_bytes)
    while codecs and isinstance(codecs[-1], Crc32c):
        codecs, data = codecs[:-1], data[:-4]
    if not codecs or not isinstance(codec := codecs[-1], Gzip | Zstd | Blosc):
        return set()
    if isinstance(codec, Gzip) and len(data) > _MOST_GZIP_BYTES:
        return set()
    notes = {f"a chunk has {note}" for note in frame_notes(codec, bytes(data))}
    return notes | {fault.problem for fault in frame_faults(codec, bytes(data))}
