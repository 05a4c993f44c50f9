"""Tables and JSON Lines without --column, and other ways in which equal keys could miss."""

import csv
import gzip
import io
import random
from pathlib import Path

import pytest

TABLE = b"id,email\n1,a@x\n2,b@x\n"
OBJECTS = b'{"email": "a@x"}\n{"email": "b@x"}\n'


@pytest.mark.parametrize("command", ["build -o f", "build --grow -o f", "add f", "query f"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", TABLE),
        ("t.tsv", b"Title\n" + TABLE.replace(b",", b"\t")),
        ("t.jsonl.gz", gzip.compress(OBJECTS)),
        ("-", OBJECTS),
    ],
)
def test_a_filter_needs_the_column_of_a_table(bloomline, write, command, name, content):
    bloomline("build", "--capacity", 99, "-o", "f", stdin=b"a@x\n")
    before = Path("f").read_bytes()
    arguments = [*command.split(), write(name, content)]
    message = bloomline.fails(*arguments, stdin=content)
    assert "--column NAME" in message
    assert "--format lines" in message
    assert Path("f").read_bytes() == before
    bloomline(*arguments, "--column", "email", stdin=content)
    assert bloomline("query", "f", stdin=b"a@x\n") == b"a@x\n"


@pytest.mark.parametrize(("name", "content"), [("t.csv", TABLE), ("t.jsonl", OBJECTS)])
def test_a_filter_takes_whole_lines_if_it_is_told_to(bloomline, write, name, content):
    bloomline("build", write(name, content), "--format", "lines", "-o", "f")
    assert bloomline("query", "f", name, "--format", "lines") == content
    assert "--key-column NAME" in bloomline.fails("query", "f", "--exact", name, stdin=b"a@x\n")


def test_a_table_of_one_column_is_a_list_of_its_values(bloomline, write):
    write("names.csv", ['"Doe, J"', '"Roe"', "a;b", "Poe", '"5"" pipe"'])
    bloomline("build", "names.csv", "-o", "f")
    values = b'Doe, J\nRoe\na;b\nPoe\n5" pipe\n'
    assert bloomline("query", "f", stdin=values) == values
    assert bloomline("match", "names.csv", stdin=values) == values


@pytest.mark.parametrize("separator", [":", " ", "^", "\x01"])
def test_an_unusual_separator_must_be_named(bloomline, write, separator):
    write("rows", [f"a@x{separator}17", f"b@x{separator}1"])
    build = ["build", "rows", "--no-header", "--column", 1, "-o", "f"]
    assert "--separator ':'" in bloomline.fails(*build)
    bloomline(*build, "--separator", separator)
    assert bloomline("query", "f", stdin=b"a@x\n") == b"a@x\n"

    match = ["match", "rows", "--column", "email", "--key-column", 1, "--no-header", "-c"]
    assert "--key-separator ':'" in bloomline.fails(*match, stdin=TABLE)
    assert bloomline(*match, "--key-separator", separator, stdin=TABLE) == b"2\n"


def test_a_comma_in_the_first_row_does_not_hide_another_separator(bloomline):
    command = ["dedupe", "--no-header", "--column", 1]
    assert "line 2" in bloomline.fails(*command, stdin=b"ann:x,y\nann:z\n")


def test_one_column_with_punctuation_is_read_once_a_separator_is_named(bloomline):
    command, times = ["dedupe", "--no-header", "--column", 1], b"12:30\n12:45\n"
    assert "if the row is one field, give --separator ','" in bloomline.fails(*command, stdin=times)
    assert bloomline(*command, "--separator", ",", stdin=times) == times
    for plain in ["josé+b@x\n".encode(), b"a.b@x-y.org\n7\n", b'"12:30"\n']:
        assert bloomline(*command, stdin=plain) == plain


@pytest.mark.parametrize(
    "old",
    [
        TABLE,
        b'"id","email"\r\n"1","a@x"\r\n2,"b@x"\r\n',
        b"\xef\xbb\xbfID,Email,,\n1,a@x,,\n2,b@x,,\n",
        b'Export\n\nid, email\n1, a@x\n2, "b@x"\n',
    ],
)
def test_a_table_matches_itself_however_it_was_saved(bloomline, write, old):
    write("old.csv", old), write("new.csv", TABLE + b"3,c@x\n")
    assert bloomline("match", "-v", "old.csv", "new.csv") == b"id,email\n3,c@x\n"
    assert bloomline("match", "old.csv", "new.csv") == TABLE
    assert bloomline("match", "new.csv", "old.csv") == old
    assert bloomline("match", "-vc", "new.csv", "old.csv", status=1) == b"0\n"


