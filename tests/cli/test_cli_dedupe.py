"""dedupe and duplicates, and the bound on memory."""

import collections
import gzip
import hashlib
import lzma
import random
import re
import struct
from pathlib import Path

import pytest

MIB = 1 << 20


def quick_gzip(content):
    return gzip.compress(content, 1)


def urls(count, distinct):
    pick = random.Random(count).randrange
    return [b"https://www.example.com/a/page/number/%d\n" % pick(distinct) for _ in range(count)]


def test_dedupe_prints_first_occurrences_in_order(bloomline):
    assert bloomline("dedupe", stdin=b"b\n\na\nb\n\nc\na\n") == b"b\n\na\nc\n"
    assert bloomline("dedupe") == b""


def test_duplicates_prints_repeated_keys_in_order_of_first_occurrence(bloomline):
    lines = b"c\nb\r\na\na\nb\na\n"
    assert bloomline("duplicates", stdin=lines) == b"b\na\n"
    assert bloomline("duplicates", "--count", stdin=lines) == b"2\tb\n3\ta\n"
    assert bloomline("duplicates", stdin=b"a\nb\n") == b""


def test_integers_are_repeats_by_value(bloomline):
    lines = b"07\n\n0\n7\n\n+7\n"
    assert bloomline("dedupe", "--keys", "int", stdin=lines) == b"07\n\n0\n"
    assert bloomline("duplicates", "-c", "--keys", "int", stdin=lines) == b"3\t07\n2\t\n"
    raw = struct.pack("<4Q", 5, 6, 5, 7)
    assert bloomline("dedupe", "--raw", stdin=raw) == struct.pack("<3Q", 5, 6, 7)
    assert bloomline("duplicates", "--raw", stdin=raw) == b"5\n"


def test_integers_with_the_same_64_bits_are_distinct(bloomline, write):
    lines = b"-1\n%d\n%d\n%d\n" % (2**64 - 1, -(2**63), 2**63)
    assert bloomline("dedupe", "--keys", "int", stdin=lines * 2) == lines
    assert bloomline("duplicates", "--keys", "int", stdin=lines) == b""
    bloomline("build", write("keys", [-1]), "--keys", "int", "-o", "f")
    assert bloomline("query", "f", "--exact", "keys", stdin=lines) == b"-1\n"


def test_real_host_names_give_the_lines_of_awk(bloomline, shared_file):
    path = shared_file("dotgov/eot-2016-snapshot.csv")
    lines = bloomline("dedupe", path).splitlines()
    assert len(lines) == 153_744
    assert lines == list(dict.fromkeys(path.read_bytes().splitlines()))


def test_approximate_keeps_first_occurrences_within_its_capacity(bloomline):
    lines = [b"\n", *urls(200_000, 100_000), b"\n"]
    options = ["--approximate", "--capacity", "100K", "--fpr", "1e-9"]
    assert bloomline("dedupe", *options, stdin=b"".join(lines)) == b"".join(dict.fromkeys(lines))


def test_approximate_fails_rather_than_overfill(bloomline, write):
    keys = write("keys", range(100_000))
    message = bloomline.fails("dedupe", "--approximate", "--capacity", 1000, keys, "-o", "out")
    assert "overfilled" in message
    assert "--capacity" in message
    assert not Path("out").exists()


def test_approximate_grows_without_a_capacity(bloomline):
    lines = urls(400_000, 10**6)
    found = bloomline("dedupe", "--approximate", "--fpr", "1e-11", stdin=b"".join(lines))
    assert found == b"".join(dict.fromkeys(lines))


