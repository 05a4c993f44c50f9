"""The bloomline program beside DuckDB, Miller, qsv, sort, gawk and grep, as whole processes."""

import dataclasses
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness import Contender, Role, Suite

Ids = NDArray[np.int64]

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("BLOOMLINE_PROGRAM", ROOT / "build" / "bloomline")).resolve()
CORES = len(os.sched_getaffinity(0))
FPR = 0.01
SCRATCH = tempfile.TemporaryDirectory(prefix="bloomline-bench-")
FOLDER = Path(SCRATCH.name)
ENVIRONMENT = {**os.environ, "LC_ALL": "C", "PATH": f"{FOLDER}{os.pathsep}{os.environ['PATH']}"}


def draw_ids(count: int, repeated: float) -> Ids:
    """Ids in random order, of which the share `repeated` repeat another."""
    random = np.random.default_rng(1)
    distinct = round(count * (1 - repeated))
    ids = np.concatenate([np.arange(distinct), random.integers(distinct, size=count - distinct)])
    return random.permutation(ids)


def url(number: int) -> bytes:
    return b"https://www.site%d.example/page/%d" % (number * 7919 % 99_991, 10**9 + number)


def log_line(number: int) -> bytes:
    """About 500 bytes, of which only the last tell two lines apart."""
    return b"INFO request served " + b"header=value; " * 31 + url(number)


def write_lines(name: str, ids: Ids, line: Callable[[int], bytes], header: bytes = b"") -> None:
    with (FOLDER / name).open("wb") as file:
        file.write(header)
        for part in np.array_split(ids, 100):
            file.write(b"".join([line(number) + b"\n" for number in part.tolist()]))


def pieces_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")


def count_lines(path: Path) -> int:
    return sum(piece.count(b"\n") for piece in pieces_of(path))


def checksum_of(path: Path) -> int:
    checksum = 0
    for piece in pieces_of(path):
        checksum = zlib.crc32(piece, checksum)
    return checksum


@dataclasses.dataclass(frozen=True)
class Content:
    """Stands for some lines in any order. Spaces do not count: JSON writers differ there."""

    digest: int

    @classmethod
    def of(cls, lines: Iterable[bytes]) -> "Content":
        return cls(sum(hash(line.translate(None, b" \n")) for line in lines))

    def plus(self, line: bytes) -> "Content":
        return Content(self.digest + Content.of([line]).digest)


# What a command must print: so many lines, or these very lines.
Expected = int | range | Content


def has_lines(path: Path, lines: Expected) -> bool:
    if isinstance(lines, Content):
        with path.open("rb") as file:
            return Content.of(file) == lines
    return count_lines(path) in ([lines] if isinstance(lines, int) else lines)


def shell(
    name: str,
    command: str,
    lines: Expected,
    *,
    role: Role = "peer",
    threads: int = CORES,
    repeats: int | None = None,
) -> Contender:
    """A command that must print those lines, which go to a file."""
    # GNU time reports the peak of the command alone; our own count would include this process.
    measured = ["/usr/bin/time", "--format=%M", "--output=peak", "sh", "-ec", command]

    def run() -> None:
        with (FOLDER / "out").open("wb") as out:
            subprocess.run(measured, stdout=out, cwd=FOLDER, env=ENVIRONMENT, check=True)

    # Reading the lines takes far longer than the run, so the same bytes are read only once.
    verified: set[int] = set()

    def check(_: None) -> dict[str, float]:
        checksum = checksum_of(FOLDER / "out")
        if checksum not in verified and not has_lines(FOLDER / "out", lines):
            raise AssertionError(f"{name} printed {count_lines(FOLDER / 'out')} lines, not {lines}")
        verified.add(checksum)
        (FOLDER / "out").unlink()
        return {"peak_bytes": int((FOLDER / "peak").read_text()) * 1024}

    return Contender(name, role, run, check, threads, repeats)


def ours(arguments: str, lines: Expected, before: str = "") -> Contender:
    name = f"bloomline {arguments}"
    return shell(name, f"{before}{name}", lines, role="ours")


