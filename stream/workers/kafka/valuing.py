"""The valuation worker. Requests run side by side and finish in any order.

A request's home is the partition that its id hashes to, and its answer goes to the partition of
the same number. The group's offset stays at the oldest unfinished request, and a worker that
takes a partition over skips the ids that already have an answer.
"""

import asyncio
import logging
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from stream.errors import LogUnavailableError, RatingsError
from stream.events.limits import MAX_RECORD_BYTES
from stream.events.valuation_parts import in_parts, is_progress
from stream.events.valuations import (
    ValuationFailed,
    ValuationProgress,
    ValuationRequest,
    read_heading,
    read_request,
)
from stream.log.kafka.consumer_groups import committed_offset
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import VALUATION_REQUESTS, VALUATIONS
from stream.log.kafka.transactions import Place, TransactionalProducer, Writes
from stream.log.kafka.valuation_client import GROUP, place_of
from stream.log.kafka.wire import record_batches, records_of
from stream.workers.follower import Follower
from stream.workers.health import Health
from stream.workers.kafka.feed import Feed
from stream.workers.kafka.worker import together
from stream.workers.valuations import answer_from_log
from stream.workers.warm_up import warm_up_wire

_PROGRESS_EVERY_S = 1.0
_TRANSACTION_TIMEOUT_S = 60.0
_MOST_AT_ONCE = 32
_MOST_UNFINISHED = 1_000
_LONGEST_ERROR = 2_000

logger = logging.getLogger("stream.worker")

Outgoing = defaultdict[Place, list[tuple[bytes, bytes]]]


class _Abandoned(Exception):
    """Another worker has the request now."""


@dataclass
class _Job:
    request_id: str | None
    offset: int
    reply: "asyncio.Future[list[bytes]]" = field(init=False)
    done: float = 0.0
    abandoned: bool = False

    def note(self, done: float) -> None:
        if self.abandoned:
            raise _Abandoned
        self.done = done


