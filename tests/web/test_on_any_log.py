"""The same promises on SQLite and on Kafka, where two servers share one log."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient

import stream
from stream.web import limits
from tests.support.events import Run, result, void
from tests.support.logs import follow_until, settle
from tests.support.processes import PATIENCE_S, wait_until
from tests.support.servers import serving


def test_two_servers_on_one_log_read_stream_and_refuse_alike(any_log, monkeypatch):
    monkeypatch.setattr(limits, "OFFSET_WAIT_S", PATIENCE_S)

    def opened():
        return stream.open_log(any_log.address, any_log.prefix)

    events = [result(str(n), f"T{n % 3}", f"U{n % 4}", n % 3, day=20 - n) for n in range(12)]
    elsewhere = [result("1", "X", "Y", pool=f"other-{n}") for n in range(6)]
    with opened() as log, opened() as same, serving(log) as one, serving(same) as two:
        with one.listening(pool="default", topic="changes") as take:
            receipt = one.send_events(*events[:6], *elsewhere)
            assert one.ratings(pool="default") == Run(events[:6]).ratings()
            offset = receipt["offsets"]["default"]
            assert two.ratings(pool="default", min_offset=offset) == one.ratings(pool="default")
            seen = take(6)
        with two.listening(seen[1][0], pool="default", topic="changes") as take:
            assert [event for _, event in take(4)] == [event for _, event in seen[2:]]
        assert two.post("/api/events", json=events[0] | {"home_score": 9}).status_code == 409

        subscribers = [
            stream.subscribe(two.address),
            stream.subscribe(any_log.address, prefix=any_log.prefix),
        ]
        one.send_events(*events[6:], void("0"))
        settle(log)  # In one batch with these, "end" would come before their restatement.
        one.send_events(result("end", "T0", "U1", day=28))
        for subscriber in subscribers:
            with subscriber:
                follow_until(subscriber, "end")
                assert subscriber.table() == one.ratings(pool="default")
        wait_until(lambda: one.read("team", pool="default", team="T0")["restatements"])

        log.append([b"{"], ["default"])
        wait_until(lambda: two.read("rejected"))
        assert two.get("/ready").is_success
        assert 'ratings_recent_log_loss{model="elo",pool="default"}' in two.get("/metrics").text


@pytest.mark.kafka
def test_reads_go_on_behind_an_open_transaction_and_a_deleted_topic_is_noticed(kafka, prefix):
    broker = {"bootstrap.servers": kafka.removeprefix("kafka://"), "log_level": 0}
    with stream.open_log(kafka, prefix) as log, serving(log) as api, ThreadPoolExecutor() as thread:
        api.send_events(result("1", "A", "B"))
        other = Producer(broker | {"transactional.id": prefix})
        other.init_transactions(30)
        other.begin_transaction()
        record = json.dumps(result("2", "C", "D"))
        other.produce(f"{prefix}results", record, partition=log.home_of("default"))
        other.flush()
        post = thread.submit(api.send_events, result("3", "E", "F"))
        for limit in range(10, 30):
            assert set(api.ratings(limit=limit)) == {"A", "B"}
        assert not post.done()
        other.commit_transaction(30)
        post.result()
        assert set(api.ratings()) == set("ABCDEF")

        admin = AdminClient(broker)
        with api.stream("GET", "/api/stream") as open_stream:
            admin.delete_topics([f"{prefix}changes"])[f"{prefix}changes"].result()
            wait_until(lambda: api.get("/ready").status_code == 503)
            open_stream.read()
        assert api.get("/api/stream").status_code == 503
