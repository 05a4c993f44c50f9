"""A call fails on any thread: there is an error or the right answer, and no file is half new."""

import bz2
import gzip
import itertools
import lzma
import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("unsanitized")

CALLS = ["open", "read", "pread", "write", "pwrite", "fsync", "rename"]
SPILLING = "--memory 24M"  # Enough for two threads, but not for the keys.
# Each command, which writes only within "out", and the calls that its helper threads make.
JOBS = {
    "seen": ("dedupe new --seen out/state -o out/new", {"read", "pread", "write", "fsync"}),
    "growing": ("add out/filter new", {"read"}),
    "spilled keys": (f"match many new {SPILLING} -o out/new", {"read", "pread", "pwrite"}),
    "spilled set": (f"match many.keys new.gz {SPILLING} -o out/new", {"read", "pwrite"}),
    "shards": (
        "query filter new.bz2 new.gz new.xz new.zst --output-dir out",
        {"open", "read", "write"},
    ),
    "compressed": ("dedupe new -o out/new.gz", {"read", "write"}),
}


def lines(numbers):
    return b"".join(b"https://example.org/page/%d\n" % n for n in numbers)


def zstd(content, *options):
    command = ["zstd", "-c", *options]
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout


@pytest.fixture(scope="module")
def library(program):
    path = Path(program.path).parent / "tests" / "cli" / "libfailing_call.so"
    if not path.is_file():
        pytest.skip(f"{path} is missing: it is built with the tests, on Linux")
    return str(path)


@pytest.fixture(scope="module")
def files(program, tmp_path_factory):
    """A folder with the inputs, and in "before" what "out" holds before each run."""
    folder = tmp_path_factory.mktemp("files")
    new = lines(range(0, 400_000, 5))
    short = new[: new.index(b"\n", 600_000) + 1]
    contents = {
        "many": lines(range(300_000)),
        "old": lines(range(40_000)),
        "new": new,
        "new.gz": gzip.compress(new, 0),
        "new.bz2": bz2.compress(short, 1),
        "new.xz": lzma.compress(short, preset=0),
        "new.zst": zstd(short),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    (folder / "before").mkdir()
    for command in [
        "dedupe many --seen many.keys",
        "dedupe old --seen before/state -o before/new",
        "dedupe old -o before/new.gz",
        "build old --grow -o before/filter",
        "build old --grow -o filter",
    ]:
        program(*command.split(), cwd=folder)
    yield folder
    shutil.rmtree(folder)


def contents_of(folder):
    """Compressed bytes may depend on where blocks end, so files count by their text."""
    unpack = {
        ".gz": gzip.decompress,
        ".bz2": bz2.decompress,
        ".xz": lzma.decompress,
        ".zst": lambda content: zstd(content, "-d"),
    }
    return {
        path.name: unpack.get(path.suffix, bytes)(path.read_bytes()) for path in folder.iterdir()
    }


def turns(call):
    """Each of the few calls that make a file durable, and a sample of the many others."""
    return itertools.count(1) if call in {"fsync", "rename"} else (8**n for n in itertools.count())


@pytest.mark.parametrize("job", JOBS)
def test_a_failed_call_gives_an_error_or_the_right_files(program, library, files, job):
    command, helper_calls = JOBS[job]

    def run(failing_call):
        shutil.rmtree(files / "out", ignore_errors=True)
        # A file is replaced and never changed, so a link does for a copy.
        shutil.copytree(files / "before", files / "out", copy_function=os.link)
        settings = {"LD_PRELOAD": library, "FAILING_CALL": failing_call, "TMPDIR": str(files)}
        return program.run(*command.split(), "--threads=2", cwd=files, env=os.environ | settings)

    old = contents_of(files / "before")
    assert run("none 1 main").returncode == 0
    new = contents_of(files / "out")
    assert new != old

    failed = {"main": set(), "helper": set()}
    for thread, call in [*(("main", c) for c in CALLS), *(("helper", c) for c in helper_calls)]:
        for turn in turns(call):
            result = run(plan := f"{call} {turn} {thread}")
            if b"A call failed" not in result.stderr:
                assert result.returncode == 0, plan
                break
            failed[thread].add(call)
            after = contents_of(files / "out")
            if result.returncode == 0:  # Reading ahead, for one, starts the file again.
                assert after == new, plan
                continue
            assert (result.returncode, b"Input/output error" in result.stderr) == (2, True), plan
            assert after.keys() >= old.keys(), plan
            assert all(after[name] in (old.get(name), new.get(name)) for name in after), plan
            assert after["state"] == old["state"] or after == new, plan
    assert failed["helper"] >= helper_calls - {"open", "pread"}  # Those few go to any thread.
    assert failed["main"] >= {"open", "read", "fsync", "rename"}
    assert contents_of(files / "before") == old
