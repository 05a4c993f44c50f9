"""The ways to install Bloomline, each in a clean environment outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CONDA = shutil.which("micromamba") or shutil.which("conda")
needs_conda = pytest.mark.skipif(not CONDA, reason="neither micromamba nor conda was found")
WITHOUT_CUDA = "-DCMAKE_CUDA_COMPILER=NOTFOUND"


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options)
    return done.stdout


def run_main_jobs(environment, *engines):
    variables = {"PATH": f"{environment}/bin{os.pathsep}{os.defpath}"}
    run("python", "-I", Path(__file__).with_name("main_jobs.py"), *engines, env=variables)


@pytest.fixture
def git_url(root):
    if not (root / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{root.as_uri()}"


@needs_conda
@pytest.mark.parametrize("version", ["3.11", "3"], ids=["oldest", "newest"])
def test_the_wheel_works_and_carries_its_libraries(root, tmp_path, monkeypatch, version):
    if version == "3":
        monkeypatch.setenv("CMAKE_ARGS", WITHOUT_CUDA)
    sdist, wheel = run(root / "scripts/wheel", tmp_path / "dist", version).splitlines()
    assert sdist.endswith(".tar.gz")
    assert "manylinux_2_28" in wheel
    environment = tmp_path / "venv"
    run(root / f"build-python{version}/bin/python", "-m", "venv", environment)
    run(environment / "bin/pip", "install", f"{wheel}[duckdb,spark]", cwd=tmp_path)
    run_main_jobs(environment, "duckdb", "spark")

    (site,) = environment.glob("lib/*/site-packages")
    (extension,) = site.glob("bloomline/_core.*.so")
    linked = run("ldd", extension, site / "bloomline.scripts/bloomline").splitlines()
    ours = [
        line for line in linked if any(name in line for name in ("utf8proc", "isal", "simdjson"))
    ]
    assert ours
    assert all(str(site) in line for line in ours)
    assert not any(str(root) in line for line in linked)

    (licenses,) = site.glob("bloomline-*.dist-info/licenses")
    for name in ("libhwy", "isa-l", "libstdcxx", "libutf8proc", "xxhash", "duckdb", "nanobind"):
        assert list(licenses.glob(f"bundled/{name}*/*")), name
    if b"cudaMalloc" in extension.read_bytes():
        assert "NVIDIA" in (licenses / "bundled/cuda/EULA.txt").read_text()
        assert "Copyright" in (licenses / "bundled/cuda/cub").read_text()


def test_pip_installs_the_last_commit_without_nvcc(root, git_url, tmp_path, monkeypatch):
    headers = root / "build-duckdb/include"
    monkeypatch.setenv("CMAKE_ARGS", f"{WITHOUT_CUDA} -DDUCKDB_INCLUDE_DIR={headers}")
    monkeypatch.setenv("BLOOMLINE_SPARK", "1")
    environment = tmp_path / "venv"
    run(sys.executable, "-m", "venv", environment)
    run(environment / "bin/pip", "install", git_url, "duckdb", "pyspark", cwd=tmp_path)
    run_main_jobs(environment, "duckdb", "spark")

    program = "import bloomline.cuda; bloomline.cuda.DeviceFilter(10)"
    done = subprocess.run([environment / "bin/python", "-c", program], capture_output=True)
    assert b"built without CUDA" in done.stderr


@needs_conda
def test_the_conda_environment_builds_it_without_root(root, git_url, tmp_path, monkeypatch):
    monkeypatch.setenv("CMAKE_ARGS", WITHOUT_CUDA)
    environment = tmp_path / "env"
    run(
        CONDA, "env", "create", "--yes", "--prefix", environment, "--file", root / "environment.yml"
    )
    run(CONDA, "run", "--prefix", environment, "pip", "install", git_url, cwd=tmp_path)
    run_main_jobs(environment)
