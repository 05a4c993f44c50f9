"""Prints the test vectors: python tests/reference/make_vectors.py > tests/data/vectors.txt"""

import math
import struct
from collections.abc import Iterator
from decimal import Decimal
from urllib.parse import quote, unquote_to_bytes
from uuid import UUID

from reference import Filter, Shape
from reference_keys import MASK, WHITE_SPACE, Family, Hex, Key, Option, Time, hash_key

LEGEND = """\
# Test vectors for docs/spec.md, printed by tests/reference/make_vectors.py.
# Fields are split by spaces. SEED, HASH, BITS and FILE are hexadecimal; the rest is decimal.
#
#   seeds SEED...
#   hash KEY HASH...
#       The hash of KEY under each of the seeds.
#   typed OPTIONS KEY HASH...
#       The same, for a key of any type. OPTIONS is 1 for ignore_case, plus 2 for trim.
#   probes HASH LINE_COUNT LINE:BITS LINE:BITS LINE:BITS LINE:BITS
#       A filter uses the first lines_per_key of these. BITS has a byte for each word, word 0 first.
#   file SEED LINE_COUNT LINES_PER_KEY CAPACITY ERROR_RATE OPTIONS FILE KEY...
#       The whole file of a filter that holds these keys.
#
# A KEY is int:VALUE, f64:BITS, f32:BITS, text:UTF-8, or bytes:LENGTH, whose byte i is i mod 251.
# Except after "hash", it can also be one of these, or several joined by "|" for a compound key:
#   null, decimal:TEXT, uuid:TEXT, hex:DIGITS, quoted:BYTES (in which %20 is the byte 0x20), or
#   time:FAMILY:COUNT:UNIT, with the number of a family of time and a unit in nanoseconds."""

SEEDS = [0, 1, 0x0123456789ABCDEF, MASK]

INTEGERS = [
    *(0, 1, -1, 127, -128, 255, 2**15 - 1, -(2**15), 2**16 - 1, 2**31 - 1, -(2**31), 2**32 - 1),
    *(2**32, 2**33 + 1, 2**53, 2**53 + 1, 2**63 - 1, -(2**63), 2**63, MASK),
]

# Each of these comes with the floats on either side of it.
FLOAT_BORDERS = [0.0, 1.0, -1.0, 2.0**52, 2.0**53, 2.0**63, -(2.0**63), 2.0**64]
OTHER_DOUBLES = [-0.0, 0.1, -1.5, -(2.0**64), 1.7976931348623157e308, math.inf, -math.inf]
DOUBLE_NANS = [0x7FF8000000000000, 0xFFF8000000000000, 0x7FF0000000000001, MASK]
SINGLES = [
    *(0x00000000, 0x80000000, 0x00000001, 0x3DCCCCCD),  # 0, -0, the least, 0.1
    *(0x3F800000, 0xBF800000, 0x4AFFFFFF, 0x4F000000),  # 1, -1, the last fraction, 2^31
    *(0x5F000000, 0xDF000000, 0xDF000001, 0x5F7FFFFF, 0x5F800000),  # Around ±2^63 and 2^64.
    *(0x7F7FFFFF, 0x7F800000, 0xFF800000, 0x7FC00000, 0xFF800001),  # The most, ±infinity, NaNs.
]

# XXH3 changes its method, or takes one more step, after each of these lengths.
XXH3_BORDERS = [0, 3, 8, 16, 32, 64, 96, 128, 240, 256, 1024, 2048]
TEXTS = ["1", "example.com", "caf\u00e9", "cafe\u0301", "\U0001f338"]

HASHES = [0, 1, 2**32 - 1, 2**32, 2**63, MASK, 0x0123456789ABCDEF, 0xAAAAAAAAAAAAAAAB]
LINE_COUNTS = [1, 3, 1000, 2**16 + 1, 2**31, 2**32 - 1]


def double(value: float) -> str:
    """A float as a KEY."""
    return f"f64:{struct.pack('>d', value).hex()}"


DECIMALS = [
    *("0", "-0.000", "1.00", "1E+19", "2E+19", "0.5", "-0.50", "1.10", "1E-38", "12345E+40"),
    *(
        f"{2**63}",
        f"-{2**63}",
        f"-{2**63 + 1}",
        f"{MASK}.0",
        f"{2**64}",
        f"{MASK}.1",
        "2.55",
        "2.56",
    ),
    *("9" * 38, "-" + "9" * 38, "0." + "9" * 76, "-" + "9" * 76, f"{2**128}", f"{2**192}E-3"),
]

DAY = 86_400 * 10**9
TIMES = [
    *((3, day, DAY) for day in (0, 1, -1, 106_751, 106_752, -719_162, 2_932_896, 2**31 - 1)),
    *((4, count, unit) for count in (2**63 - 1, -(2**63) + 1) for unit in (1, 1000, 10**9)),
    *((5, -1, 1), (5, 1, 10**9), (6, 0, 1000), (6, 86_399, 10**9), (6, DAY - 1, 1)),
]

IDENTIFIERS = [
    *("uuid:00000000-0000-0000-0000-000000000000", "uuid:FFFFFFFF-ffff-FFFF-ffff-FFFFFFFFFFFF"),
    *("uuid:123e4567-e89b-12d3-a456-426614174000", "uuid:123E4567E89B12D3A456426614174000"),
    *("hex:00", "hex:fF", "hex:0123456789abcdefABCDEF", "hex:" + "9a" * 20, "hex:" + "0F" * 64),
]

