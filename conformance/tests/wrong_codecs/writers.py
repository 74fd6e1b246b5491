"""Wrong writers. They read rightly, and many would pass a round trip through themselves."""

import contextlib
import json
import zlib
from pathlib import Path

import numpy as np

from wrong_codecs.plain import EMPTY, Plain, need, zlib_checksum


class WritesIndexAtEnd(Plain):
    """Ignores index_location when it writes."""

    kind = "index location"

    def assemble(self, old, chunks, configuration, counts):
        return super().assemble(old, chunks, {**configuration, "index_location": "end"}, counts)


class WritesOffsetsAfterIndex(Plain):
    """Does not shift offsets past an index at the start."""

    kind = "offset base"

    def dump_index(self, index, first, configuration, counts):
        index[index[:, 0] != EMPTY, 0] -= np.uint64(first)
        return super().dump_index(index, first, configuration, counts)


class ShiftsMarkers(Plain):
    """Adds the index's size to every offset, markers included."""

    kind = "empty marker"

    def dump_index(self, index, first, configuration, counts):
        index[index[:, 0] == EMPTY, 0] += np.uint64(first)
        return super().dump_index(index, first, configuration, counts)


class WritesZerosForEmpty(Plain):
    """Starts from a zeroed index."""

    kind = "empty marker"

    def dump_index(self, index, first, configuration, counts):
        index[index == EMPTY] = 0
        return super().dump_index(index, first, configuration, counts)


class WritesHalfMarkers(Plain):
    """Marks the offset, and gives a length of zero."""

    kind = "empty marker"

    def dump_index(self, index, first, configuration, counts):
        index[index[:, 0] == EMPTY, 1] = 0
        return super().dump_index(index, first, configuration, counts)


class WritesZlibChecksum(Plain):
    """Writes CRC-32, and checks nothing."""

    kind = "checksum"

    def checksum(self, data):
        return zlib_checksum(data) if self.is_writing else super().checksum(data)

    def verify(self, data):
        if not self.is_writing:
            super().verify(data)


class KeepsOldChecksum(Plain):
    """Patches the index, and not its checksum."""

    kind = "checksum"

    def assemble(self, old, chunks, configuration, counts):
        data = super().assemble(old, chunks, configuration, counts)
        is_patched = old and self.index_chain(configuration)[2] and not self.at_start(configuration)
        return data[:-4] + old.read()[-4:] if is_patched else data


class AlwaysWritesChecksum(Plain):
    """Writes the recommended index codecs, whatever the metadata says."""

    kind = "index size"

    def dump_index(self, index, first, configuration, counts):
        data = super().dump_index(index, first, configuration, counts)
        return data if self.index_chain(configuration)[2] else data + self.checksum(data)


class EntriesInWriteOrder(Plain):
    """Lists entries as it wrote the chunks."""

    kind = "index linearised wrongly"

    def dump_index(self, index, first, configuration, counts):
        return super().dump_index(index[np.argsort(index[:, 0])], first, configuration, counts)


class ClosesEdgeShardWithoutIndex(Plain):
    """Writes the index once a shard is full, which an edge shard never is."""

    kind = "last shard"

    def dump_index(self, index, first, configuration, counts):
        return (
            b""
            if index[-1, 0] == EMPTY
            else super().dump_index(index, first, configuration, counts)
        )


class MortonWalkEndsEarly(Plain):
    """Visits as many codes as there are chunks, so it misses the last on odd grids."""

    kind = "traversal"

    def put(self, chunks, number, data):
        if not (self.is_odd and number == self.last):
            super().put(chunks, number, data)

    def number(self, cell, counts):
        self.last, self.is_odd = (
            np.prod(counts) - 1,
            len(counts) > 1 and any(n & (n - 1) for n in counts),
        )
        return super().number(cell, counts)


class DropsEqualToFill(Plain):
    """Compares with ==, so -0.0 is 0.0."""

    kind = "fill by value"

    def is_fill(self, chunk):
        with np.errstate(invalid="ignore"):
            return bool(np.all(chunk == self.fill)) or super().is_fill(chunk)


class DropsAnyNan(Plain):
    """Takes every NaN for a NaN fill value."""

    kind = "fill by value"

    def is_fill(self, chunk):
        is_nan = chunk.dtype.kind in "fc" and np.isnan(self.fill) and np.isnan(chunk).all()
        return is_nan or super().is_fill(chunk)


