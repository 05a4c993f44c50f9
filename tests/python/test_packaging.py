"""The ways to install Bloomline, each in a clean virtual environment outside the checkout."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

MAIN_JOB = """
import bloomline, bloomline.cuda, importlib.metadata, importlib.resources, numpy as np, sys
assert bloomline.__file__.startswith(sys.prefix)
assert bloomline.__version__ == importlib.metadata.version("bloomline")
assert all(importlib.resources.files("bloomline").joinpath(name).is_file()
           for name in ("py.typed", "_core.pyi"))
f = bloomline.Filter.from_keys(np.arange(10**6), fpr=0.01)
assert f.count(np.arange(10**6)) == 10**6
assert 9000 < f.count(np.arange(10**6, 2 * 10**6)) < 11000
bloomline.Filter.from_keys(["ash", "elm"], fpr=1e-9).save("trees.bloom")
"""


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options)
    return done.stdout


def install_and_use(requirement, folder):
    run(sys.executable, "-m", "venv", folder / "venv")
    scripts = folder / "venv/bin"
    run(scripts / "pip", "install", requirement, cwd=folder)
    clean = {"cwd": folder, "env": {"PATH": str(scripts)}}
    run("python", "-c", MAIN_JOB, **clean)
    assert run("bloomline", "query", "trees.bloom", input="oak\nelm\n", **clean) == "elm\n"


def test_the_wheel_works_and_carries_its_libraries(root, tmp_path):
    sdist, wheel = run(root / "scripts/wheel", tmp_path / "dist").splitlines()
    assert sdist.endswith(".tar.gz")
    assert "manylinux" in wheel
    install_and_use(wheel, tmp_path)

    run(tmp_path / "venv/bin/pip", "install", "duckdb")
    run(
        tmp_path / "venv/bin/python",
        "-c",
        "import bloomline.duckdb as d; d.connect()",
        cwd=tmp_path,
    )

    (site,) = (tmp_path / "venv/lib").glob("*/site-packages")
    assert list(site.glob("bloomline/*.jar"))
    (extension,) = site.glob("bloomline/_core.*.so")
    linked = run("ldd", extension, site / "bloomline.scripts/bloomline").splitlines()
    ours = [
        line for line in linked if any(name in line for name in ("utf8proc", "isal", "simdjson"))
    ]
    assert ours
    assert all(str(site) in line for line in ours)

    (licenses,) = site.glob("bloomline-*.dist-info/licenses")
    for name in (
        "libhwy*",
        "libisal*",
        "libutf8proc*",
        "libxxhash*",
        "duckdb",
        "nanobind",
        "Apache-2.0",
    ):
        assert list(licenses.glob(f"bundled/**/{name}")), name
    assert "apt-get source libisal=" in (licenses / "bundled/SOURCES").read_text()
    if b"cudaMalloc" in extension.read_bytes():
        assert "NVIDIA" in (licenses / "bundled/cuda/EULA.txt").read_text()
        assert "Copyright" in (licenses / "bundled/cuda/cub").read_text()


def test_pip_installs_the_last_commit_without_nvcc(root, tmp_path, monkeypatch):
    if not (root / ".git").exists():
        pytest.skip("this is not a git checkout")
    monkeypatch.setenv("CMAKE_ARGS", "-DCMAKE_CUDA_COMPILER=NOTFOUND")
    install_and_use(f"git+{root.as_uri()}", tmp_path)
    program = "import bloomline.cuda; bloomline.cuda.DeviceFilter(10)"
    done = subprocess.run([tmp_path / "venv/bin/python", "-c", program], capture_output=True)
    assert b"built without CUDA" in done.stderr
