"""Wrong codecs that keep some quantity in too few bits, or in a batch or buffer of fixed size."""

import math
from dataclasses import replace

import numpy as np

from shardcheck.protocol.selections import Points
from wrong_codecs.plain import Plain, need

KIND = "thresholds"


def _lengths_of(bits):
    class Codec(Plain):
        __doc__ = f"Keeps the byte count of a chunk in {bits} bits."
        kind = KIND

        def entry(self, index, number, bounds):
            offset, nbytes = super().entry(index, number, bounds)
            return offset, nbytes if self.is_empty(offset, nbytes) else nbytes % 2**bits

    return Codec


def _written_field_of(field, bits):
    class Codec(Plain):
        __doc__ = f"Writes the {('offset', 'byte count')[field]} of a chunk in {bits} bits."
        kind = KIND

        def dump_index(self, index, first, configuration, counts):
            index[index[:, field] < 2**63, field] %= 2**bits
            return super().dump_index(index, first, configuration, counts)

    return Codec


def _offsets_of(bits):
    class Codec(Plain):
        __doc__ = f"Keeps an offset in {bits} bits."
        kind = KIND

        def cut(self, blob, offset, nbytes, bounds):
            return replace(
                super().cut(blob, offset, nbytes, bounds), base=blob.base + offset % 2**bits
            )

    return Codec


def _keys_of(bits):
    class Codec(Plain):
        __doc__ = f"Prints the numbers in a key from {bits} bits."
        kind = KIND

        def key(self, cell):
            return super().key([index % 2**bits for index in cell])

    return Codec


LengthsOf8Bits, LengthsOf24Bits = _lengths_of(8), _lengths_of(24)
WritesLengthsOf8Bits, WritesLengthsOf24Bits = _written_field_of(1, 8), _written_field_of(1, 24)
WritesOffsetsOf16Bits, WritesOffsetsOf24Bits = _written_field_of(0, 16), _written_field_of(0, 24)
OffsetsOf8Bits, OffsetsOf24Bits = _offsets_of(8), _offsets_of(24)
KeysOf16Bits, KeysOf24Bits = _keys_of(16), _keys_of(24)
KeysOf31Bits, KeysOf32Bits = _keys_of(31), _keys_of(32)


class ElementsOf24Bits(Plain):
    """Finds an element within its chunk through a float32, which holds 24 bits."""

    kind = KIND

    def from_bytes(self, data, middle, shape, dtype):
        values = super().from_bytes(data, middle, shape, dtype)
        values.reshape(-1)[2**24 + 1 :: 2] = values.reshape(-1)[2**24 : -1 : 2]
        return values


class FillScanOf24Bits(Plain):
    """Counts the elements that it compares with the fill value in 24 bits."""

    kind = KIND

    def is_fill(self, chunk):
        return super().is_fill(chunk.reshape(-1)[: chunk.size % 2**24])


class InflatesSixteenMebibytes(Plain):
    """Refuses a chunk that inflates past 16 MiB, as a guard against bombs."""

    kind = KIND

    def inflate(self, name, data):
        need(len(data := super().inflate(name, data)) <= 2**24, "too large")
        return data


class SwapsOneBuffer(Plain):
    """Swaps the bytes of the first 64 KiB of a big-endian chunk only."""

    kind = KIND

    def from_bytes(self, data, middle, shape, dtype):
        values = super().from_bytes(data, middle, shape, dtype)
        if middle[1].get("endian") == "big":
            values.reshape(-1)[2**16 // dtype.itemsize :].byteswap(inplace=True)
        return values


class TransposesWholeTiles(Plain):
    """Transposes in tiles of 32, and forgets the remainder once there is a whole tile."""

    kind = KIND

    def gather(self, blob, codecs, shape, coordinates):
        values = super().gather(blob, codecs, shape, coordinates)
        if self.chain(codecs)[0] and min(shape, default=0) > 32:
            values[(coordinates >= np.array(shape) // 32 * 32).any(axis=1)] = self.fill
        return values


class StringCountsOf16Bits(Plain):
    """Keeps the number of strings in a chunk, and the length of each, in 16 bits."""

    kind = KIND

    def text(self, data):
        return super().text(data[: len(data) % 2**16])

    def from_bytes(self, data, middle, shape, dtype):
        need(
            middle[0] == "bytes" or math.prod(shape) < 2**16, "the strings do not fill their chunk"
        )
        return super().from_bytes(data, middle, shape, dtype)


class StoredCountOf8Bits(Plain):
    """Counts a shard's stored chunks in a byte, and erases the shard if that gives none."""

    kind = KIND

    def assemble(self, old, chunks, configuration, counts):
        return super().assemble(old, chunks if len(chunks) % 256 else {}, configuration, counts)


class ReadsOneBatchOfChunks(Plain):
    """Fetches the first 1,024 chunks that a read needs of a shard, and gives fill for the rest."""

    kind = KIND

    def read_shard(self, blob, shape, coordinates):
        self.fetched = 0
        return super().read_shard(blob, shape, coordinates)

    def chunk(self, blob, index, number, bounds):
        self.fetched = 0 if self.is_writing else self.fetched + 1
        return super().chunk(blob, index, number, bounds) if self.fetched <= 1024 else None


class TakesOneBatchOfShards(Plain):
    """Mistakes each shard after the 256th of a request for the one that came 256 before it."""

    kind = KIND

    def shards(self, coordinates):
        found = list(super().shards(coordinates))
        return [(found[number % 256][0], *rest) for number, (_, *rest) in enumerate(found)]


class FullQueueLosesShard(Plain):
    """Queues 2,048 shards of a write, and loses the one that finds the queue full."""

    kind = KIND

    def shards(self, coordinates):
        found = list(super().shards(coordinates))
        return found[:2048] + found[2049:] if self.is_writing else found


class PacksChunkPosition(Plain):
    """Packs an inner chunk's position into 32 bits, with an equal share for each axis."""

    kind = KIND

    def number(self, cell, counts):
        return super().number([at % 2 ** (32 // len(cell)) for at in cell], counts)


def _axes_in(bits):
    class Codec(Plain):
        __doc__ = f"Keeps a flag for each axis in {bits} bits, and so loses a chunk's later axes."
        kind = KIND

        def number(self, cell, counts):
            return super().number([at * (axis < bits) for axis, at in enumerate(cell)], counts)

    return Codec


AxesInOneByte, AxesInTwoBytes = _axes_in(8), _axes_in(16)


class KeyOfSixteenNumbers(Plain):
    """Has room for sixteen numbers in a key."""

    kind = KIND

    def key(self, cell):
        return super().key(cell[:16])


def _stack_of(levels):
    class Codec(Plain):
        __doc__ = f"Has a stack for {levels} levels of shards, and finds deeper ones empty."
        kind = KIND

        def chunk(self, blob, index, number, bounds):
            return super().chunk(blob, index, number, bounds) if self.depth <= levels else None

    return Codec


StackOfFourLevels, StackOfEightLevels = _stack_of(4), _stack_of(8)


class SelectionsOf8Bits(Plain):
    """Keeps a step, and a place in a list of elements or points, in a byte."""

    kind = KIND

    def elements(self, entry):
        if isinstance(entry, slice):
            count = len(super().elements(entry))
            return range(entry.start, entry.stop, entry.step % 256 or 1)[:count]
        return [entry[n % 256] for n in range(len(entry))] if isinstance(entry, list) else [entry]

    def coordinates(self, selection):
        found = super().coordinates(selection)
        return found[np.arange(len(found)) % 256] if isinstance(selection, Points) else found
