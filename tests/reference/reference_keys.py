"""What a key is and how it hashes, written from docs/spec.md alone. See reference.py."""

from __future__ import annotations

import enum
import math
import re
import struct
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

import xxhash

MASK = 2**64 - 1
GOLDEN_RATIO = 0x9E3779B97F4A7C15
FLOAT_TAG = 0xA0761D6478BD642F
QUIET_NAN = 0x7FF8000000000000

WHITE_SPACE = (
    "".join(map(chr, [*range(9, 14), 0x20, 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B)]))
    + "\u2028\u2029\u202f\u205f\u3000"
)


class KindError(TypeError):
    """A filter refuses this type of key."""


class Family(enum.IntEnum):
    NONE = 0
    BYTES = 1
    NUMBERS = 2
    TIMESTAMPS = 3
    ZONED_TIMESTAMPS = 4
    DURATIONS = 5
    TIMES_OF_DAY = 6
    UUIDS = 7
    HEX = 8


class Trait(enum.IntFlag):
    INTEGERS = 1
    LARGE_FLOATS = 2
    FLOATS = 4
    FRACTIONS = 8
    TYPED_TEXT = 16
    NON_TEXT = 32
    PADDED = 64
    ENDS_IN_ZERO = 128


class Option(enum.IntFlag):
    IGNORE_CASE = 1
    TRIM = 2


CLASHES = [
    Trait.INTEGERS | Trait.LARGE_FLOATS,
    Trait.FLOATS | Trait.FRACTIONS,
    Trait.TYPED_TEXT | Trait.NON_TEXT,
    Trait.PADDED | Trait.ENDS_IN_ZERO,
]


@dataclass(frozen=True)
class Time:
    """A value of one of the four families of time."""

    family: Family
    nanoseconds: int


@dataclass(frozen=True)
class Hex:
    """A hex key."""

    digits: str


Part = bytes | str | int | float | Decimal | Time | UUID | Hex | None
Key = Part | tuple[Part, ...]


def mix(x: int) -> int:
    """The 64-bit finaliser of MurmurHash3."""
    x = (x ^ (x >> 33)) * 0xFF51AFD7ED558CCD & MASK
    x = (x ^ (x >> 33)) * 0xC4CEB9FE1A85EC53 & MASK
    return x ^ (x >> 33)


def is_integer(number: float | Decimal) -> bool:
    """Whether a number is whole, and from -2^63 to 2^64 - 1."""
    return -(2**63) <= number <= MASK and number == int(number)


def canonical(number: float | Decimal | Time) -> int:
    """The 64 bits that stand for a number's value or a time, whatever its type."""
    if isinstance(number, Time):
        return number.nanoseconds & MASK
    if is_integer(number):
        return int(number) & MASK
    if isinstance(number, int):
        raise OverflowError(f"{number} is not a key: integers go from -2^63 to 2^64 - 1")
    if isinstance(number, Decimal):
        return xxhash.xxh3_64_intdigest(decimal_bytes(number))
    if math.isnan(number):
        return QUIET_NAN ^ FLOAT_TAG
    return int.from_bytes(struct.pack("<d", number), "little") ^ FLOAT_TAG


def decimal_bytes(number: Decimal) -> bytes:
    """The one spelling of a decimal that is no 64-bit integer."""
    sign, digits, exponent = number.as_tuple()
    magnitude = int("".join(map(str, digits)))
    while magnitude % 10 == 0:
        magnitude, exponent = magnitude // 10, int(exponent) + 1
    size = (magnitude.bit_length() + 7) // 8
    return struct.pack("<qB", exponent, sign) + magnitude.to_bytes(size, "little")


def key_bytes(string: bytes | str | UUID | Hex, options: Option) -> bytes:
    """The bytes that are hashed for a string."""
    if isinstance(string, UUID):
        return string.bytes
    if isinstance(string, Hex):
        assert re.fullmatch("([0-9a-fA-F]{2})+", string.digits)
        return bytes.fromhex(string.digits)
    try:
        text = string if isinstance(string, str) else string.decode()
    except UnicodeDecodeError:
        return bytes(string)
    if Option.TRIM in options:
        text = text.strip(WHITE_SPACE)
    # Python 3.11 to 3.13 fold as Unicode 15.0 does. Later ones differ only in newer letters.
    return (text.casefold() if Option.IGNORE_CASE in options else text).encode()


def hash_key(key: Key, seed: int, options: Option = Option(0)) -> int:  # noqa: B008
    """The 64-bit hash of a key, or of a null part of one."""
    if isinstance(key, tuple):
        result, *others = (hash_key(part, seed, options) for part in key)
        for part_hash in others:
            result = mix((result * GOLDEN_RATIO + part_hash) & MASK)
        return result
    if isinstance(key, bytes | str | UUID | Hex):
        return xxhash.xxh3_64_intdigest(key_bytes(key, options), seed)
    return mix((canonical(math.nan if key is None else key) + (seed + 1) * GOLDEN_RATIO) & MASK)


@dataclass(frozen=True)
class ColumnType:
    """What one column of a filter holds."""

    family: Family = Family.NONE
    traits: int = 0
    hex_bytes: int = 0

    @staticmethod
    def of(part: Part) -> ColumnType:
        """The type of a column that holds only this value. Strings count as untyped."""
        match part:
            case None:
                return ColumnType()
            case bytes() | str():
                return ColumnType(Family.BYTES)
            case UUID():
                return ColumnType(Family.UUIDS)
            case Hex(digits):
                return ColumnType(Family.HEX, hex_bytes=len(digits) // 2)
            case Time(family):
                return ColumnType(family)
            case float() if math.isnan(part):
                return ColumnType(Family.NUMBERS)
            case float():
                large = Trait.LARGE_FLOATS if 2**53 <= abs(part) <= 2**64 else 0
                return ColumnType(Family.NUMBERS, Trait.FLOATS | large)
        fractions = 0 if is_integer(part) else Trait.FRACTIONS
        return ColumnType(Family.NUMBERS, Trait.INTEGERS | fractions)

    def joined(self, other: ColumnType) -> ColumnType:
        """The type of a column that holds both. Raises KindError if one refuses the other."""
        for undecided in (ColumnType(), ColumnType(Family.NUMBERS)):
            if undecided in (self, other):
                return other if self == undecided else self
        traits = self.traits | other.traits
        lengths = {self.hex_bytes, other.hex_bytes} - {0}
        clashes = any(traits & clash == clash for clash in CLASHES)
        if self.family != other.family or len(lengths) > 1 or clashes:
            raise KindError(f"a column of {self} refuses {other}")
        return ColumnType(self.family, traits, max(lengths, default=0))
