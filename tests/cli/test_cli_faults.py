"""Whatever goes wrong, there is an error or a right answer, and the old file or the new."""

import resource
import time
from pathlib import Path

import pytest

MIB = 1 << 20
WRITERS = {
    "build": "build keys --capacity 3M -o target",
    "add": "add target keys",
    "merge": "merge target other -o target",
    "dedupe": "dedupe keys keys --memory 16M -o target",
}


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def snapshot():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture(params=WRITERS)
def writer(request, bloomline, write):
    """A command that replaces the file "target"."""
    write("keys", (f"key number {n}" for n in range(200_000)))
    bloomline("build", "--capacity", "3M", "-o", "target", stdin=b"old\n")
    bloomline("build", "keys", "--like", "target", "-o", "other")
    return WRITERS[request.param].split()


def test_a_kill_at_any_moment_leaves_the_old_file_or_the_new(bloomline, write, writer):
    before = snapshot()
    start = time.perf_counter()
    bloomline(*writer)
    duration = min(time.perf_counter() - start, 0.5)
    old, new = before["target"], Path("target").read_bytes()
    assert old != new

    kills = 0
    for moment in range(40):
        write("target", old)
        with bloomline.start(*writer) as process:
            time.sleep(duration * moment / 32)
            process.kill()
        kills += process.returncode != 0
        after = snapshot()
        assert after["target"] in ([new] if process.returncode == 0 else [old, new])
        # For an instant before it is renamed, the finished file has a name of its own.
        assert all(after[name] == new for name in after.keys() - before.keys())
    assert kills > 0
    write("target", old)
    bloomline(*writer)  # No lock is left behind.


def test_a_disk_that_fills_leaves_the_old_file(bloomline, writer):
    before = snapshot()
    assert "File too large" in bloomline.fails(
        *writer, preexec_fn=limit(resource.RLIMIT_FSIZE, MIB)
    )
    assert snapshot() == before


@pytest.mark.usefixtures("unsanitized")
def test_too_little_memory_gives_an_error_or_the_right_file(bloomline, write, writer):
    old = Path("target").read_bytes()
    bloomline(*writer)
    new = Path("target").read_bytes()
    statuses = set()
    for mebibytes in [*range(3, 24), 64]:
        write("target", old)
        short = limit(resource.RLIMIT_DATA, mebibytes * MIB)
        if bloomline.run("--version", preexec_fn=short).returncode != 0:
            continue  # Too little to load the program.
        result = bloomline.run(*writer, preexec_fn=short)
        statuses.add(result.returncode)
        assert Path("target").read_bytes() == (new if result.returncode == 0 else old)
        assert result.returncode == 0 or b"out of memory" in result.stderr
    assert statuses == {0, 2}


def test_tmpdir_names_the_temporary_folder(bloomline, monkeypatch):
    monkeypatch.setenv("TMPDIR", "missing")
    assert bloomline("dedupe", stdin=b"a\na\n") == b"a\n"
    keys = b"".join(b"%d\n" % n for n in range(400_000))
    assert "in missing" in bloomline.fails("dedupe", "--memory", "16M", stdin=keys)


@pytest.mark.parametrize("mode", ["ab", "wb", "r+b"], ids=["appended", "replaced", "overwritten"])
def test_an_input_that_changes_between_passes_is_an_error(bloomline, write, mode):
    lines = Path(write("keys", range(10**6))).read_bytes()
    with bloomline.start("dedupe", "keys") as process:
        # Output means that the first pass is over, and the full pipe holds up the second.
        printed = process.stdout.read(1)
        with Path("keys").open(mode) as file:
            file.write(b"7\n" * (len(lines) // 2))
        rest, message = process.communicate()
    assert process.returncode == 2
    assert b"keys changed while it was being read" in message
    assert lines.startswith(printed + rest)


@pytest.mark.parametrize("command", ["dedupe", "duplicates", "query f --exact keys", "match"])
@pytest.mark.parametrize("folder", ["missing", "keys", "/proc"])
def test_a_bad_temporary_folder_is_noticed_first(bloomline, write, monkeypatch, command, folder):
    bloomline("build", write("keys", range(400_000)), "-o", "f")
    arguments = [*command.split(), "keys", "keys"]
    named = bloomline.run(*arguments, "--temp-dir", folder)
    monkeypatch.setenv("TMPDIR", folder)
    for result in [named, bloomline.run(*arguments, "--memory", "16M")]:
        assert (result.returncode, result.stdout) == (2, b"")
        assert f"cannot create a temporary file in {folder}".encode() in result.stderr
        assert b"--temp-dir" in result.stderr


@pytest.mark.usefixtures("unsanitized")
def test_too_few_descriptors_are_named_as_the_cause(bloomline, write):
    command = ["dedupe", write("keys", range(400_000)), "keys", "--memory", "16M", "-o", "out"]
    message = bloomline.fails(*command, preexec_fn=limit(resource.RLIMIT_NOFILE, 5))
    assert "Too many open files" in message
    assert "--temp-dir" not in message
    bloomline(*command, preexec_fn=limit(resource.RLIMIT_NOFILE, 16))


def traced(*options):
    return ["strace", "--output=trace", *options]


@pytest.mark.usefixtures("unsanitized")
class TestSystemCalls:
    def test_without_locks_only_a_change_in_place_is_refused(self, bloomline, write):
        bloomline("build", write("keys", "ab"), "-o", "f")
        no_locks = {"prefix": traced("--inject=flock:error=ENOSYS")}
        bloomline("build", "keys", "-o", "f", **no_locks)
        bloomline("build", "keys", "-o", "g")
        bloomline("merge", "f", "-o", "g", **no_locks)
        assert "has no locks" in bloomline.fails("add", "f", "keys", **no_locks)
        assert "has no locks" in bloomline.fails("merge", "f", "g", "-o", "g", **no_locks)

    @pytest.mark.parametrize("command", ["add f", "merge f f -o f"])
    def test_a_locked_filter_is_opened_only_once(self, bloomline, command):
        bloomline("build", "-o", "f")
        bloomline(*command.split(), prefix=traced("--trace=openat"))
        assert Path("trace").read_text().count('"f"') == 1

    @pytest.mark.parametrize("command", ["merge a b -o c", "info b", "build --like b -o c"])
    def test_no_filter_is_mapped_so_none_can_shrink_under_it(self, bloomline, command):
        for name in "ab":
            bloomline("build", "--capacity", "1M", "-o", name)
        bloomline(*command.split(), prefix=traced("--trace=mmap,read", "--decode-fds=path"))
        calls = [line for line in Path("trace").read_text().splitlines() if "/b>" in line]
        assert calls
        assert all(call.startswith("read(") for call in calls)