class DropsZeros(Plain):
    """Takes zeros for the fill value."""

    kind = "fill by value"

    def is_fill(self, chunk):
        return not any(chunk.tobytes()) or super().is_fill(chunk)


class DropsCloseToFill(Plain):
    """Compares with a tolerance."""

    kind = "fill by value"

    def is_fill(self, chunk):
        with np.errstate(all="ignore"):
            is_close = chunk.dtype.kind in "fc" and np.allclose(chunk, self.fill)
        return is_close or super().is_fill(chunk)


class DropsByFirstElement(Plain):
    """Looks no further than the first element."""

    kind = "fill by value"

    def is_fill(self, chunk):
        return super().is_fill(chunk.reshape(-1)[:1])


class DropsByLastElement(Plain):
    """Lets the last element decide."""

    kind = "fill by value"

    def is_fill(self, chunk):
        return super().is_fill(chunk.reshape(-1)[-1:])


class NewChunksStartAsZero(Plain):
    """Does not fill the rest of a chunk that it writes in part."""

    kind = "absent data"

    def old_values(self, old, middle, after, shape):
        is_zeroed = old is None and self.type.kind != "O"
        return (
            np.zeros(shape, self.type)
            if is_zeroed
            else super().old_values(old, middle, after, shape)
        )


class UpdateDropsOtherChunks(Plain):
    """Writes a shard of the touched chunks alone."""

    kind = "an update loses data"

    def old_chunks(self, old, configuration, counts):
        self.touched = set()
        return super().old_chunks(old, configuration, counts)

    def put(self, chunks, number, data):
        self.touched.add(number)
        super().put(chunks, number, data)

    def assemble(self, old, chunks, configuration, counts):
        return super().assemble(
            old, {n: chunks[n] for n in chunks if n in self.touched}, configuration, counts
        )


class UpdateDropsRestOfChunk(Plain):
    """Does not read a chunk before it writes part of it."""

    kind = "an update loses data"

    def old_values(self, old, middle, after, shape):
        return super().old_values(None, middle, after, shape)


class UpdateDropsInnerShard(Plain):
    """Starts each nested shard afresh."""

    kind = "an update loses data"

    def old_chunks(self, old, configuration, counts):
        return super().old_chunks(None if self.depth else old, configuration, counts)


class FillLeavesOldChunk(Plain):
    """Skips a chunk of fill, so the old one stays."""

    kind = "an update loses data"

    def put(self, chunks, number, data):
        if data is not None:
            super().put(chunks, number, data)


class FillLeavesOldShard(Plain):
    """Skips a shard of fill, so the old one stays."""

    kind = "an update loses data"

    def store(self, location, key, data):
        if data is not None:
            super().store(location, key, data)


class DoesNotTruncate(Plain):
    """Overwrites a file, and leaves the tail of a longer one."""

    kind = "an update loses data"

    def store(self, location, key, data):
        path = Path(location, key)
        tail = path.read_bytes()[len(data) :] if data and path.exists() else b""
        super().store(location, key, data and data + tail)


class OverwritesSharedBytes(Plain):
    """Replaces a chunk of the same size in place, whoever else points there."""

    kind = "an update loses data"

    def assemble(self, old, chunks, configuration, counts):
        before = self.old_chunks(old, configuration, counts)
        if {n: len(c) for n, c in before.items()} != {n: len(c) for n, c in chunks.items()}:
            return super().assemble(old, chunks, configuration, counts)
        index, data = self.load_index(old, configuration, counts)[0], bytearray(old.read())
        for number in (n for n in chunks if chunks[n] != before[n]):
            data[int(index[number, 0]) : int(index[number].sum())] = chunks[number]
        return bytes(data)


class GrowsIntoNeighbour(Plain):
    """Replaces a chunk in place even when it has grown."""

    kind = "an update loses data"

    def assemble(self, old, chunks, configuration, counts):
        before = self.old_chunks(old, configuration, counts)
        if set(before) != set(chunks) or not self.at_start(configuration):
            return super().assemble(old, chunks, configuration, counts)
        (index, (first, _)), data = (
            self.load_index(old, configuration, counts),
            bytearray(old.read()),
        )
        for number in (n for n in chunks if chunks[n] != before[n]):
            index[number, 1] = len(chunks[number])
            data[int(index[number, 0]) : int(index[number].sum())] = chunks[number]
        return self.dump_index(index, first, configuration, counts) + bytes(data[first:])


