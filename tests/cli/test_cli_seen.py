"""dedupe --seen: exact from run to run, and safe whenever it stops."""

import resource
import struct
from pathlib import Path

import pytest

SEEN = ["--seen", "state"]


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def lines(numbers):
    return b"".join(b"https://example.org/page/%d\n" % n for n in numbers)


def test_it_prints_only_the_keys_that_no_run_has_had(bloomline):
    assert bloomline("dedupe", *SEEN) == b""
    assert bloomline("dedupe", *SEEN) == b""
    assert bloomline("dedupe", *SEEN, stdin=b"a\nb\n\na\n") == b"a\nb\n\n"
    assert bloomline("dedupe", *SEEN, stdin=b"c\nb\n\nc\n") == b"c\n"
    assert bloomline("dedupe", *SEEN, stdin=b"c\na\n") == b""


def test_rows_without_a_key_are_kept_in_every_run(bloomline):
    for day in (b"1", b"2"):
        result = bloomline.run("dedupe", *SEEN, "--column", "id", stdin=b"id,day\n,%s\n" % day)
        assert (result.returncode, result.stdout) == (0, b"id,day\n,%s\n" % day)


def test_integers_are_remembered_by_value(bloomline):
    assert bloomline("dedupe", *SEEN, "--keys", "int", stdin=b"-1\n\n07\n") == b"-1\n\n07\n"
    raw = struct.pack("<2Q", 7, 2**64 - 1)
    assert bloomline("dedupe", *SEEN, "--raw", stdin=raw) == raw[8:]


def test_python_loads_the_state_and_can_start_one(bloomline, write):
    package = pytest.importorskip("bloomline")
    package.Set([(1, "Ann")], ignore_case=True).save("state")
    options = ["--column", "n", "--column", "name", "--keys", "int,text", "-i"]
    write("rows.csv", ["n,name", "1,ANN", "2,Bob", "3,"])
    assert bloomline("dedupe", "rows.csv", *SEEN, *options) == b"n,name\n2,Bob\n3,\n"
    state = package.Set.load("state")
    assert len(state) == 3
    assert list(state.contains([(1, "ann"), (2, "BOB"), (3, None), (2, "Ann")])) == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("first", "second", "value"),
    [
        ("--keys int", "", "2"),
        ("", "--keys int", "2"),
        ("-i", "", "2"),
        ("", "--trim", "2"),
        ("", "--column b", "2"),
        ("--keys hex", "--keys hex", "abcd"),
    ],
)
def test_a_run_with_other_keys_is_an_error(bloomline, write, first, second, value):
    bloomline("dedupe", write("1.csv", ["a,b", "11,1"]), *SEEN, "--column", "a", *first.split())
    write("2.csv", ["a,b", f"{value},1"])
    before = snapshot()
    message = bloomline.fails("dedupe", "2.csv", *SEEN, "--column", "a", *second.split(), "-o", "o")
    assert "the keys in state" in message
    assert snapshot() == before


@pytest.mark.parametrize(
    ("first", "second"), [("a", ""), ("", "a"), ("a", "b"), ("ab", "ba")], ids=repr
)
def test_a_run_with_other_columns_is_an_error(bloomline, write, first, second):
    def run(day, columns, *more):
        options = [word for column in columns for word in ("--column", column)]
        return "dedupe", write(f"{day}.csv", ["a,b", f"x{day},y{day}"]), *SEEN, *options, *more

    bloomline(*run(1, first))
    command = run(2, second, "-o", "out")
    before = snapshot()
    message = bloomline.fails(*command)
    assert snapshot() == before
    for columns in (first, second):
        assert (" ".join(f'--column "{c}"' for c in columns) or "whole rows") in message
    assert "--same-key" in message
    bloomline(*run(2, first.upper()))


def test_a_column_may_be_renamed_on_purpose(bloomline):
    bloomline("dedupe", *SEEN, "--column", "id", stdin=b"id\n1\n")
    renamed = ["dedupe", *SEEN, "--column", "key"]
    assert bloomline(*renamed, "--same-key", stdin=b"key\n1\n2\n") == b"key\n2\n"
    assert bloomline(*renamed, stdin=b"key\n2\n3\n") == b"key\n3\n"


