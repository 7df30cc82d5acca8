"""The stored output events, relayed to any number of event streams.

One thread reads the log into a short ring. A client is only a cursor: it takes from the ring if
it is near the head and from the log if not, so a slow one holds one slice and delays nobody.
"""

import asyncio
import logging
import re
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import msgspec

from stream.errors import LogUnavailableError, RatingsError
from stream.ledger.outbox import CHANGES, FORECASTS, MATCHES, REJECTED
from stream.log.contract import Cursor, Log, Output
from stream.log.sqlite import SqliteLog
from stream.web.problems import Refusal

TOPICS = (CHANGES, FORECASTS, REJECTED, MATCHES)
HEARTBEAT_S = 15.0
PULSE_S = 5.0
_PULSE_POLL_S = 0.5
SLICE_BYTES = 256 * 1024
RING_SLICES = 128
_OTHER_WRITERS_POLL_S = 0.02
_EVENT_ID = re.compile(r"[0-9]{1,18}(\.[0-9]{1,18})*")

_logger = logging.getLogger(__name__)

Place = tuple[int, ...]
"""A cursor as an event id holds it: the next position of each topic, partition by partition."""


class Interest(NamedTuple):
    topics: frozenset[str]
    pool: str | None = None
    team: str | None = None

    def test(self) -> Callable[[Output], bool]:
        key = self.pool and self.pool.encode()
        # A quote inside a JSON string is escaped, so these can match only whole fields.
        fields = [msgspec.json.encode({f: self.team})[1:-1] for f in ("team", "home", "away")]
        player = re.escape(msgspec.json.encode(self.team))
        in_a_side = re.compile(rb'"players":\[(?:"(?:[^"\\]|\\.)*+",)*?' + player)
        return lambda output: (
            output.topic in self.topics
            and (not key or output.key == key)
            and (
                not self.team
                or any(field in output.value for field in fields)
                or bool(in_a_side.search(output.value))
            )
        )


@dataclass(frozen=True, eq=False)
class _Slice:
    before: Place
    after: Place
    outputs: Sequence[Output]