class UpdateAssumesOwnOrder(Plain):
    """Takes the old chunks to lie in the order of their numbers."""

    kind = "an update loses data"

    def old_chunks(self, old, configuration, counts):
        chunks = super().old_chunks(old, configuration, counts)
        if not chunks:
            return chunks
        index = self.load_index(old, configuration, counts)[0]
        return dict(
            zip(chunks, (chunks[n] for n in sorted(chunks, key=lambda n: index[n, 0])), strict=True)
        )


class UpdateDiscardsDamagedShard(Plain):
    """Starts afresh when the old index cannot be read."""

    kind = "damage taken as absent"

    def old_chunks(self, old, configuration, counts):
        with contextlib.suppress(ValueError):
            return super().old_chunks(old, configuration, counts)
        return {}


class DeletesBeforeFailing(Plain):
    """Removes the old shard before it knows that it can write the new one."""

    kind = "damage taken as absent"

    def write(self, array, selection, values):
        try:
            super().write(array, selection, values)
        except ValueError:
            self.store(array.location, self.key([0] * len(self.document["shape"])), None)
            raise


class WritesListsSorted(Plain):
    """Sorts a list, and not the values with it."""

    kind = "selection"

    def elements(self, entry):
        return (
            sorted(entry)
            if isinstance(entry, list) and self.is_sorting
            else super().elements(entry)
        )

    def write(self, array, selection, values):
        self.is_sorting = True
        super().write(array, selection, values)

    def read(self, array, selection):
        self.is_sorting = False
        return super().read(array, selection)


class EmptyWriteTouchesFirst(Plain):
    """Does not notice that there is nothing to write."""

    kind = "selection"

    def write(self, array, selection, values):
        if not values.size:
            selection, values = (0,) * len(self.document["shape"]), np.zeros(1, self.type)
        super().write(array, selection, values)


class WritesZlibForGzip(Plain):
    """Writes a zlib stream, and reads either kind."""

    kind = "inner chain"

    def wrap(self, data, after):
        for codec in after:
            data = zlib.compress(data) if codec[0] == "gzip" else super().wrap(data, [codec])
        return data

    def inflate(self, name, data):
        return (
            zlib.decompress(data)
            if name == "gzip" and data[:1] == b"x"
            else super().inflate(name, data)
        )


class WritesLittleEndian(Plain):
    """Ignores the byte order when it writes."""

    kind = "inner chain"

    def to_bytes(self, values, middle):
        return super().to_bytes(values, (middle[0], {}))


class BufferTooSmall(Plain):
    """Expects a large chunk never to grow under compression."""

    kind = "size limits"

    def wrap(self, data, after):
        wrapped = super().wrap(data, after)
        need(len(data) < 1024 or len(wrapped) <= len(data) + 4 * len(after), "the buffer is full")
        return wrapped


class RecordsItsChoices(Plain):
    """Rewrites zarr.json with its write order in it."""

    kind = "keys and metadata"

    def store(self, location, key, data):
        super().store(location, key, data)
        document = json.loads(json.dumps(self.document))
        self.chain(document["codecs"])[1][1]["write_order"] = "morton"
        Path(location, "zarr.json").write_text(json.dumps(document))


class ResetsFillValue(Plain):
    """Saves its metadata again, with a default in it."""

    kind = "keys and metadata"

    def store(self, location, key, data):
        super().store(location, key, data)
        if self.type.kind in "iu":
            Path(location, "zarr.json").write_text(json.dumps({**self.document, "fill_value": 0}))


class WritesShardPastEdge(Plain):
    """Rounds the number of shards up once too often."""

    kind = "keys and metadata"

    def store(self, location, key, data):
        super().store(location, key, data)
        if key[-1].isdigit() and self.document["shape"]:
            super().store(location, key + "99", data)


class UpdateStopsAtEmptyEntry(Plain):
    """An update copies the old chunks only up to the first empty entry."""

    kind = "an update loses data"

    def old_chunks(self, old, configuration, counts):
        chunks = super().old_chunks(old, configuration, counts)
        gap = next(number for number in range(len(chunks) + 1) if number not in chunks)
        return {number: data for number, data in chunks.items() if number < gap}
