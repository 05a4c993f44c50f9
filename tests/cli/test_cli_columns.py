"""--column: CSV, TSV and JSON Lines."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

quick = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def dedupe(bloomline, content, *options, column="key"):
    return bloomline("dedupe", "--column", column, *options, stdin=content.encode()).decode()


@quick
@given(
    keys=st.lists(st.text('aé,;\t"\r\n ', min_size=1, max_size=3), max_size=20),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_tables_are_read_as_python_writes_them(bloomline, keys, separator, quoting):
    def table(rows):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, quoting=quoting)
        writer.writerows([["n", "key", "note"], *rows])
        return text.getvalue()

    rows = [[n, key, key * 2] for n, key in enumerate(keys)]
    firsts = [rows[keys.index(key)] for key in dict.fromkeys(keys)]
    assert dedupe(bloomline, table(rows), "--quotes") == table(firsts)


@quick
@given(keys=st.lists(st.text('aé😀"\\\n\0', min_size=1, max_size=2), min_size=1, max_size=20))
def test_json_strings_match_however_they_are_escaped(bloomline, keys):
    lines = [
        json.dumps({"inner": {"key": n}, "key": key}, ensure_ascii=n % 2 == 0) + "\n"
        for n, key in enumerate(keys)
    ]
    firsts = [lines[keys.index(key)] for key in dict.fromkeys(keys)]
    assert dedupe(bloomline, "".join(lines)) == "".join(firsts)


def test_letter_case_is_ignored_beyond_ascii(bloomline):
    assert dedupe(bloomline, "n;ÜBER\n1;a\n2;a\n", column="über") == "n;ÜBER\n1;a\n"


def test_a_header_alone_or_nothing_at_all_is_a_table(bloomline):
    assert dedupe(bloomline, "n,key") == "n,key\n"
    assert dedupe(bloomline, "") == ""


def test_spaces_are_text_unless_the_header_has_them_too(bloomline):
    assert dedupe(bloomline, "n,key\n1,a\n2, a\n") == "n,key\n1,a\n2, a\n"
    assert dedupe(bloomline, 'n, key\n1,"a,b"\n2, "a,b"\n') == 'n, key\n1,"a,b"\n'


def test_a_separator_can_be_named(bloomline):
    assert dedupe(bloomline, "n:key\n1:a\n2:a\n", "--separator", ":") == "n:key\n1:a\n"
    assert dedupe(bloomline, "key\na,b\na,c\n", "--separator", "tab") == "key\na,b\na,c\n"


def test_quotes_can_be_plain_text(bloomline):
    table = '"n\tkey\n1\t"open\n2\t"Weird" Al\n3\t12"\n4\t"a"\n5\ta\n'
    assert dedupe(bloomline, table + '6\t"open\n', "--no-quotes") == table
    stray = b'n,key\n2,"Weird" Al\n'
    assert "--no-quotes" in bloomline.fails("dedupe", "--column", "key", stdin=stray)


@pytest.mark.usefixtures("unsanitized")
@pytest.mark.parametrize(("columns", "status"), [(40_000, 0), (250_000, 2)])
def test_a_wide_header_stays_within_the_memory(bloomline, write, columns, status):
    write("wide", ["," * (columns - 1) + last for last in ["key", "a"]])
    result, peak = bloomline.peak("dedupe", "wide", "--column", "key", "--memory", "16M")
    assert result.returncode == status
    assert peak <= 16 << 20


@pytest.mark.parametrize("title", [[], ["Report"]])
@pytest.mark.parametrize("header", ["," * 40_000, "column," * 60_000], ids=["fields", "bytes"])
def test_a_header_past_the_limit_is_refused_as_that(bloomline, write, title, header):
    write("wide", [*title, header + "key", "key,a"])
    expected = f"wide, line {len(title) + 1}: the row is past the limit for a header"
    assert expected in bloomline.fails("dedupe", "wide", "--column", "key")
    bloomline("build", "-o", "f", "--fpr", "1e-9", stdin=b"a\n")
    assert expected in bloomline.fails("query", "f", "--exact", "wide", "--key-column", "key")


def test_a_header_too_far_down_must_be_named(bloomline, write):
    write("late", ["title"] * 2000 + ["n,key"])
    assert "--header-row 2001" in bloomline.fails("dedupe", "late", "--column", "key")


def test_a_key_is_the_same_in_every_format(bloomline):
    bloomline("build", "-o", "f", "--fpr", "1e-9", "--column", "key", stdin=b"n\tkey\n1\t12\n2\t\n")
    query = ["query", "f", "--column", "key"]
    assert bloomline("query", "f", stdin=b"key\n12\n") == b"12\n"
    assert bloomline(*query, stdin=b'key,n\n"12",1\n,2\n') == b'key,n\n"12",1\n'
    assert bloomline(*query, "-c", stdin=b"key,n\n12,1\n") == b"1\n"
    assert bloomline(*query, stdin=b"key,n\n13,1\n", status=1) == b"key,n\n"
    present, null = b'{"key": 12 }\n{"Key": "12"}\n', b'{"key": null}\n{"key": ""}\n{}\n'
    assert bloomline(*query, stdin=present + null) == present
    assert bloomline(*query, "-v", stdin=present + b"\n" + null) == null


def test_json_ids_keep_all_their_digits(bloomline):
    lines = "".join(f'{{"key": {n}}}\n' for n in [2**63, 2**63 + 1, 10**30, 10**30 + 1])
    assert dedupe(bloomline, lines * 2) == lines


def test_json_that_is_nested_too_deeply_is_refused(bloomline):
    line = b'{"key": 1, "n": %s}\n' % (b"[" * 10**6 + b"]" * 10**6)
    assert "line 1" in bloomline.fails("dedupe", "--column", "key", stdin=line)


def test_json_with_a_field_inside_an_array_is_refused(bloomline):
    line = b'{"n": [1, "key": 2}]}\n'
    assert "line 1" in bloomline.fails("dedupe", "--column", "key", stdin=line)


def test_duplicates_prints_the_keys_alone(bloomline):
    table = b'n,key\n1,"a,""b"\n2,c\n3,"a,""b"\n'
    assert bloomline("duplicates", "-c", "--column", "key", stdin=table) == b'2\ta,"b\n'


@pytest.mark.parametrize("content", [b"Title\nid;name\n1;a\n", b'{"id": 1, "name": "a"}\n'])
def test_a_missing_column_lists_the_ones_found(bloomline, write, content):
    result = bloomline.run("dedupe", "--column", "key", write("file", content), "-o", "file")
    assert (result.returncode, Path("file").read_bytes()) == (2, content)
    assert b'"key"' in result.stderr
    assert b'are "id", "name"' in result.stderr


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'n,key\n1,"a\nb"\n2,"c\n3,d\n', "line 4: a quote is opened and never closed"),
        (b'n,key\n1,"a"b\n', "line 2: text follows a closing quote"),
        (b"n,key\n1,a\n2\n", "line 3: the row ends after field 1"),
        (b"n,key\nDoe, Jane,a\n", "line 2: the row has more fields"),
        (b"key,key\n", "line 1: columns 1 and 2 are both named"),
        (b'{"key": 1}\n\n{"key": 2\n', "line 3: the line is not one JSON object"),
        (b'{"key": 1}{"key": 2}\n', "line 1: the line is not one JSON object"),
        (b'{"key": 1}\n[1]\n', "line 2: the line is not one JSON object"),
        (b'{"key": 1x}\n', "line 1: the line is not one JSON object"),
        (b'{"key": 1, "n": tru}\n', "line 1: the line is not one JSON object"),
        (b'{"key": 1, "n": [1,,2]}\n', "line 1: the line is not one JSON object"),
        (b'{"key": "\xff"}\n', "line 1: the line is not UTF-8"),
        (b'{"key": "x\\ud83d"}\n', 'line 1: "key" has an escape that stands for no character'),
        (b'{"key": 1, "n": 01}\n', "line 1: the line is not one JSON object"),
        (b'{"key": [1]}\n', 'line 1: "key" is an object or an array'),
    ],
)
def test_a_malformed_record_gives_file_and_line(bloomline, write, content, expected):
    write("file", content)
    assert f"file, {expected}" in bloomline.fails("build", "--column", "key", "file", "-o", "f")


@pytest.mark.parametrize("options", [[], ["--approximate"], ["--keys", "int"]])
@pytest.mark.parametrize(
    ("top", "keyless", "keyed"),
    [
        (b"n,key\n", b'1,\n2,""\n1,\n', b"3,7\n"),
        (b"", b'{"t": 2}\n{"key": null}\n{"key": NaN}\n', b'{"key": 7}\n'),
    ],
)
def test_records_without_a_key_are_kept_and_counted(bloomline, options, top, keyless, keyed):
    command, content = ["dedupe", "--column", "key", *options], top + keyless + keyed * 2
    result = bloomline.run(*command, stdin=content)
    assert (result.returncode, result.stdout) == (0, top + keyless + keyed)
    assert b"kept 3 records without a key; --drop-keyless" in result.stderr
    assert bloomline(*command, "--drop-keyless", stdin=content) == top + keyed
    assert bloomline("duplicates", "--column", "key", stdin=content) == b"7\n"


def test_rows_with_nothing_in_them_are_not_records(bloomline):
    assert dedupe(bloomline, 'n,key\n\n,\n"",""\n \r\n3,a\n') == "n,key\n3,a\n"


@pytest.mark.parametrize("options", [["--column", "key"], ["--format", "jsonl"]])
@pytest.mark.parametrize("content", [b'[\n{"key": 1}]', b'{\n"key": 1\n}'])
def test_json_that_is_not_in_lines_is_named(bloomline, content, options):
    assert "jq -c" in bloomline.fails("dedupe", *options, stdin=content)


@pytest.mark.parametrize("other", ['"x": 1e400', '"x": [-1.5E-999]', r'"\ud83d": "\ud83d"'])
def test_the_values_of_other_fields_do_not_matter(bloomline, other):
    line = f'{{{other}, "key": "a"}}\n'
    assert dedupe(bloomline, line * 2) == line


def test_a_dot_names_a_nested_field_or_is_part_of_a_name(bloomline):
    records = [
        {"meta": {"n": [1], "url": "a"}},
        {"meta.url": "a"},
        {"meta": {"url": "x"}, "meta.url": "b"},
        {"Meta": {"URL": "b"}, "url": "x"},
        {"meta": {"inner": {"url": "x"}}},
        {"meta": "x"},
        {"meta": None},
    ]
    lines = "".join(json.dumps(record) + "\n" for record in records).encode()
    assert bloomline("duplicates", "-c", "--column", "meta.url", stdin=lines) == b"2\ta\n2\tb\n"
    assert 'no record of standard input has a field "meta.id"' in bloomline.fails(
        "duplicates", "--column", "meta.id", stdin=lines
    )
