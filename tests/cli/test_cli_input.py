"""Lines, encodings and compression."""

import bz2
import gzip
import lzma
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

MIB = 1 << 20


def zstd(content):
    return subprocess.run(["zstd", "-c"], input=content, capture_output=True, check=True).stdout


COMPRESSORS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress, "zstd": zstd}
TEXT = "one\nzwölf\n😀\n"
FORMS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "no last newline": TEXT.rstrip().encode(),
    "utf-8 with a mark": TEXT.encode("utf-8-sig"),
    "old mac": TEXT.replace("\n", "\r").encode(),
    "joined with marks": b"".join(line.encode("utf-8-sig") for line in TEXT.splitlines(True)),
    "powershell": ("\ufeff" + TEXT.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16 big-endian": ("\ufeff" + TEXT).encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "compressed utf-16": gzip.compress(TEXT.encode("utf-16")),
}


@pytest.fixture(params=COMPRESSORS)
def compress(request):
    return COMPRESSORS[request.param]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_text_has_the_same_keys(bloomline, write, form):
    bloomline("build", "-o", "plain", stdin=TEXT.encode())
    bloomline("build", "-o", "other", write("file", FORMS[form]))
    assert Path("other").read_bytes() == Path("plain").read_bytes()
    printed = bloomline("dedupe", "file", "-", "file", stdin=FORMS[form])
    assert printed.replace(b"\r", b"") == TEXT.encode()


def test_records_keep_their_own_line_ends(bloomline):
    assert bloomline("dedupe", stdin=b"a\r\nb\r\na") == b"a\r\nb\r\n"


def test_files_without_a_last_newline_are_not_joined(bloomline, write):
    assert bloomline("dedupe", write("first", b"a\nb"), write("second", b"c\na")) == b"a\nb\nc\n"


@pytest.mark.parametrize("lines", [b"\xff\n\xfe\n", b"BZh is text\n", b"BZh\n"])
def test_bytes_stay_as_they_are(bloomline, lines):
    assert bloomline("dedupe", stdin=lines * 2) == lines


def test_utf16_without_a_mark_is_read_only_when_named(bloomline):
    text = "a\nb\na\n".encode("utf-16-le")
    assert "--encoding UTF-16LE" in bloomline.fails("dedupe", stdin=text)
    assert bloomline("dedupe", "--encoding", "UTF-16LE", stdin=text) == b"a\nb\n"


@pytest.mark.parametrize(("form", "name"), [("tar", "tar"), ("gztar", "tar"), ("zip", "zip")])
def test_an_archive_of_files_is_not_taken_for_lines(bloomline, write, form, name):
    archive = shutil.make_archive("archive", form, base_dir=write("keys", "ab"))
    assert f"is a {name} archive" in bloomline.fails("build", archive, "-o", "f")


def test_a_named_encoding_is_converted(bloomline, write):
    text = "".join(f"日本語 {n}\n" for n in range(50_000))
    write("file", text.encode("shift_jis"))
    assert bloomline("dedupe", "file", "--encoding", "SHIFT_JIS") == text.encode()
    assert 'unknown encoding "runes"' in bloomline.fails("dedupe", "file", "--encoding", "runes")


@pytest.mark.parametrize("tail", [b"\x00\xdc", b"\x3d\xd8", b"c"])
def test_broken_utf16_is_refused_with_its_line(bloomline, write, tail):
    write("file", "a\nb\n".encode("utf-16") + tail)
    assert "file, line 3: the text is not valid UTF-16LE" in bloomline.fails("dedupe", "file")


def test_compressed_input_is_read_in_all_its_parts(bloomline, write, compress):
    lines = b"".join(b"%d\n" % n for n in range(100_000))
    content = compress(lines[:1001]) + compress(b"") + compress(lines[1001:])
    assert bloomline("dedupe", write("file", content), "-", stdin=content) == lines
    assert bloomline("dedupe", stdin=compress(b"")) == b""


