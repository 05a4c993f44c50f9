"""Which row is the header, what quotes mean, and when tables may be joined."""

from pathlib import Path

import pytest

MARK = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    "top",
    [
        b"n,key\n",
        b"N, KEY \r\n",
        b'"n","key"\n',
        b"KEY,key\n",
        b",key\n",
        b"n,key,\n",
        b"\n,\nReport\nOf keys,\n\nn,key\n",
        b'"A title\non two lines",\nn,key\n',
        b'"Keys" of the year\nn,key\n',
        b'"Unclosed title\nn,key\n',
        b"sep=,\nn,key\n",
        b"Key\nn,key\n",
    ],
)
def test_the_header_is_the_first_row_that_is_no_title(bloomline, top):
    printed = bloomline("dedupe", "--column", "key", stdin=top + b'1,a\n2,"a"\n3,b\n')
    assert printed == top + b"1,a\n3,b\n"


def test_a_padded_row_above_a_fuller_one_is_a_title(bloomline):
    table = b"Sorted by,Email,\nName,Team,Email\nann,red,a@x\nbob,red,b@x\n"
    assert bloomline("dedupe", "--column", "email", stdin=table) == table


def test_a_full_header_is_the_header_whatever_later_rows_hold(bloomline):
    table = b"id,name\n1,id\nid,2\n"
    assert bloomline("dedupe", "--column", "id", stdin=table + b"1,x\n") == table


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (b"id,qty\n7,5\n7,6\n8,1\n9,2\n10,2\n", "1"),
        (b"1,5\n1,6\n", "1"),
        (b"id,qty,\n7,5,\n8,9,x\n", "9"),
        (b"name\nann\nbob\nann\n", "bob"),
        (b"name,team\nann,red\nbob,red\n", "red"),
    ],
)
def test_a_data_row_is_never_taken_for_the_header(bloomline, table, column):
    result = bloomline.run("dedupe", "--column", column, stdin=table)
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"--no-header" in result.stderr
    assert b"--header-row" in result.stderr


@pytest.mark.parametrize(
    ("top", "row"),
    [
        (b"Report of keys, 2024\n\nn,key,note\n", 3),
        (b"Sorted by,key,\nMade,today,\nn,note,key\n", 3),
        (b"key\nmade today\nn;key;note\n", 3),
        (b"n,key,\n", 1),
    ],
)
def test_a_header_in_doubt_is_an_error_with_the_row_to_give(bloomline, top, row):
    table = top + (b"1;a;a\n2;b;b\n" if b";" in top else b"1,a,a\n2,b,b\n")
    assert f"--header-row {row}" in bloomline.fails("dedupe", "--column", "key", stdin=table)
    assert bloomline("dedupe", "--column", "key", "--header-row", row, stdin=table) == table


def test_without_a_header_a_column_is_a_position(bloomline):
    by = ["dedupe", "--no-header", "--column"]
    assert bloomline(*by, 1, stdin=b"7,5\n7,6\n8,5\n") == b"7,5\n8,5\n"
    assert bloomline(*by, 2, stdin=b"7\t5\n7\t6\n8\t5\n") == b"7\t5\n7\t6\n"
    assert "a position" in bloomline.fails(*by, "id", stdin=b"7,5\n")
    assert "--separator" in bloomline.fails(*by, 1, stdin=b"1,5;a\n1,6;b\n")
    assert bloomline(*by, 1, "--separator", ";", stdin=b"1,5;a\n1,6;b\n") == b"1,5;a\n1,6;b\n"


def test_one_column_may_hold_other_separators_and_empty_keys(bloomline):
    table = b'agent\nMozilla (X11; Linux)\n""\ncurl|x\n""\n'
    assert bloomline.run("dedupe", "--column", "agent", stdin=table).stdout == table


