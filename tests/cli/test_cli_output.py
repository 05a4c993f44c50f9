"""-o and --output-dir."""

import bz2
import gzip
import lzma
import subprocess
from pathlib import Path

import pytest


def unzstd(content):
    return subprocess.run(["zstd", "-dc"], input=content, capture_output=True, check=True).stdout


DECOMPRESSORS = {"gz": gzip.decompress, "bz2": bz2.decompress, "xz": lzma.decompress, "zst": unzstd}


@pytest.mark.parametrize("suffix", DECOMPRESSORS)
@pytest.mark.parametrize("count", [0, 200_000])
def test_output_is_compressed_as_its_name_says(bloomline, suffix, count):
    lines = b"".join(b"%x\n" % (n * 2654435761 % 2**32) for n in range(count))
    path = Path(f"a.{suffix}")
    bloomline("dedupe", "-o", path, stdin=lines * 2)
    bloomline("dedupe", path, "-o", path)
    assert path.stat().st_size > 0
    assert DECOMPRESSORS[suffix](path.read_bytes()) == lines


@pytest.mark.usefixtures("unsanitized")
@pytest.mark.parametrize("suffix", DECOMPRESSORS)
def test_a_compressor_counts_towards_the_memory(bloomline, write, suffix):
    command = ["dedupe", write("keys", [*range(500_000)] * 2), "-o", f"a.{suffix}", "--memory"]
    least = bloomline.fails(*command, "16M").split()[-1]
    result, peak = bloomline.peak(*command, least)
    assert result.returncode == 0
    assert peak <= int(least.removesuffix("M")) << 20


@pytest.mark.parametrize("command", ["dedupe -o a.parquet", "dedupe -o a.zip", "build -o f.gz"])
def test_a_name_that_the_content_would_belie_is_refused(bloomline, command):
    assert command.split()[-1] in bloomline.fails(*command.split(), stdin=b"a\n")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("command", ["query f", "query f --exact in", "dedupe", "duplicates"])
@pytest.mark.parametrize("output", [[], ["-o", "/dev/stdout"], ["-o", "/dev/fd/1"]])
def test_output_that_would_feed_an_input_is_refused(bloomline, write, command, output):
    bloomline("build", write("in", "aba"), "-o", "f")
    with Path("in").open("ab") as file:
        message = bloomline.fails(*command.split(), "in", *output, stdout=file)
    assert "both input and output" in message
    assert Path("in").read_bytes() == b"a\nb\na\n"


def test_each_input_gets_its_name_header_and_compression(bloomline, write):
    Path("in").mkdir()
    files = [
        write("in/a.csv.gz", gzip.compress(b"id,n\n1,a\n1,b\n")),
        write("in/b.tsv", b"Title\nn\tid\nc\t1\n"),
        write("in/empty", b""),
        write("in/c", lzma.compress(b'{"id": 1}\n{"id": 2}\n')),
    ]
    assert bloomline("dedupe", *files, "--column", "id", "--output-dir", "out/new") == b""
    written = {path.name: path.read_bytes() for path in Path("out/new").iterdir()}
    assert gzip.decompress(written.pop("a.csv.gz")) == b"id,n\n1,a\n"
    assert lzma.decompress(written.pop("c")) == b'{"id": 2}\n'
    assert written == {"b.tsv": b"Title\nn\tid\n", "empty": b""}


def test_shards_are_whole_when_keys_spill(bloomline, write):
    shards = [range(300_000), range(300_000), range(0), range(400_000)]
    files = [write(f"{n}.csv", ["id", *keys]) for n, keys in enumerate(shards)]
    bloomline("dedupe", *files, "--column", "id", "--memory", "16M", "--output-dir", "out")
    for name, keys in zip(files, [range(300_000), [], [], range(300_000, 400_000)], strict=True):
        assert Path("out", name).read_text().split() == ["id", *map(str, keys)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("a in/a --output-dir out", "a and in/a would both be written to out/a"),
        ("a --output-dir .", "is an input"),
        ("--output-dir out", "standard input has no name"),
        ("a --output-dir out -o b", "excludes"),
    ],
)
def test_a_folder_that_cannot_hold_the_outputs_is_refused(bloomline, write, arguments, expected):
    Path("in").mkdir()
    write("in/a", "b")
    write("a", "aa")
    assert expected in bloomline.fails("dedupe", *arguments.split())
    assert sorted(path.name for path in Path().iterdir()) == ["a", "in"]
    assert Path("a").read_bytes() == b"a\na\n"
