"""Rows as plots. A line is the median, and its band the range of the repeats."""

import dataclasses
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt

from harness import Row
from results import Results
from tables import by_case, fastest, group, threads_of

STYLES = {"ours": "-", "peer": "--", "ceiling": ":"}
# Where a filter of ours runs beside exact peers, and so does an easier job than they do.
INEXACT = "--approximate|query filter|^Exact joins"


def label_of(row: Row) -> str:
    return row.contender + (f", {threads_of(row.threads)}" if row.role == "ours" else "")


def fastest_peers_only(rows: Sequence[Row]) -> list[Row]:
    """Keeps one peer in each case, under one name."""
    kept = [row for row in rows if row.role != "peer"]
    for entrants in by_case(rows).values():
        if peer := fastest(entrants, "peer"):
            kept.append(dataclasses.replace(peer, contender="Boost.Bloom, at its fastest"))
    return kept


def draw_speeds(axes: Any, rows: Sequence[Row], x_of: Callable[[Row], float], title: str) -> None:
    for label, series in group(sorted(rows, key=x_of), label_of).items():
        x = [x_of(row) for row in series]
        speeds = [row.keys / row.median / 1e6 for row in series]
        (line,) = axes.plot(x, speeds, STYLES[series[0].role], marker=".", label=label)
        low, high = ([row.keys / end(row.seconds) / 1e6 for row in series] for end in (max, min))
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set(title=title, xscale="log")
    axes.grid(alpha=0.25)


def panels(results: Results, count: int, y_label: str) -> tuple[Any, Any]:
    figure, axes = plt.subplots(
        1, count, figsize=(10, 4.2), sharey=True, layout="constrained", squeeze=False
    )
    figure.suptitle(results.title, fontsize="small", color="dimgray")
    axes[0][0].set_ylabel(y_label)
    return figure, axes[0]


def filter_size(results: Results) -> Any:
    figure, both = panels(results, 2, "million keys a second")
    for axes, job in zip(both, ("add", "query"), strict=True):
        rows = [
            row for row in results.rows("cpu", f"^size/.*{job}") if "Stream" not in row.contender
        ]
        draw_speeds(
            axes, fastest_peers_only(rows), lambda r: r.figures["filter_bytes"], job.title()
        )
        ticks = {"16 KiB": 14, "256 KiB": 18, "4 MiB": 22, "64 MiB": 26, "1 GiB": 30, "8 GiB": 33}
        axes.set_xticks([2**power for power in ticks.values()], list(ticks))
        axes.minorticks_off()
        axes.set_xlabel("filter size")
        for cache in "L2", "L3":
            if size := results.machine[f"{cache.lower()}_bytes"]:
                axes.axvline(size, color="gray", linewidth=0.8)
                axes.text(
                    size, 0.02, f" {cache}", color="gray", transform=axes.get_xaxis_transform()
                )
    both[0].set_ylim(bottom=0)
    both[1].legend()
    return figure


def batch_size(results: Results) -> Any:
    """With a card's results, the GPU beside the CPU of its machine."""
    on_gpu = [row for row in results.rows("gpu", "^query") if "batch" in row.figures]
    if on_gpu:
        filters = group(on_gpu, lambda row: row.case.rsplit(", ", 1)[-1])
    else:
        rows = fastest_peers_only(results.rows("cpu", "^batch/.* a call: query"))
        filters = group(rows, lambda row: re.split("[/,]", row.case)[1])
    figure, each = panels(results, len(filters), "million queries a second")
    for axes, (name, rows) in zip(each, filters.items(), strict=True):
        draw_speeds(axes, rows, lambda row: row.figures["batch"], f"A filter of {name}")
        axes.set(xlabel="keys in a call", yscale="log")
    each[-1].legend()
    return figure


def error_rate(results: Results) -> Any:
    figure, (axes,) = panels(results, 1, "measured error rate")
    for name, rows in group(results.rows("cpu", "^accuracy/"), lambda r: r.contender).items():
        points = sorted((row.figures["bits_per_key"], row.figures["fpr"]) for row in rows)
        style = STYLES[rows[0].role]
        axes.plot(*zip(*points, strict=True), style, marker=".", label=name.removesuffix(", bulk"))
    bits = [2, 30]
    classic = [math.exp(-b * math.log(2) ** 2) for b in bits]
    axes.plot(bits, classic, ":", color="black", label="A classic Bloom filter, in theory")
    axes.set(xlabel="bits for each key", yscale="log", xlim=(0, 70))
    axes.grid(alpha=0.25)
    axes.legend()
    return figure


def speed_ups(results: Results) -> Any:
    """The program and the Python package, each case against its fastest peer."""
    bars = {}
    for suite in "program", "python":
        for case, entrants in by_case(results.rows(suite)).items():
            same_job = [
                row for row in entrants if not re.search(INEXACT, f"{case} {row.contender}")
            ]
            ours, peer = fastest(same_job, "ours"), fastest(same_job, "peer")
            if ours and peer:
                job = re.sub(", build from .*", "", case)
                bars[f"{suite}: {job} ({peer.contender})"] = peer.median / ours.median
    figure, (axes,) = panels(results, 1, "")
    figure.set_figheight(1 + 0.28 * len(bars))
    axes.bar_label(axes.barh(list(bars), list(bars.values())), fmt="%.1fx", padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="times as fast as the fastest peer (named)")
    axes.set_xlim(min(bars.values()) / 2, 3 * max(bars.values()))
    axes.invert_yaxis()
    return figure


# The suites that each plot can be drawn from, the preferred one first.
PLOTS: dict[str, tuple[Callable[[Results], Any], list[str]]] = {
    "filter-size": (filter_size, ["cpu"]),
    "batch-size": (batch_size, ["gpu", "cpu"]),
    "error-rate": (error_rate, ["cpu"]),
    "speed-ups": (speed_ups, ["program"]),
}
