"""build, query, add, merge and info."""

import json
import struct
from pathlib import Path

import pytest

SAVED = Path(__file__).resolve().parents[1] / "data" / "format-v1"


def info(bloomline, path):
    return json.loads(bloomline("info", path, "--json"))


def test_finds_every_key_and_about_the_asked_share_of_others(bloomline, write):
    keys = write("keys", (f"key {n}" for n in range(100_000)))
    others = write("others", (f"other {n}" for n in range(100_000)))
    bloomline("build", keys, "-o", "f", "--fpr", "2%")
    assert bloomline("query", "f", keys) == Path(keys).read_bytes()
    assert 1700 < int(bloomline("query", "-c", "f", others)) < 2300


def test_a_pipe_a_capacity_and_any_thread_count_give_one_file(bloomline, write):
    keys = write("keys", range(300_000))
    bloomline("build", keys, "-o", "plain")
    bloomline("build", "-o", "piped", stdin=Path(keys).read_bytes())
    bloomline("build", keys, "-o", "sized", "--capacity", "300K", "--threads", 5)
    bloomline("build", keys, "-o", "alone", "--threads", 1)
    assert len({Path(name).read_bytes() for name in ["plain", "piped", "sized", "alone"]}) == 1


def test_query_has_the_options_and_statuses_of_grep(bloomline):
    bloomline("build", "-o", "f", "--fpr", "1e-9", stdin=b"a\nb\n")
    assert bloomline("query", "f", stdin=b"c\na\na\n") == b"a\na\n"
    assert bloomline("query", "-v", "f", stdin=b"c\na\n") == b"c\n"
    assert bloomline("query", "-vc", "f", stdin=b"c\nd\na\n") == b"2\n"
    assert bloomline("query", "f", stdin=b"c\n", status=1) == b""
    assert bloomline("query", "-c", "f", stdin=b"c\n", status=1) == b"0\n"
    assert bloomline("query", "-v", "f", stdin=b"a\n", status=1) == b""
    assert "cannot open missing: No such file" in bloomline.fails("query", "f", "missing")


def test_a_blank_line_is_never_added_and_never_present(bloomline):
    bloomline("build", "-o", "f", stdin=b"\na\n\r\n")
    assert info(bloomline, "f")["capacity"] == 1
    assert bloomline("query", "f", stdin=b"\na\n") == b"a\n"
    assert bloomline("query", "-v", "f", stdin=b"\na\n") == b"\n"


def test_no_keys_make_a_working_filter(bloomline):
    bloomline("build", "-o", "f")
    assert info(bloomline, "f")["key_kind"] == "none"
    assert bloomline("query", "f", stdin=b"a\n", status=1) == b""


def test_integers_match_by_value_as_text_and_raw(bloomline, write):
    raw = write("raw", struct.pack("<qqQ", 7, -1, 2**63))
    bloomline("build", raw, "--raw", "-o", "from raw", "--fpr", "1e-9")
    text = f"007\n\n -1 \r\n+{2**63}\n".encode()
    bloomline("build", "--keys", "int", "-o", "f", "--fpr", "1e-9", stdin=text)
    assert Path("f").read_bytes() == Path("from raw").read_bytes()
    assert bloomline("query", "f", stdin=b"7.0\n8\n-01\n") == b"7.0\n-01\n"
    queries = struct.pack("<qqq", 8, 7, 9)
    assert bloomline("query", "f", "--raw", stdin=queries) == struct.pack("<q", 7)
    assert bloomline("query", "f", "--raw", "--exact", raw, "-vc", stdin=queries) == b"2\n"


@pytest.mark.parametrize(
    "text", ["x", "1.5", "1.000", f"{2**53}.0", "1e3", "1 2", "+-1", str(2**64), str(-(2**63) - 1)]
)
def test_what_is_not_an_integer_is_refused_with_its_line(bloomline, write, text):
    message = bloomline.fails("build", "--keys", "int", "-o", "f", write("ids", [1, text]))
    assert f'ids, line 2: "{text}" is not a decimal integer' in message
    assert not Path("f").exists()


def test_integers_give_the_bits_that_the_library_saved(bloomline, write):
    saved = SAVED / "integers-2.bloom"
    bloomline("build", write("ids", [0, 1, -1, 2**60 + 1, -(2**63)]), "--like", saved, "-o", "f")
    size = info(bloomline, "f")["size_bytes"]
    assert Path("f").read_bytes()[-size:] == saved.read_bytes()[-size:]


