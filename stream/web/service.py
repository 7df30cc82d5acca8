"""What the routes share: the ledger, kept level with the log, and the answers made from it."""

import asyncio
import logging
import threading
import time
import traceback
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from copy import copy
from functools import partial
from typing import NamedTuple, TypeVar

import msgspec
from litestar import Response

from stream.errors import LogLostError, LogUnavailableError, RatingsError
from stream.events.inputs import DEFAULT_POOL, clean_name
from stream.ledger.history import History
from stream.ledger.view import PoolView
from stream.web import limits
from stream.web.answers.refits import Refit, Refits
from stream.web.bodies import Bodies
from stream.web.feed import Feed
from stream.web.jobs import Jobs
from stream.web.problems import Refusal
from stream.workers.follower import Follower
from stream.workers.memory import release_memory

T = TypeVar("T")

_KEPT_BYTES = 64 * 2**20
_KEPT_ANSWERS = 1_000
_KEPT_HISTORIES = 4
_FOLLOW_EVERY_S = 0.25
_CHECK_EVERY_S = 5.0

_logger = logging.getLogger(__name__)


class Asked(NamedTuple):
    """The pool that a read is about, and the offset that its answer must reflect."""

    pool: str | None
    min_offset: int | None = None


class _Answer(NamedTuple):
    positions: dict[int, int]
    body: bytes


class _Copy(NamedTuple):
    positions: dict[int, int]
    offset: int
    refits: Refits