@pytest.mark.parametrize("top", [b"id,v\n", b"\xef\xbb\xbfid,v\r\n", b"Title\n\nid,v\n"])
@pytest.mark.parametrize("output", ["-o out/day.csv", "--output-dir out"])
def test_whole_rows_keep_their_header_every_day(bloomline, write, top, output):
    Path("out").mkdir()
    days = [(b"1,a\n", b"1,a\n"), (b"1,a\n2,b\n", b"2,b\n"), (b"2,b\n2,b\n", b"")]
    for rows, new in days:
        bloomline("dedupe", write("day.csv", top + rows), *SEEN, *output.split())
        assert Path("out/day.csv").read_bytes() == top + new


def test_one_output_has_one_header_even_on_days_without_rows(bloomline, write):
    for day in range(2):
        files = [write(f"{n}.csv", ["id,v", f"{n},{day}"]) for n in range(2)]
        found = bloomline("dedupe", write("none.csv", b""), *files, *SEEN)
        assert found == b"id,v\n0,%d\n1,%d\n" % (day, day)
        bloomline("dedupe", write("idle.csv", ["id,v"]), *SEEN, "-o", "idle.csv")
        assert Path("idle.csv").read_bytes() == b"id,v\n"


@pytest.mark.parametrize("key", [[], ["--column", "id"]], ids=["rows", "column"])
@pytest.mark.parametrize("is_moved", [False, True], ids=["in place", "moved"])
@pytest.mark.parametrize(
    ("pattern", "output"), [("*", "new.csv"), ("*", "new.csv.gz"), ("*", "b.csv"), ("a*", "a.csv")]
)
def test_an_output_among_the_inputs_is_not_emptied(
    bloomline, write, pattern, output, is_moved, key
):
    def command(folder, output):
        return "dedupe", *sorted(folder.glob(pattern)), *key, *SEEN, "-o", folder / output

    folder = Path("g")
    folder.mkdir()
    write("g/a.csv", ["id,v", "1,a", "2,b", "1,a"]), write("g/b.csv", ["id,v", "2,b", "3,c"])
    bloomline(*command(folder, output))
    if is_moved:
        folder = folder.rename("h")
    before = snapshot()
    assert "give -o a new name" in bloomline.fails(*command(folder, output))
    assert snapshot() == before
    bloomline(*command(folder, "other.csv"))
    assert (folder / "other.csv").read_bytes() == b"id,v\n"


@pytest.mark.parametrize("output", ["-o out", "-o day", "--output-dir folder", ""])
def test_a_finished_run_is_not_repeated(bloomline, write, output):
    bloomline("dedupe", *SEEN, stdin=b"a\n")
    command = ["dedupe", write("day", "abc"), *SEEN, *output.split()]
    bloomline(*command)
    for later in (b"d\n", b"e\n"):
        before = snapshot()
        result = bloomline.run(*command)
        assert (result.returncode, result.stdout) == (2, b"")
        assert b"already finished" in result.stderr
        assert snapshot() == before
        bloomline("dedupe", *SEEN, stdin=later)
    bloomline("dedupe", "day", *SEEN, "-o", "new")
    assert Path("new").read_bytes() == b""


def test_a_new_shard_does_not_empty_the_outputs_of_the_old(bloomline, write):
    bloomline("dedupe", write("1", "ab"), *SEEN, "--output-dir", "out")
    assert "finished with 1" in bloomline.fails(
        "dedupe", "1", write("2", "bc"), *SEEN, "--output-dir", "out"
    )
    bloomline("dedupe", "2", *SEEN, "--output-dir", "out")
    assert [Path("out", name).read_bytes() for name in "12"] == [b"a\nb\n", b"c\n"]


def test_the_same_keys_in_other_records_are_no_repeated_run(bloomline):
    for day, expected in [(b"1", b"id,day\n7,1\n"), (b"2", b"id,day\n")]:
        assert (
            bloomline("dedupe", *SEEN, "--column", "id", stdin=b"id,day\n7,%s\n" % day) == expected
        )