@pytest.mark.parametrize("name", ["n.csv", "N.CSV", "n.tsv"])
def test_a_table_is_deduplicated_by_rows(bloomline, write, name):
    table = b'id,note\n1,"a\nend"\n2,"b\nend"\n'.replace(b",", b"\t" if "tsv" in name else b",")
    twice = table * 2
    assert bloomline("dedupe", write(name, twice)) == table
    assert bloomline("dedupe", "--format", name[-3:].lower(), stdin=twice) == table
    assert bloomline("dedupe", name, "--format", "lines") == table.removesuffix(b'end"\n')


def test_the_first_row_is_a_key_too_without_a_column(bloomline, write):
    bloomline("build", write("hosts.csv", "aba"), "-o", "f")
    assert bloomline("query", "f", stdin=b"a\nb\n") == b"a\nb\n"
    assert bloomline("dedupe", "hosts.csv", write("more.csv", "cb")) == b"a\nb\nc\n"


@pytest.mark.parametrize(
    "rows",
    [
        [b'1\t"Odd', b"2\tPlain"],
        [b'1\t"Weird" Al', b"2\tPlain"],
        [b'1\t"Odd', b"2\tPlain", b'3\tSize 12" wide'],
        [b'0\t"Odd', *(b"%d\tPlain" % n for n in range(1, 99)), b'99\tSize 12"'],
    ],
)
def test_tsv_whose_quotes_can_only_be_text_is_read_by_lines(bloomline, rows):
    table = b"id\tt\n" + b"\n".join(rows) + b"\n"
    bloomline("build", "--column", "id", "-o", "f", stdin=table)
    keys = b"".join(row.split(b"\t")[0] + b"\n" for row in rows)
    assert bloomline("query", "f", stdin=keys) == keys
    assert bloomline("dedupe", "--column", "id", stdin=table) == table


@pytest.mark.parametrize("separator", [b"\t", b"|"])
def test_quotes_that_are_sound_either_way_need_a_choice(bloomline, separator):
    table = b'id\tt\n1\t"Odd\n2\tPlain\n3\tSize 12"\n4\tOk\n'.replace(b"\t", separator)
    build = ["build", "--column", "id", "--fpr", "1e-9", "-o", "f"]
    assert "--quotes or --no-quotes" in bloomline.fails(*build, stdin=table)
    for choice, keys in [("--no-quotes", b"1\n2\n3\n4\n"), ("--quotes", b"1\n4\n")]:
        bloomline(*build, choice, stdin=table)
        assert bloomline("query", "f", stdin=b"1\n2\n3\n4\n") == keys


def test_quotes_that_are_text_in_one_row_do_not_enclose_a_key_in_another(bloomline):
    table = b'n\tkey\n1\t"Weird" Al\n2\t"a"\n3\ta\n'
    assert "--no-quotes" in bloomline.fails("dedupe", "--column", "key", stdin=table)
    assert bloomline("dedupe", "--column", "key", "--no-quotes", stdin=table) == table


def test_tables_with_the_same_columns_get_one_header(bloomline, write):
    files = [write("empty", b""), write("a", ["n,key", "1,a"]), write("b", ["T", "N,Key", "2,b"])]
    assert bloomline("dedupe", "--column", "key", *files) == b"n,key\n1,a\n2,b\n"


@pytest.mark.parametrize("command", ["dedupe", "dedupe --approximate", "query -v f"])
@pytest.mark.parametrize("other", [b"n,id\nb,2\n", b"id;n\n2;b\n", b"id\n2\n", b'{"id": 2}\n'])
def test_files_that_disagree_are_not_printed_together(bloomline, write, command, other):
    files = [write("first", b"id,n\n1,a\n"), write("other", other), "--column", "id"]
    bloomline("build", "-o", "f")
    result = bloomline.run(*command.split(), *files)
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"--output-dir" in result.stderr
    piped = bloomline.run(*command.split(), "first", "-", "--column", "id", stdin=other)
    assert piped.returncode == 2
    assert b"2" not in piped.stdout
    bloomline(*command.split(), *files, "--output-dir", "out")
    assert Path("out/other").read_bytes() == other
    bloomline("build", *files, "-o", "f")
    assert bloomline("query", "f", "-c", *files) == b"2\n"


