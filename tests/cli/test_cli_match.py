"""match: the exact semi and anti join."""

import gzip
import random
import struct
from pathlib import Path

import pytest


def test_it_prints_the_listed_records_or_the_others_in_order(bloomline, write):
    write("keys", ["b", "", "a", "b"])
    lines = b"a\nc\n\nb\na\nab\n"
    assert bloomline("match", "keys", stdin=lines) == b"a\nb\na\n"
    assert bloomline("match", "keys", "-v", stdin=lines) == b"c\n\nab\n"
    assert bloomline("match", "keys", "-c", stdin=lines) == b"3\n"
    assert bloomline("match", "-", write("lines", lines), stdin=b"c\n") == b"c\n"


def test_the_status_is_1_if_nothing_is_selected(bloomline, write):
    assert bloomline("match", write("keys", b""), stdin=b"a\n", status=1) == b""
    assert bloomline("match", "keys", "-v", stdin=b"a\n") == b"a\n"
    assert bloomline("match", "keys", "-c", stdin=b"a\n", status=1) == b"0\n"


def test_a_list_is_removed_from_an_export_whatever_its_case_and_spaces(bloomline, write):
    write("optout.txt", [" ANN@example.org", "straße@example.org"])
    rows = ["id,email", "1,ann@Example.org ", "2,bob@example.org", "3,", "4,STRASSE@example.org"]
    options = ["--column", "email", "-v", "-i", "--trim"]
    found = bloomline("match", "optout.txt", write("export.csv", rows), *options)
    assert found == b"id,email\n2,bob@example.org\n3,\n"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("k.csv", b"n,text\n1,a\n", []),
        ("k.csv", b"question,text\na,b\n", ["--key-column", "question"]),
        ("k.jsonl.gz", gzip.compress(b'{"q": {"text": "a"}}\n'), ["--key-column", "q.text"]),
        ("k", b"a\nb,c\n", ["--key-lines"]),
    ],
)
def test_the_keys_may_be_a_table_or_json_lines(bloomline, write, name, content, options):
    corpus = b'{"text": "a"}\n{"text": "b"}\n'
    found = bloomline("match", write(name, content), "--column", "text", *options, stdin=corpus)
    assert found == b'{"text": "a"}\n'


def test_keys_are_compared_by_their_types(bloomline, write):
    write("keys.csv", ["user,day", "-1,2024-03-01", "7,"])
    rows = ["day,user", "2024-03-01T00:00:00,-01", f"2024-03-01,{2**64 - 1}", ",7", ","]
    options = ["--column", "user", "--column", "day", "--keys", "int,time"]
    found = bloomline("match", "keys.csv", write("rows.csv", rows), *options)
    assert found == b"day,user\n2024-03-01T00:00:00,-01\n,7\n"
    raw = write("raw", struct.pack("<2Q", 5, 2**63))
    assert (
        bloomline("match", "--raw", raw, stdin=struct.pack("<2Q", 6, 2**63)) == b"\0" * 7 + b"\x80"
    )


@pytest.mark.parametrize(
    ("kind", "key", "query"),
    [("time", "2024-03-01T00:00:00Z", "2024-03-01"), ("hex", "ab", "abcd")],
)
def test_keys_that_could_miss_only_by_their_type_are_refused(bloomline, write, kind, key, query):
    assert "rows, line 1" in bloomline.fails(
        "match", write("keys", [key]), write("rows", [query]), "--keys", kind
    )


def test_a_saved_set_brings_its_type_and_options(bloomline, write):
    table = ["--column", "n", "--column", "name"]
    write("first.csv", ["n,name", "1,Ann"])
    bloomline("dedupe", "first.csv", *table, "--keys", "int,text", "-i", "--seen", "set")
    assert (
        bloomline("match", "set", *table, stdin=b"n,name\n01,ANN\n2,Ann\n") == b"n,name\n01,ANN\n"
    )
    saved = Path("set").read_bytes()
    write("set", saved[:-1] + bytes([saved[-1] ^ 1]))
    result = bloomline.run("match", "set", *table, "first.csv")
    assert (result.returncode, result.stdout) == (2, b"")


def test_a_filter_is_no_file_of_keys(bloomline):
    bloomline("build", "-o", "f", stdin=b"a\n")
    assert "bloomline query" in bloomline.fails("match", "f", stdin=b"a\n")


def test_standard_input_cannot_be_both_sides(bloomline):
    assert "both" in bloomline.fails("match", "-", stdin=b"a\n")


def test_the_help_of_query_points_to_match(bloomline):
    assert b"`match -v`" in bloomline("query", "--help")


@pytest.mark.usefixtures("unsanitized")
@pytest.mark.parametrize("saved", [False, True], ids=["list", "set"])
def test_the_keys_may_be_larger_than_the_memory(bloomline, write, saved):
    pick = random.Random(1).randrange
    keys, queries = (
        [b"https://example.org/page/%d\n" % pick(10**6) for _ in range(700_000)] for _ in "kq"
    )
    members = set(keys)
    source = write("keys", b"".join(keys))
    if saved:
        bloomline("dedupe", "keys", "--seen", source := "set")
    content = b"".join(queries)
    present = [line for line in queries if line in members]
    absent = b"".join(line for line in queries if line not in members)
    assert bloomline.within(16, "match", source, write("lines", content)) == b"".join(present)
    assert bloomline.within(16, "match", source, "-v", stdin=content) == absent
    assert bloomline.within(16, "match", source, "-c", stdin=content) == b"%d\n" % len(present)