@pytest.mark.usefixtures("unsanitized")
class TestTemporaryFiles:
    DISTINCT = b"".join(b"%d\n" % n for n in range(500_000))

    @pytest.mark.parametrize("store", [bytes, quick_gzip], ids=["plain", "gzip"])
    def test_keys_that_fit_need_none(self, bloomline, write, store):
        content = b"1\n" * 5_000_000 + b"".join(urls(300_000, 5000))
        found, written = bloomline.spills("dedupe", write("lines", store(content)), "-m", "16M")
        assert (found, written) == (b"".join(dict.fromkeys(content.splitlines(True))), 0)

    @pytest.mark.parametrize(
        "command", ["dedupe lines", "dedupe lines.gz", "duplicates lines", "match keys"]
    )
    def test_a_hot_key_spills_next_to_nothing(self, bloomline, write, command):
        """It comes when the table is full."""
        hot = b"499999\n" * 4_000_000
        write("keys", self.DISTINCT)
        totals = []
        # Both are so long that the filter's pass puts the hashes of the other keys aside.
        for content in [self.DISTINCT * 2 + hot, self.DISTINCT * 2 + hot * 2]:
            write("lines", content)
            write("lines.gz", quick_gzip(content))
            extra = ["lines", "-c"] if command.startswith("match") else []
            totals.append(bloomline.spills(*command.split(), *extra, "-m", "16M")[1])
        # The others need a byte for each answer, at each level of partitions.
        share = 0.05 if command.startswith("dedupe") else 0.5
        assert totals[0] > 0
        assert totals[1] - totals[0] <= share * len(hot)

    @pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
    def test_the_manuals_bound_holds(self, bloomline, write, piped):
        content, records = self.DISTINCT * 2, 1_000_000
        source, stdin = ("-", content) if piped else (write("lines", content), b"")
        found, written = bloomline.spills("dedupe", source, "-m", "16M", stdin=stdin)
        assert found == self.DISTINCT
        keys = len(content) - records
        assert 0 < written <= keys + 5 * records + (len(content) + 2 * records if piped else 0)

    @pytest.mark.parametrize("order", [["many", "one"], ["one", "many"]])
    def test_distinct_keys_need_none_wherever_the_table_fills(self, bloomline, write, order):
        write("many", range(1, 2_000_001)), write("one", ["x"])
        found, written = bloomline.spills("dedupe", *order, "-m", "16M")
        assert (found, written) == (b"".join(Path(name).read_bytes() for name in order), 0)

    @pytest.mark.parametrize("times", [1.1, 3], ids=["few repeats", "many"])
    def test_large_compressed_lines_are_read_once(self, bloomline, write, times):
        lines = [b"%040d\r\n" % (n * 7919 % 200_000) for n in range(round(200_000 * times))]
        write("a.gz", gzip.compress(b"\xef\xbb\xbf" + b"".join(lines[:1000]) + b"\nend", 0))
        write("b.gz", gzip.compress(b"", 0))
        write("c.gz", gzip.compress(b"".join(lines[1000:]) + b"\nend\n", 0))
        trace = ["strace", "-ff", "-y", "--seccomp-bpf", "--output=trace", "--trace=read", "-s0"]
        found = bloomline("dedupe", "a.gz", "b.gz", "c.gz", "-m", "1G", prefix=trace)
        assert found == b"".join([*lines[:1000], b"\nend\n", *lines[1000:200_000]])
        calls = "".join(path.read_text() for path in Path().glob("trace.*"))
        read = sum(map(int, re.findall(r"c\.gz>.*= (\d+)$", calls, re.MULTILINE)))
        assert 1 <= read / Path("c.gz").stat().st_size < 1.5

    def test_compressed_documents_with_short_keys_are_not_copied(self, bloomline, write):
        content = b"".join(b'{"id": %d, "text": "%s"}\n' % (n, b"x" * 999) for n in range(20_000))
        write("all.jsonl.gz", gzip.compress(content, 0))
        options = ["--column", "id", "-m", "64M"]
        assert bloomline.spills("dedupe", "all.jsonl.gz", *options) == (content, 0)

    @pytest.mark.parametrize("order", [["long", "short"], ["short", "long"]])
    def test_long_first_lines_do_not_make_the_filter_too_small(self, bloomline, write, order):
        write("long", (f"{n:0500}" for n in range(20_000)))
        write("short", range(4_000_000))
        found, written = bloomline.spills("dedupe", *order, "-m", "40M")
        assert (found, written) == (b"".join(Path(name).read_bytes() for name in order), 0)


