"""dedupe and duplicates, and the bound on memory."""

import collections
import hashlib
import lzma
import random
import struct
from pathlib import Path

import pytest

MIB = 1 << 20


def urls(count, distinct):
    pick = random.Random(count).randrange
    return [b"https://www.example.com/a/page/number/%d\n" % pick(distinct) for _ in range(count)]


def within(bloomline, mebibytes, *arguments, **options):
    """The output of a run that must succeed in so much memory."""
    result, peak = bloomline.peak(*arguments, "--memory", f"{mebibytes}M", **options)
    assert (result.returncode, result.stderr) == (0, b"")
    assert peak <= mebibytes * MIB
    return result.stdout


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


@pytest.mark.usefixtures("unsanitized")
class TestMemory:
    @pytest.mark.parametrize("distinct", [10**9, 400_000, 100], ids=["unique", "mixed", "repeats"])
    @pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
    def test_dedupe_and_duplicates_stay_within_it(self, bloomline, write, distinct, piped):
        lines = urls(1_000_000, distinct)
        content = b"".join(lines)
        source, stdin = ("-", content) if piped else (write("lines", content), b"")
        counts = collections.Counter(lines)
        assert within(bloomline, 16, "dedupe", source, stdin=stdin) == b"".join(counts)
        repeated = b"".join(b"%d\t%s" % (n, line) for line, n in counts.items() if n > 1)
        assert within(bloomline, 16, "duplicates", "-c", source, stdin=stdin) == repeated
        assert {path.name for path in Path().iterdir()} <= {"lines", "peak"}

    @pytest.mark.parametrize("mebibytes", [16, 24, 64])
    def test_it_holds_for_millions_of_tiny_keys_on_many_threads(self, bloomline, write, mebibytes):
        once = b"".join(b"%x\n" % n for n in range(3_000_000))
        write("lines", once + b"\n" * 3_000_000 + once)
        assert within(bloomline, mebibytes, "dedupe", "lines", "-j", 8) == once + b"\n"

    def test_it_holds_for_a_column_and_the_header_comes_once(self, bloomline, write):
        rows = [b'%d,"a ""%d"""\n' % (n, n % 400_000) for n in range(800_000)]
        table = write("table", b"Title\nn,key\n" + b"".join(rows))
        found = within(bloomline, 16, "dedupe", table, table, "--column", "key")
        assert found == b"Title\nn,key\n" + b"".join(rows[:400_000])

    @pytest.mark.parametrize("mebibytes", [16, 64])
    def test_exact_matching_stays_within_it(self, bloomline, write, mebibytes):
        keys, queries = urls(800_000, 10**6), urls(500_000, 2 * 10**6)
        bloomline("build", write("keys", b"".join(keys)), "-o", "f")
        table = b"url\n" + b"".join(queries)
        options = ["--exact", "keys", "--column", "url"]
        members = set(keys)
        expected = b"url\n" + b"".join(line for line in queries if line in members)
        assert within(bloomline, mebibytes, "query", "f", *options, stdin=table) == expected

    def test_it_holds_for_many_long_lines(self, bloomline, write):
        lines = [b"%d" % (n % 8) * 10_000_000 + b"\n" for n in range(12)]
        write("lines", b"".join(lines))
        assert within(bloomline, 64, "dedupe", "lines") == b"".join(lines[:8])

    def test_it_holds_for_long_lines_of_json(self, bloomline, write):
        line = b'{"key": "%s", "rest": [%s0]}\n' % (b"k" * 100_000, b"0," * 2_000_000)
        assert within(bloomline, 64, "dedupe", write("lines", line * 4), "--column", "key") == line

    def test_a_decompressor_that_would_exceed_it_is_stopped(self, bloomline, write):
        window = [{"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": 64 * MIB}]
        write("lines.xz", lzma.compress(b"a line\n" * 5_000_000, filters=window))
        result, peak = bloomline.peak("dedupe", "lines.xz", "--memory", "16M")
        assert result.returncode == 2
        assert b"too much for --memory 16 MiB" in result.stderr
        assert peak <= 16 * MIB
        enough = int(result.stderr.split(b"give --memory ")[1].split(b"M")[0])
        assert within(bloomline, enough, "dedupe", "lines.xz") == b"a line\n"

    def test_it_holds_for_many_small_files(self, bloomline):
        names = [f"part-{n:05}-of-all.txt" for n in range(30_000)]
        Path("one").write_bytes(b"a\n")
        for name in names:
            Path(name).hardlink_to("one")
        assert within(bloomline, 16, "dedupe", *names) == b"a\n"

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
        within(bloomline, 128, "dedupe", "lines", "-o", "lines", timeout=3600)
        with Path("lines").open("rb") as lines:
            assert hashlib.file_digest(lines, "sha256").digest() == expected.digest()