# Each is listed under every choice of options.
FOLDED_TEXTS = [
    *(
        "",
        " ",
        "@AZ[`az{",
        " Ann@Example.ORG\t",
        "\x1c\x00A\u200b",
        WHITE_SPACE + "A b" + WHITE_SPACE,
    ),
    *(
        "Stra\u00dfe \u1e9e",
        "\u0130I\u0131",
        "\u03a3\u03c2\u0390",
        "\u212a\ufb03",
        "\U0001e900\uab70",
    ),
    *(" Long TEXT, which takes several vectors " * 4, b" A\xff ", b"\xa0A\xc2", b"A\xed\xa0\x80"),
]

COMPOUND_KEYS = [
    *("int:1|int:2", "int:2|int:1", "int:0|int:0", "int:1|null", "null|int:1", "int:1|int:2|int:3"),
    *("text:ab|text:c", "text:a|text:bc", "text:|null", "int:1|f64:7ff8000000000000"),
    f"{IDENTIFIERS[2]}|time:3:1:{DAY}|decimal:0.5|hex:ff|text:A",
]

FILES = [
    (Shape(1), 0, []),
    (Shape(2), 0, ["bytes:0", "bytes:17", "bytes:241", "text:example.com"]),
    (Shape(3, 2, 1), 0, ["int:0", "int:-1", f"int:{2**60 + 1}", double(0.5)]),
    (Shape(3, 3, SEEDS[2]), 0, [double(-0.0), double(2.0**53 - 1), "f32:3dcccccd", "f32:7fc00000"]),
    (Shape(3, 4, MASK), 0, [double(1.5), double(2.0**64), double(-math.inf)]),
    (Shape(1), 1, ["text:Ann"]),
    (Shape(1), 2, ["quoted:%20Ann"]),
    (Shape(1), 0, ["decimal:1.5", "int:7"]),
    *((Shape(1), 0, [f"time:{family}:1:1000"]) for family in (3, 4, 5, 6)),
    (Shape(1), 0, IDENTIFIERS[:2]),
    (Shape(1), 0, ["hex:00ff"]),
    (Shape(2, 2, 1), 3, [COMPOUND_KEYS[-1]]),
    (Shape(1), 0, ["|".join(["null", *["int:1"] * 16])]),
]


def parse_key(field: str) -> Key:
    """The key that a KEY field stands for."""
    if "|" in field:
        return tuple(map(parse_key, field.split("|")))
    form, _, value = field.partition(":")
    match form:
        case "int":
            return int(value)
        case "f64" | "f32":
            return float(struct.unpack(">d" if form == "f64" else ">f", bytes.fromhex(value))[0])
        case "bytes":
            return bytes(i % 251 for i in range(int(value)))
        case "time":
            family, count, unit = map(int, value.split(":"))
            return Time(Family(family), count * unit)
        case "null":
            return None
    types = {"text": str, "decimal": Decimal, "uuid": UUID, "hex": Hex, "quoted": unquote_to_bytes}
    return types[form](value)


def typed_keys() -> Iterator[tuple[int, str]]:
    """The options and keys whose hashes are listed."""
    yield from ((0, f"decimal:{text}") for text in DECIMALS)
    yield from ((0, "time:{}:{}:{}".format(*time)) for time in TIMES)
    yield from ((0, key) for key in IDENTIFIERS)
    yield from (
        (options, f"quoted:{quote(text)}") for text in FOLDED_TEXTS for options in (1, 2, 3)
    )
    yield from ((0, key) for key in COMPOUND_KEYS)
    yield 1, COMPOUND_KEYS[-1]


def boundary_keys() -> Iterator[str]:
    """The keys whose hashes are listed."""
    yield from (f"int:{value}" for value in INTEGERS)
    for border in FLOAT_BORDERS:
        yield from (double(math.nextafter(border, to)) for to in (-math.inf, border, math.inf))
    yield from map(double, OTHER_DOUBLES)
    yield from (f"f64:{bits:016x}" for bits in DOUBLE_NANS)
    yield from (f"f32:{bits:08x}" for bits in SINGLES)
    yield from (f"bytes:{border + step}" for border in XXH3_BORDERS for step in (0, 1))
    yield from (f"text:{text}" for text in TEXTS)


def vectors() -> Iterator[str]:
    """The lines of vectors.txt."""
    yield LEGEND
    yield "seeds " + " ".join(f"{seed:x}" for seed in SEEDS)
    for key in boundary_keys():
        yield f"hash {key} " + " ".join(f"{hash_key(parse_key(key), s):016x}" for s in SEEDS)
    for options, key in typed_keys():
        hashes = (f"{hash_key(parse_key(key), seed, Option(options)):016x}" for seed in SEEDS)
        yield f"typed {options} {key} " + " ".join(hashes)
    for key_hash in HASHES:
        for line_count in LINE_COUNTS:
            probes = Shape(line_count, lines_per_key=4).probes(key_hash)
            fields = (f"{line}:{bytes(bits).hex()}" for line, bits in probes)
            yield f"probes {key_hash:016x} {line_count} " + " ".join(fields)
    for shape, options, keys in FILES:
        bloom = Filter.empty(shape, capacity=10, error_rate=0.01, options=Option(options))
        for key in keys:
            bloom.add(parse_key(key))
        head = f"file {shape.seed:x} {shape.line_count} {shape.lines_per_key}"
        yield " ".join(
            [head, f"{bloom.capacity} {bloom.error_rate} {options}", bloom.to_bytes().hex(), *keys]
        )


if __name__ == "__main__":
    print(*vectors(), sep="\n")
