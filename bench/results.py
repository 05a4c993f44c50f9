"""The files in bench/results/: the current rows of every suite, one file for each machine."""

import dataclasses
import datetime
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from harness import Row

FOLDER = Path(__file__).parent / "results"


@dataclasses.dataclass
class Results:
    machine: dict[str, str | int]
    suites: dict[str, list[Row]]

    def rows(self, suite: str, pattern: str = "") -> list[Row]:
        return [row for row in self.suites.get(suite, []) if re.search(pattern, row.case)]

    @property
    def title(self) -> str:
        card = f", {self.machine['gpu']}" if "gpu" in self.machine else ""
        return "{cpu}, {cores} cores, {simd}".format(**self.machine) + card


def output_of(*command: str) -> str:
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.check_output(command, text=True, env=environment).strip()


def this_machine(with_gpu: bool) -> dict[str, str | int]:
    cpu = dict(re.findall(r"^\s*(.+?): +(.*)$", output_of("lscpu"), re.MULTILINE))
    caches = dict(re.findall(r"(L\d) +(\d+)", output_of("lscpu", "-B", "-C=NAME,ONE-SIZE")))
    flags = cpu["Flags"].split()
    simd = {"avx512bw": "AVX-512", "avx2": "AVX2", "asimd": "NEON"}
    family = f" (family {cpu['CPU family']}, model {cpu['Model']})" if "CPU family" in cpu else ""
    machine: dict[str, str | int] = {
        "cpu": cpu["Model name"] + family,
        "cores": len(os.sched_getaffinity(0)),
        "simd": next((name for flag, name in simd.items() if flag in flags), "no AVX2"),
        "l2_bytes": int(caches.get("L2", 0)),
        "l3_bytes": int(caches.get("L3", 0)),
        "compiler": output_of("c++", "--version").splitlines()[0],
        "date": datetime.date.today().isoformat(),
    }
    if with_gpu and shutil.which("nvidia-smi"):
        query = ("--query-gpu=name", "--format=csv,noheader", "--id=0")
        machine["gpu"] = output_of("nvidia-smi", *query)
    elif with_gpu:
        raise SystemExit("GPU results are published on the machine with the card, which they name")
    return machine


def read(path: Path) -> Results:
    saved = json.loads(path.read_text())
    suites = {name: [Row(**row) for row in rows] for name, rows in saved["suites"].items()}
    return Results(saved["machine"], suites)


def read_all() -> list[Results]:
    """The newest first."""
    everything = [read(path) for path in sorted(FOLDER.glob("*.json"))]
    return sorted(everything, key=lambda results: str(results.machine["date"]), reverse=True)


def publish(runs: Iterable[Path]) -> None:
    """Replaces these suites in the file of this machine."""
    suites = {run["suite"]: run["rows"] for run in (json.loads(p.read_text()) for p in runs)}
    machine = this_machine(with_gpu="gpu" in suites)
    name = f"gpu {machine['gpu']}" if "gpu" in machine else f"{machine['cpu']} {machine['cores']}"
    path = FOLDER / ("-".join(re.findall("[a-z0-9]+", name.lower())) + ".json")
    if path.exists():
        suites = json.loads(path.read_text())["suites"] | suites

    def line(row: dict[str, object]) -> str:
        return json.dumps(
            json.loads(json.dumps(row), parse_float=lambda x: float(f"{float(x):.4g}"))
        )

    # A row on each line keeps the file small and its changes readable.
    body = ",\n".join(
        f'"{suite}": [\n' + ",\n".join(map(line, rows)) + "\n]" for suite, rows in suites.items()
    )
    FOLDER.mkdir(exist_ok=True)
    path.write_text(f'{{"machine": {json.dumps(machine)}, "suites": {{\n{body}\n}}}}\n')
