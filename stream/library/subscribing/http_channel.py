"""A subscriber's events, from the event stream of `ratings serve`."""

import os
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import httpx

from stream.errors import LogUnavailableError, RatingsError, option

if TYPE_CHECKING:
    from stream.library.subscribing.starting_point import Ratings

RECONNECT_FOR_S = 60.0
_PAUSE_S = 0.25
_SILENCE_S = 45.0  # Three of the server's heartbeats.


class HttpChannel:
    def __init__(self, address: str, pool: str, topics: Sequence[str], token: str | None) -> None:
        self._address, self._pool, self._topics = address, pool, list(topics)
        token = (token or os.environ.get("RATINGS_TOKEN", "")).strip()
        headers = {b"Authorization": f"Bearer {token}".encode()} if token else {}
        self._client = httpx.Client(base_url=address, headers=headers, timeout=_SILENCE_S)
        self._last_id = ""

    def start(self) -> "Ratings":
        reply = self._snapshot()
        self._last_id = reply["event_id"]
        return dict(reply["ratings"])

    def published(self) -> "Ratings":
        return dict(self._snapshot()["ratings"])

    def some_pools(self) -> list[str]:
        return [each["pool"] for each in self._read("/api/pools") if each["results"]]

    def _snapshot(self) -> Any:
        return self._read("/api/snapshot", pool=self._pool)

    def _read(self, path: str, **query: str) -> Any:
        try:
            return self._accepted(self._client.get(path, params=query)).json()
        except (httpx.TransportError, ValueError) as error:
            raise self._unreachable(error) from error

    def follow(self, idle_s: float | None) -> Iterator[bytes]:
        quiet_since = connected_at = time.monotonic()

        def is_idle() -> bool:
            return idle_s is not None and time.monotonic() - quiet_since >= idle_s

        silence_s = _SILENCE_S if idle_s is None else min(max(idle_s, _PAUSE_S), _SILENCE_S)
        while True:
            try:
                for data in self._messages(silence_s):
                    if data:
                        yield data
                        quiet_since = time.monotonic()
                    elif data is None and is_idle():
                        return
                    connected_at = time.monotonic()
            except (httpx.TransportError, LogUnavailableError) as error:
                if isinstance(error, httpx.ReadTimeout) and is_idle():
                    return
                if time.monotonic() - connected_at > RECONNECT_FOR_S:
                    raise self._unreachable(error) from error
            time.sleep(_PAUSE_S)

    def _messages(self, silence_s: float) -> Iterator[bytes | None]:
        """The data of each whole message: empty for the greeting, None for a heartbeat."""
        headers = {"Last-Event-ID": self._last_id}
        timeout = httpx.Timeout(_SILENCE_S, read=silence_s)
        query = {"pool": [self._pool], "topic": self._topics}
        with self._client.stream(
            "GET", "/api/stream", params=query, headers=headers, timeout=timeout
        ) as reply:
            unfinished = b""
            # Not `iter_lines`, which also splits at Unicode line breaks inside a name.
            for received in self._accepted(reply).iter_bytes():
                *messages, unfinished = (unfinished + received).split(b"\n\n")
                for message in messages:
                    fields = dict(line.split(b": ", 1) for line in message.split(b"\n"))
                    self._last_id = fields[b"id"].decode()
                    yield b"" if b"retry" in fields else fields.get(b"data")

    def _accepted(self, reply: httpx.Response) -> httpx.Response:
        if reply.is_success:
            return reply
        reply.read()
        if reply.status_code == 401:
            raise RatingsError(
                f"{self._address} needs its token. Set RATINGS_TOKEN, or pass {option('token')}."
            )
        failure = LogUnavailableError if reply.status_code in (429, 502, 503, 504) else RatingsError
        raise failure(f"{reply.url} answered {reply.status_code}: {reply.text[:300]}")

    def _unreachable(self, error: Exception) -> LogUnavailableError:
        return LogUnavailableError(f"Cannot reach a ratings server at {self._address}: {error}.")

    def close(self) -> None:
        self._client.close()
