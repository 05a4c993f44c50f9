import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture
def run_python(tmp_path):
    """Runs a program in a new interpreter, which must end well and quietly; returns its output."""

    def run(program, env=None):
        command = [sys.executable, "-W", "ignore", "-c", textwrap.dedent(program)]
        done = subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=900
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run
