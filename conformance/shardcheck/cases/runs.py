"""Large files, described by a rule: zeros, but for some runs of bytes that repeat or count."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

_PIECE_BYTES = 2**20
_SHORTEST_RUN = 128
_MOST_SPELT_OUT = 4096
"""A file with more bytes than this outside its repeating runs is better kept as a file."""


@dataclass(frozen=True)
class Run:
    """Bytes at an offset, `repeat` times over."""

    offset: int
    data: bytes
    repeat: int = 1
    step: bytes = b""
    """Added to `data` after each repetition. Both are then little-endian uint64s, which wrap."""

    def __post_init__(self) -> None:
        if self.step and (len(self.step) != len(self.data) or len(self.step) % 8):
            raise ValueError("a run's step has to be as long as its bytes, and a multiple of 8")

    @property
    def stop(self) -> int:
        """The offset of the first byte after it."""
        return self.offset + len(self.data) * self.repeat

    def read(self, start: int, stop: int) -> bytes:
        """Its bytes between two offsets in the file, which both lie within it."""
        first, skipped = divmod(start - self.offset, len(self.data))
        count = -(-(skipped + stop - start) // len(self.data))
        if not self.step:
            return (self.data * count)[skipped : skipped + stop - start]
        words = np.outer(_words(self.step), np.arange(first, first + count, dtype="<u8")).T
        words += _words(self.data)
        return words.tobytes()[skipped : skipped + stop - start]


@dataclass(frozen=True)
class SparseFile:
    """A file too big to commit: zeros, but for its runs."""

    size: int
    runs: tuple[Run, ...]

    def pieces(self, start: int, stop: int) -> Iterator[tuple[int, bytes]]:
        """What the runs hold between two offsets, in pieces of bounded size with their offsets."""
        for run in self.runs:
            last = min(run.stop, stop)
            for offset in range(max(run.offset, start), last, _PIECE_BYTES):
                yield offset, run.read(offset, min(offset + _PIECE_BYTES, last))

    def read(self, start: int, stop: int) -> bytes:
        """The bytes between two offsets."""
        data = io.BytesIO()  # Unlike a bytearray, it becomes bytes without a copy.
        for offset, piece in self.pieces(start, stop):
            data.seek(offset - start)
            data.write(piece)
        data.write(bytes(stop - start - data.seek(0, io.SEEK_END)))
        return data.getvalue()


@lru_cache(maxsize=2)  # Judging one request looks at its values several times.
def content(file: SparseFile) -> bytes:
    """All the bytes of a file that fits in memory."""
    return file.read(0, file.size)


def described(data: bytes) -> bytes | SparseFile:
    """The same bytes as runs, if that description is short."""
    runs: list[Run] = []
    spelt_from = offset = spelt = 0
    while offset < len(data):
        if run := _run_at(data, offset, 8) or _run_at(data, offset, 16):
            runs += [Run(spelt_from, data[spelt_from:offset]), run]
            spelt_from = offset = run.stop
        elif (spelt := spelt + 1) > _MOST_SPELT_OUT:
            return data
        else:
            offset += 1
    runs.append(Run(spelt_from, data[spelt_from:]))
    return SparseFile(len(data), tuple(run for run in runs if any(run.data + run.step)))


def _run_at(data: bytes, offset: int, width: int) -> Run | None:
    """The longest run of units of this width that starts at an offset, unless it is short."""
    most, count = (len(data) - offset) // width, _SHORTEST_RUN // width
    if most < count:
        return None
    units = np.frombuffer(data, "<u8", most * width // 8, offset).reshape(most, -1)
    step, repeat = units[1] - units[0], 1
    while repeat < most:
        breaks = np.flatnonzero(np.diff(units[repeat - 1 : repeat + count], axis=0) != step)
        if breaks.size:
            repeat += int(breaks[0]) // len(step)
            break
        repeat, count = min(repeat + count, most), min(4 * count, _PIECE_BYTES // width)
    run = Run(offset, units[0].tobytes(), repeat)
    if repeat * width < _SHORTEST_RUN:
        return None
    return replace(run, step=step.tobytes()) if step.any() else run


def _words(data: bytes) -> np.ndarray[tuple[int, ...], np.dtype[np.uint64]]:
    return np.frombuffer(data, "<u8")
