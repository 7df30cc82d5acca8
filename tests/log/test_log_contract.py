"""What every log does. Each test runs on SQLite, and on Kafka with a rating worker."""

import json

import pytest

from stream import open_log
from stream.ledger.standings import standings_of
from stream.workers.follower import Follower, writer_for
from tests.support.commands import invoke
from tests.support.events import Run, alias, encoded, fixture, result, settings, void
from tests.support.logs import read_outputs, settle
from tests.support.processes import PATIENCE_S


@pytest.fixture
def log(any_log):
    with open_log(any_log.address, any_log.prefix) as opened:
        yield opened


def send(log, *events):
    pools = [e.get("pool", "default") if isinstance(e, dict) else "default" for e in events]
    offsets = writer_for(log).append(encoded(events), pools)
    settle(log)
    return offsets


def without_offsets(events):
    return [
        {k: v for k, v in event.items() if k not in ("offset", "partition")} for event in events
    ]


def test_a_log_publishes_what_the_ledger_gives(log):
    assert (log.table(), list(log.inputs({})), log.outputs(["changes"], {})[0]) == ([], [], [])
    batches = [
        [result("m2", "A", "C", day=2), fixture("f", "A", "B")],
        [result("m1", "A", "B"), b"junk\nover two lines"],
        [result("m2", "A", "C", 0, 3, day=2, revision=1)],
        [alias("C", "D")],
        [settings({"elo": {"k": 30}})],
        [void("m1")],
    ]
    for batch in batches:
        send(log, *batch)

    expected = Run(*batches)
    for topic in ("changes", "forecasts", "rejected"):
        assert without_offsets(read_outputs(log, topic)) == without_offsets(
            expected.published[topic]
        )
    assert {row.team: row.ratings["elo"] for row in log.table()} == {"A": 1485, "D": 1515}
    stored = [record for inputs in log.inputs({}) for record in inputs.records]
    assert stored == encoded(event for batch in batches for event in batch)


def test_readers_resume_by_position_and_agree_with_the_published_table(log, any_log):
    pools = [f"pool {number}" for number in range(6)]
    follower = Follower(log)
    send(log, *(result("m1", "A", "B", pool=pool) for pool in pools))
    follower.catch_up()
    cursor = log.end_of_outputs(["changes"])
    offsets = send(log, *(result(f"m{n}", "B", "C", day=n, pool=pools[0]) for n in (2, 3)))

    first, second = log.outputs(["changes"], cursor, wait_s=PATIENCE_S)[0]
    assert json.loads(second.value)["offset"] == offsets[log.home_of(pools[0])]
    after_first = {**cursor, ("changes", first.partition): first.position + 1}
    rest, end = log.outputs(["changes"], after_first)
    assert rest == [second]
    assert log.outputs(["changes"], end, wait_s=0.1)[0] == []

    follower.catch_up()
    replayed = [row for pool in follower.pools() for row in standings_of(follower.history(pool))]
    assert {(s.pool, s.team, s.model): s.rating for s in replayed} == {
        (row.pool, row.team, model): rating
        for row in log.table()
        for model, rating in row.ratings.items()
    }

    where = ["--log", any_log.address, "--prefix", any_log.prefix, "--format", "json"]
    watched = invoke("watch", "--from-start", "--no-follow", "--pool", pools[1], *where)
    types = [json.loads(line)["type"] for line in watched.stdout.splitlines()]
    assert sorted(types) == ["forecast", "rating-changed"]
    status = json.loads(invoke("status", *where).stdout)
    assert [(pool["pool"], pool["results"]) for pool in status["pools"][:2]] == [
        (pools[0], 3),
        (pools[1], 1),
    ]
    assert {partition["lag"] for partition in status["partitions"]} == {0}
    invoke("verify", *where)


def test_the_internationals_reach_the_table_of_a_replay_and_so_does_a_correction(
    log, any_log, shared, tmp_path
):
    def assert_publishing_gives_the_replay():
        where = ["--log", any_log.address, "--prefix", any_log.prefix]
        invoke("publish", file, *where)
        settle(log)
        replayed = json.loads(invoke("replay", file, "--format", "json").stdout)
        assert len(replayed) == 3 * 337
        assert {(row["team"], row["model"]): row["rating"] for row in replayed} == {
            (row.team, model): rating
            for row in log.table()
            for model, rating in row.ratings.items()
        }

    file, text = tmp_path / "results.csv", (shared / "data/internationals/results.csv").read_text()
    file.write_text(text)
    assert_publishing_gives_the_replay()
    cursor = log.end_of_outputs(["changes"])
    file.write_text(text.replace("2023-03-28,Scotland,Spain,2,0", "2023-03-28,Scotland,Spain,0,2"))
    assert_publishing_gives_the_replay()
    assert {event["cause"] for event in read_outputs(log, "changes", cursor)} == {"restatement"}


def test_large_records_are_read_a_few_at_a_time(any_address, prefix):
    padded = encoded(result(f"m{n}", "A", "B", note="x" * 500_000) for n in range(80))
    with open_log(any_address, prefix) as log:
        log.append(padded, ["default"] * len(padded))
        counts = [len(inputs.records) for inputs in log.inputs({})]
    assert (sum(counts), max(counts) < 40) == (80, True)
