"""The GPU benchmark, in small, on the stand-in runtime."""

import json
import os
import subprocess
from pathlib import Path

import pytest

BENCH = Path(__file__).resolve().parents[2] / "build/tests/cuda/gpu_bench_on_host"

pytestmark = pytest.mark.skipif(not BENCH.exists(), reason="gpu_bench_on_host is not built")


def run(results, *sizes, **variables):
    done = subprocess.run(
        [BENCH, results, *map(str, sizes)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    rows = json.loads(results.read_text())["rows"]
    return done, {(row["case"], row["contender"]): row for row in rows}


def test_every_case_runs_and_a_peers_error_rate_is_recorded(tmp_path):
    done, rows = run(tmp_path / "gpu.json", 1000, 4096)
    assert (done.returncode, done.stderr) == (0, "")
    assert rows["query, device keys, 4096 bytes", "always yes"]["figures"]["fpr"] == 1
    for case, contender in [
        ("add, device keys that come 16 times", "always yes"),
        ("add, device strings", "Bloomline GPU"),
        ("query, device keys", "Bloomline GPU, view"),
        ("query, device strings", "Bloomline GPU, view"),
        ("add, CPU threads", "Bloomline CPU"),
        ("query, batch of 64", "Bloomline GPU, device keys"),
    ]:
        assert (f"{case}, 4096 bytes", contender) in rows


def test_a_failure_costs_only_its_own_figures(tmp_path):
    done, rows = run(tmp_path / "gpu.json", 1000, 1, 512, WITH_BROKEN_PEER="1")
    assert done.returncode == 1
    assert "numbers, 1 bytes: " in done.stderr
    assert "always no: a key that was added was not found" in done.stderr
    assert {contender for _, contender in rows} & {"always yes", "always no"} == {"always yes"}
    assert rows["add, device keys, 512 bytes", "Bloomline GPU"]["keys"] < 1000  # No repeats.
    assert ("query, CPU threads, 512 bytes", "Bloomline CPU") in rows
