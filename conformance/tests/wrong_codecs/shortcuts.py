"""Wrong codecs that take a fast path on a cheap test, or drop a chunk after a quick look."""

import math

import numpy as np

from shardcheck.protocol.selections import Points
from wrong_codecs.plain import EMPTY, Plain


def _dense_when(what, condition):
    class Codec(Plain):
        __doc__ = f"Finds each chunk by its number alone if {what}."
        kind = "fast paths"

        def load_index(self, blob, configuration, counts):
            index, (low, high) = super().load_index(blob, configuration, counts)
            sizes = {int(n) for n in index[:, 1]} - {EMPTY}
            if len(sizes) == 1 and condition(index, low, high, size := sizes.pop()):
                index = np.array([(low + n * size, size) for n in range(len(index))], "u8")
            return index, (low, high)

    return Codec


DenseBySize = _dense_when(
    "the shard has the size of a dense one, and starts with its first chunk or an empty one",
    lambda index, low, high, size: high - low == size * len(index) and index[0, 0] in (low, EMPTY),
)
DenseByEnds = _dense_when(
    "the first and last chunks lie where they would in a dense shard",
    lambda index, low, _, size: index[[0, -1], 0].tolist() == [low, low + size * (len(index) - 1)],
)


class DenseByRawSize(Plain):
    """Takes a shard for its bare values if it has their size, whatever its codecs and entries."""

    kind = "fast paths"

    def read_shard(self, blob, shape, coordinates):
        if blob and len(shape) == 1 and len(codecs := self.document["codecs"]) == 1:
            configuration = self.chain(codecs)[1][1]
            counts = self.counts(shape, self.inner_shape(configuration))
            _, (low, high) = self.load_index(blob, configuration, counts)
            if high - low == shape[0] * self.type.itemsize and self.type.kind != "O":
                return np.frombuffer(blob.read(low, high - low), self.type)[coordinates[:, 0]]
        return super().read_shard(blob, shape, coordinates)


class OnlyChunkIsDataSection(Plain):
    """Takes the only chunk of a shard from the start of its data section."""

    kind = "fast paths"

    def entry(self, index, number, bounds):
        offset, nbytes = super().entry(index, number, bounds)
        return (bounds[0] if len(index) == 1 and offset != EMPTY else offset), nbytes


class EmptyByEnds(Plain):
    """Takes a shard for empty if its first and last entries are."""

    kind = "fast paths"

    def entry(self, index, number, bounds):
        is_empty = index[0, 0] == index[-1, 0] == EMPTY
        return (EMPTY, EMPTY) if is_empty else super().entry(index, number, bounds)


class RepeatedCodecAppliedOnce(Plain):
    """Drops a transpose or compressor that equals the one before it."""

    kind = "fast paths"

    def chain(self, codecs):
        pairs = zip([None, *codecs], codecs, strict=False)
        return super().chain([c for last, c in pairs if c != last or "crc32c" in str(c)])


class ContiguousByOneAxis(Plain):
    """Copies chunks one after another if they span the last or the middle axis of their shard."""

    kind = "fast paths"

    def gather(self, blob, codecs, shape, coordinates):
        inner = self.chain(codecs)[1][1].get("chunk_shape", ())
        if len(inner) == 3 and (inner[1] == shape[1]) != (inner[2] == shape[2]):
            number, place = divmod(np.ravel_multi_index(coordinates.T, shape), math.prod(inner))
            cells = np.transpose(np.unravel_index(number, self.counts(shape, inner)))
            coordinates = cells * inner + np.transpose(np.unravel_index(place, inner))
        return super().gather(blob, codecs, shape, coordinates)


def _spans(coordinates, shape):
    return (np.ptp(coordinates, axis=0) + 1 == shape).all()


class WholeByBoundingBox(Plain):
    """Ignores the old shard or chunk if a write reaches both of its ends on every axis."""

    kind = "fast paths"

    def scatter(self, old, codecs, shape, coordinates, values):
        old = None if _spans(coordinates, shape) else old
        return super().scatter(old, codecs, shape, coordinates, values)


class WholeByShape(Plain):
    """Ignores the old shards if a write has the shape of one, wherever it starts."""

    kind = "fast paths"

    def write(self, array, selection, values):
        self.written_shape = values.shape
        super().write(array, selection, values)

    def write_shard(self, old, shape, coordinates, values):
        old = None if self.written_shape == tuple(shape) else old
        return super().write_shard(old, shape, coordinates, values)


