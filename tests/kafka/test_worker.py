"""Starting, refusing to start, restoring and reporting."""

import json
import os
import signal
import sys

import msgspec
import pytest
from confluent_kafka import Consumer, TopicPartition
from confluent_kafka.admin import NewPartitions, NewTopic

from stream import RatingsError, open_log
from stream.events.outputs import Checkpoint
from stream.ledger.outbox import table_key
from stream.log.kafka.wire import records_of
from tests.faults.harness import sabotaged
from tests.faults.topics import done, refusal
from tests.support.events import encoded, result
from tests.support.logs import read_outputs, settle
from tests.support.processes import Worker, free_ports, ratings, wait_until

pytestmark = pytest.mark.kafka


def group_offset(kafka, prefix, partition):
    group = Consumer({"bootstrap.servers": kafka[8:], "group.id": prefix + "rate"})
    (committed,) = group.committed([TopicPartition(prefix + "results", partition)], 60)
    group.close()
    return committed.offset


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"cleanup.policy": "compact", "retention.ms": "-1"}, ["is compacted", "policy=delete"]),
        ({}, ["can expire", "--add-config retention.ms=-1"]),
        (
            {"retention.ms": "-1", "retention.bytes": "1000000"},
            ["can expire", "retention.bytes=-1"],
        ),
    ],
)
def test_a_topic_that_would_forget_is_refused_with_the_remedy(kafka, prefix, admin, config, words):
    done(admin.create_topics([NewTopic(prefix + "results", 2, config=config)]))
    assert all(word in refusal(kafka, prefix) for word in words)
    with open_log(kafka, prefix) as log, pytest.raises(RatingsError, match=words[0]):
        log.append(encoded([result("m", "A", "B")]), ["default"])


def test_a_topic_that_has_lost_records_is_refused(kafka, prefix, admin):
    with open_log(kafka, prefix) as log:
        (partition,) = log.append(encoded([result("m", "A", "B")] * 3), ["default"] * 3)
    done(admin.delete_records([TopicPartition(prefix + "results", partition, 2)]))
    assert "has lost its first 2 records" in refusal(kafka, prefix)


def test_a_worker_refuses_to_start_when_partitions_have_been_added(kafka, prefix, admin):
    open_log(kafka, prefix).close()
    done(admin.create_partitions([NewPartitions(prefix + "results", 6)]))
    assert "has 6 partitions, but was set up with 4" in refusal(kafka, prefix)
    worker = ratings("worker", "rate", "--log", kafka, "--prefix", prefix)
    assert worker.returncode == 1
    assert "ratings export" in worker.stderr