def test_truncated_compressed_input_is_refused(bloomline, write, compress):
    whole = compress(b"".join(b"%d\n" % n for n in range(30_000)))
    size = len(whole)
    for cut in [10, 13, 20, size // 2, size - 8, size - 1, size + 1, size + 5, size + 20]:
        message = bloomline.fails("build", write("cut", (whole * 2)[:cut]), "-o", "f")
        assert "cannot decompress cut: it is damaged or truncated" in message
    assert not Path("f").exists()


def test_damaged_compressed_input_is_refused(bloomline, compress):
    whole = compress(b"".join(b"%d\n" % (n * 7919 % 100_003) for n in range(3000)))
    for place in range(len(whole) // 4, len(whole), len(whole) // 10):
        damaged = whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :]
        assert "cannot decompress" in bloomline.fails("dedupe", stdin=damaged)


def test_a_line_of_64_mib_is_a_key_like_any_other(bloomline, write):
    line = b"x" * 64 * MIB + b"\r\n"
    write("file", b"a\n" + line + b"b\n" + line + b"c\n")
    assert bloomline("dedupe", "file") == b"a\n" + line + b"b\nc\n"
    bloomline("build", "file", "-o", "f")
    assert bloomline("query", "f", "-c", stdin=line + b"c\n") == b"2\n"


def test_a_small_memory_lowers_the_limit_and_says_so(bloomline, write):
    write("file", b"a\n" + b"x" * 8 * MIB)
    message = bloomline.fails("dedupe", "file", "--memory", "16M")
    assert "file, line 2" in message
    assert "a larger --memory" in message


def test_standard_input_is_read_from_where_it_stands(bloomline, write):
    with Path(write("file", b"header\na\na\n")).open("rb", buffering=0) as file:
        file.seek(7)
        assert bloomline("dedupe", stdin=file) == b"a\n"


def test_a_named_pipe_is_read_once(bloomline):
    os.mkfifo("pipe")
    with bloomline.start("dedupe", "pipe") as process:
        Path("pipe").write_bytes(b"a\nb\na\n")
        assert process.communicate() == (b"a\nb\n", b"")


@pytest.mark.parametrize("name", ["[a,b]", "[]", "dedupe", "a b", "ü.txt", "-v"])
def test_any_name_can_be_a_file(bloomline, write, name):
    assert bloomline("dedupe", "--", write(name, "aba")) == b"a\nb\n"


def test_a_folder_is_refused(bloomline):
    assert "cannot read .: Is a directory" in bloomline.fails("dedupe", ".")


def test_carriage_returns_end_lines_only_where_there_is_no_line_feed(bloomline):
    assert bloomline("dedupe", stdin=b"a\rb\ra\r") == b"a\nb\n"
    assert bloomline("dedupe", stdin=b"a\rb\ra\n") == b"a\rb\ra\n"
    many = b"a line\r" * 500_000
    assert bloomline("dedupe", "--memory", "16M", stdin=many) == b"a line\n"
    assert "`tr " in bloomline.fails("dedupe", "--memory", "16M", stdin=many + b"\n")


def test_a_stray_null_byte_is_part_of_its_line(bloomline):
    lines = b"ab\0c\nab\0d\n"
    assert bloomline("dedupe", stdin=lines * 2) == lines


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"PAR1\x15\x04\n\n\0PAR1", "is a Parquet file"),
        (gzip.compress(b"SQLite format 3\0\n\n"), "is an SQLite database"),
        (b"\x93NUMPY\1\0\n\n", "is a NumPy file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\n\n", "--format lines"),
        (struct.pack("<3q", 10, 10, 7), "--raw"),
        (b"first name\0second name\0", "--format lines"),
    ],
)
def test_a_binary_file_is_not_taken_for_lines(bloomline, write, content, expected):
    assert expected in bloomline.fails("dedupe", write("x", content), "-o", "x")
    assert Path("x").read_bytes() == content
    assert bloomline("dedupe", "x", "--format", "lines")


@pytest.mark.parametrize("command", [["dedupe"], ["build", "-o", "f"]])
def test_a_line_that_never_ends_is_refused(bloomline, command):
    message = bloomline.fails(*command, "/dev/zero", "--format", "lines")
    assert "/dev/zero, line 1: the record is longer than the limit of 80 MiB" in message


def test_a_long_zstd_window_is_read_if_the_memory_holds_it(bloomline):
    content = subprocess.check_output(["zstd", "--long=31"], input=b"a\n")
    assert bloomline("dedupe", "--memory", "4G", stdin=content) == b"a\n"
    for memory in ["16M", "1G"]:
        message = bloomline.fails("dedupe", "--memory", memory, stdin=content)
        assert "a window of 2 GiB" in message
        enough = message.split("give --memory ")[1].split(",")[0]
        assert bloomline("dedupe", "--memory", enough, stdin=content) == b"a\n"


def test_gzip_is_read_wherever_a_header_meets_the_end_of_a_read(bloomline, write):
    named = b"\x1f\x8b\x08\x08" + bytes(6) + b"a name\0" + gzip.compress(b"b\n")[10:]
    first = gzip.compress(b"a\n")
    for end in range(65536 - len(named), 65537):
        assert bloomline("dedupe", write("x", first.ljust(end, b"\0") + named)) == b"a\nb\n"
