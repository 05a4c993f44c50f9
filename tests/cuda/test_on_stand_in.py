"""Runs the GPU tests of the program and of Python against the stand-in runtime."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"


def link(target, file):
    """These are left out of the usual build, in which the extension comes after the rest."""
    if not (BUILD / "tests/cuda/CMakeFiles" / f"{target}.dir").exists():
        pytest.skip("needs a build with CUDA, the tests and AddressSanitizer")
    subprocess.run(["cmake", "--build", BUILD, "--target", target], check=True)
    return BUILD / "tests/cuda" / file


def run_without_skips(*arguments, path=(), **variables):
    variables |= {"PYTHONPATH": os.pathsep.join(map(str, [HERE, *path]))}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no_skips", "-p", "no:cacheprovider"]
    return subprocess.run(
        [*command, *arguments],
        env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_the_programs_gpu_tests_pass():
    program = link("program_on_stand_in", "program_on_stand_in")
    done = run_without_skips(HERE / "test_program.py", BLOOMLINE_PROGRAM=program)
    assert done.returncode == 0, done.stdout


def test_pythons_gpu_tests_pass(tmp_path):
    extension = link("python_on_stand_in", "libpython_on_stand_in.so")
    shutil.copytree(ROOT / "bindings/python/bloomline", tmp_path / "bloomline")
    (tmp_path / "bloomline/_core.so").symlink_to(extension)
    shutil.copy(HERE / "stand_in/cupy.py", tmp_path)
    # AddressSanitizer must be loaded first, and looks for the C++ runtime when it starts.
    runtimes = [
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    tests = [ROOT / "tests/python/test_cuda.py", "-k", "not torch", "--capture=sys"]
    done = run_without_skips(*tests, path=[tmp_path], LD_PRELOAD=" ".join(runtimes))
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    "code", ["pytest.importorskip('absent')", "def test(): pytest.skip('absent')"]
)
def test_a_skip_fails_such_a_run(tmp_path, code):
    (tmp_path / "test_skips.py").write_text(f"import pytest\ndef test_passes(): pass\n{code}\n")
    done = run_without_skips(tmp_path)
    assert done.returncode != 0
    assert "no test may be skipped in this run" in done.stdout
