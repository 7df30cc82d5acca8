import json
import subprocess
import sys

import stream
from tests.support.commands import invoke
from tests.support.publishing import csv, table

FILE = csv("01/02/2024,A,B,1,0", "02/01/2024,B,C,2,2", header="Tag,Rot,Blau,R,B")
OPTIONS = ["--date-order", "dmy"] + [
    f"--column={pair}"
    for pair in ("date=Tag", "home=Rot", "away=Blau", "home_score=R", "away_score=B")
]


def test_a_file_is_published_repaired_and_moved_to_another_log(any_log, tmp_path):
    def ratings(*arguments, **given):
        place = ["--log", any_log.address, "--prefix", any_log.prefix]
        return invoke(*arguments, *place, **given).stdout

    summary = ratings("publish", "-", *OPTIONS, "--set", "elo.k=40", input=FILE)
    assert summary == "2 new, 0 unchanged, 0 corrected, 0 voided, 0 fixtures, 0 skipped\n"
    assert "A 0-3 B" in ratings("correct", "2024-02-01/A/B", "--score", "0-3")
    ratings("void", "2024-01-02/B/C")
    ratings("alias", "B", "Z")
    assert json.loads(ratings("publish", "-", *OPTIONS, "--format=json", input=FILE))["events"] == 0
    assert json.loads(ratings("settings", "--format=json"))["models"]["elo"] == {"k": 40}

    stream.publish(ratings("export").encode(), tmp_path / "copy.db")
    with stream.open_log(any_log.address, any_log.prefix) as log:
        log.wait_for_checkpoints(log.end_of_inputs(), timeout_s=120)
        assert {row.team: row.ratings["elo"] for row in log.table()} == {"A": 1480, "Z": 1520}
        with stream.open_log(tmp_path / "copy.db") as copy:
            assert table(copy) == table(log)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "stream", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {"numpy", "numba", "polars"} & set(imports.split())
