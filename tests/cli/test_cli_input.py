"""Lines, encodings and compression."""

import bz2
import gzip
import lzma
import os
import shutil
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


def test_carriage_returns_alone_end_no_line_and_get_one_warning(bloomline):
    result = bloomline.run("dedupe", stdin=b"a\ra\r")
    assert (result.returncode, result.stdout) == (0, b"a\ra\r\n")
    assert result.stderr.count(b"warning: standard input has carriage returns") == 1


def test_files_without_a_last_newline_are_not_joined(bloomline, write):
    assert bloomline("dedupe", write("first", b"a\nb"), write("second", b"c\na")) == b"a\nb\nc\n"


@pytest.mark.parametrize("lines", [b"\xff\n\xfe\n", b"BZh is text\n", b"BZh\n"])
def test_bytes_stay_as_they_are(bloomline, lines):
    assert bloomline("dedupe", stdin=lines * 2) == lines


def test_null_bytes_stay_too_and_get_one_warning(bloomline, write):
    lines = b"a\0b\na\0c\n"
    result = bloomline.run("dedupe", write("file", lines * 2))
    assert (result.returncode, result.stdout) == (0, lines)
    assert result.stderr.count(b"warning: file has null bytes") == 1


def test_utf16_without_a_mark_is_read_only_when_named(bloomline):
    text = "a\nb\na\n".encode("utf-16-le")
    assert b"--encoding" in bloomline.run("dedupe", stdin=text).stderr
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


@pytest.mark.parametrize("command", [["dedupe"], ["build", "-o", "f"]])
def test_a_line_that_never_ends_is_refused(bloomline, command):
    message = bloomline.fails(*command, "/dev/zero")
    assert "/dev/zero, line 1: the record is longer than the limit of 80 MiB" in message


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
