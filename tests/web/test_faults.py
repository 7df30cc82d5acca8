"""The server when its log is slow or lost, a pool meets a bug, or requests are too large."""

import gc
import json
import sqlite3
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

import stream
from stream.errors import PoolFrozenError, RatingsError
from stream.ledger.ledger import Ledger
from stream.web import limits
from stream.workers.follower import writer_for
from tests.support.events import encoded, result
from tests.support.logs import read_outputs
from tests.support.processes import PATIENCE_S, wait_until
from tests.support.servers import Client


def test_a_deleted_log_fails_posts_streams_and_readiness(api, log):
    api.send_events(result("1", "A", "B"))
    with api.stream("GET", "/api/stream") as open_stream:
        log.path.unlink()
        replies = [api.post("/api/events", json=result("2", "A", "B"))]
        replies += map(api.get, ("/ready", "/api/stream", "/api/snapshot"))
        open_stream.read()
    for reply in replies:
        assert reply.status_code == 503 and "deleted or replaced" in reply.text


def test_reads_go_on_while_a_post_waits_for_the_write_lock(api, log, monkeypatch):
    api.send_events(result("1", "A", "B"))
    with log.writing() as db:
        db.execute(f"PRAGMA busy_timeout = {PATIENCE_S * 1000}")
    writing, waiting = log.writing, threading.Event()
    monkeypatch.setattr(log, "writing", lambda: waiting.set() or writing())
    with closing(sqlite3.connect(log.path)) as other, ThreadPoolExecutor(1) as thread:
        other.execute("BEGIN IMMEDIATE")
        post = thread.submit(api.send_events, result("2", "C", "D"))
        assert waiting.wait(PATIENCE_S)
        assert set(api.ratings()) == {"A", "B"}
        for path in ("/ready", "/metrics", "/api/team?team=A", "/api/snapshot"):
            assert api.get(path).is_success
        assert not post.done()
        other.rollback()
        assert post.result()["offset"] == 1


def test_a_reader_never_sees_a_write_that_is_then_rolled_back(log):
    writer = writer_for(log)
    writer.append(encoded([result("1", "A", "B")]), ["default"])
    with ThreadPoolExecutor(1) as thread:
        with pytest.raises(KeyError), writer.exclusive():
            writer.append(encoded([result("2", "A", "B", pool="new")]), ["new"])
            assert writer.pools() == ["default", "new"]
            seen = thread.submit(writer.pools)
            raise KeyError
        assert seen.result() == ["default"]


def test_a_bug_freezes_only_its_pool_in_the_server_and_in_commands(api, log, monkeypatch, tmp_path):
    def cursed(method):
        return lambda self, batch: 1 / 0 if "cursed" in batch.pools() else method(self, batch)

    for name in ("apply", "absorb"):
        monkeypatch.setattr(Ledger, name, cursed(getattr(Ledger, name)))
    events = [result("1", "A", "B", pool=pool) for pool in ("sound", "cursed")]
    reply = api.post("/api/events", json=events)
    assert (reply.status_code, [r["index"] for r in reply.json()["rejected"]]) == (207, [1])

    api.send_events(result("2", "B", "C", pool="sound"))
    assert set(api.ratings(pool="sound")) == {"A", "B", "C"}
    for reply in (api.get("/api/table?pool=cursed"), api.post("/api/events", json=events[1])):
        assert reply.status_code == 503 and "is frozen" in reply.text
    assert api.get("/ready").is_success and "ratings_frozen_pools 1" in api.get("/metrics").text

    assert [history.pool for history in stream.load(log)] == ["sound"]
    with pytest.raises(PoolFrozenError):
        stream.load(log, pool="cursed")
    assert stream.verify(log).differences == []
    assert stream.export(tmp_path / "backup.jsonl", log, warn=lambda _: None) == 3
    assert [history.pool for history in stream.load(tmp_path / "backup.jsonl")] == ["sound"]

    monkeypatch.undo()
    writer_for(log).catch_up()
    assert {row.pool for row in log.table()} == {"sound", "cursed"}
    assert read_outputs(log, "changes")[-1]["cause"] == "restatement"


