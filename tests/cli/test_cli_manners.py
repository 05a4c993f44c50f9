"""Help, usage errors, pipes, terminals and signals."""

import os
import pty
import re
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest

COMMANDS = ["build", "query", "add", "merge", "info", "dedupe", "duplicates"]
PATIENCE = 300


def read_soon(descriptor):
    assert select.select([descriptor], [], [], PATIENCE)[0], "nothing came"
    return os.read(descriptor, 4096)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_examples(bloomline, command):
    assert f"\n  {command} " in bloomline("--help").decode()
    assert f"bloomline {command}" in bloomline(command, "--help").decode().split("Examples:")[1]


def test_the_help_of_query_says_that_it_may_be_wrong(bloomline):
    assert b"may be present" in bloomline("query", "--help")


def test_version(bloomline):
    assert re.fullmatch(rb"bloomline \d+\.\d+\.\d+\n", bloomline("--version"))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", "a command is needed"),
        ("dedup", "dedup"),
        ("build", "--output is required"),
        ("build -o -", "saved to a file"),
        ("build -o no/f", "no/f: No such file"),
        *[(f"build -o f --fpr={rate}", "--fpr takes a rate") for rate in [0, 1, 5, -1, "nan"]],
        ("build -o f --capacity=-1", "--capacity takes a whole number"),
        ("build -o f --capacity 1e18", "capacity"),
        ("build -o f --like g --fpr 0.1", "excludes"),
        ("build -o f --keys float", "--keys takes text, int"),
        ("dedupe --memory lots", "--memory takes a size"),
        ("dedupe --memory 1M", "give at least 16M"),
        ("dedupe --capacity 10", "requires --approximate"),
        ("dedupe --approximate --capacity 1G --memory 64M", "too little for a filter"),
    ],
)
def test_a_mistake_is_named(bloomline, arguments, expected):
    assert expected in bloomline.fails(*arguments.split())
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("command", "top"),
    [
        (["query", "f"], b""),
        (["query", "f", "--exact", "keys"], b""),
        (["query", "f", "--column", "key"], b"key\n"),
        (["dedupe", "--approximate"], b""),
    ],
)
def test_lines_from_a_slow_pipe_come_out_at_once(bloomline, write, command, top):
    bloomline("build", write("keys", range(9)), "-o", "f")
    with bloomline.start(*command) as process:
        for line in filter(None, [top, *(b"%d\n" % n for n in range(9))]):
            process.stdin.write(line)
            assert read_soon(process.stdout.fileno()) == line
        assert process.communicate() == (b"", b"")


def test_an_error_ends_the_program_though_its_pipe_stays_open(bloomline, write):
    bloomline("build", write("keys", range(9)), "--keys", "int", "-o", "f")
    with bloomline.start("query", "f", "--threads", 4) as process:
        for _ in range(9):
            process.stdin.write(b"1\n")
            read_soon(process.stdout.fileno())
        process.stdin.write(b"x\n")
        assert process.wait(PATIENCE) == 2
        assert b"line 10" in process.stderr.read()


def test_a_closed_pipe_ends_it_quietly(bloomline, write):
    write("keys", range(500_000))
    with bloomline.start("dedupe", "keys", restore_signals=False) as process:
        assert process.stdout.readline() == b"0\n"
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == -signal.SIGPIPE


@pytest.mark.parametrize("command", ["dedupe keys", "query -c f keys", "info f", "--help"])
def test_a_full_disk_is_an_error(bloomline, write, command):
    bloomline("build", write("keys", "ab"), "-o", "f")
    with Path("/dev/full").open("wb") as full:
        assert "No space left on device" in bloomline.fails(*command.split(), stdout=full)


def test_the_output_may_replace_an_input(bloomline, write):
    assert bloomline("dedupe", write("file", "abab"), "-o", "file") == b""
    assert Path("file").read_bytes() == b"a\nb\n"


def test_a_terminal_shows_progress_until_ctrl_c_and_nothing_is_left(bloomline, write):
    write("out", b"old")
    screen, terminal = pty.openpty()
    with bloomline.start(
        *["dedupe", "-o", "out", "--memory", "16M"],
        stderr=terminal,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        deadline = time.monotonic() + PATIENCE
        while not select.select([screen], [], [], 0.05)[0] and time.monotonic() < deadline:
            process.stdin.write(b"a line\n" * 50_000)
        shown = read_soon(screen)
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT
    while not shown.endswith(b"\r\x1b[K"):
        shown += read_soon(screen)
    os.close(screen)
    os.close(terminal)
    assert re.search(rb"Reading [\d.]+ [KM]iB", shown)
    assert [(path.name, path.read_bytes()) for path in Path().iterdir()] == [("out", b"old")]


def read_exactly(process, size):
    received = b""
    while len(received) < size:
        received += read_soon(process.stdout.fileno())
    return received


@pytest.mark.parametrize(
    ("options", "first"),
    [([], b"x" * 300_000 + b"\n"), (["--column", "key"], b'key\n"' + b"x\n" * 150_000 + b'"\n')],
    ids=["line", "row"],
)
@pytest.mark.parametrize("compressor", ["cat", "zstd", "gzip"])
def test_neither_a_long_record_nor_a_compressor_stalls_a_pipe(
    bloomline, options, first, compressor
):
    with bloomline.start("dedupe", "--approximate", *options) as process:
        for text in [first, b"a\n", b"b\n"]:
            process.stdin.write(subprocess.check_output(compressor, input=text))
            assert read_exactly(process, len(text)) == text
        assert process.communicate() == (b"", b"")


def test_a_terminal_gets_the_totals(bloomline):
    screen, terminal = pty.openpty()
    with bloomline.start("dedupe", stderr=terminal) as process:
        assert process.communicate(b"a\nb\na\n")[0] == b"a\nb\n"
    shown = b""
    while not shown.endswith(b"\n"):
        shown += read_soon(screen)
    os.close(screen)
    os.close(terminal)
    assert b"3 read, 2 kept, 1 dropped" in shown