async def _on(threads: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(threads.submit(copy_context().run, _dropping_locals, work))


def _dropping_locals(work: Callable[[], T]) -> T:
    """An error outlives its request in a cycle, and would keep all that its frames had built."""
    try:
        return work()
    except Exception as error:
        cause: BaseException | None = error
        while cause:
            traceback.clear_frames(cause.__traceback__)
            cause = cause.__context__
        raise
    finally:
        del work


class Service:
    """Made on the event loop, from a follower that has caught up."""

    def __init__(self, follower: Follower) -> None:
        self.follower, self.log = follower, follower.log
        self.trouble: str | None = None
        """Why the log could not be followed, when last tried."""
        self._answers = OrderedDict[Hashable, _Answer]()
        self._answer_bytes = 0
        self._histories = OrderedDict[str, History]()
        # Apart, so that neither a queue of posts or backtests nor a slow log stands before a table.
        self._writing = ThreadPoolExecutor(1, "write")
        self._reading = ThreadPoolExecutor(4, "read")
        self._studying = ThreadPoolExecutor(2, "study")
        self._refitting, self._copies = ThreadPoolExecutor(1, "refit"), OrderedDict[str, _Copy]()
        self._asking = ThreadPoolExecutor(2, "log")
        self._checking: asyncio.Task[None] | None = None
        self._behind, self._closed = threading.Event(), threading.Event()
        self.feed, self.jobs, self.bodies = Feed(self.log, self._behind.set), Jobs(), Bodies()
        self._following = threading.Thread(target=self._follow, name="follow", daemon=True)
        self._following.start()

    def answering_from(self, follower: Follower) -> "Service":
        """For reads of another ledger of the same log. It shares these threads: never close it."""
        other = copy(self)
        other.follower, other._answer_bytes = follower, 0
        other._answers, other._histories, other._copies = (
            OrderedDict(),
            OrderedDict(),
            OrderedDict(),
        )
        return other

    async def write(self, work: Callable[[], T], *, collect: bool = False) -> T:
        """Run something that appends.

        `collect` is for work that builds columns, whose memory should then go back to the system.
        """
        try:
            return await _on(self._writing, work)
        finally:
            self.feed.nudge()
            if collect and not self._closed.is_set():
                self._writing.submit(release_memory)

    async def run(self, work: Callable[[], T], *, slow: bool = False) -> T:
        return await _on(self._studying if slow else self._reading, work)

    async def ask_log(self, work: Callable[[], T]) -> T:
        """Run something that waits for the log, once that is known to be the log it was."""
        await self.check_log()
        return await _on(self._asking, work)

    async def check_log(self) -> None:
        """Callers that come during one check share it."""
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(_on(self._asking, self._check_log))
        await asyncio.shield(self._checking)

    def _check_log(self) -> None:
        try:
            self.log.check()
        except LogUnavailableError:
            raise
        except RatingsError as error:
            self.feed.end_streams()
            raise LogLostError(str(error)) from None

    async def answer(
        self, asked: Asked, question: Hashable, work: Callable[[str], object], *, slow: bool = False
    ) -> Response[bytes]:
        """`work(pool)` as JSON, kept under `question` until the ledger next moves.

        It may give a `Refit`, whose own work then gives the answer.
        """
        if asked.min_offset is not None:
            await self._wait_for(asked)
        key, positions = (asked.pool, question), dict(self.follower.positions)
        kept = self._answers.get(key)
        if kept is None or kept.positions != positions:

            def answer_now() -> _Answer | Callable[[], _Answer]:
                with self.follower.reading():
                    pool, at = self.pool_called(asked.pool), dict(self.follower.positions)
                if isinstance(found := work(pool), Refit):
                    return partial(self._refitted, pool, at, found)
                return _Answer(at, msgspec.json.encode(found))

            made = await self.run(answer_now, slow=slow)
            kept = made if isinstance(made, _Answer) else await _on(self._refitting, made)
            self._keep(key, kept)
        return Response(kept.body, media_type="application/json")

    def view(self, pool: str) -> AbstractContextManager[PoolView]:
        return self.follower.view(pool)

    def history(self, pool: str) -> History:
        with self.view(pool) as view:
            kept = self._histories.pop(view.name, None)
            if kept is None or kept.offset != view.offset or kept.settings != view.settings:
                kept = view.history()
            self._histories[view.name] = kept
            if len(self._histories) > _KEPT_HISTORIES:
                self._histories.popitem(last=False)
            return kept

    def pool_called(self, name: str | None) -> str:
        """Without a name: the only pool, or else the default one."""
        if name is not None:
            return clean_name(name)
        pools = sorted([*self.follower.pools(), *self.follower.frozen])
        if len(pools) > 1 and DEFAULT_POOL not in pools:
            raise RatingsError(f"There are {len(pools)} pools. Choose one with ?pool=NAME.")
        return pools[0] if len(pools) == 1 else DEFAULT_POOL

    def offset_of(self, pool: str) -> int:
        """Of the last input reflected in the pool's partition."""
        return self.follower.positions.get(self.log.home_of(pool), 0) - 1

    def close(self) -> None:
        self._closed.set()
        self._behind.set()
        self.feed.close()
        self.jobs.close()
        for threads in (
            self._writing,
            self._reading,
            self._studying,
            self._refitting,
            self._asking,
        ):
            threads.shutdown(wait=False, cancel_futures=True)
        self.feed.join()
        self._following.join(timeout=1.0)

    async def _wait_for(self, asked: Asked) -> None:
        def is_reached() -> bool:
            return self.offset_of(self.pool_called(asked.pool)) >= (asked.min_offset or 0)

        if asked.pool and self.offset_of(clean_name(asked.pool)) >= (asked.min_offset or 0):
            return
        deadline = time.monotonic() + limits.OFFSET_WAIT_S
        while not await self.run(is_reached):
            if time.monotonic() >= deadline:
                raise Refusal(409, f"The log has not reached offset {asked.min_offset}.")
            self._behind.set()
            await asyncio.sleep(0.01)

    def _refitted(self, pool: str, needed: dict[int, int], refit: Refit) -> _Answer:
        """From a copy of the pool that has all that the ledger had when the request came."""
        held = self._copies.pop(pool, None)
        if not held or any(held.positions.get(p, 0) < at for p, at in needed.items()):
            with self.view(pool) as view:
                history = self.history(pool)
                is_same = held and held.refits.whole is history
                refits = held.refits if held and is_same else Refits(history, view.forecasting()[0])
                held = _Copy(dict(self.follower.positions), self.offset_of(pool), refits)
        self._copies[pool] = held
        if len(self._copies) > _KEPT_HISTORIES:
            self._copies.popitem(last=False)
        return _Answer(held.positions, msgspec.json.encode(refit.work(held.refits, held.offset)))

    def _keep(self, key: Hashable, answer: _Answer) -> None:
        if old := self._answers.pop(key, None):
            self._answer_bytes -= len(old.body)
        self._answers[key] = answer
        self._answer_bytes += len(answer.body)
        while self._answer_bytes > _KEPT_BYTES or len(self._answers) > _KEPT_ANSWERS:
            self._answer_bytes -= len(self._answers.popitem(last=False)[1].body)

    def _follow(self) -> None:
        """Pick up what other processes write."""
        check_at = 0.0
        while not self._closed.is_set():
            self._behind.clear()
            try:
                if self.trouble or time.monotonic() >= check_at:
                    self._check_log()
                    check_at = time.monotonic() + _CHECK_EVERY_S
                ends = self.log.end_of_inputs()
                if any(self.follower.positions.get(p, 0) < end for p, end in ends.items()):
                    self.follower.catch_up(wait=False)
                self.trouble = None
            except Exception as error:
                if self.trouble != str(error) and not self._closed.is_set():
                    is_bug = not isinstance(error, RatingsError)
                    _logger.error("Cannot follow the log: %s", error, exc_info=is_bug)
                self.trouble = str(error)
            self._behind.wait(_FOLLOW_EVERY_S)