def test_a_refused_upload_is_freed_without_waiting_for_the_collector(api, monkeypatch):
    held = []

    def refuse(*_, **__):
        rows = threading.Event()
        rows.cycle = rows
        held.append(weakref.ref(rows))
        raise RatingsError("No.")

    monkeypatch.setattr("stream.web.routes.uploads.publish", refuse)
    gc.disable()
    try:
        assert api.post("/api/files?name=a.csv", content=b"a").status_code == 422
        wait_until(lambda: held[0]() is None)
    finally:
        gc.enable()


def test_a_post_of_too_many_items_is_refused_before_it_is_decoded(api):
    reply = api.post("/api/events", content=b"[" + b"?," * 2**21 + b"?]")
    assert reply.status_code == 413 and "2,097,153 events" in reply.text
    assert "not a JSON list" in api.post("/api/events", content=b"[?,?]").text


def test_commas_and_brackets_inside_events_do_not_count_as_events(api, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EVENTS", 2)
    events = [result(n, 'A",],[', "B\\", note=[1, {"a": [2, 3]}]) for n in range(3)]
    assert api.post("/api/events", json=events[:2]).is_success
    assert "has 3 events" in api.post("/api/events", json=events).text


def test_waiting_posts_are_bounded_together(api, monkeypatch):
    body = json.dumps(result("1", "A", "B")).encode()
    monkeypatch.setattr(limits, "MAX_WAITING_BYTES", len(body))
    statuses = [api.post("/api/events", content=b).status_code for b in (body, body + b" ", body)]
    assert statuses == [200, 429, 200]


def test_a_burst_of_streams_cannot_pass_the_limit(api, log, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STREAMS", 3)
    answering, end = threading.Event(), log.end_of_outputs
    monkeypatch.setattr(
        log, "end_of_outputs", lambda topics: answering.wait(PATIENCE_S) and end(topics)
    )
    with ExitStack() as stack, Client(api.address) as client, ThreadPoolExecutor(8) as threads:
        replies = [
            threads.submit(stack.enter_context, client.stream("GET", "/api/stream"))
            for _ in range(8)
        ]
        wait_until(lambda: sum(reply.done() for reply in replies) == 5)
        answering.set()
        assert sorted(reply.result().status_code for reply in replies) == [200] * 3 + [429] * 5
        for reply in replies:
            reply.result().close()
    wait_until(lambda: api.server.service.feed.clients == 0)


def test_head_gets_the_headers_of_get_and_holds_no_stream(api):
    api.send_events(result("1", "A", "B"))
    for path in ("/", "/health", "/api/table", "/api/table?pool=none", "/static/main.js"):
        head, get = api.head(path), api.get(path)
        assert (head.status_code, head.content) == (get.status_code, b"")
        assert head.headers["content-length"] == get.headers["content-length"]
    assert api.head("/api/stream").headers["content-type"].startswith("text/event-stream")
    wait_until(lambda: api.server.service.feed.clients == 0)
    assert api.get("/health").is_success


def test_a_parameter_that_would_be_ignored_is_refused(api):
    for path, advice in (
        ("table?asof=2020-01-01", 'Did you mean "as_of"'),
        ("table?pool=a&pool=b", "Give it once"),
        ("pools?pool=a", "Choose from: known_at"),
        ("jobs/1?pool=a", "takes no parameters"),
    ):
        reply = api.get(f"/api/{path}")
        assert reply.status_code == 400 and advice in reply.json()["error"]
    assert api.post("/api/events?pool=cup", json=result("1", "A", "B")).status_code == 400
    assert api.head("/api/stream?topic=changes&topic=rejected").is_success
    assert api.get("/?from=newsletter").is_success
