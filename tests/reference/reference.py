"""A slow second implementation of Bloomline, written from docs/spec.md alone.

It shares no code with the library, so where the two agree the page is enough to go by.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import astuple, dataclass

import xxhash
from reference_keys import (
    GOLDEN_RATIO,
    MASK,
    ColumnType,
    Family,
    Key,
    KindError,
    Option,
    Trait,
    hash_key,
    mix,
)

WORDS_PER_LINE = 8
LINE_BYTES = 64
HEADER_BYTES = 64
SIGNATURE = b"\x89BLOOM\r\n"
VERSION = 2
FILTER_CONTENT = 1
CHECKED_HEADER = struct.Struct("<8sIBBBBQI4sQdQ")  # All of the header but its own checksum.
COLUMN_TYPE = struct.Struct("<BBH")

# What each key kind of version 1 stands for.
VERSION_1_KINDS = [
    [],
    [ColumnType(Family.BYTES)],
    [ColumnType(Family.NUMBERS, Trait.INTEGERS | Trait.FLOATS)],
    [ColumnType(Family.NUMBERS, Trait.FLOATS)],
    [ColumnType(Family.NUMBERS, Trait.FLOATS | Trait.LARGE_FLOATS)],
]


class FormatError(ValueError):
    """These bytes are not a filter that this reader can use."""


@dataclass(frozen=True)
class Shape:
    """The three numbers that decide where a key's bits go."""

    line_count: int
    lines_per_key: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if not (1 <= self.line_count < 2**32 and 1 <= self.lines_per_key <= 4):
            raise ValueError(f"out of range: {self}")
        if not 0 <= self.seed <= MASK:
            raise ValueError(f"out of range: {self}")

    def probes(self, key_hash: int) -> Iterator[tuple[int, list[int]]]:
        """For each line of a hash: the line's index, and the hash's bit in each of its words."""
        for n in range(self.lines_per_key):
            h = key_hash if n == 0 else mix((key_hash + n * GOLDEN_RATIO) & MASK)
            pattern = (h & 0xFFFFFFFF) * 0xFF51AFD7
            bits = [(pattern >> (8 * w)) & 63 for w in range(WORDS_PER_LINE)]
            yield (h * self.line_count) >> 64, bits


@dataclass
class Filter:
    """A filter. Make one with `empty` or `from_bytes`."""

    shape: Shape
    capacity: int
    error_rate: float
    options: Option
    columns: list[ColumnType]
    words: list[int]

    @staticmethod
    def empty(shape: Shape, capacity: int, error_rate: float, options: Option) -> Filter:
        """A filter with all bits clear. Capacity and error rate are only recorded."""
        words = [0] * (WORDS_PER_LINE * shape.line_count)
        return Filter(shape, capacity, error_rate, options, [], words)

    def add(self, key: Key) -> None:
        """Sets the bits of a key. A null is skipped."""
        if not is_null(key):
            self.columns = self._columns_with(key)
            for index, mask in self._masks(key):
                self.words[index] |= mask

    def __contains__(self, key: Key) -> bool:
        if is_null(key):
            return False
        self._columns_with(key)  # A query is refused where an add would be.
        return all(self.words[index] & mask for index, mask in self._masks(key))

    def _columns_with(self, key: Key) -> list[ColumnType]:
        given = [ColumnType.of(part) for part in parts_of(key)]
        if self.columns and len(self.columns) != len(given):
            raise KindError("another number of columns")
        return list(map(ColumnType.joined, self.columns, given)) or given

    def _masks(self, key: Key) -> list[tuple[int, int]]:
        """The bits of a key, each as an index into `words` and a mask."""
        return [
            (WORDS_PER_LINE * line + word, 1 << bit)
            for line, bits in self.shape.probes(hash_key(key, self.shape.seed, self.options))
            for word, bit in enumerate(bits)
        ]

    def to_bytes(self) -> bytes:
        """The filter as a file."""
        types = b"".join(COLUMN_TYPE.pack(*astuple(column)) for column in self.columns)
        is_compound = len(self.columns) > 1
        rest = types + bytes(-len(types) % 64) if is_compound else b""
        rest += struct.pack(f"<{len(self.words)}Q", *self.words)
        header = CHECKED_HEADER.pack(
            SIGNATURE,
            VERSION,
            FILTER_CONTENT,
            self.shape.lines_per_key,
            self.options,
            len(self.columns),
            self.shape.seed,
            self.shape.line_count,
            b"" if is_compound else types,
            self.capacity,
            self.error_rate,
            xxhash.xxh3_64_intdigest(rest),
        )
        return header + struct.pack("<Q", xxhash.xxh3_64_intdigest(header)) + rest

    @staticmethod
    def from_bytes(data: bytes) -> Filter:
        """Reads a file of version 1 or 2. Raises FormatError."""
        if not data.startswith(SIGNATURE):
            raise FormatError("wrong signature")
        header, rest = data[: CHECKED_HEADER.size], data[HEADER_BYTES:]
        header_checksum = data[CHECKED_HEADER.size : HEADER_BYTES]
        if header_checksum != struct.pack("<Q", xxhash.xxh3_64_intdigest(header)):
            raise FormatError("wrong header checksum")
        _, version, content, lines_per_key, options, count, *fields = CHECKED_HEADER.unpack(header)
        seed, line_count, only_type, capacity, error_rate, checksum = fields
        if checksum != xxhash.xxh3_64_intdigest(rest):
            raise FormatError("wrong checksum of the rest")
        if version == 1:
            kind, lines_per_key = struct.unpack_from("<HH", header, 12)
            columns, options, lines = VERSION_1_KINDS[kind], 0, rest
        elif (version, content) == (VERSION, FILTER_CONTENT):
            listed = -(-count // 16) * 64 if count > 1 else 0
            types, lines = rest[:listed] or only_type, rest[listed:]
            columns = [ColumnType(*fields) for fields in COLUMN_TYPE.iter_unpack(types)][:count]
        else:
            raise FormatError("no filter of a known version")
        if len(lines) != LINE_BYTES * line_count:
            raise FormatError("wrong size")
        words = [word for (word,) in struct.iter_unpack("<Q", lines)]
        shape = Shape(line_count, lines_per_key, seed)
        return Filter(shape, capacity, error_rate, Option(options), columns, words)


def parts_of(key: Key) -> tuple[Key, ...]:
    return key if isinstance(key, tuple) else (key,)


def is_null(key: Key) -> bool:
    return all(part is None for part in parts_of(key))