@pytest.mark.parametrize(
    "state", ["list", "filter", "damaged", "empty", "out", ".", "no/state", "s.gz"]
)
def test_a_state_that_is_no_saved_set_is_left_alone(bloomline, write, state):
    bloomline("build", write("list", "ab"), "-o", "filter")
    bloomline("dedupe", "list", "--seen", "damaged")
    write("damaged", Path("damaged").read_bytes().replace(b"\1a\1b", b"\1a\1c"))
    write("empty", b"")
    before = snapshot()
    bloomline.fails("dedupe", "--seen", state, "-o", "out", stdin=b"b\nc\n")
    assert snapshot() == before


@pytest.mark.parametrize("exists", [False, True], ids=["missing", "present"])
def test_runs_take_turns(bloomline, write, exists):
    if exists:
        bloomline("dedupe", *SEEN)
    names = [write(f"in{n}", lines(range(n * 10_000, n * 10_000 + 50_000))) for n in range(6)]
    runs = [bloomline.start("dedupe", name, *SEEN, "-o", name) for name in names]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [(b"", 0)] * len(runs)
    printed = b"".join(Path(name).read_bytes() for name in names)
    assert sorted(printed.splitlines()) == sorted(lines(range(100_000)).splitlines())


@pytest.mark.usefixtures("unsanitized")
class TestFailures:
    @pytest.mark.parametrize("output", ["out", "day"])
    @pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
    @pytest.mark.parametrize("call", ["write", "fsync", "linkat", "/^rename"])
    def test_no_record_is_lost_whichever_call_fails(self, bloomline, write, call, fault, output):
        bloomline("dedupe", *SEEN, stdin=b"a\n")
        old = Path("state").read_bytes()
        command = ["dedupe", "day", *SEEN, "-o", output]
        for turn in range(1, 20):
            write("state", old), write("out", b"stale\n"), write("day", "abcb")
            prefix = ["strace", "--output=trace", f"--inject={call}:{fault}:when={turn}"]
            failed = bloomline.run(*command, prefix=prefix).returncode != 0
            has_finished = Path("state").read_bytes() != old
            assert bloomline.run(*command).returncode == (2 if has_finished else 0)
            assert Path(output).read_bytes() == b"b\nc\n"
            assert bloomline("match", "state", "-c", stdin=b"a\nb\nc\n") == b"3\n"
            if not failed:
                break
        assert turn > 1
        assert not failed

    def test_a_state_that_fills_the_disk_changes_nothing(self, bloomline, write):
        bloomline("dedupe", *SEEN, stdin=lines(range(50_000)))
        write("day", "ab")
        before = snapshot()
        size = len(before[Path("state")])
        small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}
        assert "too large" in bloomline.fails("dedupe", "day", *SEEN, "-o", "day", **small)
        assert snapshot() == before

    def test_standard_output_is_synced_before_the_state_is_replaced(self, bloomline):
        prefix = ["strace", "-f", "--output=trace", "--trace=fsync,/^rename", "--decode-fds=path"]
        with Path("out").open("wb") as out:
            bloomline("dedupe", *SEEN, stdin=b"a\n", stdout=out, prefix=prefix)
        trace = Path("trace").read_text()
        assert trace.index("/out>") < trace.index("rename")

    def test_the_state_and_the_input_may_be_larger_than_the_memory(self, bloomline, write):
        for day in range(3):
            first, end = day * 300_000, day * 300_000 + 600_000
            write("day", lines(range(first, end)) + lines(range(first, end, 3)))
            new = lines(range(end - 300_000 if day else 0, end))
            assert bloomline.within(16, "dedupe", "day", *SEEN) == new
        assert Path("state").stat().st_size > 32 << 20


def test_a_repeated_run_from_a_pipe_does_not_empty_its_input(bloomline, write):
    write("a", b"a\nb\n")
    command = ["dedupe", "--seen", "state", "-o", "a"]
    bloomline(*command, stdin=b"a\nb\nb\nc\n")
    state = Path("state").read_bytes()
    again = bloomline.run(*command, stdin=Path("a").read_bytes() + b"b\nc\n")
    assert (again.returncode, b"remove that file" in again.stderr) == (2, True)
    assert (Path("a").read_bytes(), Path("state").read_bytes()) == (b"a\nb\nc\n", state)

    Path("a").unlink()
    bloomline(*command, stdin=b"c\n")
    assert Path("a").read_bytes() == b""
