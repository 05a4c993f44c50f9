"""The file of keys of `match` and `query --exact`: how it is read, and that it is kept."""

import re
from pathlib import Path

import pytest

TABLE = b"id,email\n1,a@x.org\n2,b@x.org\n"
ANN = b"id,email\n1,a@x.org\n"
BY_POSITION = ["--key-column", "1", "--no-header"]


@pytest.fixture(params=["match", "query"])
def against(request, bloomline, write):
    """The start of a command that looks for the keys of a file, which are just a@x.org."""
    if request.param == "match":
        return lambda keys: ["match", keys]
    bloomline("build", write("plain", ["a@x.org"]), "-o", "f.bloom")
    return lambda keys: ["query", "f.bloom", "--exact", keys]


@pytest.mark.parametrize(
    ("keys", "line", "remedy"),
    [
        (b'"a@x.org"\n', 1, BY_POSITION),
        (b'\xef\xbb\xbf"a@x.org"\r\n', 1, BY_POSITION),
        (b'a@x.org\n\n"a@x.org"', 3, BY_POSITION),
        (b'"address"\n"a@x.org"\n', 1, ["--key-column", "address"]),
    ],
)
def test_a_quoted_line_may_be_a_row(bloomline, write, against, keys, line, remedy):
    command = [*against(write("q.txt", keys)), write("x.csv", TABLE), "--column", "email"]
    message = bloomline.fails(*command, "-v")
    assert f"line {line} is in double quotes" in message
    for option in ["--key-column NAME", "--key-lines", " ".join(BY_POSITION)]:
        assert option in message
    assert bloomline(*command, *remedy) == ANN


def test_quotes_are_part_of_a_key_with_key_lines(bloomline, write):
    command = ["match", "-", write("x.csv", b'n,v\n1,a\n2,"""a"""\n'), "--column", "v"]
    assert "double quotes" in bloomline.fails(*command, stdin=b'"a"\n')
    assert bloomline(*command, "--key-lines", stdin=b'"a"\n') == b'n,v\n2,"""a"""\n'


def test_other_quotes_leave_a_list_in_no_doubt(bloomline, write):
    keys = write("q.txt", ['"Weird" Al', '12"', "a@x.org"])
    assert bloomline("match", keys, "--column", "email", stdin=TABLE) == ANN


@pytest.mark.parametrize(
    ("records", "options", "found"),
    [
        (TABLE, ["--column", "email"], ANN),
        (b"a,b\n" + TABLE, ["--column", "email", "--header-row", "2"], b"a,b\n" + ANN),
        (b'{"e": "a@x.org"}\n{"e": "b"}\n', ["--column", "e"], b'{"e": "a@x.org"}\n'),
        (b"1,a@x.org\n2,b\n", ["--column", "2"], b"1,a@x.org\n"),
    ],
)
def test_no_header_is_for_the_side_with_a_position(
    bloomline, write, against, records, options, found
):
    command = [*against(write("q.csv", b"a@x.org,Ann\n")), *options, "--key-column", "1"]
    assert "--no-header" in bloomline.fails(*command, stdin=records)
    assert bloomline(*command, "--no-header", stdin=records) == found


def test_the_keys_keep_their_header_beside_an_input_with_none(bloomline, write, against):
    command = [*against(write("q.csv", ANN)), "--key-column", "email", "--no-header"]
    assert bloomline(*command, "--column", "1", stdin=b"a@x.org,1\nemail,2\n") == b"a@x.org,1\n"
    assert "is a position" in bloomline.fails(*command, "--column", "email", stdin=TABLE)
    assert "excludes" in bloomline.fails(*command, "--column", "1", "--header-row", "1")


@pytest.mark.parametrize(
    "output",
    [
        ["-o", "out/x.csv"],
        ["-o", "link"],
        ["-c", "-o", "out/x.csv"],
        ["--output-dir", "out"],
        ["--output-dir", "new/../out"],
    ],
)
def test_the_output_cannot_replace_the_keys(bloomline, write, against, output):
    Path("out").mkdir()
    Path("link").symlink_to(write("out/x.csv", ANN))
    command = [*against("out/x.csv"), write("x.csv", TABLE), "--column", "email", "-v"]
    assert "keys would be lost" in bloomline.fails(*command, *output)
    assert Path("out/x.csv").read_bytes() == ANN
    bloomline(*command, *output[:-1], "other")