@pytest.mark.parametrize("letters", ['a,"', 'a,"\n'])
def test_tables_that_are_quoted_differently_have_the_same_rows(bloomline, write, letters):
    pick = random.Random(1)

    def field():
        return "".join(pick.choices(letters, k=pick.randrange(4)))

    # The first field moves the others across the borders of SIMD chunks.
    rows = [("x" * pick.randrange(1, 140), field(), field()) for _ in range(9000)]

    def table(some_rows, quoting):
        text = io.StringIO()
        csv.writer(text, quoting=quoting).writerows([("n", "a", "b"), *some_rows])
        return text.getvalue().encode()

    write("all.csv", table(rows, csv.QUOTE_ALL)), write("few.csv", table(rows, csv.QUOTE_MINIMAL))
    distinct = list(dict.fromkeys(rows))
    assert bloomline("dedupe", "few.csv", "all.csv") == table(distinct, csv.QUOTE_MINIMAL)
    assert bloomline("dedupe", "all.csv", "few.csv") == table(distinct, csv.QUOTE_ALL)


def test_quotes_in_tsv_that_may_be_text_need_a_choice_between_files(bloomline, write):
    write("a.tsv", b'id\tname\n1\t"Doe"\n1\tDoe\n'), write("b.tsv", b"id\tname\n1\tDoe\n")
    assert bloomline("dedupe", "a.tsv") == Path("a.tsv").read_bytes()
    command = ["match", "b.tsv", "a.tsv", "-c"]
    assert "--no-quotes if they are, or --quotes" in bloomline.fails(*command)
    assert bloomline(*command, "--quotes") == b"2\n"
    assert bloomline(*command, "--no-quotes") == b"1\n"


@pytest.mark.parametrize("old", [b"email,id\na@x,1\n", b"id;email\n1;a@x\n"])
def test_whole_rows_need_the_same_columns(bloomline, write, old):
    command = ["match", write("old.csv", old), write("new.csv", TABLE), "-v"]
    assert "--column NAME for each" in bloomline.fails(*command)
    assert bloomline(*command, "--column=id", "--column=email") == b"id,email\n2,b@x\n"


@pytest.mark.parametrize(("old", "new"), [(b"1,a\n", b"1,a\n2,b\n"), (b"b,x\n", b"2,b\nb,x\n")])
def test_a_first_row_that_may_be_data_needs_a_choice(bloomline, write, old, new):
    command = ["match", write("old.csv", old), write("new.csv", new), "-v"]
    assert "--no-header" in bloomline.fails(*command)
    assert bloomline(*command, "--no-header") == b"2,b\n"
    assert "--no-header" in bloomline.fails("dedupe", "new.csv", "--seen", "state")
    assert bloomline("dedupe", "new.csv", "--seen", "state", "--no-header") == new


def test_a_header_with_a_number_must_be_named(bloomline, write):
    command = ["match", write("a.csv", ["id,2024", "1,a"]), write("b.csv", ["id,2024", "2,b"])]
    assert "--header-row 1" in bloomline.fails(*command, "-v")
    assert bloomline(*command, "-v", "--header-row", 1) == b"id,2024\n2,b\n"


def test_two_lists_that_start_alike_may_share_a_header(bloomline, write):
    command = ["match", write("a.csv", ["email", "a"]), write("b.csv", ["email", "a", "b"]), "-v"]
    assert "--header-row 1 if that is a header, or --no-header" in bloomline.fails(*command)
    assert bloomline(*command, "--header-row", 1) == b"email\nb\n"
    assert bloomline(*command, "--no-header") == b"b\n"
    assert bloomline("match", write("a.csv", "12"), write("b.csv", "123"), "-v") == b"3\n"


@pytest.mark.parametrize("table", [b'"id","n"\n"1","a"\n', b'"a"\n"b"\n'])
def test_a_piped_table_is_not_compared_with_rows_as_lines(bloomline, write, table):
    command = ["match", "-", write("t.csv", table)]
    assert "--format csv if both are tables" in bloomline.fails(*command, stdin=table)
    assert bloomline(*command, "--format", "csv", stdin=table) == table

    bloomline("dedupe", "t.csv", "--seen", "state")
    bloomline("dedupe", "--seen", "state")
    assert "--format csv" in bloomline.fails("dedupe", "--seen", "state", stdin=table + table)


