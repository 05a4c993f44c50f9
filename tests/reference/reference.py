"""A slow second implementation of Bloomline, written from docs/spec.md alone.

It shares no code with the library, so where the two agree the page is enough to go by.
"""

from __future__ import annotations

import enum
import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass

import xxhash

Key = bytes | str | int | float

MASK = 2**64 - 1
GOLDEN_RATIO = 0x9E3779B97F4A7C15
FLOAT_TAG = 0xA0761D6478BD642F
QUIET_NAN = 0x7FF8000000000000

WORDS_PER_LINE = 8
LINE_BYTES = 64
HEADER_BYTES = 64
SIGNATURE = b"\x89BLOOM\r\n"
VERSION = 1
CHECKED_HEADER = struct.Struct("<8sIHHQQQdQ")  # All of the header but its own checksum.


class KindError(TypeError):
    """A filter refuses this kind of key."""


class FormatError(ValueError):
    """These bytes are not a filter that this reader can use."""


def mix(x: int) -> int:
    """The 64-bit finaliser of MurmurHash3."""
    x = (x ^ (x >> 33)) * 0xFF51AFD7ED558CCD & MASK
    x = (x ^ (x >> 33)) * 0xC4CEB9FE1A85EC53 & MASK
    return x ^ (x >> 33)


def canonical(number: float) -> int:
    """The 64 bits that stand for a number's value, whatever its type."""
    is_whole = isinstance(number, int) or number.is_integer()
    if is_whole and -(2**63) <= number <= MASK:
        return int(number) & MASK
    if isinstance(number, int):
        raise OverflowError(f"{number} is not a key: integers go from -2^63 to 2^64 - 1")
    if math.isnan(number):
        return QUIET_NAN ^ FLOAT_TAG
    return int.from_bytes(struct.pack("<d", number), "little") ^ FLOAT_TAG


def hash_key(key: Key, seed: int) -> int:
    """The 64-bit hash of a key."""
    if isinstance(key, str):
        key = key.encode()
    if isinstance(key, bytes):
        return xxhash.xxh3_64_intdigest(key, seed)
    return mix((canonical(key) + (seed + 1) * GOLDEN_RATIO) & MASK)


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


class Kind(enum.IntEnum):
    """What a filter holds."""

    NONE = 0
    BYTES = 1
    INTEGERS = 2
    FLOATS = 3
    LARGE_FLOATS = 4

    @staticmethod
    def of(key: Key) -> Kind:
        """The kind of a filter that holds only this key."""
        if isinstance(key, bytes | str):
            return Kind.BYTES
        if isinstance(key, int):
            return Kind.INTEGERS
        return Kind.LARGE_FLOATS if 2**53 <= abs(key) <= 2**64 else Kind.FLOATS

    def joined(self, other: Kind) -> Kind:
        """The kind of a filter that holds both kinds. Raises KindError if one refuses the other."""
        kinds = {self, other} - {Kind.NONE}
        if len(kinds) < 2:
            return max(self, other)
        if kinds == {Kind.FLOATS, Kind.INTEGERS}:
            return Kind.INTEGERS
        if kinds == {Kind.FLOATS, Kind.LARGE_FLOATS}:
            return Kind.LARGE_FLOATS
        raise KindError(f"a filter of {self.name} refuses {other.name}")


@dataclass
class Filter:
    """A filter. Make one with `empty` or `from_bytes`."""

    shape: Shape
    capacity: int
    error_rate: float
    kind: Kind
    words: list[int]

    @staticmethod
    def empty(shape: Shape, capacity: int, error_rate: float) -> Filter:
        """A filter with all bits clear. Capacity and error rate are only recorded."""
        words = [0] * (WORDS_PER_LINE * shape.line_count)
        return Filter(shape, capacity, error_rate, Kind.NONE, words)

    def add(self, key: Key | None) -> None:
        """Sets the bits of a key. A null is skipped."""
        if key is None:
            return
        masks = self._masks(key)
        self.kind = self.kind.joined(Kind.of(key))
        for index, mask in masks:
            self.words[index] |= mask

    def __contains__(self, key: Key | None) -> bool:
        if key is None:
            return False
        self.kind.joined(Kind.of(key))  # A query is refused where an add would be.
        return all(self.words[index] & mask for index, mask in self._masks(key))

    def _masks(self, key: Key) -> list[tuple[int, int]]:
        """The bits of a key, each as an index into `words` and a mask."""
        return [
            (WORDS_PER_LINE * line + word, 1 << bit)
            for line, bits in self.shape.probes(hash_key(key, self.shape.seed))
            for word, bit in enumerate(bits)
        ]

    def to_bytes(self) -> bytes:
        """The filter as a file."""
        lines = struct.pack(f"<{len(self.words)}Q", *self.words)
        header = CHECKED_HEADER.pack(
            SIGNATURE,
            VERSION,
            self.kind,
            self.shape.lines_per_key,
            self.shape.seed,
            self.shape.line_count,
            self.capacity,
            self.error_rate,
            xxhash.xxh3_64_intdigest(lines),
        )
        return header + struct.pack("<Q", xxhash.xxh3_64_intdigest(header)) + lines

    @staticmethod
    def from_bytes(data: bytes) -> Filter:
        """Reads a file, with the page's checks in the page's order. Raises FormatError."""
        if not data.startswith(SIGNATURE):
            raise FormatError("wrong signature")
        header, lines = data[: CHECKED_HEADER.size], data[HEADER_BYTES:]
        header_checksum = data[CHECKED_HEADER.size : HEADER_BYTES]
        if header_checksum != struct.pack("<Q", xxhash.xxh3_64_intdigest(header)):
            raise FormatError("wrong header checksum")
        _, version, kind, lines_per_key, seed, line_count, capacity, error_rate, checksum = (
            CHECKED_HEADER.unpack(header)
        )
        if version != VERSION:
            raise FormatError(f"unknown version {version}")
        try:
            shape, kind = Shape(line_count, lines_per_key, seed), Kind(kind)
        except ValueError as error:
            raise FormatError("a field is out of range") from error
        if not 0 < error_rate < 1:
            raise FormatError("a field is out of range")
        if len(lines) != LINE_BYTES * line_count:
            raise FormatError("wrong size")
        if checksum != xxhash.xxh3_64_intdigest(lines):
            raise FormatError("wrong checksum of the lines")
        words = [word for (word,) in struct.iter_unpack("<Q", lines)]
        return Filter(shape, capacity, error_rate, kind, words)
