"""A reader that follows docs/growing.md finds the keys of a frozen growing filter."""

import struct
from pathlib import Path

from reference import Shape, hash_key

SAVED = Path(__file__).parent.parent / "data" / "format-v2" / "growing-integers.bloom"


def read_stages(data):
    seed, stage_count = struct.unpack_from("<QI", data, 16)
    start = 64 + 64 * stage_count
    for row in range(64, start, 64):
        line_count, lines_per_key = struct.unpack_from("<II", data, row)
        words = struct.unpack_from(f"<{8 * line_count}Q", data, start)
        yield Shape(line_count, lines_per_key, seed), words
        start += 64 * line_count
    assert start == len(data)


def has(shape, words, key):
    return all(
        words[8 * line + word] >> bit & 1
        for line, bits in shape.probes(hash_key(key, shape.seed))
        for word, bit in enumerate(bits)
    )


def test_the_documented_layout_finds_the_keys():
    stages = list(read_stages(SAVED.read_bytes()))
    found = [key for key in range(-50, 50) if any(has(*stage, key) for stage in stages)]
    assert found == [-1, 0, 1]
