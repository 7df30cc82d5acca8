import json
import sqlite3
from contextlib import chdir, closing

import pytest

from stream import RatingsError, open_log, verify
from stream.workers.follower import writer_for
from tests.support.commands import invoke
from tests.support.events import encoded, fixture, result
from tests.support.logs import read_outputs


def edit(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.fixture
def path(tmp_path):
    with open_log(tmp_path / "ratings.db") as log:
        writer_for(log).append(encoded([result("m1", "A", "B"), result("m2", "C", "D")]), [])
    return tmp_path / "ratings.db"


def test_a_table_that_differs_from_the_log_fails_verify_and_is_then_restated(path):
    edit(path, "UPDATE table_rows SET row = CAST(replace(row, '1510.0', '1512.0') AS BLOB)")
    verified = invoke("verify", "--log", path, "--format", "json", status=1)
    assert {found["team"] for found in json.loads(verified.stdout)["differences"]} == {"A", "C"}

    with open_log(path) as log:
        writer_for(log).catch_up()
        restatement = read_outputs(log, "changes")[-1]
    assert restatement["cause"] == "restatement"
    assert restatement["changes"][0] == {"team": "A", "model": "elo", "before": 1512, "after": 1510}
    invoke("verify", "--log", path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("PRAGMA user_version = 99", "has format 99"),
        ("PRAGMA application_id = 1", "not a ratings log"),
        ("DELETE FROM results WHERE position = 0", "have been deleted"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(path, damage, message):
    edit(path, damage)
    with pytest.raises(RatingsError, match=message), open_log(path) as log:
        writer_for(log).catch_up()


def test_a_record_that_was_stored_as_text_is_rated(path):
    edit(path, f"INSERT INTO results VALUES (2, '{json.dumps(result('m3', 'E', 'F'))}')")
    with open_log(path) as log:
        writer_for(log).catch_up()
        assert {row.team for row in log.table()} == set("ABCDEF")


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (file := tmp_path / "results.csv").write_text("date,home,away\n" * 100)
    with pytest.raises(RatingsError, match="not a database"):
        open_log(file)
    assert file.read_text() == "date,home,away\n" * 100


def test_reading_a_missing_log_says_so_and_creates_nothing(tmp_path):
    with chdir(tmp_path), pytest.raises(RatingsError, match=r"There is no log at ratings\.db"):
        invoke("replay")
    assert list(tmp_path.iterdir()) == []


def test_a_restatement_that_was_rolled_back_is_made_again_with_its_fixtures(path):
    with open_log(path) as log:
        writer_for(log).append(encoded([fixture("next", "A", "D")]), [])
    edit(path, "UPDATE table_rows SET row = CAST(replace(row, '1510.0', '1512.0') AS BLOB)")
    with open_log(path) as log:
        writer = writer_for(log)
        with pytest.raises(KeyError), writer.exclusive():
            raise KeyError
        writer.catch_up()
        assert read_outputs(log, "changes")[-1]["cause"] == "restatement"
        assert [f["match_id"] for f in read_outputs(log, "forecasts")[-2:]] == ["next", "next"]


def test_an_append_of_many_batches_publishes_each_result_once_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr("stream.log.sqlite._INPUTS_IN_A_READ", 20)
    results = [result(n, "A", "B", sequence=n) for n in range(1_001)]
    with open_log(tmp_path / "log.db") as log:
        writer_for(log).append(encoded(results), ["default"] * len(results))
        changes, _ = log.outputs(["changes"], {})
        assert [json.loads(change.value)["offset"] for change in changes] == [*range(1_001)]
        assert log.checkpoints() == {0: 1_001}


def test_correcting_every_result_at_once_restates_a_few_times_not_once_a_read(monkeypatch):
    monkeypatch.setattr("stream.log.sqlite._INPUTS_IN_A_READ", 10)
    results = [result(n, "A", "B", sequence=n) for n in range(200)]
    corrections = [event | {"away_score": 2, "revision": 1} for event in results]
    with open_log(":memory:") as log:
        for events in (results, corrections):
            writer_for(log).append(encoded(events), ["default"] * len(events))
        changes = [json.loads(change.value) for change in log.outputs(["changes"], {})[0]]
        assert [change["offset"] for change in changes[200:]] == [209, 289, 369, 399]
        assert len(log.outputs(["matches"], {})[0]) == 200
        assert not verify(log).differences
