"""The valuation worker's promises, on a real broker."""

import json
import re
import signal
import sys
import uuid
from collections import defaultdict
from types import SimpleNamespace

import pytest

import stream
from stream.events.limits import MAX_RECORD_BYTES
from stream.events.times import DAY, format_time
from stream.log.kafka.valuation_client import partition_of
from stream.log.kafka.wire import records_of
from stream.workers.kafka.faust_internals import SESSION_TIMEOUT_S
from tests.support.commands import invoke
from tests.support.events import encoded, result
from tests.support.processes import Worker, wait_until
from tests.valuation.samples import FOUNDERS

pytestmark = pytest.mark.kafka


def results(count, pool):
    teams = [f"team {n}" for n in range(9)]
    return [
        result(f"m{n:05}", teams[n % 9], teams[(n + 1 + n // 9 % 8) % 9], n % 9 // 3, n % 2)
        | {"pool": pool, "source": f"feed {n % 30}", "played_at": format_time((18_262 + n) * DAY)}
        for n in range(count)
    ]


def slow(request_id, pool):
    """It cannot reach its precision, so it runs until its time is up."""
    request = {"by": "source", "pool": pool, "precision": 1e-12, "time_limit_s": 1}
    return {"type": "valuation-request", "request_id": request_id, **request}


def with_clock_stopped(until):
    """The `command` of a Worker whose time limits do not pass until a file exists."""
    script = f"""
import os, runpy, time, types
from stream.workers import valuations
valuations.time = types.SimpleNamespace(
    monotonic=lambda: time.monotonic() if os.path.exists({str(until)!r}) else 0.0
)
runpy.run_module("stream", run_name="__main__")
"""
    return [sys.executable, "-c", script]


def quick(request_id):
    return {"type": "valuation-request", "request_id": request_id, "game": FOUNDERS}


class Topics:
    def __init__(self, log):
        self.log, self._cursor, self._seen = log, {}, defaultdict(list)

    def publish(self, events):
        self.log.append(encoded(events), [event["pool"] for event in events])

    def request(self, request, partition=None):
        place = ("valuation-requests", partition)
        if partition is None:
            place = partition_of(self.log, request["request_id"])
        self.log.send({place: records_of([b""], encoded([request]))})

    def events(self, request_id, kind="valuation"):
        while True:
            outputs, self._cursor = self.log.outputs(["valuations"], self._cursor)
            if not outputs:
                return [event for event in self._seen[request_id] if event["type"] == kind]
            for event in (json.loads(output.value) for output in outputs):
                self._seen[event["request_id"]].append(event)

    def wait_for(self, request_id, kind="valuation"):
        return wait_until(lambda: self.events(request_id, kind), f"{kind} of {request_id}")

    def id_beside(self, request_id):
        """A new id in the same partition."""
        ids = iter(lambda: uuid.uuid4().hex, None)
        return next(
            i for i in ids if partition_of(self.log, i) == partition_of(self.log, request_id)
        )


@pytest.fixture(scope="module")
def running(kafka, tmp_path_factory):
    prefix, folder = f"value-{uuid.uuid4().hex[:8]}.", tmp_path_factory.mktemp("value")
    with (
        Worker("value", kafka, prefix, folder, with_clock_stopped(folder / "clock")) as worker,
        stream.open_log(kafka, prefix) as log,
    ):
        worker.wait_until_ready()
        options = ["--log", kafka, "--prefix", prefix]
        yield SimpleNamespace(
            worker=worker,
            log=log,
            topics=Topics(log),
            options=options,
            start_clock=(folder / "clock").touch,
        )


def test_the_command_gets_a_games_values_from_the_worker(running, tmp_path):
    (tmp_path / "game.json").write_text(json.dumps(FOUNDERS))
    run = invoke("value", "--game", tmp_path / "game.json", "--format", "json", *running.options)
    answer = json.loads(run.stdout)
    assert [row["value"] for row in answer["values"]] == [19, 17, 20]
    assert running.topics.events(answer["request_id"]) == [answer]


def test_a_request_sees_every_result_published_before_it(running):
    events = results(100, "fresh")
    for count in (50, 100):
        running.topics.publish(events[count - 50 : count])
        answer = stream.value(running.log, pool="fresh", by="source", top=3)
        assert answer.scoring.trained_on + answer.scoring.scored_on == count
    here = stream.load(running.log, pool="fresh")[0]
    assert answer.values == stream.value(here, by="source", top=3).values
    assert answer.offset == here.offset


def test_a_long_request_reports_progress_and_holds_up_neither_others_nor_ratings(
    kafka, running, tmp_path
):
    log, topics = running.log, running.topics
    joins = running.worker.output.read_text().count("Assigned")
    topics.publish(results(600, "busy"))
    topics.request(slow("long", "busy"))
    topics.wait_for("long", "valuation-progress")
    topics.request(quick(short := topics.id_beside("long")))
    assert topics.wait_for(short)[0]["total"] == 56
    with Worker("rate", kafka, log.cluster.prefix, tmp_path):
        topics.publish([result("new", "A", "B", pool="flowing")])
        wait_until(lambda: any(row.pool == "flowing" for row in log.table()), "a rating")
    # Reports are at least a second apart, so the request has outlasted the group's session.
    wait_until(lambda: len(topics.events("long", "valuation-progress")) > SESSION_TIMEOUT_S + 1)
    assert topics.events("long") == []

    running.start_clock()
    (answer,) = topics.wait_for("long")
    assert not answer["exact"] and re.search("time.limit", " ".join(answer["notes"]))
    assert running.worker.output.read_text().count("Assigned") == joins


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"game": {"worth": FOUNDERS["worth"][:-1]}}, '["A", "B", "C"]'),
        ({"game": FOUNDERS, "method": "fair"}, "$.method"),
        ({"by": "source", "pool": "nowhere"}, 'no pool "nowhere"'),
        ({"by": "source", "time_limit_s": 1e9}, "$.time_limit_s"),
        ({"padding": "x" * MAX_RECORD_BYTES}, "the limit is 524,288"),
        ({}, "either a game"),
    ],
)
def test_a_bad_request_gets_an_error_reply(running, fields, reason):
    request_id = uuid.uuid4().hex
    running.topics.request({"type": "valuation-request", "request_id": request_id, **fields})
    assert reason in running.topics.wait_for(request_id)[0]["error"]


