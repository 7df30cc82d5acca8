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
    Valuation,
    ValuationFailed,
    ValuationProgress,
    ValuationRequest,
    read_heading,
    read_request,
)
from stream.log.kafka.cluster import TopicPartition
from stream.log.kafka.consumer_groups import committed_offset
from stream.log.kafka.log import KafkaLog
from stream.log.kafka.topics import VALUATION_REQUESTS, VALUATIONS
from stream.log.kafka.transactions import TransactionalProducer, Writes
from stream.log.kafka.valuation_client import GROUP, partition_of
from stream.log.kafka.wire import records_of
from stream.workers.follower import Follower
from stream.workers.health import Health
from stream.workers.kafka.assignment import Assignment
from stream.workers.kafka.worker import together
from stream.workers.valuations import answer_from_log
from stream.workers.warm_up import warm_up_wire

_PROGRESS_EVERY_S = 1.0
_TRANSACTION_TIMEOUT_S = 60.0
_MOST_AT_ONCE = 32
_MOST_UNFINISHED = 1_000
_LONGEST_ERROR = 2_000

logger = logging.getLogger("stream.worker")

Outgoing = defaultdict[TopicPartition, list[tuple[bytes, bytes]]]


class _Abandoned(Exception):
    """Another worker has the request now."""


@dataclass
class _Request:
    request_id: str | None
    offset: int
    reply: "asyncio.Future[list[bytes]]" = field(init=False)
    done: float = 0.0
    abandoned: bool = False

    def note(self, done: float) -> None:
        if self.abandoned:
            raise _Abandoned
        self.done = done


class ValuationJob:
    group = GROUP
    topic = VALUATION_REQUESTS

    def __init__(self, log: KafkaLog, health: Health) -> None:
        warm_up_wire()
        self._log, self._follower = log, Follower(log)
        # Requests outlive an assignment, so a partition that comes straight back loses no work.
        self._requests: defaultdict[int, dict[bytes, _Request]] = defaultdict(dict)
        # Games and bad requests never queue behind match data.
        self._for_games, self._for_results = (ThreadPoolExecutor(_MOST_AT_ONCE) for _ in range(2))

    async def work(self, assignment: Assignment) -> None:
        for number in self._requests.keys() - set(assignment.partitions):
            for pending in self._requests.pop(number).values():
                pending.abandoned = True
        await together(assignment, [self._serve(assignment, n) for n in assignment.partitions])

    def observe(self, ends: dict[int, int]) -> None:
        """A request's wait shows in its progress events."""

    async def _serve(self, assignment: Assignment, number: int) -> None:
        assignment.raise_if_revoked()
        name, requests = f"value-{number}", self._requests[number]
        # Fence first: only then can no other worker add an answer.
        async with TransactionalProducer(
            self._log.cluster, name, _TRANSACTION_TIMEOUT_S
        ) as producer:
            answered, position = await asyncio.to_thread(self._restore, number)
            for key in requests.keys() & answered:
                requests.pop(key).abandoned = True
            assignment.begin(number, position)
            arriving, told_at = asyncio.ensure_future(assignment.next(number)), time.monotonic()
            try:
                while True:
                    has_room = len(requests) < _MOST_UNFINISHED
                    awaited: list[Any] = [pending.reply for pending in requests.values()]
                    await asyncio.wait(
                        [*awaited, arriving] if has_room else awaited,
                        timeout=_PROGRESS_EVERY_S / 2 if requests else None,
                        return_when=asyncio.FIRST_COMPLETED,
                    )
                    assignment.raise_if_revoked()
                    outgoing: Outgoing = defaultdict(list)

                    # 1. Start what is new.
                    if has_room and arriving.done():
                        fetch = arriving.result()
                        for offset, _, value in fetch.records():
                            self._take(number, offset, value, answered, outgoing)
                        position = fetch.end
                        arriving = asyncio.ensure_future(assignment.next(number))

                    # 2. Gather the answers, and the progress of the rest.
                    finished = [key for key, pending in requests.items() if pending.reply.done()]
                    replies = [
                        (k, part) for k in finished for part in requests.pop(k).reply.result()
                    ]
                    answered.update(finished)
                    if not requests or time.monotonic() - told_at >= _PROGRESS_EVERY_S:
                        replies += _progress_of(requests)
                        told_at = time.monotonic()
                    if replies:
                        outgoing[self._answers_of(number)] += replies

                    # 3. Publish them together with the offset of the oldest unfinished request.
                    if outgoing:
                        oldest = min([position, *(pending.offset for pending in requests.values())])
                        writes = await asyncio.to_thread(self._batches, outgoing)
                        await producer.begin(writes)
                        producer.send_offsets(self.group, {(self.topic, number): oldest})
                        await producer.send(writes)
                        await producer.commit()
            finally:
                arriving.cancel()

    def _batches(self, outgoing: Outgoing) -> Writes:
        return {
            to: self._log.batches(to[0], records_of(*zip(*records, strict=True)))
            for to, records in outgoing.items()
        }

    def _answers_of(self, number: int) -> TopicPartition:
        partitions = self._log.topic_partitions(VALUATIONS)
        return partitions[number % len(partitions)]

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
        home = partition_of(self._log, request_id) if request_id else (self.topic, number)
        if home != (self.topic, number) and len(value) <= MAX_RECORD_BYTES:
            outgoing[home].append((key, value))
        elif key not in answered and key not in self._requests[number]:
            pending = self._requests[number][key] = _Request(request_id, offset)
            threads = self._for_results if is_of_results else self._for_games
            pending.reply = asyncio.get_running_loop().run_in_executor(
                threads, self._reply, pending, value
            )

    def _reply(self, pending: _Request, record: bytes) -> list[bytes]:
        started = time.monotonic()
        try:
            pending.note(0.0)
            answer = self._answer(read_request(record), pending)
            parts = in_parts(answer, self._log.settings.max_message_bytes[VALUATIONS])
            # A part that is still too large must fail this request, and not every commit.
            key = (pending.request_id or "").encode()
            self._log.batches(VALUATIONS, records_of([key] * len(parts), parts))
        except _Abandoned:
            return []
        except RatingsError as error:
            reason = str(error)
        except Exception as error:
            # It would recur after every restart, so it gets a reply like any other failure.
            logger.exception("Request %r failed unexpectedly.", pending.request_id)
            reason = f"The worker failed unexpectedly ({type(error).__name__}). See its log."
        else:
            logger.info("Answered %r in %.2f s.", pending.request_id, time.monotonic() - started)
            return parts
        failure = ValuationFailed(request_id=pending.request_id, error=reason[:_LONGEST_ERROR])
        logger.info("Refused %r: %r", pending.request_id, failure.error)
        return [msgspec.json.encode(failure)]

    def _answer(self, request: ValuationRequest, pending: _Request) -> Valuation:
        for _ in range(2):  # An outage of the broker is no fault of the request.
            with suppress(LogUnavailableError):
                return answer_from_log(request, self._follower, pending.note)
            time.sleep(_PROGRESS_EVERY_S)
        return answer_from_log(request, self._follower, pending.note)


def _progress_of(requests: dict[bytes, _Request]) -> list[tuple[bytes, bytes]]:
    return [
        (key, msgspec.json.encode(ValuationProgress(request_id=r.request_id, done=r.done)))
        for key, r in requests.items()
        if r.request_id
    ]
