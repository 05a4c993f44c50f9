"""Timing contenders side by side, and the rows in which every benchmark reports."""

import argparse
import dataclasses
import json
import math
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

Role = Literal["ours", "peer", "ceiling"]


@dataclasses.dataclass
class Contender:
    """One way to do a case's job. `run` is timed; `check` then gets its result, and raises if
    that is wrong. It may return further figures for the row, such as `peak_bytes`."""

    name: str
    role: Role
    run: Callable[[], Any]
    check: Callable[[Any], dict[str, float] | None]
    threads: int = 1
    repeats: int | None = None  # Fewer than the suite's, for a slow peer.


@dataclasses.dataclass
class Row:
    """One contender's times on one case."""

    case: str
    contender: str
    role: Role
    threads: int
    keys: int
    seconds: list[float] = dataclasses.field(default_factory=list)
    figures: dict[str, float] = dataclasses.field(default_factory=dict)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


class Suite:
    """A benchmark script: reads the common options, runs cases, prints and saves their rows."""

    def __init__(self, name: str, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--quick", action="store_true", help="small inputs, few repeats")
        parser.add_argument("--only", default="", help="run the cases whose name has this text")
        parser.add_argument("--json", type=Path, help="write the rows to this file")
        options = parser.parse_args()
        self.name = name
        self.quick: bool = options.quick
        self.rows: list[Row] = []
        self._only: str = options.only
        self._json: Path | None = options.json

    def wants(self, case: str) -> bool:
        return self._only in case

    def compare(
        self, case: str, keys: int, contenders: Sequence[Contender], hopeless: float = math.inf
    ) -> None:
        """Times the contenders in turns, so that a noisy moment hits all alike. A peer is not
        repeated once it has taken half a second in all, and `hopeless` times another's time."""
        if not self.wants(case):
            return
        rows = [Row(case, c.name, c.role, c.threads, keys) for c in contenders]
        peers = [row for row in rows if row.role == "peer"]
        for turn in range(2 if self.quick else 5):
            best = min((min(row.seconds) for row in peers if row.seconds), default=math.inf)
            for contender, row in zip(contenders, rows, strict=True):
                if row in peers and sum(row.seconds) > 0.5 and min(row.seconds) > hopeless * best:
                    continue
                if contender.repeats is None or turn < contender.repeats:
                    start = time.perf_counter()
                    result = contender.run()
                    row.seconds.append(time.perf_counter() - start)
                    row.figures.update(contender.check(result) or {})
                    del result

        print(case)
        for row in rows:
            figures = "".join(f"  {name} {value:.4g}" for name, value in row.figures.items())
            print(f"  {row.contender:<36}{row.median * 1e3:>12.3f} ms{figures}", flush=True)
        self.rows += rows
        self.save()

    def save(self) -> None:
        if self._json:
            result = {"suite": self.name, "rows": [dataclasses.asdict(row) for row in self.rows]}
            self._json.write_text(json.dumps(result))
