import re
import runpy
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "spark"


def test_the_example_finds_what_the_plain_join_does(spark, monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLE)
    runpy.run_path(str(EXAMPLE / "orders.py"))["main"](spark)
    numbers = re.findall(r"\d+", capsys.readouterr().out.replace(",", ""))
    orders, passed, matches, plain = map(int, numbers[2:])
    assert 0 < plain == matches < passed < matches + orders * 0.02


def test_the_driver_listens_on_loopback_only_and_has_no_ui(spark):
    context = spark.sparkContext
    files = {
        path.resolve().name for path in Path(f"/proc/{context._gateway.proc.pid}/fd").iterdir()
    }
    tables = Path("/proc/net").glob("tcp*")
    sockets = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    listening = [s[1] for s in sockets if s[3] == "0A" and f"socket:[{s[9]}]" in files]
    assert listening
    assert all("0100007F:" in address for address in listening)
    assert context.uiWebUrl is None
