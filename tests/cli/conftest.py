"""Running the program, in an empty folder of each test's own."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT = 600


class Program:
    def __init__(self, path):
        self.path = str(path)

    def run(self, *arguments, stdin=b"", prefix=(), **options):
        options = {"stdout": subprocess.PIPE, "timeout": TIMEOUT, **options}
        options["input" if isinstance(stdin, bytes) else "stdin"] = stdin
        command = [*prefix, self.path, *map(str, arguments)]
        return subprocess.run(command, stderr=subprocess.PIPE, check=False, **options)

    def __call__(self, *arguments, status=0, **options):
        """The output of a run that ends with `status` and has nothing to report."""
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stderr) == (status, b"")
        return result.stdout

    def fails(self, *arguments, **options):
        """The message of a run that must fail."""
        result = self.run(*arguments, **options)
        assert result.returncode == 2, result.stderr
        assert result.stderr.startswith(b"bloomline: ")
        return result.stderr.decode(errors="replace")

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen([self.path, *map(str, arguments)], bufsize=0, **(pipes | options))

    def peak(self, *arguments, **options):
        """The result and the peak resident bytes. A child of this process would count ours too."""
        prefix = ["/usr/bin/time", "--quiet", "--format=%M", "--output=peak"]
        result = self.run(*arguments, prefix=prefix, **options)
        return result, int(Path("peak").read_text()) * 1024

    def within(self, mebibytes, *arguments, **options):
        """The output of a run that must succeed in so much memory."""
        result, peak = self.peak(*arguments, "--memory", f"{mebibytes}M", **options)
        assert (result.returncode, result.stderr) == (0, b"")
        assert peak <= mebibytes << 20
        return result.stdout

    def spills(self, *arguments, **options):
        """The output of a run, and the bytes that it wrote to temporary files."""
        prefix = ["strace", "-ff", "--seccomp-bpf", "--output=trace", "--trace=pwrite64", "-s0"]
        output = self(*arguments, prefix=prefix, **options)
        written = 0
        for trace in Path().glob("trace.*"):
            written += sum(map(int, re.findall(r"= (\d+)$", trace.read_text(), re.MULTILINE)))
            trace.unlink()
        return output, written


@pytest.fixture(scope="session")
def program():
    path = Path(os.environ.get("BLOOMLINE_PROGRAM", ROOT / "build" / "bloomline")).resolve()
    assert path.is_file(), f"{path} is missing: build it, or set BLOOMLINE_PROGRAM"
    return Program(path)


@pytest.fixture
def bloomline(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    yield program
    for path in tmp_path.iterdir():  # pytest keeps its folders, and some of these files are large.
        if path.is_file():
            path.unlink()


@pytest.fixture(scope="session")
def unsanitized(program):
    """For tests that count memory or descriptors, or use strace, which a sanitizer upsets."""
    binary = Path(program.path).read_bytes()
    if b"__asan_init" in binary or b"__tsan_init" in binary:
        pytest.skip("the program was built with a sanitizer")


@pytest.fixture
def write(bloomline):
    """Writes bytes, or any values as lines, to a file in the test's folder; returns its name."""

    def write(name, content):
        if not isinstance(content, bytes):
            content = "".join(f"{line}\n" for line in content).encode()
        Path(name).write_bytes(content)
        return name

    return write


@pytest.fixture
def shared_file():
    def find(name):
        path = ROOT.parent / "shared" / "data" / name
        if not path.exists():
            pytest.skip(f"{name} is not in ../shared/data")
        return path

    return find
