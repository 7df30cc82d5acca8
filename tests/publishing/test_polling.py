"""Polling a vendor, which here is a server on loopback."""

import json
import threading
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import stream
from stream import RatingsError
from stream.library.feeds import polling
from tests.support.events import alias, result
from tests.support.publishing import counts, csv, table

ONE, TWO = csv("2024-05-04,A,B,2,1"), csv("2024-05-04,A,B,2,2", "2024-05-11,B,A,0,1")
KEY = "sesame-123456"


@contextmanager
def vendor(*replies):
    """Gives each reply in turn: a body, None to hang up, or a status with its headers."""
    waiting, seen = list(replies), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers)
            if (reply := waiting.pop(0)) is not None:
                status, headers = (200, {}) if isinstance(reply, bytes) else reply
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply if status == 200 else b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}/results?token={KEY}"
        server.waiting, server.seen = waiting, seen
        try:
            yield server
        finally:
            server.shutdown()


class Polled(threading.Event):
    """Polls until the replies run out, and notes each wait in place of waiting."""

    def __init__(self, server, log, **options):
        super().__init__()
        self._server, self.waits, self.warnings = server, [], []
        self.done = list(
            stream.poll(
                server.url, log, every="60s", stop=self, warn=self.warnings.append, **options
            )
        )

    def wait(self, timeout):
        self.waits.append(timeout)
        if not self._server.waiting:
            self.set()


def test_only_changes_are_sent_through_outages_and_a_restart(tmp_path):
    log = tmp_path / "ratings.db"
    with vendor(
        None, ONE, ONE, (503, {}), (404, {}), b"<html>Back soon", None, None, TWO
    ) as server:
        polled = Polled(server, log)
        server.waiting.append(TWO)
        assert [done.events for done in Polled(server, log).done] == [0]
    assert [counts(done) for done in polled.done] == [{"new": 1}, {"new": 1, "corrected": 1}]
    assert polled.waits[3:8] == [60, 120, 240, 300, 300]
    assert len(polled.warnings) == 6
    with stream.open_log(log) as opened:
        assert table(opened) == table(TWO)


def test_retry_after_is_obeyed_in_seconds_or_as_a_date(log, monkeypatch):
    monkeypatch.setattr(polling, "time", SimpleNamespace(time=lambda: 1e9, monotonic=lambda: 0))
    asked = ["900", formatdate(1e9 + 7_200, usegmt=True), "soon", "nan", "9" * 400]
    with vendor(*(r for text in asked for r in ((429, {"Retry-After": text}), ONE))) as server:
        assert Polled(server, log).waits[::2] == [900, 7_200, 60, 60, 86_400]


def test_headers_reach_their_own_site_and_nothing_else(log, monkeypatch):
    monkeypatch.setenv("RATINGS_HEADER_X_API_KEY", KEY)
    echo = csv("2024-05-04,A,B,2,1", f"2024-05-05,A,B,{KEY},1")
    with (
        vendor(ONE) as other,
        vendor((302, {"Location": "/new"}), (302, {"Location": other.url}), echo) as own,
    ):
        polled = Polled(own, log)
    assert [headers["X-Api-Key"] for headers in own.seen + other.seen] == [KEY, KEY, KEY, None]
    stored = b"".join(next(log.inputs({})).records).decode()
    assert len(polled.warnings) == 1
    assert KEY not in polled.warnings[0] + stored


def test_a_feed_of_events_is_not_appended_again(log):
    events = [result("1", "A", "B"), alias("Z", "A"), result("2", "B", "A", day=2)]
    bodies = ("\n".join(map(json.dumps, events[:count])).encode() for count in (2, 3))
    with vendor(*bodies) as server:
        assert [done.events for done in Polled(server, log).done] == [2, 1]


def test_an_empty_reply_voids_nothing(log):
    with vendor(TWO, csv(), ONE) as server:
        polled = Polled(server, log, source="vendor", replace=True)
    assert [done.voided for done in polled.done] == [0, 1]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "answered 401"),
        ({"every": "soon"}, "such as 60s"),
        ({"replace": True}, "Name it with"),
        ({"headers": {"Key": f"{KEY}\nX: 1"}}, "does not allow"),
    ],
)
def test_what_cannot_come_right_stops_at_once(log, options, reason):
    with vendor((401, {})) as server, pytest.raises(RatingsError, match=reason) as raised:
        next(stream.poll(server.url, log, **options))
    assert KEY not in str(raised.value)
