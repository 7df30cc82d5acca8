"""The life of a Faust worker: join the group, work on each assignment, and recover by itself."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol

from stream.errors import LogUnavailableError, RatingsError
from stream.log.kafka.fetches import Fetch
from stream.log.kafka.log import KafkaLog
from stream.workers.health import Health
from stream.workers.kafka.assignment import Assignment, Revoked
from stream.workers.kafka.faust_internals import App, WholeFetchSchema

_RETRY_S = 1.0
_PROBE_S = 2.0
_HANDOVER_S = 12.0
_LEAVING_S = 3.0

logger = logging.getLogger("stream.worker")


class Job(Protocol):
    """What a worker does. Names are without the prefix."""

    group: str
    topic: str

    async def work(self, assignment: Assignment) -> None:
        """Serve one assignment until the assignment raises Revoked.

        After LogUnavailableError or a bug, it is called again with a fresh assignment. Any other
        RatingsError stops the worker.
        """

    def observe(self, ends: dict[int, int]) -> None:
        """Told the end of each partition of its topic every few seconds, for its metrics."""


def run_worker(
    address: str, prefix: str, job_for: Callable[[KafkaLog], Job], health: Health
) -> None:
    """Work until SIGTERM or SIGINT."""

    async def main() -> None:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(lambda _, context: logger.debug("%s", context["message"]))
        living = asyncio.ensure_future(_live(address, prefix, job_for, health))

        def stop(*_: object) -> None:
            loop.call_soon_threadsafe(lambda: living.cancelling() or living.cancel())

        # The loop's own `add_signal_handler` is missing on Windows.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        with suppress(asyncio.CancelledError):
            await living
        logger.info("Stopped.")

    # asyncio.run would then wait for every thread, and one may be waiting for a broker.
    asyncio.new_event_loop().run_until_complete(main())


async def _live(
    address: str, prefix: str, job_for: Callable[[KafkaLog], Job], health: Health
) -> None:
    log = await _patiently(lambda: asyncio.to_thread(KafkaLog, address, prefix))
    await _patiently(lambda: asyncio.to_thread(log.check))
    job = await asyncio.to_thread(job_for, log)
    await _patiently(lambda: asyncio.to_thread(lambda: log.run(log.admin.require_group(job.group))))
    while True:
        await _Membership(log, job, health).run()
        await asyncio.sleep(_RETRY_S)


async def _patiently(attempt: Callable[[], Awaitable[Any]]) -> Any:
    said = ""
    while True:
        try:
            return await attempt()
        except LogUnavailableError as error:
            if str(error) != said:
                logger.warning("%s Waiting for it.", said := str(error))
            await asyncio.sleep(_RETRY_S)


class _Membership:
    """One Faust app, from its start until it crashes or the worker stops."""

    def __init__(self, log: KafkaLog, job: Job, health: Health) -> None:
        self._log, self._job = log, job
        self._topic = log.cluster.name(job.topic)
        self._assignment: Assignment | None = None
        self._working: asyncio.Task[None] | None = None
        self._refusal: asyncio.Future[None] = asyncio.Future()
        self._reachable = True
        self._app = app = App(log.cluster, job.group)
        app.on_partitions_assigned.connect(self._on_assigned)
        app.on_partitions_revoked.connect(self._on_revoked)
        fetches = app.topic(self._topic, schema=WholeFetchSchema(), acks=False)
        app.agent(fetches, name=job.group)(self._agent)
        health.is_ready = lambda: bool(
            self._reachable and self._assignment and self._assignment.ready
        )

    async def run(self) -> None:
        tasks = [asyncio.ensure_future(task) for task in (self._run_app(), self._watch_broker())]
        try:
            await asyncio.wait([*tasks, self._refusal], return_when=asyncio.FIRST_COMPLETED)
            for task in (self._refusal, *tasks):
                if task.done():
                    task.result()
        finally:
            await self._on_revoked()
            for task in tasks:
                task.cancel()
            await asyncio.wait([asyncio.ensure_future(self._app.stop())], timeout=_LEAVING_S)

    async def _run_app(self) -> None:
        starting = asyncio.ensure_future(self._app.start())
        try:
            crash = asyncio.ensure_future(self._app.until_crashed())
            await asyncio.wait([starting, crash], return_when=asyncio.FIRST_COMPLETED)
            reason = (starting.done() and starting.exception()) or await crash
            logger.warning("Left the group (%r), and will join it again.", reason)
        finally:
            starting.cancel()
            crash.cancel()

    async def _agent(self, fetches: AsyncIterator[Fetch]) -> None:
        async for fetch in fetches:
            if self._assignment:
                self._assignment.deliver(fetch)

    async def _on_assigned(self, app: App, assigned: set[Any], **_: Any) -> None:
        await self._on_revoked()
        app.pause_all()
        partitions = sorted(tp.partition for tp in assigned)
        logger.info("Assigned partitions %s of %s.", partitions, self._topic)
        self._assignment = Assignment(
            partitions, lambda p, at: app.seek(self._topic, p, at), app.has_room
        )
        self._working = asyncio.ensure_future(self._work(self._assignment))

    async def _on_revoked(self, *_: Any, **__: Any) -> None:
        if self._assignment and self._working:
            self._assignment.revoke()
            await asyncio.wait([self._working], timeout=_HANDOVER_S)
            self._working.cancel()

    async def _work(self, assignment: Assignment) -> None:
        try:
            await asyncio.to_thread(self._log.check)  # It also reads the topics' limits afresh.
            await self._job.work(assignment)
            return
        except Revoked:
            return
        except LogUnavailableError as error:
            logger.warning("%s Rejoining the group.", error)
        except RatingsError as error:
            self._refusal.set_exception(error)
            return
        except Exception:
            logger.exception("Failed unexpectedly. Rejoining the group.")
        # Only a fresh assignment gives the right to fence a partition's producer again.
        assignment.revoke()
        await asyncio.sleep(_RETRY_S)
        self._app.rejoin()

    async def _watch_broker(self) -> None:
        partitions = self._log.topic_partitions(self._job.topic)
        while True:
            try:
                ends = await asyncio.to_thread(self._log.ends, partitions)
            except LogUnavailableError as error:
                if self._reachable:
                    logger.warning("%s Waiting for it.", error)
                self._reachable = False
            else:
                if not self._reachable:
                    logger.info("Kafka at %s is back.", self._log.cluster.address)
                self._reachable = True
                self._job.observe({partition: end for (_, partition), end in ends.items()})
            await asyncio.sleep(_PROBE_S)


async def together(assignment: Assignment, serving: list[Awaitable[None]]) -> None:
    """Run a task for each partition. When one fails, let the rest finish their transactions."""
    tasks = [asyncio.ensure_future(partition) for partition in serving]
    if not tasks:
        return
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        was_revoked = assignment.revoked
        assignment.revoke()
        errors = [e for e in await asyncio.gather(*tasks, return_exceptions=True) if e]
    finally:
        for task in tasks:
            task.cancel()
    for error in errors:
        if was_revoked or not isinstance(error, Revoked):
            raise error