def test_a_field_is_not_compared_with_whole_records(bloomline, write):
    write("list", ["a@x"]), write("t.csv", TABLE), write("t.jsonl", OBJECTS)
    bloomline("dedupe", "list", "--seen", "set")
    for keys in [["list"], ["set"], ["t.csv", "--key-column", "email"]]:
        for records in ["t.csv", "t.jsonl"]:
            assert "--column NAME" in bloomline.fails("match", *keys, records)
            assert bloomline("match", *keys, records, "--column", "email").count(b"a@x") == 1
    assert "--key-column NAME" in bloomline.fails("match", "t.jsonl", "list")
    assert bloomline("match", "t.jsonl", stdin=OBJECTS) == OBJECTS


@pytest.mark.parametrize("files", [["t.csv", "t.jsonl"], ["t.jsonl", "t.csv"]])
def test_empty_json_text_needs_a_choice_against_an_empty_field(bloomline, write, files):
    write("t.csv", ["a,b", "ann,"]), write("t.jsonl", ['{"a": "ann", "b": ""}'])
    command = ["match", *files, "--column=a", "--column=b", "-c"]
    assert "--empty-is-null" in bloomline.fails(*command)
    assert bloomline(*command, "--empty-is-null") == b"1\n"


@pytest.mark.parametrize(
    "rows",
    [
        [",team", "ann,red", "bob,blue", "cat,red"],
        [",v", "0,a", "1,b", "2,c"],
        ["name,team,note", "ann,red", "bob,blue,x", "cat,red", "dan,red,y", "eve,red,z"],
    ],
    ids=["unnamed index", "numeric index", "short rows"],
)
def test_no_row_below_an_untypical_header_escapes_comparison(bloomline, write, rows):
    write("old.csv", rows), write("new.csv", [*rows, "zed,red"])
    only_new = f"{rows[0]}\nzed,red\n".encode()
    assert bloomline("match", "old.csv", "new.csv", "-v") == only_new
    bloomline("dedupe", "old.csv", "--seen", "state")
    assert bloomline("dedupe", "new.csv", "--seen", "state") == only_new


def test_a_row_that_may_be_a_title_or_the_header_needs_a_choice(bloomline, write):
    write("t.csv", ["Report,final", "name,team,note", "ann,red,x", "bob,blue,y"])
    assert "--header-row 1" in bloomline.fails("match", "t.csv", "t.csv", "-c")
    assert bloomline("match", "t.csv", "t.csv", "-c", "--header-row", 2) == b"2\n"


@pytest.mark.parametrize("later", [b"email,id\na@x,1\n", b"id;email\n1;a@x\n"])
def test_a_state_of_whole_rows_needs_the_same_columns(bloomline, write, later):
    bloomline("dedupe", write("first.csv", TABLE), "--seen", "state")
    write("later.csv", later)
    assert 'header "id" "email"' in bloomline.fails("dedupe", "later.csv", "--seen", "state")
    assert "in that form too" in bloomline.fails("match", "state", "later.csv")
    write("later.csv", b"ID,Email\n1,a@x\n")
    assert bloomline("match", "state", "later.csv", "-c") == b"1\n"
    assert bloomline("dedupe", "later.csv", "--seen", "state") == b"ID,Email\n"


def test_a_state_remembers_how_it_read_empty_parts(bloomline, write):
    write("t.csv", ["a,b", "ann,"]), write("t.jsonl", ['{"a": "ann", "b": ""}'])
    key = ["--column=a", "--column=b"]
    bloomline("dedupe", "t.csv", *key, "--seen", "nulls")
    bloomline("dedupe", "t.jsonl", *key, "--seen", "texts")
    for state in "nulls", "texts":  # A run without empty parts suits both, and changes neither.
        bloomline("dedupe", write("full.csv", ["a,b", "bob,x"]), *key, "--seen", state)

    for command in ["match", "nulls"], ["dedupe", "--seen", "nulls"]:
        assert "give --empty-is-null" in bloomline.fails(*command, "t.jsonl", *key)
    assert bloomline("match", "nulls", "t.jsonl", *key, "--empty-is-null", "-c") == b"1\n"
    assert bloomline("dedupe", "--seen", "nulls", "t.jsonl", *key, "--empty-is-null") == b""

    for command in ["match", "texts"], ["dedupe", "--seen", "texts"]:
        for records in ["t.csv"], ["t.jsonl", "--empty-is-null"]:
            assert "as JSON Lines without" in bloomline.fails(*command, *records, *key)
    assert bloomline("match", "texts", "t.jsonl", *key, "-c") == b"1\n"
    bloomline("dedupe", "t.jsonl", *key, "--empty-is-null", "--seen", "again")
    assert bloomline("match", "again", "t.csv", *key, "-c") == b"1\n"
