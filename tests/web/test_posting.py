import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from stream import open_log
from stream.errors import LogUnavailableError
from stream.web import limits
from stream.web.posting import post_events
from stream.workers.follower import Follower, writer_for
from tests.support.events import Run, alias, encoded, result, void
from tests.support.processes import PATIENCE_S, wait_until
from tests.support.servers import serving


def test_a_post_gives_its_offset_and_the_next_read_reflects_it(api):
    first = api.post("/api/events", json=result("1", "A", "B"))
    assert first.json() == {"events": 1, "offset": 0, "offsets": {"default": 0}}
    assert api.ratings() == Run([result("1", "A", "B")]).ratings()
    receipt = api.send_events(result("2", "B", "C", day=2), result("1", "X", "Y", pool="other"))
    assert receipt["offset"] == api.read("table", pool="other")["offset"] == 2
    assert set(api.ratings(pool="default")) == {"A", "B", "C"}


def test_posting_again_changes_nothing(api):
    batch = [result("1", "A", "B"), alias("B", "C"), result("1", "A", "B", 0, 3, revision=1)]
    api.send_events(*batch)
    before = api.ratings()
    receipt = api.send_events(*batch)
    assert api.ratings() == before
    assert api.read("table", min_offset=receipt["offset"])["offset"] == receipt["offset"]


def test_an_invalid_batch_is_refused_whole_with_each_reason(api, log):
    batch = [result("1", "A", "B"), result("2", "A", "A"), {"type": "goal"}, 7]
    reply = api.post("/api/events", json=batch)
    assert reply.status_code == 422
    assert [fault["index"] for fault in reply.json()["rejected"]] == [1, 2, 3]
    assert "cannot play itself" in reply.json()["rejected"][0]["reason"]
    assert log.end_of_inputs() == {0: 0}


@pytest.mark.parametrize(
    ("clash", "words"),
    [
        (result("1", "A", "B", 5, 5), "raise `revision` to 1"),
        (result("9", "C", "D", 5, 5), "raise `revision` to 1"),
        (alias("New", "Old"), "cycle"),
        (alias("A", "B"), "play itself"),
        (result("2", "Old", "New"), "same team by an alias"),
    ],
)
def test_a_batch_that_the_ledger_would_reject_is_refused_whole(api, log, clash, words):
    api.send_events(result("1", "A", "B"), alias("Old", "New"))
    reply = api.post("/api/events", json=[result("9", "C", "D"), clash])
    assert reply.status_code == 409
    (fault,) = reply.json()["rejected"]
    assert fault["index"] == 1 and words in fault["reason"]
    assert log.end_of_inputs() == {0: 2}


def test_an_event_that_loses_a_race_to_another_writer_is_reported(log):
    class Overtaken(Follower):
        def append(self, records, pools):
            log.append(encoded([result("1", "A", "B", 9, 9)]), ["default"])
            return super().append(records, pools)

    body = json.dumps([result("2", "C", "D"), result("1", "A", "B")]).encode()
    assert [fault.index for fault in post_events(Overtaken(log), body).rejected] == [1]


@pytest.mark.parametrize(
    "body", [b"", b"[", b"null", b"\xff", b'["\xff"]', b"[" * 100_000, b'{"a":' * 50_000], ids=len
)
def test_a_body_that_holds_no_events_is_refused(api, body):
    reply = api.post("/api/events", content=body)
    assert reply.status_code == 422 and reply.json()["error"]


def test_posts_past_the_limits_are_refused(api):
    assert api.post("/api/events", content=b" " * (limits.MAX_BODY_BYTES + 1)).status_code == 413
    unsized = (b" " * 2**20 for _ in range(limits.MAX_BODY_BYTES // 2**20 + 1))
    assert api.post("/api/events", content=unsized).status_code == 413
    assert api.post("/api/events", json=[{}] * (limits.MAX_EVENTS + 1)).status_code == 413


def test_posts_made_at_once_all_count(api):
    events = [result(str(n), f"T{n % 5}", f"U{n % 3}", n % 4, day=1 + n % 9) for n in range(40)]
    with ThreadPoolExecutor(8) as threads:
        offsets = {receipt["offset"] for receipt in threads.map(api.send_events, events)}
    assert offsets == set(range(40))
    assert api.ratings() == Run(events).ratings()


def test_a_failed_write_is_not_acknowledged_and_reads_stay_right(api, log, monkeypatch):
    api.send_events(result("1", "A", "B"))

    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(log, "commit", full)
        assert api.post("/api/events", json=void("1")).status_code == 503
    assert set(api.ratings()) == {"A", "B"}


def test_a_read_can_wait_for_what_another_process_writes(api, log, monkeypatch):
    monkeypatch.setattr(limits, "OFFSET_WAIT_S", PATIENCE_S)
    with ThreadPoolExecutor(1) as threads, open_log(log.path) as other:
        waiting = threads.submit(api.ratings, pool="default", min_offset=0)
        writer_for(other).append(encoded([result("1", "A", "B")]), ["default"])
        assert set(waiting.result()) == {"A", "B"}
    monkeypatch.setattr(limits, "OFFSET_WAIT_S", 0)
    assert api.get("/api/table?min_offset=99").status_code == 409


def test_the_first_read_reflects_the_whole_log(log):
    log.append(encoded([result("1", "A", "B")]), ["default"])
    with serving(log) as api:
        assert set(api.ratings()) == {"A", "B"}


def test_the_server_is_not_ready_while_it_cannot_reach_the_log(api, log, monkeypatch):
    def unreachable():
        raise LogUnavailableError("Gone.")

    with monkeypatch.context() as patch:
        patch.setattr(log, "end_of_inputs", unreachable)
        wait_until(lambda: api.get("/ready").status_code == 503)
        assert api.get("/health").is_success
    wait_until(lambda: api.get("/ready").is_success)


def test_an_event_with_a_latin_1_byte_in_an_ignored_field_is_refused(api):
    body = json.dumps(result("m", "A", "B", note="Malmö"), ensure_ascii=False).encode("latin-1")
    reply = api.post("/api/events", content=body)
    assert (reply.status_code, "UTF-8" in reply.json()["error"]) == (422, True)
    assert api.read("pools") == []
