"""--column: CSV, TSV and JSON Lines."""

import csv
import io
import json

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
    keys=st.lists(st.text('aé,;\t"\r\n ', max_size=3), max_size=20),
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
    assert dedupe(bloomline, table(rows)) == table(firsts)


@quick
@given(keys=st.lists(st.text('aé😀"\\\n\0', min_size=1, max_size=2), min_size=1, max_size=20))
def test_json_strings_match_however_they_are_escaped(bloomline, keys):
    lines = [
        json.dumps({"inner": {"key": n}, "key": key}, ensure_ascii=n % 2 == 0) + "\n"
        for n, key in enumerate(keys)
    ]
    firsts = [lines[keys.index(key)] for key in dict.fromkeys(keys)]
    assert dedupe(bloomline, "".join(lines)) == "".join(firsts)


@pytest.mark.parametrize(
    "top",
    [
        "n,key\n",
        "N, KEY \r\n",
        '"n","key"\n',
        "KEY,key\n",
        "Report of keys, 2024\n\n,\nn,key\n",
        '"A title\non two lines",\nn,key\n',
        '"Keys" of the year\nn,key\n',
        '"Unclosed title\nn,key\n',
        "sep=,\nn,key\n",
    ],
)
def test_the_header_is_the_first_row_with_the_column(bloomline, top):
    assert dedupe(bloomline, top + '1,a\n2,"a"\n3,b\n') == top + "1,a\n3,b\n"


def test_letter_case_is_ignored_beyond_ascii(bloomline):
    assert dedupe(bloomline, "n;ÜBER\n1;a\n2;a\n", column="über") == "n;ÜBER\n1;a\n"


def test_empty_rows_are_not_records_but_an_empty_field_is_a_key(bloomline):
    assert dedupe(bloomline, 'n,key\n\n,\n"",""\n1,\n \r\n2,\n3,a\n') == "n,key\n1,\n3,a\n"


def test_a_header_alone_or_nothing_at_all_is_a_table(bloomline):
    assert dedupe(bloomline, "n,key") == "n,key\n"
    assert dedupe(bloomline, "") == ""


def test_spaces_are_text_unless_the_header_has_them_too(bloomline):
    assert dedupe(bloomline, "n,key\n1,a\n2, a\n") == "n,key\n1,a\n2, a\n"
    assert dedupe(bloomline, 'n, key\n1,"a,b"\n2, "a,b"\n') == 'n, key\n1,"a,b"\n'


@pytest.mark.parametrize(
    ("content", "expected"),
    [(b"key,n\ra,1\r", "carriage returns but no line feed"), (b'[\n{"key": 1}]', "a JSON array")],
)
def test_a_near_miss_of_a_format_is_named(bloomline, content, expected):
    assert expected in bloomline.fails("dedupe", "--column", "key", stdin=content)


def test_a_separator_can_be_named(bloomline):
    assert dedupe(bloomline, "n:key\n1:a\n2:a\n", "--separator", ":") == "n:key\n1:a\n"
    assert dedupe(bloomline, "key\na,b\na,c\n", "--separator", "tab") == "key\na,b\na,c\n"


def test_quotes_can_be_plain_text(bloomline):
    table = '"n\tkey\n1\t"open\n2\t"Weird" Al\n3\t12"\n4\t"a"\n5\ta\n'
    assert dedupe(bloomline, table + '6\t"open\n', "--no-quotes") == table
    stray = b'n\tkey\n2\t"Weird" Al\n'
    assert "--no-quotes" in bloomline.fails("dedupe", "--column", "key", stdin=stray)


@pytest.mark.usefixtures("unsanitized")
@pytest.mark.parametrize(("columns", "status"), [(40_000, 0), (250_000, 2)])
def test_a_wide_header_stays_within_the_memory(bloomline, write, columns, status):
    write("wide", ["," * (columns - 1) + last for last in ["key", "a"]])
    result, peak = bloomline.peak("dedupe", "wide", "--column", "key", "--memory", "16M")
    assert result.returncode == status
    assert peak <= 16 << 20


@pytest.mark.parametrize("title", [[], ["Report, 2024"]])
@pytest.mark.parametrize("header", ["," * 40_000, "column," * 60_000], ids=["fields", "bytes"])
def test_a_header_past_the_limit_is_refused_as_that(bloomline, write, title, header):
    write("wide", [*title, header + "key", "key,a"])
    expected = f"wide, line {len(title) + 1}: the row is past the limit for a header"
    assert expected in bloomline.fails("dedupe", "wide", "--column", "key")
    bloomline("build", "-o", "f", "--fpr", "1e-9", stdin=b"a\n")
    assert expected in bloomline.fails("query", "f", "--exact", "wide", "--column", "key")


def test_a_header_too_far_down_is_refused_with_the_limit(bloomline, write):
    write("late", ["title"] * 2000 + ["n,key"])
    assert "its first 1000 rows" in bloomline.fails("dedupe", "late", "--column", "key")


def test_several_files_have_one_header(bloomline, write):
    first, second = write("first", ["n,key", "1,a"]), write("second", ["Title", "N,Key", "2,b"])
    assert bloomline("dedupe", "--column", "key", first, second) == b"n,key\n1,a\n2,b\n"
    result = bloomline.run(
        "dedupe", "--column", "key", first, write("odd", ["key,n", "a,3", "c,4"])
    )
    assert (result.returncode, result.stdout) == (0, b"n,key\n1,a\nc,4\n")
    assert b"warning: the columns of odd" in result.stderr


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
    result = bloomline.run("dedupe", "--column", "key", write("file", content))
    assert (result.returncode, result.stdout) == (2, b"")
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
        (b'{"key": "\xff"}\n', "line 1: the line is not one JSON object"),
        (b'{"key": [1]}\n', 'line 1: "key" is an object or an array'),
    ],
)
def test_a_malformed_record_gives_file_and_line(bloomline, write, content, expected):
    write("file", content)
    assert f"file, {expected}" in bloomline.fails("build", "--column", "key", "file", "-o", "f")