@pytest.mark.parametrize("output", [["-o", "out/x"], ["--output-dir", "out"]])
@pytest.mark.parametrize(
    ("save", "ask"), [(["build", "-o"], "query"), (["dedupe", "--seen"], "match")]
)
def test_the_output_cannot_replace_a_filter_or_a_set(bloomline, write, save, ask, output):
    Path("out").mkdir()
    bloomline(*save, "out/x", write("x", ["a"]))
    saved = Path("out/x").read_bytes()
    assert "keys would be lost" in bloomline.fails(ask, "out/x", "x", *output)
    assert Path("out/x").read_bytes() == saved


def test_the_output_cannot_replace_keys_on_standard_input(bloomline, write):
    with Path(write("k", ["a"])).open("rb") as keys:
        message = bloomline.fails("match", "-", write("x", ["a"]), "-o", "k", stdin=keys)
    assert "keys would be lost" in message


def test_a_set_is_not_called_a_filter(bloomline):
    bloomline("dedupe", "--seen", "s", stdin=b"a\n")
    message = bloomline.fails("match", "s", "-i")
    assert "saved without this --ignore-case" in message
    assert "filter" not in message


@pytest.mark.usefixtures("unsanitized")
def test_each_new_output_folder_is_synced_in_its_parent(bloomline, write):
    trace = ["strace", "-f", "-y", "--output=trace", "--trace=fsync"]
    bloomline("match", write("k", ["a"]), write("x", ["a"]), "--output-dir", "a/b/", prefix=trace)
    synced = set(re.findall(r"fsync\(\d+<(.*?)>", Path("trace").read_text()))
    assert {str(Path(folder).resolve()) for folder in [".", "a", "a/b"]} <= synced


@pytest.mark.parametrize("option", [["--key-column", "id"], ["--key-lines"]])
def test_a_set_has_neither_columns_nor_lines(bloomline, option):
    bloomline("dedupe", "--seen", "s", stdin=b"a\n")
    assert f"leave out {option[0]}" in bloomline.fails("match", "s", *option)
    assert bloomline("match", "s", stdin=b"a\nb\n") == b"a\n"


def follow(message, option):
    """The option and its value, as the message gives them."""
    found = re.search(rf"{option} '?([^\s']+?)[.,']?(\s|$)", message)
    assert found, message
    return [option, found[1]]


@pytest.mark.parametrize(
    ("name", "keys", "separator"),
    [
        ("q.csv", b"a@x.org,Ann\nc@x.org,Cy\n", ";"),
        ("q.csv", b"a@x.org\tAnn\n", ":"),
        ("q.tsv", b"a@x.org;Ann\n\nc@x.org;Cy", "\t"),
    ],
)
@pytest.mark.parametrize("column", [[], ["--key-column", "1"]])
def test_a_table_with_another_separator_is_no_list(bloomline, write, name, keys, separator, column):
    rows = f"a@x.org{separator}1\nb@x.org{separator}2\n".encode()
    options = ["--separator", separator, "--no-header", "--column", "1"]
    command = ["match", write(name, keys), write("x", rows), *options]
    message = bloomline.fails(*command, *column, "-v")
    assert "--key-separator" in message
    its_separator = chr(keys[len("a@x.org")])
    assert (
        bloomline(*command, *column, "--key-separator", its_separator) == rows.splitlines(True)[0]
    )
    assert (
        bloomline(*command, *column, *follow(message.split(", give")[1], "--key-separator"), "-v")
        == rows
    )


def test_a_comma_in_some_keys_may_be_no_separator(bloomline, write):
    command = ["match", write("q.csv", ["Doe, J.", "Roe"]), "--separator", ";", "--no-header"]
    command += ["--column", "1"]
    assert "give --key-separator ';'" in bloomline.fails(*command)
    assert (
        bloomline(*command, "--key-separator", ";", stdin=b"Doe, J.;1\nDoe;2\n") == b"Doe, J.;1\n"
    )


