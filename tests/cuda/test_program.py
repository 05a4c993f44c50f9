"""`--backend cuda` gives the bytes and answers of `--backend cpu`."""

import os
import re
import subprocess
import uuid
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("BLOOMLINE_PROGRAM", ROOT / "build/bloomline")).resolve()
# The stand-in runtime takes microseconds for each key.
KEY_COUNT = 10**6 if "BLOOMLINE_REQUIRE_GPU" in os.environ else 2000


@pytest.fixture
def run(tmp_path):
    def run(*arguments, **variables):
        options = {"cwd": tmp_path, "env": os.environ | variables, "input": b"a\n"}
        return subprocess.run([PROGRAM, *arguments], capture_output=True, **options)

    return run


@pytest.fixture
def card(run):
    trial = run("build", "-o", "trial", "--backend", "cuda")
    if b"--backend cuda cannot be used" in trial.stderr:
        pytest.skip(trial.stderr.decode())


def test_without_a_card_the_error_names_the_cpu_backend(run):
    assert run("build", "-o", "f", "--backend", "cpu").returncode == 0
    for command in ["query", "f"], ["build", "-o", "g"]:
        done = run(*command, "--backend", "cuda", CUDA_VISIBLE_DEVICES="")
        assert done.returncode == 2
        assert b"--backend cuda cannot be used" in done.stderr
        assert b"--backend cpu" in done.stderr


@pytest.mark.usefixtures("card")
@pytest.mark.parametrize(
    ("options", "key_of"),
    [
        ([], str),
        (["--keys", "int"], str),
        (["--capacity", str(2 * KEY_COUNT)], str),
        (["--ignore-case", "--trim"], " Key {}".format),
        (["--keys", "uuid"], lambda number: str(uuid.UUID(int=number))),
    ],
)
def test_the_card_gives_the_bytes_and_answers_of_the_cpu(run, tmp_path, options, key_of):
    lines = ["", *map(key_of, range(2 * KEY_COUNT))]
    (tmp_path / "keys").write_text("\n".join(lines[:KEY_COUNT]))
    (tmp_path / "queries").write_text("\n".join(lines).upper())
    answers = {}
    for backend in "cpu", "cuda":
        built = run("build", "keys", *options, "-o", backend, "--backend", backend)
        asked = run("query", "cpu", "queries", "--backend", backend)
        assert (built.returncode, asked.returncode) == (0, 0), built.stderr + asked.stderr
        answers[backend] = asked.stdout.splitlines()
    assert (tmp_path / "cuda").read_bytes() == (tmp_path / "cpu").read_bytes()
    assert answers["cuda"] == answers["cpu"]
    assert len(answers["cuda"]) >= KEY_COUNT - 1


@pytest.mark.usefixtures("card")
def test_a_growing_filter_is_refused(run):
    done = run("query", ROOT / "tests/data/format-v2/growing-compound.bloom", "--backend", "cuda")
    assert done.returncode == 2
    assert re.search(rb"growing filter|grow\b", done.stderr)
