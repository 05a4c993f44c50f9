"""Rows as Markdown tables."""

from collections.abc import Callable, Iterable, Sequence

from harness import Row


def group(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def by_case(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return group(rows, lambda row: row.case)


def fastest(rows: Iterable[Row], role: str) -> Row | None:
    return min((row for row in rows if row.role == role), key=lambda r: r.median, default=None)


def markdown(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Leaves out the columns that are empty."""
    table = [header, ["---"] * len(header), *lines]
    used = [i for i in range(len(header)) if any(line[i] for line in table[2:])]
    return "".join(
        "| " + " | ".join(line[i].replace("|", r"\|") for i in used) + " |\n" for line in table
    )


def digits(value: float) -> str:
    """Three significant ones, with no exponent."""
    return f"{value:#.3g}" if value < 99.95 else f"{value:.0f}"


def time_of(row: Row, per_key: bool) -> str:
    """The median, half the range of the repeats, and any bytes of memory or shuffle."""
    if per_key:
        text = f"{digits(row.median * 1e9 / row.keys)} ns"
    else:
        text = f"{digits(row.median)} s" if row.median >= 1 else f"{digits(row.median * 1e3)} ms"
    if len(row.seconds) > 1:
        text += f" ±{(max(row.seconds) - min(row.seconds)) / 2 / row.median:.0%}"
    if "peak_bytes" in row.figures:
        text += f", {row.figures['peak_bytes'] / 1e6:.0f} MB"
    if "shuffled_bytes" in row.figures:
        text += f", {row.figures['shuffled_bytes'] / 1e6:.0f} MB shuffled"
    return text


def ratio_of(row: Row, peer: Row) -> str:
    ratio = peer.median / row.median
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x"


def name_of(case: str) -> str:
    return case.split("/", 1)[-1]


def threads_of(count: int) -> str:
    return f"{count} thread" + "s" * (count > 1)


def summary(rows: Sequence[Row], per_key: bool) -> str:
    """A line for each of ours in each case, against the fastest peer and the nearest ceiling."""
    counts = sorted({row.threads for row in rows if row.role == "ours"})
    named = len({row.contender for row in rows if row.role == "ours"}) > 1
    lines = []
    for case, entrants in by_case(rows).items():
        peer = fastest(entrants, "peer")
        ceilings = [row for row in entrants if row.role == "ceiling"]
        ceiling = max(ceilings, key=lambda row: row.median, default=None)
        ours = group((row for row in entrants if row.role == "ours"), lambda row: row.contender)
        for name, variants in ours.items():
            cells = dict.fromkeys(counts, "")
            for row in variants:
                ratio = f", **{ratio_of(row, peer)}**" if peer else ""
                cells[row.threads] = time_of(row, per_key) + ratio
            share = ceiling and f"{ceiling.median / variants[0].median:.0%} of {ceiling.contender}"
            against = peer and f"{peer.contender}: {time_of(peer, per_key)}"
            lines.append([name_of(case), name * named, *cells.values(), against or "", share or ""])
    return markdown(
        ["Case", "Ours", *map(threads_of, counts), "Fastest peer", "Speed as a share"], lines
    )


def detail(rows: Sequence[Row], per_key: bool) -> str:
    """A line for each contender, and a column for each case."""
    cases = by_case(rows)
    lines = []
    for name, own in group(rows, lambda r: f"{r.contender} ({threads_of(r.threads)})").items():
        cells = dict.fromkeys(cases, "")
        for row in own:
            cells[row.case] = time_of(row, per_key)
            if "bits_per_key" in row.figures:
                cells[row.case] += "; {fpr:.2%} at {bits_per_key:.1f} bits".format(**row.figures)
        lines.append([name, *cells.values()])
    return markdown(["", *map(name_of, cases)], lines)


def losses(rows: Sequence[Row], per_key: bool) -> str:
    """The cases in which a peer beats even the fastest of ours."""
    lines = []
    for case, entrants in by_case(rows).items():
        ours, peer = fastest(entrants, "ours"), fastest(entrants, "peer")
        if ours and peer and peer.median < ours.median:
            against = f"{peer.contender}: {time_of(peer, per_key)}"
            lines.append([name_of(case), time_of(ours, per_key), against, ratio_of(ours, peer)])
    return markdown(["Case", "Ours", "Fastest peer", "Ratio"], lines) if lines else "None.\n"


def ratios(rows: Sequence[Row], per_key: bool) -> str:
    """Only the first of ours in each case, at its fastest, for the README."""
    lines = []
    for case, entrants in by_case(rows).items():
        if peer := fastest(entrants, "peer"):
            ours = [row for row in entrants if row.contender == entrants[0].contender]
            both = ", ".join(f"{ratio_of(row, peer)} on {threads_of(row.threads)}" for row in ours)
            lines.append([name_of(case), both, f"{peer.contender} on {threads_of(peer.threads)}"])
    return markdown(["Case", "Bloomline's speed", "Against the fastest peer"], lines)
