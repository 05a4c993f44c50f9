"""Installing the Spark binding from source, in a clean virtual environment."""

import os
import re
import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_extra_alone_gives_an_error_whose_remedy_works(root, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    environment = {
        "SKBUILD_BUILD_DIR": str(tmp_path / "build"),  # The second install reuses the first's work.
        **os.environ,
        "PATH": f"{tmp_path}/venv/bin{os.pathsep}{os.environ['PATH']}",
        "CMAKE_ARGS": "-DBLOOMLINE_CUDA=OFF -DBLOOMLINE_PROGRAM=OFF",
    }

    def run(command, folder):
        return subprocess.run(
            command, shell=True, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True
        )

    page = (root / "docs/spark.md").read_text()
    sample, *_ = re.findall(r"^```python\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    (tmp_path / "sample.py").write_text(sample)

    run("pip install '.[spark]'", root).check_returncode()
    (remedy,) = re.findall(
        r"source folder: (.*pip install.*)", run("python sample.py", tmp_path).stderr
    )
    run(remedy, root).check_returncode()
    done = run("python sample.py", tmp_path)
    assert done.returncode == 0, done.stderr