def test_a_restore_restates_a_table_that_differs_and_leaves_nothing_on_disk(
    kafka, prefix, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with open_log(kafka, prefix) as log:
        log.append(encoded([result("m", "A", "B")]), ["default"])
        with Worker("rate", kafka, prefix, tmp_path) as worker:
            settle(log)
            wait_until(lambda: "ratings_recent_log_loss{" in worker.get("/metrics")[1])
            assert "ratings_results_total 1.0" in worker.get("/metrics")[1]
            assert worker.stop() == 0

        home, row = log.home_of("default"), next(row for row in log.table() if row.team == "A")
        as_if_from_an_older_release = [
            msgspec.structs.replace(row, ratings=row.ratings | {"elo": 1511.0}),
            msgspec.structs.replace(row, team="Gone", ratings={"elo": 1400.0}),
        ]
        keys = [table_key("default", old.team) for old in as_if_from_an_older_release]
        values = [msgspec.json.encode(old) for old in as_if_from_an_older_release]
        log.send({("table", home): records_of(keys, values)})
        with Worker("rate", kafka, prefix, tmp_path) as worker:
            worker.wait_until_ready()
            settle(log)

        assert read_outputs(log, "changes")[-1]["changes"] == [
            {"team": "A", "model": "elo", "before": 1511, "after": 1510},
            {"team": "Gone", "model": "elo", "before": 1400, "after": 1500},
        ]
        assert {row.team: row.ratings["elo"] for row in log.table()} == {"A": 1510, "B": 1490}
        assert group_offset(kafka, prefix, home) == log.end_of_inputs()[home]
    assert {path.suffix for path in tmp_path.iterdir()} == {".log"}


def test_the_groups_offset_reaches_the_end_when_the_feed_goes_quiet(kafka, prefix, tmp_path):
    with open_log(kafka, prefix) as log, Worker("rate", kafka, prefix, tmp_path) as worker:
        worker.wait_until_ready()
        for number in range(5):
            (home,) = log.append(encoded([result(number, "A", "B")]), ["default"])
        settle(log)
        end = log.end_of_inputs()[home]
        wait_until(lambda: group_offset(kafka, prefix, home) == end, "the group's offset")


def test_a_worker_that_stops_leaves_the_groups_offset_at_its_checkpoint(kafka, prefix, tmp_path):
    never_due = (
        "import runpy, stream.workers.kafka.committing as committing;"
        "committing.GROUP_OFFSET_EVERY_S = committing._PARTING_S = 3600;"
        "runpy.run_module('stream', run_name='__main__')"
    )
    with (
        open_log(kafka, prefix) as log,
        Worker("rate", kafka, prefix, tmp_path, [sys.executable, "-c", never_due]) as worker,
    ):
        worker.wait_until_ready()
        (home,) = log.append(encoded([result("m", "A", "B")]), ["default"])
        settle(log)
        assert worker.stop() == 0
        assert group_offset(kafka, prefix, home) == log.checkpoints()[home]


def test_a_bug_freezes_only_its_pool_and_the_fixed_release_restates_it(kafka, prefix, tmp_path):
    with open_log(kafka, prefix) as log:
        names = (f"pool {number}" for number in range(100))
        neighbour = next(name for name in names if log.home_of(name) == log.home_of("cursed"))
        pools = ["cursed", neighbour]
        log.append(encoded(result("m", "A", "B", pool=pool) for pool in pools), pools)
        with Worker("rate", kafka, prefix, tmp_path, *sabotaged("core-bug")) as worker:
            settle(log)
            status, body = worker.get("/health")
            assert (status, '"cursed" is frozen' in body) == (503, True)
            worker.stop()
        assert {row.pool for row in log.table()} == {neighbour}
        assert [event["pool"] for event in read_outputs(log, "rejected")] == ["cursed"]

        with Worker("rate", kafka, prefix, tmp_path) as worker:
            worker.wait_until_ready()
            settle(log)
        assert {row.pool for row in log.table()} == set(pools)
        assert read_outputs(log, "changes")[-1]["cause"] == "restatement"


def test_with_no_broker_a_worker_says_so_and_waits_and_a_command_gives_up(tmp_path):
    address = f"kafka://127.0.0.1:{free_ports()}"
    failed = ratings("status", "--log", address)
    assert failed.returncode == 1
    assert [address in line for line in failed.stderr.splitlines()] == [True]

    with Worker(
        "rate", address, "x.", tmp_path, env=os.environ | {"RATINGS_JSON_LOGS": "1"}
    ) as worker:
        wait_until(lambda: "Waiting" in worker.output.read_text())
        assert address in json.loads(worker.output.read_text().splitlines()[0])["message"]
        assert (worker.get("/live")[0], worker.get("/ready")[0]) == (200, 503)
        assert worker.stop(signal.SIGTERM) == 0


def test_readers_refuse_too_when_every_topic_has_been_given_more_partitions(kafka, prefix, admin):
    with open_log(kafka, prefix) as log:
        stored = msgspec.json.encode(Checkpoint(1, 1, 0, log.partitions, 0, {}))
        log.send({("checkpoints", 0): records_of([b"0"], [stored])})
    topics = [topic for topic in admin.list_topics(timeout=30).topics if topic.startswith(prefix)]
    done(admin.create_partitions([NewPartitions(topic, 8) for topic in topics]))
    assert "has 8 partitions, but was set up with 4" in refusal(kafka, prefix)


def test_topics_of_a_later_format_are_refused(kafka, prefix):
    with open_log(kafka, prefix) as log:
        log.send({("checkpoints", 0): records_of([b"0"], [b'{"format": 99}'])})
    assert "have format 99" in refusal(kafka, prefix)
