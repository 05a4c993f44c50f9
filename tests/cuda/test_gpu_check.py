"""scripts/gpu-check, with a pack of shell scripts in place of the real programs."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/gpu-check"


@pytest.fixture
def gpu_check(tmp_path):
    """Runs steps with these programs. Returns the exit status and all outcomes so far."""

    def run(*steps, seconds=60, **programs):
        for folder in "bin", "lib":
            (tmp_path / "files" / folder).mkdir(parents=True, exist_ok=True)
        for name, code in programs.items():
            program = tmp_path / "files/bin" / name.replace("compute_", "compute-")
            program.write_text(f"#!/bin/sh\n{code}\n")
            program.chmod(0o755)
        with tarfile.open(tmp_path / "pack.tar.gz", "w:gz") as pack:
            pack.add(tmp_path / "files", ".")
        variables = {"GPU_CHECK_PACK": str(tmp_path), "GPU_CHECK_SECONDS": str(seconds)}
        done = subprocess.run([SCRIPT, tmp_path / "out", *steps], env=os.environ | variables)
        lines = (tmp_path / "out/steps.tsv").read_text().splitlines()
        return done.returncode, [tuple(line.split("\t")[:2]) for line in lines]

    return run


def test_a_whole_run_checks_then_times_and_goes_on_after_a_failure(gpu_check):
    status, outcomes = gpu_check(
        gpu_test="true",
        gpu_bench="false",
        bloomline="true",
        python3='test "$2" != pip',
        compute_sanitizer='test "$2" != synccheck',
    )
    assert status != 0
    assert [step for step, _ in outcomes][:2] == ["quick", "benchmark"]
    assert outcomes[-1] == ("initcheck", "passed")
    failed = [step for step, outcome in outcomes if outcome == "failed"]
    assert failed == ["benchmark", "python", "synccheck"]


def test_short_runs_share_the_work_and_a_step_out_of_time_keeps_its_results(gpu_check, tmp_path):
    assert gpu_check("quick", gpu_test="true") == (0, [("quick", "passed")])
    status, outcomes = gpu_check("benchmark", seconds=2, gpu_bench='echo table >"$1"; sleep 60')
    assert status != 0
    assert outcomes == [("quick", "passed"), ("benchmark", "out of time")]
    assert (tmp_path / "out/gpu.json").read_text() == "table\n"


@pytest.mark.parametrize(
    ("bloomline", "gpu_test"),
    [("echo No GPU was timed", "echo '[  SKIPPED ] 2 tests.'"), ("false", "false")],
)
def test_a_step_that_left_its_work_undone_fails(gpu_check, bloomline, gpu_test):
    _, outcomes = gpu_check("backends", "huge", bloomline=bloomline, gpu_test=gpu_test)
    assert outcomes == [("backends", "failed"), ("huge", "failed")]


def test_an_unknown_step_is_refused(tmp_path):
    done = subprocess.run([SCRIPT, tmp_path, "racecheck"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "There is no step racecheck" in done.stderr
    assert "Steps: quick benchmark" in done.stderr