def test_bytes_that_are_no_request_get_a_reply_and_the_worker_goes_on(running):
    running.topics.request(b"\xff{", partition=0)
    assert "not a valuation request" in running.topics.wait_for(None)[0]["error"]
    assert stream.value(running.log, game=FOUNDERS).total == 56


def test_an_id_sent_to_every_partition_is_answered_once(running):
    topics = running.topics
    for _, partition in running.log.topic_partitions("valuation-requests"):
        topics.request(quick("twice"), partition)
    for _, partition in running.log.topic_partitions("valuation-requests"):
        topics.request(quick(after := topics.id_beside("twice")), partition)
        topics.wait_for(after)
    assert len(topics.wait_for("twice")) == 1


def test_an_answer_larger_than_a_record_arrives_whole(running):
    game = {"airport": {f"p{n}": n for n in range(25_000)}}
    answer = stream.value(running.log, game=game, budget=1)
    assert answer.values == stream.value(game=game, budget=1).values
    parts = running.topics.events(answer.request_id)
    assert [part["part"] for part in parts] == list(range(1, parts[0]["parts"] + 1))
    assert sum(len(json.dumps(part)) for part in parts) > 2**20


def test_after_a_kill_each_request_has_one_answer(kafka, prefix, tmp_path):
    with stream.open_log(kafka, prefix) as log:
        topics = Topics(log)
        topics.publish(results(600, "busy"))
        stopped = with_clock_stopped(tmp_path / "never")
        with Worker("value", kafka, prefix, tmp_path, stopped) as worker:
            worker.wait_until_ready()
            topics.request(quick(earlier := topics.id_beside("long")))
            topics.request(slow("long", "busy"))
            topics.request(quick(later := topics.id_beside("long")))
            topics.wait_for(earlier), topics.wait_for(later)
            worker.stop(signal.SIGKILL)
        assert topics.events("long") == []
        topics.request(quick("meanwhile"))

        with Worker("value", kafka, prefix, tmp_path) as worker:
            assert len(topics.wait_for("long")[0]["values"]) == 30
            assert worker.stop() == 0
        assert [len(topics.events(i)) for i in (earlier, "long", later, "meanwhile")] == [1] * 4


def test_with_no_worker_the_command_says_so_and_sends_nothing(kafka, prefix, monkeypatch):
    monkeypatch.setattr("stream.log.kafka.valuation_client._STARTING_S", 0)
    with pytest.raises(stream.RatingsError, match="No valuation worker is running"):
        invoke("value", "--by", "source", "--log", kafka, "--prefix", prefix)
    with stream.open_log(kafka, prefix) as log:
        assert not any(log.ends(log.topic_partitions("valuation-requests")).values())
