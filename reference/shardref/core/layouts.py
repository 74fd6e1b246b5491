"""A writer's free choices: where in a shard the chunks go, and what lies between them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from shardref.core.chain import Bytes
from shardref.core.codecs.index import Entry
from shardref.core.documents import Shape
from shardref.core.errors import RequestError, brief
from shardref.core.grids import Position
from shardref.core.orders import ORDERS, in_order

_UNUSED = b"\xa5"  # Neither zero nor an empty marker, so a reader that strays here shows it.


@dataclass(frozen=True)
class Layout:
    """How to arrange a shard. Every choice decodes to the same values."""

    order: str = "morton"
    seed: int = 0
    """Picks the shuffle of the `unordered` order."""
    gaps: tuple[int, int, int] = (0, 0, 0)
    """Unused bytes before the first chunk, between chunks, and after the last."""
    append_only: bool = False
    """Leave what an append leaves: superseded chunks and a stale index [sharding.append-only]."""
    share_bytes: bool = False
    """Store equal chunks once, and point all their entries there."""
    store_fill: bool = False
    """Store chunks and shards even if they hold only the fill value."""
    inner: "Layout | None" = None
    """The layout of nested shards, if it is not this one."""

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise RequestError(f"no write order {brief(self.order)}; choose from {ORDERS}")
        if len(self.gaps) != 3 or min(self.gaps) < 0:
            raise RequestError(f"gaps must be three byte counts, not {brief(self.gaps)}")


COMPACT = Layout()


def lay_out(
    chunks: Mapping[Position, Bytes],
    counts: Shape,
    first_offset: int,
    layout: Layout,
    encode_index: Callable[[Mapping[Position, Entry]], Bytes],
) -> tuple[list[Bytes], dict[Position, Entry]]:
    """The pieces of a shard's data section, which starts at `first_offset`, and their entries."""
    pieces: list[Bytes] = []
    entries: dict[Position, Entry] = {}
    shared: dict[bytes, Entry] = {}
    offset = first_offset
    before, between, after = layout.gaps

    def append(piece: Bytes) -> Entry:
        nonlocal offset
        pieces.append(piece)
        offset += len(piece)
        return Entry(offset - len(piece), len(piece))

    def store(chunk: Bytes) -> Entry:
        if layout.share_bytes and bytes(chunk) in shared:
            return shared[bytes(chunk)]
        if between and entries:
            append(_UNUSED * between)
        entry = append(chunk)
        if layout.share_bytes:
            shared[bytes(chunk)] = entry
        return entry

    append(_UNUSED * before)
    positions = in_order(chunks, counts, layout.order, layout.seed)
    superseded = positions[::2] if layout.append_only else []
    outdated = {
        position: bytes(byte ^ 0x55 for byte in chunks[position]) for position in superseded
    }
    for position in positions:
        entries[position] = store(outdated.get(position, chunks[position]))
    if superseded and first_offset == 0:  # An index at the start is overwritten, not left behind.
        append(encode_index(entries))
    for position in superseded:
        entries[position] = store(chunks[position])
    append(_UNUSED * after)
    return pieces, entries
