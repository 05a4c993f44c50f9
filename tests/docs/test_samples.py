"""Runs the code samples in the README and the manual.

On each page, every `cpp` block is a whole program, the `python` blocks run in order as one script,
and so do the `sh` blocks. Other fences (`text`, `console`, `cmake`) are not run.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def run(command, folder):
    environment = os.environ | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_samples_run(page, tmp_path):
    run(["bash", "-ec", "".join(blocks(page, "sh"))], tmp_path)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_samples_run(page, tmp_path):
    (tmp_path / "sample.py").write_text("".join(blocks(page, "python")))
    run([sys.executable, "sample.py"], tmp_path)


@pytest.mark.parametrize("page", pages_with("cpp"))
def test_cpp_samples_compile_and_run(page, tmp_path):
    includes = [f"-I{ROOT / folder / 'include'}" for folder in ("common", "cpu", "cuda", "exact")]
    cuda_library = BUILD / "cuda" / "libbloomline_cuda.a"
    for source in blocks(page, "cpp"):
        if "<bloomline/cuda" not in source:
            compiler, name, libraries = "c++", "sample.cc", []
        elif shutil.which("nvcc") and cuda_library.exists():
            compiler, name, libraries = "nvcc", "sample.cu", [cuda_library]
        else:
            pytest.skip("the CUDA backend is not built")
        (tmp_path / name).write_text(source)
        libraries += [BUILD / "libbloomline.a", "-lhwy", "-lutf8proc"]
        run([compiler, "-std=c++20", *includes, name, *libraries, "-o", "sample"], tmp_path)
        run(["./sample"], tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
