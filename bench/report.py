"""Regenerates the tables and plots of the README and the manual from bench/results/.

Given the JSON files of benchmark runs on this machine, it first publishes them there.

A table stands between `<!-- KIND SUITE PATTERN -->` and `<!-- end -->`. KIND is a function of
tables.py, and PATTERN a regular expression for the names of the cases.
"""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

import plots
import results
import tables
from results import Results

ROOT = Path(__file__).parents[1]
REGION = re.compile(r"(<!-- (?!end)(\w+) ?(\w*) ?(.*?) -->\n)(?:.*\n)*?(<!-- end -->)")
KINDS = {f.__name__: f for f in (tables.summary, tables.detail, tables.losses, tables.ratios)}
TIMED_BY_THE_KEY = ("cpu", "gpu", "set")  # The other suites' tables give the time of a whole job.


def machines(everything: Sequence[Results]) -> str:
    def line(each: Results) -> list[str]:
        caches = "{:g} MiB, {:g} MiB".format(
            *(int(each.machine[f"l{n}_bytes"]) / 2**20 for n in (2, 3))
        )
        return [each.title, caches, str(each.machine["compiler"]), str(each.machine["date"])]

    return tables.markdown(["Machine", "L2, L3", "Compiler", "Measured"], map(line, everything))


def render(everything: Sequence[Results], kind: str, suite: str, pattern: str) -> str:
    if kind == "machines":
        return machines(everything)
    measured = [each for each in everything if each.rows(suite, pattern)]
    if not measured:
        return "Not measured.\n"
    return "\n".join(
        f"On {each.title}:\n\n" * (len(everything) > 1)
        + KINDS[kind](each.rows(suite, pattern), suite in TIMED_BY_THE_KEY)
        for each in (measured[:1] if kind == "ratios" else measured)
    )


def regenerated(page: str, everything: Sequence[Results]) -> str:
    return REGION.sub(lambda m: m[1] + render(everything, m[2], m[3], m[4]) + m[5], page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="what a benchmark's --json wrote")
    if runs := parser.parse_args().runs:
        results.publish(runs)

    everything = results.read_all()
    for page in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
        page.write_text(regenerated(page.read_text(), everything))
    (ROOT / "docs/plots").mkdir(exist_ok=True)
    for name, (plot, suites) in plots.PLOTS.items():
        if sources := [each for suite in suites for each in everything if suite in each.suites]:
            plot(sources[0]).savefig(ROOT / f"docs/plots/{name}.png", dpi=100)


if __name__ == "__main__":
    main()