def test_a_filter_of_floats_is_asked_in_decimal(bloomline):
    present = b"0\n0.1\n3\ninf\nnan\n"
    assert bloomline("query", SAVED / "floats-3.bloom", stdin=present + b"-3\n0.2\n") == present
    message = bloomline.fails("query", SAVED / "large-floats-3.bloom", "--keys", "int")
    assert "may be rounded integers" in message


def test_a_raw_file_must_hold_whole_keys(bloomline):
    assert "3 of its 8 bytes" in bloomline.fails("build", "--raw", "-o", "f", stdin=bytes(19))


@pytest.mark.parametrize("command", ["query", "add"])
@pytest.mark.parametrize("option", ["--keys=int", "--raw"])
def test_numbers_are_refused_by_a_filter_of_text(bloomline, command, option):
    bloomline("build", "-o", "f", stdin=b"1\n")
    message = bloomline.fails(command, "f", option, stdin=b"1234567\n")
    assert "are bytes or text, but the keys given are numbers" in message


def test_exact_removes_the_false_positives(bloomline, write):
    keys = write("keys", range(0, 30_000, 3))
    queries = write("queries", range(30_000))
    bloomline("build", keys, "-o", "f", "--fpr", 0.3)
    assert int(bloomline("query", "-c", "f", queries)) > 12_000
    assert bloomline("query", "--exact", keys, "f", queries) == Path(keys).read_bytes()
    assert bloomline("query", "f", queries, "--exact", keys, "-vc") == b"20000\n"
    piped = Path(keys).read_bytes()
    assert bloomline("query", "f", queries, "--exact", "-", stdin=piped) == piped


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("keys", b"a\n", []),
        ("keys.csv", b"n;id\n1;a\n", []),
        ("keys.tsv", b"id\na\n", []),
        ("keys", b'{"id": "a"}\n', []),
        ("keys", b"Title\nn,user\n1,a\n", ["--key-column", "user"]),
        ("keys.csv", b"a\n", ["--key-lines"]),
    ],
)
def test_exact_takes_its_keys_from_lines_or_from_a_column(bloomline, write, name, content, options):
    bloomline("build", "-o", "f", stdin=b"a\n")
    lists = ["--exact", write("empty", b""), "--exact", write(name, content), *options]
    found = bloomline("query", "f", "--column", "id", *lists, stdin=b"id,n\nb,1\na,2\n")
    assert found == b"id,n\na,2\n"


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("keys", ["id", "a"]),
        ("keys", ["a", "ID", "b"]),
        ("keys", ["a", "x|y"]),
        ("keys", ["n,id", "1,a"]),
        ("keys", ['{"user": "a"}']),
        ("keys.csv", ["a", "b"]),
    ],
)
def test_a_key_file_that_may_be_a_list_or_a_table_needs_a_choice(bloomline, write, name, keys):
    bloomline("build", write(name, keys), "--format", "lines", "-o", "f")
    asked = "".join(json.dumps({"id": key}) + "\n" for key in keys).encode()
    query = ["query", "f", write("asked", asked), "--column", "id", "--exact", name]
    message = bloomline.fails(*query)
    assert "--key-column" in message
    assert "--key-lines" in message
    assert bloomline(*query, "--key-lines") == asked


def test_lines_can_be_matched_against_a_column(bloomline, write):
    bloomline("build", write("keys", ["n,id", "1,a"]), "--column", "id", "-o", "f")
    found = bloomline("query", "f", "--exact", "keys", "--key-column", "id", stdin=b"id\na\n")
    assert found == b"a\n"


def test_exact_refuses_keys_that_the_filter_lacks(bloomline, write):
    bloomline("build", "-o", "f", "--fpr", "1e-9", stdin=b"a\n")
    message = bloomline.fails("query", "f", "--exact", write("keys", "ab"), stdin=b"b\n")
    assert 'keys, line 2: "b" is not in the filter' in message
    assert "both the keys and the queries" in bloomline.fails("query", "f", "--exact", "-")