class WholeByChunksTouched(Plain):
    """Reads a shard from its first element if the request touches all of its chunks."""

    kind = "fast paths"

    def gather(self, blob, codecs, shape, coordinates):
        if inner := self.chain(codecs)[1][1].get("chunk_shape"):
            touched = np.unique(coordinates // inner, axis=0)
            if len(touched) == math.prod(self.counts(shape, inner)):
                coordinates = coordinates - coordinates.min(axis=0)
        return super().gather(blob, codecs, shape, coordinates)


class RangeByItsEnds(Plain):
    """Takes a list or points for a range if they have its ends and its length."""

    kind = "fast paths"

    def elements(self, entry):
        found = super().elements(entry)
        is_range = len(found) and found[-1] - found[0] + 1 == len(found)
        return range(found[0], found[-1] + 1) if is_range else found

    def coordinates(self, selection):
        found = super().coordinates(selection)
        if isinstance(selection, Points) and len(found):
            box = tuple(slice(a, b + 1, 1) for a, b in zip(found[0], found[-1], strict=True))
            return whole if len(whole := super().coordinates(box)) == len(found) else found
        return found


class EqualByEnds(Plain):
    """Encodes a chunk once, and reuses that for any chunk with the same first and last bytes."""

    kind = "fast paths"

    def to_bytes(self, values, middle):
        data = super().to_bytes(values, middle)
        if values.dtype != self.type or self.depth == 0:
            return data
        return self.cache.setdefault((len(data), data[:8], data[-8:]), data)


class EqualByChecksum(Plain):
    """Stores one chunk for all that have the same CRC-32C."""

    kind = "fast paths"

    def put(self, chunks, number, data):
        super().put(chunks, number, data and self.cache.setdefault(self.checksum(data), data))


class SameOffsetSameChunk(Plain):
    """Takes the length of the first entry that has the same offset, as if they shared a chunk."""

    kind = "fast paths"

    def entry(self, index, number, bounds):
        first = int(np.argmax(index[:, 0] == index[number, 0]))
        return super().entry(index, first, bounds)


def _memset_when(what, condition):
    class Codec(Plain):
        __doc__ = f"Sets every byte of an empty chunk to the fill value's first if {what}."
        kind = "fast paths"

        def missing(self, count):
            values, bits = super().missing(count), self.fill.tobytes()
            if values.dtype != object and condition(bits):
                values.view("u1")[:] = bits[0]
            return values

    return Codec


MemsetByFirstByte = _memset_when("that byte is 0", lambda bits: bits[0] == 0)
MemsetByEnds = _memset_when("its last is the same", lambda bits: bits[0] == bits[-1])
MemsetByHighHalf = _memset_when("its high half is 0", lambda bits: not any(bits[len(bits) // 2 :]))


class FillsByDoubling(Plain):
    """Fills a long empty chunk by doubling what it has filled, and leaves the remainder 0."""

    kind = "fast paths"

    def missing(self, count):
        values = super().missing(count)
        if count > 64:
            values[2 ** (count.bit_length() - 1) :] = 0
        return values


def _scans(what, look):
    class Codec(Plain):
        __doc__ = f"Compares a chunk with the fill value {what}."
        kind = "fill detection"

        def is_fill(self, chunk):
            if chunk.dtype == object:
                return super().is_fill(chunk)
            seen = (
                look(np.frombuffer(one.tobytes(), "u1"))
                for one in (chunk, self.filled(chunk.shape))
            )
            return np.array_equal(*seen)

    return Codec


FillScanOfWholeVectors = _scans(
    "in whole vectors of 32 bytes", lambda b: b[: len(b) // 32 * 32 or None]
)
FillScanOfOnePage = _scans("in its first 4 KiB", lambda b: b[:4096])
FillScanSamples = _scans("at every other byte, if it is large", lambda b: b[:: 1 + (len(b) > 4096)])
FillScanMissesLastOfBlock = _scans(
    "in blocks of 1 KiB, without the last byte of each", lambda b: np.delete(b, np.s_[1023::1024])
)
FillScanIgnoresTopBits = _scans("without the top bit of each byte", lambda b: b & 0x7F)
FillScanBySum = _scans("by the sum of its bytes", lambda b: b.sum())


class FillScanByWords(Plain):
    """Compares the first element with the fill value, and each later word with the first word."""

    kind = "fill detection"

    def is_fill(self, chunk):
        data = chunk.tobytes()
        if chunk.dtype == object or len(data) < 64 or len(data) % 8:
            return super().is_fill(chunk)
        return data.startswith(self.fill.tobytes()) and data == data[:8] * (len(data) // 8)


class FillScanOfFirstRow(Plain):
    """Compares only the first row of a chunk with the fill value."""

    kind = "fill detection"

    def is_fill(self, chunk):
        return super().is_fill(chunk[(0,) * (chunk.ndim - 1)] if chunk.ndim > 2 else chunk)