class ValuationDuty:
    group = GROUP
    topic = VALUATION_REQUESTS

    def __init__(self, log: KafkaLog, health: Health) -> None:
        warm_up_wire()
        self._log, self._follower = log, Follower(log)
        # Jobs outlive an assignment, so that a partition that comes straight back loses no work.
        self._jobs: defaultdict[int, dict[bytes, _Job]] = defaultdict(dict)
        # Games and bad requests never queue behind match data.
        self._for_games, self._for_results = (ThreadPoolExecutor(_MOST_AT_ONCE) for _ in range(2))

    async def work(self, feed: Feed) -> None:
        for number in self._jobs.keys() - set(feed.partitions):
            for job in self._jobs.pop(number).values():
                job.abandoned = True
        await together(feed, [self._serve(feed, number) for number in feed.partitions])

    def observe(self, ends: dict[int, int]) -> None:
        """A request's wait shows in its progress events."""

    async def _serve(self, feed: Feed, number: int) -> None:
        feed.raise_if_revoked()
        name, jobs = f"value-{number}", self._jobs[number]
        # Fence first: only then can no other worker add an answer.
        async with TransactionalProducer(
            self._log.cluster, name, _TRANSACTION_TIMEOUT_S
        ) as producer:
            answered, position = await asyncio.to_thread(self._restore, number)
            for key in jobs.keys() & answered:
                jobs.pop(key).abandoned = True
            feed.begin(number, position)
            arriving, told_at = asyncio.ensure_future(feed.next(number)), time.monotonic()
            try:
                while True:
                    has_room = len(jobs) < _MOST_UNFINISHED
                    awaited: list[Any] = [job.reply for job in jobs.values()]
                    await asyncio.wait(
                        [*awaited, arriving] if has_room else awaited,
                        timeout=_PROGRESS_EVERY_S / 2 if jobs else None,
                        return_when=asyncio.FIRST_COMPLETED,
                    )
                    feed.raise_if_revoked()
                    outgoing: Outgoing = defaultdict(list)

                    # 1. Start what is new.
                    if has_room and arriving.done():
                        fetch = arriving.result()
                        for offset, _, value in fetch.records():
                            self._take(number, offset, value, answered, outgoing)
                        position, arriving = fetch.end, asyncio.ensure_future(feed.next(number))

                    # 2. Gather the answers, and the progress of the rest.
                    finished = [key for key, job in jobs.items() if job.reply.done()]
                    replies = [(k, part) for k in finished for part in jobs.pop(k).reply.result()]
                    answered.update(finished)
                    if not jobs or time.monotonic() - told_at >= _PROGRESS_EVERY_S:
                        replies += _progress_of(jobs)
                        told_at = time.monotonic()
                    if replies:
                        outgoing[self._answers_of(number)] += replies

                    # 3. Publish them together with the offset of the oldest unfinished request.
                    if outgoing:
                        oldest = min([position, *(job.offset for job in jobs.values())])
                        writes = await asyncio.to_thread(_batches, outgoing)
                        await producer.commit(writes, self.group, {(self.topic, number): oldest})
            finally:
                arriving.cancel()

    def _answers_of(self, number: int) -> Place:
        places = self._log.topic_partitions(VALUATIONS)
        return places[number % len(places)]

    def _restore(self, number: int) -> tuple[set[bytes], int]:
        """The keys that have an answer, and the offset to read from."""
        log, requests, answers = self._log, (self.topic, number), [self._answers_of(number)]
        answered = {
            key
            for fetch in log.read(log.starts(answers), log.ends(answers))
            for _, key, value in fetch.records()
            if not is_progress(value)
        }
        committed = log.run(committed_offset(log.cluster, self.group, requests))
        first, end = log.starts([requests])[requests], log.ends([requests])[requests]
        return answered, committed if first <= committed <= end else first

    def _take(
        self, number: int, offset: int, value: bytes, answered: set[bytes], outgoing: Outgoing
    ) -> None:
        request_id, is_of_results = read_heading(value)
        key = (request_id or f"\0{number}@{offset}").encode()
        # Two copies of an id must meet in one partition for one of them to be skipped.
        home = place_of(self._log, request_id) if request_id else (self.topic, number)
        if home != (self.topic, number) and len(value) <= MAX_RECORD_BYTES:
            outgoing[home].append((key, value))
        elif key not in answered and key not in self._jobs[number]:
            job = self._jobs[number][key] = _Job(request_id, offset)
            threads = self._for_results if is_of_results else self._for_games
            job.reply = asyncio.get_running_loop().run_in_executor(threads, self._reply, job, value)

    def _reply(self, job: _Job, record: bytes) -> list[bytes]:
        started = time.monotonic()
        try:
            job.note(0.0)
            parts = self._answer(read_request(record), job)
        except _Abandoned:
            return []
        except RatingsError as error:
            reason = str(error)
        except Exception as error:
            # It would recur after every restart, so it gets a reply like any other failure.
            logger.exception("Request %r failed unexpectedly.", job.request_id)
            reason = f"The worker failed unexpectedly ({type(error).__name__}). See its log."
        else:
            logger.info("Answered %r in %.2f s.", job.request_id, time.monotonic() - started)
            return parts
        failure = ValuationFailed(request_id=job.request_id, error=reason[:_LONGEST_ERROR])
        logger.info("Refused %r: %r", job.request_id, failure.error)
        return [msgspec.json.encode(failure)]

    def _answer(self, request: ValuationRequest, job: _Job) -> list[bytes]:
        for _ in range(2):  # An outage of the broker is no fault of the request.
            with suppress(LogUnavailableError):
                return in_parts(answer_from_log(request, self._follower, job.note))
            time.sleep(_PROGRESS_EVERY_S)
        return in_parts(answer_from_log(request, self._follower, job.note))


def _progress_of(jobs: dict[bytes, _Job]) -> list[tuple[bytes, bytes]]:
    return [
        (key, msgspec.json.encode(ValuationProgress(request_id=job.request_id, done=job.done)))
        for key, job in jobs.items()
        if job.request_id
    ]


def _batches(outgoing: Outgoing) -> Writes:
    return {
        place: record_batches(records_of(*zip(*records, strict=True)))
        for place, records in outgoing.items()
    }
