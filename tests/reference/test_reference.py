"""The reference implementation agrees with the committed vectors and files."""

from pathlib import Path

import pytest
from make_vectors import vectors
from reference import VERSION_1_KINDS, Filter, FormatError
from reference_keys import KindError

DATA = Path(__file__).parent.parent / "data"


def saved(name):
    return (DATA / "format-v1" / f"{name}.bloom").read_bytes()


def test_the_committed_vectors_are_what_the_reference_prints():
    assert (DATA / "vectors.txt").read_text(encoding="utf-8") == "\n".join(vectors()) + "\n"


@pytest.mark.parametrize("lines_per_key", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("kind", "name"), list(enumerate(["none", "bytes", "integers", "floats", "large-floats"]))
)
def test_version_1_files_are_read_and_keep_their_lines(kind, name, lines_per_key):
    data = saved(f"{name}-{lines_per_key}")
    bloom = Filter.from_bytes(data)
    assert (bloom.columns, bloom.shape.lines_per_key) == (VERSION_1_KINDS[kind], lines_per_key)
    assert bloom.to_bytes()[64:] == data[64:]


def test_version_2_files_are_read_and_written_back():
    files = sorted((DATA / "format-v2").glob("filter-*.bloom"))
    assert len(files) >= 10
    for file in files:
        assert Filter.from_bytes(file.read_bytes()).to_bytes() == file.read_bytes()


def test_queries_find_a_value_in_any_type_and_refuse_what_could_miss():
    bloom = Filter.from_bytes(saved("integers-2"))
    assert all(key in bloom for key in (-1, -1.0, 2**64 - 1, -0.0, 2**60 + 1))
    assert not any(key in bloom for key in (2, 2**60, None))
    for key in ("1", float(2**60 + 1)):
        with pytest.raises(KindError):
            _ = key in bloom


def test_every_changed_byte_and_every_truncation_is_refused():
    data = saved("bytes-1")
    for i, byte in enumerate(data):
        for damaged in (data[:i], data[:i] + bytes([byte ^ 1]) + data[i + 1 :]):
            with pytest.raises(FormatError):
                Filter.from_bytes(damaged)