@pytest.mark.usefixtures("unsanitized")
class TestMemory:
    @pytest.mark.parametrize("keyless", [[], ["--drop-keyless"]], ids=["kept", "dropped"])
    def test_it_holds_for_compressed_shards_with_rows_without_keys(self, bloomline, write, keyless):
        seen, expected = set(), {}
        for shard in range(3):
            keys = [b"" if n % 7 == 0 else b"%d" % (n * shard) for n in range(150_000)]
            rows = [(key, b"%d,%s\n" % (shard, key)) for key in keys]
            header = b"shard%d,key\n" % shard
            name = write(f"{shard}.csv.gz", gzip.compress(header + b"".join(r for _, r in rows), 1))
            kept = [
                r for key, r in rows if (not (key in seen or seen.add(key)) if key else not keyless)
            ]
            expected[name] = header + b"".join(kept)
        options = ["--column", "key", "--output-dir", "out", "-m", "20M", *keyless]
        result, peak = bloomline.peak("dedupe", *expected, *options)
        assert result.returncode == 0
        assert (b"kept 64287 records without a key" in result.stderr) == (not keyless)
        assert peak <= 20 * MIB
        assert {n: gzip.decompress(Path("out", n).read_bytes()) for n in expected} == expected

    @pytest.mark.parametrize("late", ["line", "window"])
    def test_a_full_table_gives_way_to_reading(self, bloomline, write, late):
        lines = b"".join(b"%d\n" % n for n in range(1_400_000))
        # After so many repeats, the program has settled on keeping every key in its table.
        write("first.gz", gzip.compress(b"0\n" * 5_000_000 + lines, 1))
        if late == "line":
            more = b"x" * 10_000_000 + b"\n"
            write("second", more + lines[: lines.index(b"\n999\n") + 1])
        else:
            more = b"a line\n"
            window = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 24 * MIB}]
            write("second", lzma.compress(more * 4_000_000 + b"7\n", filters=window))
        assert bloomline.within(64, "dedupe", "first.gz", "second") == lines + more

    def test_a_large_compressed_file_does_not_fill_it_with_keys(self, bloomline, write):
        lines = b"".join(b"%0100d\n" % n for n in range(1_000_000))
        write("lines.gz", gzip.compress(lines + lines[:1010], 0))
        result, peak = bloomline.peak("dedupe", "lines.gz", "-m", "512M", "-j", 2, "-o", "out")
        assert (result.returncode, Path("out").read_bytes() == lines) == (0, True)
        assert peak <= 64 * MIB

    def test_approximate_grows_no_further(self, bloomline, write):
        command = ["dedupe", "--approximate", write("keys", range(3_000_000)), "-o", "out"]
        result, peak = bloomline.peak(*command, "-m", "16M")
        assert (result.returncode, Path("out").exists()) == (2, False)
        assert b"--memory" in result.stderr
        assert peak <= 16 * MIB
        bloomline.within(64, *command)
        assert Path("out").read_bytes().count(b"\n") >= 2_999_980

    @pytest.mark.parametrize("distinct", [10**9, 400_000, 100], ids=["unique", "mixed", "repeats"])
    @pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
    def test_dedupe_and_duplicates_stay_within_it(self, bloomline, write, distinct, piped):
        lines = urls(1_000_000, distinct)
        content = b"".join(lines)
        source, stdin = ("-", content) if piped else (write("lines", content), b"")
        counts = collections.Counter(lines)
        assert bloomline.within(16, "dedupe", source, stdin=stdin) == b"".join(counts)
        repeated = b"".join(b"%d\t%s" % (n, line) for line, n in counts.items() if n > 1)
        assert bloomline.within(16, "duplicates", "-c", source, stdin=stdin) == repeated
        assert {path.name for path in Path().iterdir()} <= {"lines", "peak"}

    @pytest.mark.parametrize("mebibytes", [16, 24, 64])
    def test_it_holds_for_millions_of_tiny_keys_on_many_threads(self, bloomline, write, mebibytes):
        once = b"".join(b"%x\n" % n for n in range(3_000_000))
        write("lines", once + b"\n" * 3_000_000 + once)
        assert bloomline.within(mebibytes, "dedupe", "lines", "-j", 8) == once + b"\n"

    def test_it_holds_for_a_column_and_the_header_comes_once(self, bloomline, write):
        rows = [b'%d,"a ""%d"""\n' % (n, n % 400_000) for n in range(800_000)]
        table = write("table", b"Title\nn,key\n" + b"".join(rows))
        found = bloomline.within(16, "dedupe", table, table, "--column", "key")
        assert found == b"Title\nn,key\n" + b"".join(rows[:400_000])

    @pytest.mark.parametrize("mebibytes", [16, 64])
    def test_exact_matching_stays_within_it(self, bloomline, write, mebibytes):
        keys, queries = urls(800_000, 10**6), urls(500_000, 2 * 10**6)
        bloomline("build", write("keys", b"".join(keys)), "-o", "f")
        table = b"url\n" + b"".join(queries)
        options = ["--exact", "keys", "--column", "url"]
        members = set(keys)
        expected = b"url\n" + b"".join(line for line in queries if line in members)
        assert bloomline.within(mebibytes, "query", "f", *options, stdin=table) == expected

    def test_it_holds_for_many_long_lines(self, bloomline, write):
        lines = [b"%d" % (n % 8) * 10_000_000 + b"\n" for n in range(12)]
        write("lines", b"".join(lines))
        assert bloomline.within(64, "dedupe", "lines") == b"".join(lines[:8])

    def test_it_holds_for_long_lines_of_json(self, bloomline, write):
        line = b'{"key": "%s", "rest": [%s0]}\n' % (b"k" * 100_000, b"0," * 2_000_000)
        assert bloomline.within(64, "dedupe", write("lines", line * 4), "--column", "key") == line

    def test_a_decompressor_that_would_exceed_it_is_stopped(self, bloomline, write):
        window = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 64 * MIB}]
        write("lines.xz", lzma.compress(b"a line\n" * 5_000_000, filters=window))
        result, peak = bloomline.peak("dedupe", "lines.xz", "--memory", "16M")
        assert result.returncode == 2
        assert b"too much for --memory 16 MiB" in result.stderr
        assert peak <= 16 * MIB
        enough = int(result.stderr.split(b"give --memory ")[1].split(b"M")[0])
        assert bloomline.within(enough, "dedupe", "lines.xz") == b"a line\n"

    def test_it_holds_for_many_small_files(self, bloomline):
        names = [f"part-{n:05}-of-all.txt" for n in range(30_000)]
        Path("one").write_bytes(b"a\n")
        for name in names:
            Path(name).hardlink_to("one")
        assert bloomline.within(16, "dedupe", *names) == b"a\n"

    @pytest.mark.slow
    def test_it_holds_for_five_gigabytes(self, bloomline):
        template = b"".join(
            b"https://www.example.com/section/####/%08d\n" % n for n in range(10**5)
        )
        expected = hashlib.sha256()
        with Path("lines").open("wb") as lines:
            for section in range(1000):
                fresh = template.replace(b"####", b"%04d" % section)
                expected.update(fresh)
                lines.write(fresh)
                if section % 10 == 9:
                    lines.write(template.replace(b"####", b"%04d" % (section // 2)))
        assert Path("lines").stat().st_size > 5 * 10**9
        bloomline.within(128, "dedupe", "lines", "-o", "lines", timeout=3600)
        with Path("lines").open("rb") as lines:
            assert hashlib.file_digest(lines, "sha256").digest() == expected.digest()