def test_adding_and_merging_give_the_filter_of_all_the_keys(bloomline, write):
    east, west = write("east", range(500)), write("west", range(500, 1000))
    bloomline("build", east, west, "--keys", "int", "-o", "all")
    bloomline("build", east, "--keys", "int", "--capacity", 1000, "-o", "a")
    bloomline("build", west, "--like", "a", "-o", "b")
    bloomline("merge", "a", "b", "-o", "b")
    bloomline("add", "a", west)
    assert Path("a").read_bytes() == Path("b").read_bytes() == Path("all").read_bytes()


def test_merge_names_the_file_of_another_shape(bloomline):
    bloomline("build", "-o", "a", "--capacity", 1000)
    bloomline("build", "-o", "b", "--capacity", 2000)
    message = bloomline.fails("merge", "a", "b", "-o", "c")
    assert "cannot merge b into a" in message
    assert "--like" in message


def test_overfilling_fails_with_the_capacity_needed_and_changes_nothing(bloomline, write):
    bloomline("build", write("few", range(1000)), "-o", "f")
    bloomline("build", write("more", range(1000, 2000)), "--like", "f", "-o", "g")
    before = Path("f").read_bytes()
    for command in [
        ["add", "f", "more"],
        ["merge", "f", "g", "-o", "f"],
        ["build", "few", "more", "--capacity", 1000, "-o", "f"],
    ]:
        message = bloomline.fails(*command)
        assert 1900 < int(message.split("a capacity of about ")[1].split(".")[0]) < 2400
        assert "--grow" in message
        assert Path("f").read_bytes() == before
    bloomline("add", "f", "few", "few")


def test_adds_at_the_same_time_lose_no_key(bloomline, write):
    parts = [write(f"part{n}", range(n * 20_000, (n + 1) * 20_000)) for n in range(8)]
    bloomline("build", "-o", "f", "--capacity", "2M")
    for process in [bloomline.start("add", "f", part) for part in parts]:
        assert (*process.communicate(), process.returncode) == (b"", b"", 0)
    assert bloomline("query", "-c", "f", *parts) == b"160000\n"


def test_info_tells_the_size_and_the_fill(bloomline, write):
    bloomline("build", write("keys", range(5000)), "--capacity", 10_000, "-o", "f")
    facts = info(bloomline, "f")
    assert (facts["key_kind"], facts["capacity"], facts["fpr"]) == ("bytes", 10_000, 0.01)
    assert facts["size_bytes"] == 64 * facts["line_count"] == Path("f").stat().st_size - 64
    assert facts["estimated_keys"] == pytest.approx(5000, rel=0.05)
    assert 0 < facts["estimated_fpr"] < 0.001
    assert b"capacity            10000\n" in bloomline("info", "f")


@pytest.mark.parametrize("command", ["info", "query", "add"])
def test_what_is_not_a_whole_filter_is_refused(bloomline, write, command):
    assert "keys is not a Bloomline filter" in bloomline.fails(command, write("keys", range(99)))
    bloomline("build", "keys", "-o", "f")
    assert "f is truncated" in bloomline.fails(command, write("f", Path("f").read_bytes()[:-1]))


@pytest.mark.parametrize("options", [[], ["--keys", "int"], ["-i", "--trim"]])
def test_a_growing_filter_takes_any_number_of_adds(bloomline, write, options):
    days = [write(f"day{n}", range(10**n, 10 ** (n + 1))) for n in range(5)]
    bloomline("build", days[0], "--grow", *options, "-o", "f")
    for day in days[1:]:
        bloomline("add", "f", day)
    assert bloomline("query", "f", *days, "-c") == b"99999\n"
    assert int(bloomline("query", "f", write("others", range(-100_000, 0)), "-c")) < 1000
    facts = info(bloomline, "f")
    assert (facts["content"], facts["fpr"]) == ("growing filter", 0.01)
    assert facts["stages"] > 1
    assert facts["estimated_keys"] == pytest.approx(100_000, rel=0.02)


@pytest.mark.parametrize(
    "command",
    [
        "merge fixed grown -o out",
        "merge grown fixed -o out",
        "build --like grown -o out",
        "build --grow --backend cuda -o out",
    ],
)
def test_what_a_growing_filter_cannot_do_is_refused(bloomline, command):
    bloomline("build", "-o", "fixed")
    bloomline("build", "--grow", "-o", "grown")
    assert "growing filter" in bloomline.fails(*command.split())
    assert not Path("out").exists()