def duckdb(
    name: str, query: str, lines: Expected, options: str = "HEADER false"
) -> list[Contender]:
    """DuckDB is spared keeping the order, which bloomline keeps."""
    if importlib.util.find_spec("duckdb") is None:
        print("DuckDB is not installed, and is left out", file=sys.stderr)
        return []
    script = (
        "SET preserve_insertion_order = false; SET enable_progress_bar = false;"
        f"COPY ({query}) TO 'out' ({options}, USE_TMP_FILE false)"
    )
    command = [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", script]
    return [shell(name, shlex.join(command), lines, repeats=3)]


def lines_of(file: str) -> str:
    return f"read_csv('{file}', columns={{'line': 'text'}}, header=false, auto_detect=false)"


def duckdb_distinct(file: str, lines: Expected) -> list[Contender]:
    return duckdb("DuckDB DISTINCT", f"SELECT DISTINCT line FROM {lines_of(file)}", lines)


def slow_peer(name: str, command: str, lines: Expected, threads: int = 1) -> list[Contender]:
    """A tool that is timed once, if it is installed."""
    if shutil.which(name.split()[0]) is None:
        print(f"{name} is not installed, and is left out", file=sys.stderr)
        return []
    return [shell(name, command, lines, threads=threads, repeats=1)]


def sort_unique(arguments: str, lines: Expected) -> list[Contender]:
    name = " ".join(["sort -u", *arguments.split()[:-1]])
    return slow_peer(name, f"sort -u {arguments}", lines, CORES)


def dedupe_urls(count: int) -> Sequence[Contender]:
    distinct = make_urls(count)
    return [
        ours("dedupe urls", distinct),
        *duckdb_distinct("urls", distinct),
        *sort_unique("urls", distinct),
        *slow_peer("gawk", "gawk '!seen[$0]++' urls", distinct),
    ]


def dedupe_in_little_memory(count: int) -> Sequence[Contender]:
    distinct = make_urls(count)
    return [ours("dedupe --memory 64M urls", distinct), *sort_unique("-S 64M urls", distinct)]


def dedupe_a_pipe(count: int) -> Sequence[Contender]:
    distinct = make_urls(count)
    nearly_all = range(round(distinct * 0.9999), distinct + 1)
    return [
        ours("dedupe", distinct, "cat urls | "),
        ours("dedupe --approximate", nearly_all, "cat urls | "),
        *slow_peer("sort -u", "cat urls | sort -u", distinct, CORES),
    ]


def dedupe_gzip(count: int) -> Sequence[Contender]:
    distinct = Content.of(map(url, range(make_urls(count))))
    subprocess.run(["gzip", "-1", "--keep", "urls"], cwd=FOLDER, check=True)
    return [
        ours("dedupe urls.gz", distinct),
        *duckdb_distinct("urls.gz", distinct),
        *slow_peer("zcat | sort -u", "zcat urls.gz | sort -u", distinct, CORES),
    ]


def build_and_query(count: int) -> Sequence[Contender]:
    make_urls(count)
    ids = draw_ids(count, 0.1)
    keys = ids[: count // 10]
    write_lines("keys", keys, url)
    hits = int(np.isin(ids, keys).sum())
    build = f"bloomline build keys --fpr {FPR} -o filter; "
    return [
        ours("query filter urls", range(hits, hits + round(1.2 * FPR * count)), build),
        ours("query --exact keys filter urls", hits, build),
        *slow_peer("gawk", "gawk 'NR == FNR { keys[$0]; next } $0 in keys' keys urls", hits),
        *slow_peer("grep -Fxf", "grep -Fxf keys urls", hits),
    ]


def dedupe_lines(count: int, repeated: float, line: Callable[[int], bytes]) -> Sequence[Contender]:
    write_lines("lines", draw_ids(count, repeated), line)
    distinct = round(count * (1 - repeated))
    return [
        ours("dedupe lines", distinct),
        *duckdb_distinct("lines", distinct),
        *sort_unique("lines", distinct),
    ]


def dedupe_a_column(count: int) -> Sequence[Contender]:
    def row(number: int) -> bytes:
        return b'%d,%s,"Doe, J."' % (number % 1000, url(number))

    write_lines("lines", draw_ids(count, 0.1), row, b"shard,url,name\n")
    distinct = round(count * 0.9)
    query = "SELECT DISTINCT ON (url) * FROM read_csv('lines')"
    return [
        ours("dedupe --column url lines", distinct + 1),
        *duckdb("DuckDB DISTINCT ON", query, distinct),
    ]


def dedupe_two_columns(count: int) -> Sequence[Contender]:
    def row(number: int) -> bytes:
        return b'%d,%s,"Doe, J."' % (number % 4, url(number // 4))

    header = b"shard,url,name\n"
    write_lines("lines", draw_ids(count, 0.1), row, header)
    rows = Content.of(map(row, range(round(count * 0.9))))
    table = rows.plus(header)
    query = "SELECT DISTINCT ON (shard, url) * FROM read_csv('lines')"
    return [
        ours("dedupe --column shard --column url lines", table),
        *duckdb("DuckDB DISTINCT ON", query, rows),
        *slow_peer("qsv dedup", "qsv dedup --quiet --select shard,url <lines", table, CORES),
        *slow_peer("mlr head", "mlr --csv head -n 1 -g shard,url lines", table, CORES),
    ]


def dedupe_shards(count: int) -> Sequence[Contender]:
    def document(number: int) -> bytes:
        text = b"Document %d has a sentence or two of text, as a short post does." % number
        meta = b'{"lang": "en", "url": "%s"}' % url(number)
        return b'{"id": %d, "text": "%s", "meta": %s}' % (number, text, meta)

    for shard, ids in enumerate(np.array_split(draw_ids(count, 0.1), 20)):
        write_lines(f"shard{shard:02}.jsonl", ids, document)
        subprocess.run(["zstd", "-q", "--rm", f"shard{shard:02}.jsonl"], cwd=FOLDER, check=True)
    documents = Content.of(map(document, range(round(count * 0.9))))
    shards = "shard*.jsonl.zst"
    as_text = f"SELECT DISTINCT ON (json ->> '$.meta.url') * FROM read_ndjson_objects('{shards}')"
    as_columns = f"SELECT DISTINCT ON (meta.url) * FROM read_ndjson('{shards}')"
    is_first = "begin {@seen = {}} new = !haskey(@seen, $meta.url); @seen[$meta.url] = true; new"
    miller = f"zstd -dc {shards} | mlr --jsonl filter {shlex.quote(is_first)}"
    return [
        ours(f"dedupe --column meta.url {shards}", documents),
        *duckdb("DuckDB DISTINCT ON, as text", as_text, documents, "HEADER false, QUOTE ''"),
        *duckdb("DuckDB DISTINCT ON, as columns", as_columns, documents, "FORMAT json"),
        *slow_peer("mlr filter", miller, documents, CORES),
    ]


def match_urls(count: int, in_table: bool) -> Sequence[Contender]:
    """An anti join with a tenth as many keys. In a table, case and spaces do not count."""

    def row(number: int) -> bytes:
        return b"%d, %s" % (number % 1000, url(number).title())

    ids = draw_ids(count, 0.1)
    keys = ids[: count // 10]
    write_lines("keys", keys, url)
    absent = ids[~np.isin(ids, keys)].tolist()
    if not in_table:
        make_urls(count)
        lines = Content.of(map(url, absent))
        query = (
            f"SELECT u.line FROM {lines_of('urls')} u ANTI JOIN {lines_of('keys')} k USING (line)"
        )
        return [ours("match -v keys urls", lines), *duckdb("DuckDB ANTI JOIN", query, lines)]
    write_lines("lines", ids, row, b"shard,url\n")
    rows = Content.of(map(row, absent))
    query = (
        f"SELECT r.* FROM read_csv('lines') r ANTI JOIN {lines_of('keys')} k "
        "ON lower(trim(url)) = lower(trim(line))"
    )
    return [
        ours("match -v -i --trim --column url keys lines", rows.plus(b"shard,url")),
        *duckdb("DuckDB ANTI JOIN", query, rows),
    ]


def dedupe_twice_far_apart(count: int) -> Sequence[Contender]:
    half = count // 2
    subprocess.run(f"seq {half} >once; cat once once >lines", shell=True, cwd=FOLDER, check=True)
    numbers = Content.of(b"%d" % number for number in range(1, half + 1))
    return [ours("dedupe --memory 64M lines", numbers), *sort_unique("-S 64M lines", numbers)]


def load_daily(count: int) -> Sequence[Contender]:
    """Ten files. A fifth of each came the day before too."""

    def row(number: int) -> bytes:
        return b"%d,%d,click,%d.5" % (
            number * 7919 % 999_983,
            17 * 10**8 + number // 7,
            number % 90,
        )

    rows = count // 10
    fresh = rows * 4 // 5
    for day in range(10):
        write_lines(f"day{day}.csv", draw_ids(rows, 0) + day * fresh, row, b"user,time,kind,sum\n")
    new = Content.of(map(row, range(9 * fresh + rows)))
    with_headers = Content(new.digest + Content.of([b"user,time,kind,sum"] * 10).digest)
    each_day = "rm -f state; for day in day?.csv; do {} $day; done"
    arguments = "dedupe --column user --column time --keys int,int --seen state --memory 64M"
    contenders = [
        shell(
            "bloomline dedupe --seen",
            each_day.format(f"bloomline {arguments}"),
            with_headers,
            role="ours",
        )
    ]
    if importlib.util.find_spec("duckdb") is not None:
        script = """import duckdb, sys
duckdb.connect('state').execute(f'''
    SET preserve_insertion_order = false; SET enable_progress_bar = false;
    CREATE TABLE IF NOT EXISTS seen (user BIGINT, time BIGINT);
    CREATE TEMP TABLE new AS SELECT DISTINCT ON (user, time) *
        FROM read_csv('{sys.argv[1]}') ANTI JOIN seen USING (user, time);
    COPY new TO '/dev/stdout' (HEADER false, USE_TMP_FILE false);
    INSERT INTO seen SELECT user, time FROM new''').close()"""
        command = each_day.format(shlex.join([sys.executable, "-c", script])) + " | cat"
        contenders.append(shell("DuckDB ANTI JOIN with a table", command, new, repeats=2))
    return contenders


def build_raw(count: int) -> Sequence[Contender]:
    np.arange(count, dtype="<u8").tofile(FOLDER / "numbers")
    build = f"bloomline build --raw numbers --capacity {count} -o filter; "
    return [ours("query -c --raw filter numbers", 1, build)]


def start_up(count: int) -> Sequence[Contender]:
    """A single run would be hidden by the start of the shell and of GNU time."""
    write_lines("lines", draw_ids(10, 0.1), url)
    runs = count // 10
    loop = f"for run in $(seq {runs}); do {{}} lines; done"
    return [
        shell("bloomline dedupe", loop.format("bloomline dedupe"), 9 * runs, role="ours"),
        shell("sort -u", loop.format("sort -u"), 9 * runs),
    ]


def make_urls(count: int) -> int:
    """Writes the file that several cases share, and returns its number of distinct lines."""
    if not (FOLDER / "urls").exists():
        write_lines("urls", draw_ids(count, 0.1), url)
    return round(count * 0.9)


def main() -> None:
    suite = Suite("program", __doc__)
    count = 200_000 if suite.quick else 10_000_000
    cases: list[tuple[str, int, Callable[[int], Sequence[Contender]]]] = [
        ("dedupe URLs, a tenth repeated", count, dedupe_urls),
        ("dedupe URLs in 64 MiB", count, dedupe_in_little_memory),
        ("dedupe URLs from a pipe", count, dedupe_a_pipe),
        ("dedupe URLs from gzip", count, dedupe_gzip),
        ("build from a tenth of the URLs, then query all", count, build_and_query),
        ("dedupe URLs, 90% repeated", count, lambda n: dedupe_lines(n, 0.9, url)),
        ("dedupe short keys", count, lambda n: dedupe_lines(n, 0.1, lambda key: b"%x" % key)),
        ("dedupe long log lines", count // 10, lambda n: dedupe_lines(n, 0.1, log_line)),
        ("dedupe by a CSV column", count, dedupe_a_column),
        ("dedupe by two CSV columns", count, dedupe_two_columns),
        ("dedupe zstd shards by a nested field", count // 2, dedupe_shards),
        ("match -v, URLs against a tenth of them", count, lambda n: match_urls(n, False)),
        ("match -v -i --trim by a CSV column", count, lambda n: match_urls(n, True)),
        ("dedupe numbers that come twice, in 64 MiB", count, dedupe_twice_far_apart),
        ("dedupe ten times as many such numbers", 10 * count, dedupe_twice_far_apart),
        ("ten daily loads with --seen", 2 * count, load_daily),
        ("build from raw 64-bit keys, then query them", count, build_raw),
        ("dedupe 10 lines, 100 times", 1000, start_up),
    ]
    with SCRATCH:
        (FOLDER / "bloomline").symlink_to(PROGRAM)
        for case, keys, prepare in cases:
            if suite.wants(case):
                suite.compare(case, keys, prepare(keys))


if __name__ == "__main__":
    main()
