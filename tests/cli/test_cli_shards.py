"""Several compressed files, of which the later ones are decompressed ahead."""

import bz2
import gzip
import lzma
import subprocess
from pathlib import Path

import pytest

MIB = 1 << 20
THREADS = ["--threads", "4"]


def zstd(content, *options):
    command = ["zstd", "-c", *options]
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout


def text(number, lines=30_000):
    return b"".join(b"record %d of shard %d\n" % (line, number) for line in range(lines))


@pytest.fixture
def slow_start(write):
    """A first file that keeps one thread busy, so that the others get to the next files."""
    return write("first.bz2", bz2.compress(text(0, 100_000), 1))


def test_records_stay_in_order_whatever_the_files(bloomline, write, slow_start):
    shards = {
        "1.gz": gzip.compress(text(1), 1),
        "empty.gz": gzip.compress(b""),
        "2.txt": text(2),
        "3.xz": lzma.compress(text(3), preset=0),
        "-": None,
        "long window.zst": zstd(text(5), "--long=27"),
        "misnamed.gz": text(6),
        "7.zst": zstd(text(7)),
    }
    files = [write(name, content) if content else name for name, content in shards.items()]
    printed = bloomline("dedupe", slow_start, *files, "1.gz", *THREADS, stdin=text(4))
    assert printed == text(0, 100_000) + b"".join(map(text, range(1, 8)))


def test_the_first_fault_is_the_one_reported(bloomline, write, slow_start):
    whole = gzip.compress(text(1), 1)
    files = [write("cut.gz", whole[:-99]), write("later.gz", whole[:20])]
    result = bloomline.run("dedupe", slow_start, *files, *THREADS)
    assert result.returncode == 2
    assert b"cannot decompress cut.gz" in result.stderr
    assert result.stdout.startswith(text(0, 100_000))


@pytest.mark.usefixtures("unsanitized")
def test_text_that_is_read_ahead_stays_within_the_memory(bloomline, write):
    first = write("first.bz2", bz2.compress(text(0), 1) * 40)
    large = write("large.zst", zstd((b"x" * 1023 + b"\n") * 4096) * 100)
    result, peak = bloomline.peak("dedupe", first, large, "--memory=300M", *THREADS, "-o", "out")
    assert result.returncode == 0
    assert Path("out").read_bytes().count(b"\n") == 30_001
    assert peak < 100 * MIB


def test_each_shard_keeps_its_header_when_whole_rows_are_keys(bloomline, write):
    shards = [write("a.csv", b"May,\nx,y\n1,2\n"), write("b.csv", b"June,\nx,y\n1,2\n3,4\nx,y\n")]
    bloomline("dedupe", *shards, "--output-dir", "out")
    assert Path("out/a.csv").read_bytes() == b"May,\nx,y\n1,2\n"
    assert Path("out/b.csv").read_bytes() == b"June,\nx,y\n3,4\n"
    bloomline("dedupe", *shards, "--output-dir", "out", "--no-header")
    assert Path("out/b.csv").read_bytes() == b"June,\n3,4\n"


@pytest.mark.usefixtures("unsanitized")
def test_exact_queries_from_a_compressed_pipe_stay_within_the_memory(bloomline, write):
    bloomline("build", write("keys", keys := text(0, 600_000)), "-o", "f")
    command = ["query", "f", "--exact", "keys", "--count", "--memory=40M"]
    result, peak = bloomline.peak(*command, stdin=zstd(keys, "--long=23"))
    assert result.stdout == b"600000\n"
    assert peak <= 40 * MIB
