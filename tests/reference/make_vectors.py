"""Prints the test vectors: python tests/reference/make_vectors.py > tests/data/vectors.txt"""

import math
import struct
from collections.abc import Iterator

from reference import MASK, Filter, Key, Shape, hash_key

LEGEND = """\
# Test vectors for docs/spec.md, printed by tests/reference/make_vectors.py.
# Fields are split by spaces. SEED, HASH, BITS and FILE are hexadecimal; the rest is decimal.
#
#   seeds SEED...
#   hash KEY HASH...
#       The hash of KEY under each of the seeds.
#   probes HASH LINE_COUNT LINE:BITS LINE:BITS LINE:BITS LINE:BITS
#       A filter uses the first lines_per_key of these. BITS has a byte for each word, word 0 first.
#   file SEED LINE_COUNT LINES_PER_KEY CAPACITY ERROR_RATE FILE KEY...
#       The whole file of a filter that holds these keys.
#
# A KEY is int:VALUE, f64:BITS, f32:BITS, text:UTF-8, or bytes:LENGTH, whose byte i is i mod 251."""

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


FILES = [
    (Shape(1), []),
    (Shape(2), ["bytes:0", "bytes:17", "bytes:241", "text:example.com"]),
    (Shape(3, 2, 1), ["int:0", "int:-1", f"int:{2**60 + 1}", double(0.5)]),
    (Shape(3, 3, SEEDS[2]), [double(-0.0), double(2.0**53 - 1), "f32:3dcccccd", "f32:7fc00000"]),
    (Shape(3, 4, MASK), [double(1.5), double(2.0**64), double(-math.inf)]),
]


def parse_key(field: str) -> Key:
    """The key that a KEY field stands for."""
    form, _, value = field.partition(":")
    match form:
        case "int":
            return int(value)
        case "f64" | "f32":
            return float(struct.unpack(">d" if form == "f64" else ">f", bytes.fromhex(value))[0])
        case "bytes":
            return bytes(i % 251 for i in range(int(value)))
        case "text":
            return value
    raise ValueError(f"not a key: {field}")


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
    for key_hash in HASHES:
        for line_count in LINE_COUNTS:
            probes = Shape(line_count, lines_per_key=4).probes(key_hash)
            fields = (f"{line}:{bytes(bits).hex()}" for line, bits in probes)
            yield f"probes {key_hash:016x} {line_count} " + " ".join(fields)
    for shape, keys in FILES:
        bloom = Filter.empty(shape, capacity=10, error_rate=0.01)
        for key in keys:
            bloom.add(parse_key(key))
        head = f"file {shape.seed:x} {shape.line_count} {shape.lines_per_key}"
        yield " ".join(
            [head, f"{bloom.capacity} {bloom.error_rate}", bloom.to_bytes().hex(), *keys]
        )


if __name__ == "__main__":
    print(*vectors(), sep="\n")
