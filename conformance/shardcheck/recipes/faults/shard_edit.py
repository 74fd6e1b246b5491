"""Taking a stored shard apart and putting it together again, at any level of nesting."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from shardcheck.audit.places import shard_at
from shardcheck.cases.runs import Run, SparseFile
from shardcheck.errors import ShardcheckError
from shardcheck.recipes.recipe import Edit, Files
from shardref import Layout, Metadata
from shardref.access.layouts import layout_of
from shardref.core.chain import Chain
from shardref.core.codecs.index import Index
from shardref.core.codecs.sharding import Sharding
from shardref.core.data_types import Bytes
from shardref.core.grids import Position
from shardref.core.representation import Representation


class InapplicableError(ShardcheckError):
    """This store has nothing that the edit could change, or nobody could detect the change."""


@dataclass(frozen=True)
class Shard:
    """The bytes of a valid shard, with all that is needed to alter them."""

    data: bytes
    sharding: Sharding
    representation: Representation
    aim: Position | None = None
    """The inner chunk to change, if the choice is not left to `target_chunk`."""

    @classmethod
    def unwrapped(cls, data: Bytes, chain: Chain, chunk: Representation) -> "Shard":
        """The shard in an encoded chunk, with any codecs after the sharding codec undone."""
        if not isinstance(chain.array_to_bytes, Sharding):
            raise InapplicableError("the shards are not nested that deeply")
        return cls(bytes(chain.unwrap(data, chunk)), chain.array_to_bytes, chain.received(chunk))

    @property
    def layout(self) -> Layout:
        """How its chunks were arranged."""
        return layout_of(self.sharding)

    @property
    def sections(self) -> tuple[range, range]:
        """The index, and the rest."""
        return self.sharding.sections(self.representation.shape, len(self.data))

    def index(self) -> Index:
        """A copy of the decoded index."""
        index = self.sharding.read_index(self.data, self.representation.shape, len(self.data))
        return index.array.copy()

    def encode_index(self, index: Index) -> bytes:
        """Any index, with a right checksum."""
        return bytes(self.sharding.encode_index(index))

    def with_index(self, index: Index) -> bytes:
        """The shard with another index."""
        section = self.sections[0]
        return self.data[: section.start] + self.encode_index(index) + self.data[section.stop :]

    def chunks(self) -> dict[Position, Bytes]:
        """The encoded inner chunks."""
        return self.sharding.split(self.data, self.representation.shape)

    def with_chunks(self, chunks: dict[Position, Bytes]) -> bytes:
        """A sound shard around other encoded chunks."""
        return bytes(self.sharding.join(chunks, self.representation.shape))

    def target_chunk(self) -> Position:
        """A stored chunk that a whole read needs. Stored fill may lie beyond the array's edge."""
        positions = list(self.chunks())
        if not positions:
            raise InapplicableError("the shard holds no chunk")
        if self.aim is not None and self.aim not in positions:
            raise InapplicableError(f"the inner chunk {list(self.aim)} is not stored")
        if self.aim is not None:
            return self.aim
        return positions[0 if self.layout.store_fill else len(positions) // 2]

    def inner(self, position: Position) -> Representation:
        """The decoded representation of an inner chunk."""
        grid = self.sharding.inner_grid(self.representation.shape)
        return self.representation.with_shape(grid.chunk_shape(position))


def on_shard(
    change: Callable[[Shard], bytes],
    depth: int = 0,
    key: str | None = None,
    chunk: tuple[Position, ...] = (),
) -> Edit:
    """An edit of one shard, by default the first, or of a shard `depth` levels inside it.

    `chunk` names the inner chunk to aim at on each level, from the outermost.
    """

    def changed(data: Bytes, chain: Chain, like: Representation, level: int) -> bytes:
        shard = Shard.unwrapped(data, chain, like)
        shard = replace(shard, aim=chunk[level] if level < len(chunk) else None)
        if level == depth:
            return bytes(chain.wrap(change(shard)))
        chunks, target = shard.chunks(), shard.target_chunk()
        inner = changed(chunks[target], shard.sharding.codecs, shard.inner(target), level + 1)
        return bytes(chain.wrap(shard.with_chunks({**chunks, target: inner})))

    def edit(files: Files, metadata: Metadata) -> None:
        chosen = key or next(iter(shard_keys(files)), "")
        position, data = shard_at(metadata, chosen), files.get(chosen)
        if position is None or not isinstance(data, bytes):
            raise InapplicableError(
                f"the shard {key} is not stored" if key else "no shard is stored"
            )
        files[chosen] = changed(data, metadata.codecs, metadata.chunk(position), 0)

    return edit


def shard_keys(files: Files) -> list[str]:
    """The keys of the stored shards, in the order in which they were written."""
    return [key for key in files if key != "zarr.json"]


def spread(*offsets: int) -> Edit:
    """Move the chunks of a vector's one shard to these offsets, in a sparse file."""

    def edit(files: Files, metadata: Metadata) -> None:
        data, codec = files.get("c/0"), metadata.codecs.array_to_bytes
        if not isinstance(data, bytes) or not isinstance(codec, Sharding):
            raise InapplicableError("the first shard of a vector is not stored")
        shard = Shard(data, codec, metadata.chunk((0,)))
        index, chunks = shard.index(), shard.chunks().values()
        if not len(index) == len(chunks) <= len(offsets):
            raise InapplicableError("the shard has empty chunks, or more chunks than offsets")
        index[:, 0] = offsets[: len(index)]
        runs = [Run(offset, bytes(chunk)) for offset, chunk in zip(offsets, chunks, strict=False)]
        end, encoded = int(index.sum(axis=1).max()), shard.encode_index(index)
        at_start = codec.index_location == "start"
        runs.append(Run(0 if at_start else end, encoded))
        files["c/0"] = SparseFile(end if at_start else end + len(encoded), tuple(runs))

    return edit
