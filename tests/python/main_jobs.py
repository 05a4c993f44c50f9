"""Runs the main job of each interface of an installed Bloomline, in a temporary folder.

main_jobs.py [duckdb] [spark]     the package and the program, and then the engines named
"""

import importlib.metadata
import importlib.resources
import os
import subprocess
import sys
import tempfile

import numpy as np

import bloomline
import bloomline.cuda


def package():
    assert bloomline.__file__.startswith(sys.prefix)
    assert bloomline.__version__ == importlib.metadata.version("bloomline")
    for name in ("py.typed", "_core.pyi"):
        assert importlib.resources.files("bloomline").joinpath(name).is_file()
    f = bloomline.Filter.from_keys(np.arange(10**6), fpr=0.01)
    assert f.count(np.arange(10**6)) == 10**6
    assert 9000 < f.count(np.arange(10**6, 2 * 10**6)) < 11000
    assert bloomline.isin(["Öl", "oak"], ["öl"], ignore_case=True).tolist() == [True, False]
    bloomline.Filter.from_keys(["ash", "elm"], fpr=1e-9).save("trees.bloom")
    try:
        bloomline.Filter(10, fpr=2.5)
    except ValueError as error:  # The C++ library that is in use formats and throws this.
        assert "2.5" in str(error)
    else:
        raise AssertionError("an error rate of 2.5 was taken")


def program():
    def run(arguments, given=""):
        command = [f"{sys.prefix}/bin/bloomline", *arguments.split()]
        return subprocess.run(command, input=given, capture_output=True, text=True)

    assert run("query trees.bloom", "oak\nelm\n").stdout == "elm\n"
    rows = ['{"id": "a"}\n', '{"id": "a", "n": 2}\n', '{"id": "b"}\n']
    for ending in ("gz", "zst", "xz", "bz2"):
        run(f"dedupe --column id -o rows.jsonl.{ending}", "".join(rows)).check_returncode()
        assert run(f"dedupe rows.jsonl.{ending}").stdout == rows[0] + rows[2]
    assert run("info missing.bloom").returncode == 2


def duckdb():
    from bloomline.duckdb import connect

    query = (
        "SELECT t FROM (VALUES ('oak'), ('elm')) v(t) WHERE bloomline_contains('trees.bloom', t)"
    )
    assert connect().sql(query).fetchall() == [("elm",)]


def spark():
    from pyspark.sql import SparkSession

    from bloomline.spark import build, where_present

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False)
    with builder.getOrCreate() as session:
        f = build(session.range(0, 1000, 10), "id", fpr=1e-9)
        assert where_present(session.range(1000), "id", f).count() == 100


if __name__ == "__main__":
    engines = {"duckdb": duckdb, "spark": spark}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for job in (package, program, *(engines[name] for name in sys.argv[1:])):
            job()
