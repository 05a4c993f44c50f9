"""Runs the samples in the README and the manual, and checks their output and the pages' links.

On each page, the `sh` blocks run in order as one script, and so do the `python` blocks. Every `cpp`
block is a whole program. Other fences (`text`, `console`, `cmake`) are not run.

A sample must print exactly what it states. Each line of output is stated by a comment that starts
with `# => `, or in C++ with `// => `.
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
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *MANUAL]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def run(command, folder):
    """Returns the lines that the command printed."""
    environment = os.environ | {"PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        command, cwd=folder, env=environment, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, f"the sample failed:\n{done.stdout}{done.stderr}"
    return done.stdout.splitlines()


def check_output(printed, source):
    stated = re.findall(r"^ *(?:#|//) => ?(.*)$", source, re.MULTILINE)
    assert printed == stated, "the sample's output is not what it states"


def check_shell(source, folder):
    check_output(run(["bash", "-euo", "pipefail", "-c", source], folder), source)


def check_python(source, folder):
    (folder / "sample.py").write_text(source)
    check_output(run([sys.executable, "sample.py"], folder), source)


def check_cpp(source, folder):
    includes = [f"-I{ROOT / part / 'include'}" for part in ("common", "cpu", "cuda", "exact")]
    cuda_library = BUILD / "cuda" / "libbloomline_cuda.a"
    if "<bloomline/cuda" not in source:
        compiler, name, libraries = "c++", "sample.cc", []
    elif shutil.which("nvcc") and cuda_library.exists():
        compiler, name, libraries = "nvcc", "sample.cu", [cuda_library]
    else:
        pytest.skip("the CUDA backend is not built")
    (folder / name).write_text(source)
    libraries += [BUILD / "libbloomline.a", "-lhwy", "-lutf8proc"]
    run([compiler, "-std=c++20", *includes, name, *libraries, "-o", "sample"], folder)
    check_output(run(["./sample"], folder), source)


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_samples_print_what_they_state(page, tmp_path):
    check_shell("".join(blocks(page, "sh")), tmp_path)


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_samples_print_what_they_state(page, tmp_path):
    check_python("".join(blocks(page, "python")), tmp_path)


@pytest.mark.parametrize("page", pages_with("cpp"))
def test_cpp_samples_print_what_they_state(page, tmp_path):
    for source in blocks(page, "cpp"):
        check_cpp(source, tmp_path)


@pytest.mark.parametrize(
    ("check", "source", "complaint"),
    [
        (check_shell, "echo 1\n# => 2\n", "not what it states"),
        (check_shell, "echo unstated\n", "not what it states"),
        (check_shell, "false | cat\n", "failed"),
        (check_python, "print(1)\n# => 2\n", "not what it states"),
    ],
)
def test_a_wrong_sample_is_caught(check, source, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        check(source, tmp_path)


def without_blocks(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The file and the anchor of each link that stays within the project."""
    prose = re.sub(r"`[^`\n]*`", "", without_blocks(page))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", without_blocks(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def broken_links(page):
    return [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_a_broken_link_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `title`\n```sh\n# code\n```\n[a](#a-title) [b](#code) [c](gone.md)\n")
    assert broken_links(page) == ["page.md#code", "gone.md#"]


def test_the_readme_links_to_every_page():
    assert {page.resolve() for page in MANUAL} <= {target for target, _ in links(README)}