def test_the_keys_may_have_any_separator(bloomline, write, against):
    command = [*against(write("q.txt", ["a@x.org:17"])), "--column", "email", *BY_POSITION]
    assert bloomline(*command, "--key-separator", ":", stdin=TABLE) == ANN


@pytest.mark.parametrize(
    ("keys", "column"),
    [
        (b"Made,today\nname,address\nAnn,a@x.org\n", "address"),
        (b"1,name\na@x.org,Ann\n", "1"),
    ],
)
def test_the_remedy_for_the_keys_header_leaves_the_input_alone(bloomline, write, keys, column):
    command = ["match", write("q.csv", keys), "--column", "email", "--key-column", column]
    remedy = follow(bloomline.fails(*command, stdin=TABLE), "--key-header-row")
    assert bloomline(*command, *remedy, stdin=TABLE) == ANN


def test_the_keys_may_lack_the_titles_of_the_input(bloomline, write, against):
    titles = b"Made,today\n"
    command = [*against(write("q.csv", ANN)), write("x.csv", titles + TABLE), "--column", "email"]
    command += ["--header-row", "2"]
    remedy = follow(bloomline.fails(*command), "--key-header-row")
    assert bloomline(*command, *remedy) == titles + ANN


@pytest.mark.parametrize("old", ["q.csv", "x.csv"])
def test_each_side_has_its_own_encoding(bloomline, write, old):
    text = "name\nZoë\n"
    for name in ["q.csv", "x.csv"]:
        write(name, text.encode("cp1252" if name == old else "utf-8"))
    command = ["match", "q.csv", "x.csv", "--column", "name"]
    if old == "x.csv":
        command += follow(bloomline.fails(*command), "--encoding")
    remedy = follow(bloomline.fails(*command), "--key-encoding")
    assert bloomline(*command, *remedy) == text.encode()


@pytest.mark.parametrize(
    ("keys", "records", "remedy", "found"),
    [
        ("list", "table.csv", ["--column", "email"], ANN),
        ("table.csv", "list", ["--key-column", "email"], b"a@x.org\n"),
    ],
)
def test_whole_rows_cannot_meet_a_list_of_fields(bloomline, write, keys, records, remedy, found):
    write("list", ["a@x.org"]), write("table.csv", TABLE)
    message = bloomline.fails("match", keys, records, "-v")
    assert f"{remedy[0]} NAME" in message
    assert bloomline("match", keys, records, *remedy) == found
    assert "--format lines" in message
    assert bloomline("match", keys, records, "--format", "lines", status=1) == b""


def test_a_forgotten_column_is_noticed_in_a_saved_set_and_in_untidy_lists(bloomline, write):
    write("list", ["a@x.org", "z@x.org", "Smith, J"]), write("table.csv", TABLE)
    bloomline("dedupe", "list", "--seen", "list.keys")
    bloomline("build", "list", "-o", "list.bloom")
    for command in (
        ["match", "list"],
        ["match", "list.keys"],
        ["query", "list.bloom", "--exact", "list", "--exact", "list"],
    ):
        assert "--column NAME" in bloomline.fails(*command, "table.csv", "-v")
    assert bloomline("match", "list.keys", "table.csv", "--column", "email") == ANN


def test_utf8_keys_are_noticed_on_a_last_line_without_an_end(bloomline, write):
    write("list", "ann\nZoë".encode()), write("x.csv", b"name,n\nZo\xeb,1\n")
    command = ["match", "list", "x.csv", "--column", "name", "--encoding", "WINDOWS-1252"]
    assert "--key-encoding UTF-8" in bloomline.fails(*command)
    assert bloomline(*command, "--key-encoding", "UTF-8", "-c") == b"1\n"


def test_a_list_of_rows_is_compared_with_a_table_as_lines(bloomline, write):
    command = ["match", write("list", ["1,a@x.org"]), write("x.csv", TABLE)]
    assert "--format lines" in bloomline.fails(*command)
    assert bloomline(*command, "--format", "lines") == b"1,a@x.org\n"


def test_a_separator_in_a_few_lines_makes_no_table(bloomline, write):
    urls = write("urls.csv", ["x.org/a;b", "x.org/c", "x.org/d"])
    assert bloomline("match", write("list", ["x.org/c"]), urls) == b"x.org/c\n"