def test_tables_read_by_rows_must_agree_too(bloomline, write):
    files = [write("a.csv", b"id,n\n1,2\n"), write("b.csv", b"n,id\n1,2\n")]
    assert "--no-header" in bloomline.fails("dedupe", *files)
    assert bloomline("dedupe", *files, "--no-header") == b"id,n\n1,2\nn,id\n"
    assert bloomline("dedupe", "a.csv", write("c.csv", b"id,n\n3,4\n")) == b"id,n\n1,2\n3,4\n"


def test_a_key_in_another_encoding_may_not_meet_another_files(bloomline, write):
    table = write("table", b"name,n\nZo\xeb,1\n")
    by_name = [table, "--column", "name"]
    assert bloomline("dedupe", *by_name) == b"name,n\nZo\xeb,1\n"
    assert "--encoding" in bloomline.fails("dedupe", table, *by_name)
    assert "--encoding WINDOWS-1252" in bloomline.fails("build", *by_name, "-o", "f")
    bloomline("build", table, "--column", "n", "-o", "f")
    bloomline("build", *by_name, "-o", "f", "--encoding", "WINDOWS-1252")
    assert bloomline("query", "f", "-c", stdin="Zoë\n".encode()) == b"1\n"
    assert "--encoding" in bloomline.fails("query", "f", *by_name)


@pytest.mark.parametrize("options", [["--column", "name"], []])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_that_came_with_a_mark_leaves_with_one(bloomline, write, options, encoding):
    write("t.csv", "name,n\nZoë,1\nZoë,1\n".encode(encoding))
    bloomline("dedupe", "t.csv", "t.csv", *options, "-o", "t.csv")
    assert Path("t.csv").read_bytes() == "name,n\nZoë,1\n".encode("utf-8-sig")


def test_tables_that_were_joined_with_their_marks_have_one_header(bloomline):
    first = MARK + b"id,n\n1,a\n"
    joined = first + MARK + b"id,n\n1,b\n2,c\n"
    assert bloomline("dedupe", "--column", "id", stdin=joined) == first + b"2,c\n"
    other = first + MARK + b"n,id\nb,2\n"
    assert "another table starts here" in bloomline.fails("dedupe", "--column", "id", stdin=other)


def test_rows_may_end_in_a_carriage_return_alone(bloomline):
    by_key = ["dedupe", "--column", "key"]
    assert bloomline(*by_key, stdin=b"key,n\ra,1\rb,2\ra,3\r") == b"key,n\na,1\nb,2\n"
    assert "carriage return alone" in bloomline.fails(*by_key, stdin=b"key,n\ra,1\rb,2\n")


def test_a_tsv_key_in_quotes_that_it_does_not_need_takes_a_choice(bloomline):
    table, command = b'key\tn\n"a"\t1\na\t2\n', ["dedupe", "--column", "key"]
    assert "line 2" in (message := bloomline.fails(*command, stdin=table))
    assert "--no-quotes" in message
    assert bloomline(*command, "--no-quotes", stdin=table) == table
    assert bloomline(*command, "--quotes", stdin=table) == b'key\tn\n"a"\t1\n'
    for sure in [b'key\tn\n"a\tb"\t"1"\n"a ""b"""\t2\n', b'"key"\t"n"\n"a"\t1\n']:
        assert bloomline(*command, stdin=sure) == sure


def test_a_row_that_holds_a_position_is_not_offered_as_the_header(bloomline):
    message = bloomline.fails("dedupe", "--column", "1", stdin=b"id,qty\n7,5\n8,1\n")
    assert "--header-row 3" not in message
    assert "--no-header" in message


@pytest.mark.parametrize("title", [b"Report, 2024\n", b"Email, 2024\n"])
def test_a_title_that_looks_like_a_full_header_is_an_error(bloomline, title):
    table, command = title + b"Name,Team,Email\nann,red,a@x\nann,red,b@x\n", ["--column", "email"]
    assert "--header-row" in bloomline.fails("dedupe", *command, stdin=table)
    assert bloomline("dedupe", *command, "--header-row", 2, stdin=table) == table