class Feed:
    """Made, and then used, on the event loop."""

    def __init__(self, log: Log, on_outputs: Callable[[], None]) -> None:
        self.clients = 0
        """Counted by the route, from the moment that it lets one in."""
        self._endings = 0
        self._log, self._on_outputs = log, on_outputs
        keys = [(topic, partition) for partition in range(log.partitions) for topic in TOPICS]
        # Last, so that an id from stored format 1, which had no such topic, is the start of one.
        keys.sort(key=lambda key: key[0] == MATCHES)
        self._index = {key: index for index, key in enumerate(keys)}
        self._ring = deque[_Slice](maxlen=RING_SLICES)
        self._ring_start = self._head = self.end()
        self._render = lru_cache(maxsize=64)(self._frames)
        self._waiting: set[asyncio.Future[None]] = set()
        self._loop = asyncio.get_running_loop()
        self._behind = ThreadPoolExecutor(1, "feed-behind")
        self._nudged, self._closed = threading.Event(), threading.Event()
        self._reader = threading.Thread(target=self._read, name="feed", daemon=True)
        self._reader.start()

    @property
    def head(self) -> Place:
        """How far the outputs have been read. Unlike `end`, it does not wait for the log."""
        return self._head

    def end(self) -> Place:
        return self.place_of(self._log.end_of_outputs(TOPICS))

    def place_of(self, cursor: Cursor) -> Place:
        return tuple(cursor.get(key, 0) for key in self._index)

    def resume_at(self, event_id: str) -> Place:
        """Raises unless the id could have come from this log. The id 0 is the log's start."""
        if event_id == "0":
            return self.place_of({})
        place = tuple(map(int, event_id.split("."))) if _EVENT_ID.fullmatch(event_id) else ()
        if len(place) == len(self._index) - self._log.partitions:
            place += (0,) * self._log.partitions
        if len(place) != len(self._index) or not (
            _reached(self._head, place) or _reached(self.end(), place)
        ):
            raise Refusal(409, "That event id is not from this log. Load the table again.")
        if not _reached(place, self._ring_start):
            next(self._slices(place, wait_s=0.0), None)  # Raises if those events have expired.
        return place

    def nudge(self) -> None:
        """Look for new outputs now."""
        self._nudged.set()

    def end_streams(self) -> None:
        """End those now open. Any thread may call it."""
        self._endings += 1
        if not self._closed.is_set():
            self._loop.call_soon_threadsafe(self._wake)

    def close(self) -> None:
        """End every stream, for good."""
        self._closed.set()
        self.nudge()
        self._wake()

    def join(self) -> None:
        self._reader.join(timeout=1.0)

    async def stream(
        self, place: Place, interest: Interest, pulse: Callable[[], bytes] | None = None
    ) -> AsyncIterator[bytes]:
        """What `pulse` gives is sent when it changes, and after each of the quicker heartbeats."""
        endings, last_pulse = self._endings, b""
        heartbeat_s = PULSE_S if pulse else HEARTBEAT_S
        try:
            # The greeting gives an id to a client that loses the connection before any event.
            yield b"retry: 1000\nid: %s\n\n" % event_id(place)
            heartbeat_at = self._loop.time() + heartbeat_s
            while not self._closed.is_set() and self._endings == endings:
                if self._loop.time() >= heartbeat_at:
                    yield b"id: %s\n\n" % event_id(place)
                    heartbeat_at, last_pulse = self._loop.time() + heartbeat_s, b""
                elif pulse and last_pulse != (last_pulse := pulse()):
                    yield b"event: pulse\ndata: %s\n\n" % last_pulse
                elif _reached(place, self._head):
                    await self._news(self._loop.time() + _PULSE_POLL_S if pulse else heartbeat_at)
                else:
                    frames, place = await self._next(place, interest)
                    if frames:
                        yield frames
                    await asyncio.sleep(0)
        except RatingsError as error:
            _logger.warning("An event stream ended, and its client can resume: %s", error)

    async def _next(self, place: Place, interest: Interest) -> tuple[bytes, Place]:
        run: list[_Slice] = []
        for held in reversed(self._ring):
            run.append(held)
            if _reached(place, held.before):
                break
        else:
            return await self._loop.run_in_executor(self._behind, self._from_log, place, interest)
        parts, size = [], 0
        while run and size < SLICE_BYTES:
            frames, place = self._render(run.pop(), place, interest)
            parts.append(frames)
            size += len(frames)
        return b"".join(parts), place

    def _from_log(self, place: Place, interest: Interest) -> tuple[bytes, Place]:
        parts, size = [], 0
        for piece in self._slices(place, wait_s=0.1):
            frames, place = self._frames(piece, place, interest)
            parts.append(frames)
            if (size := size + len(frames)) >= 2 * SLICE_BYTES:
                break
        return b"".join(parts), place

    def _frames(self, piece: _Slice, place: Place, interest: Interest) -> tuple[bytes, Place]:
        positions, is_wanted, frames = list(place), interest.test(), []
        for output in piece.outputs:
            index = self._index[output.topic, output.partition]
            if output.position >= positions[index]:
                positions[index] = output.position + 1
                if is_wanted(output):
                    frames.append(b"id: %s\ndata: %s\n\n" % (event_id(positions), output.value))
        return b"".join(frames), tuple(map(max, positions, piece.after))

    def _slices(self, place: Place, wait_s: float) -> Iterator[_Slice]:
        cursor = dict(zip(self._index, place, strict=True))
        outputs, after = self._log.outputs(TOPICS, cursor, wait_s)
        start = size = 0
        for end, output in enumerate(outputs, 1):
            cursor[output.topic, output.partition] = output.position + 1
            size += len(output.value)
            if size >= SLICE_BYTES:
                piece = _Slice(place, self.place_of(cursor), outputs[start:end])
                yield piece
                place, start, size = piece.after, end, 0
        if (last := self.place_of(cursor | dict(after))) != place:
            yield _Slice(place, last, outputs[start:])

    def _read(self) -> None:
        # SQLite cannot tell a reader of a write, so this server's own posts nudge it.
        is_polled, place = isinstance(self._log, SqliteLog), self._head
        while not self._closed.is_set():
            self._nudged.clear()
            try:
                pieces = list(self._slices(place, wait_s=0.0 if is_polled else 0.5))
            except Exception as error:  # Every stream depends on this thread.
                if not self._closed.wait(1.0):
                    is_bug = not isinstance(error, RatingsError)
                    _logger.warning("Cannot read new events: %s", error, exc_info=is_bug)
                continue
            if pieces and not self._closed.is_set():
                place = pieces[-1].after
                self._loop.call_soon_threadsafe(self._add, pieces)
                self._on_outputs()
            elif is_polled:
                self._nudged.wait(_OTHER_WRITERS_POLL_S)

    def _add(self, pieces: list[_Slice]) -> None:
        self._ring.extend(pieces)
        self._ring_start, self._head = self._ring[0].before, pieces[-1].after
        self._wake()

    def _wake(self) -> None:
        waiting, self._waiting = self._waiting, set()
        for waiter in waiting:
            if not waiter.done():
                waiter.set_result(None)

    async def _news(self, deadline: float) -> None:
        waiter = self._loop.create_future()
        self._waiting.add(waiter)
        try:
            async with asyncio.timeout_at(deadline):
                await waiter
        except TimeoutError:
            pass
        finally:
            self._waiting.discard(waiter)


def event_id(place: Sequence[int]) -> bytes:
    return ".".join(map(str, place)).encode()


def _reached(place: Place, other: Place) -> bool:
    return place == other or all(map(int.__ge__, place, other))


def latest_outputs(
    log: Log, interest: Interest, reach: int, after: Cursor | None = None
) -> Iterator[Output]:
    """What is of interest among the last `reach` positions of each partition, `after` some."""
    topics, is_wanted = sorted(interest.topics), interest.test()
    end = log.end_of_outputs(topics)
    cursor: Cursor = {key: max((after or {}).get(key, 0), at - reach) for key, at in end.items()}
    if interest.pool and REJECTED not in topics:
        home = log.home_of(interest.pool)
        cursor = {key: (cursor if key[1] == home else end)[key] for key in end}
    while any(cursor.get(key, 0) < position for key, position in end.items()):
        try:
            outputs, cursor = log.outputs(topics, cursor, wait_s=0.1)
        except RatingsError as error:
            if isinstance(error, LogUnavailableError) or not cursor:
                raise
            cursor = {}  # Kafka has expired some of them: read from the oldest that it keeps.
            continue
        yield from filter(is_wanted, outputs)
