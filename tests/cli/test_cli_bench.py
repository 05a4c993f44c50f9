"""Comparing the machine's backends."""

import json

import pytest


def test_json_has_each_backend_with_the_measured_error_rate(bloomline):
    output = bloomline("bench", "--keys", "20k", "--queries", "100k", "--fpr", "0.1", "--json")
    rows = json.loads(output)["rows"]
    for case in "add", "query":
        names = {row["contender"] for row in rows if row["case"] == case}
        assert {"scalar reference", "CPU, scalar"} <= names
    for row in rows:
        assert min(row["seconds"]) > 0
        if row["case"] == "query":
            assert row["figures"]["fpr"] == pytest.approx(0.1, rel=0.1)


def test_the_table_ends_in_advice(bloomline):
    assert b"The fastest query" in bloomline("bench", "--keys", "1", "--queries", "1")


def test_a_count_out_of_range_is_refused(bloomline):
    assert "above 0" in bloomline.fails("bench", "--keys", "0")
    assert "at most" in bloomline.fails("bench", "--keys", "2e9")
