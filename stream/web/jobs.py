"""Long work, run one job at a time in a second process of low priority.

A process, because a thread would take the interpreter lock from requests and cannot be stopped.
"""

import logging
import multiprocessing
import os
import queue
import secrets
import signal
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Literal

import msgspec

from stream.errors import RatingsError, Wording, current_wording, worded
from stream.ledger.history import History
from stream.web import limits
from stream.web.problems import Refusal

Progress = Callable[[float], None]
Work = Callable[[Progress], object]
Kind = Literal["simulation", "valuation"]
State = Literal["waiting", "running", "done", "failed", "cancelled"]

_KEPT_JOBS = 100
_QUOTED_REQUEST_BYTES = 8_192
_REPORT_EVERY_S = 0.1

_logger = logging.getLogger(__name__)


class Job(msgspec.Struct, kw_only=True, omit_defaults=True):
    """`offset` is the last input that the job reflects. `progress` runs from 0 to 1.

    `request` is what was asked, unless that is very long.
    """

    id: str
    kind: Kind
    pool: str | None
    offset: int | None
    state: State
    progress: float
    request: Any = None
    result: Any = None
    error: str | None = None


@dataclass
class _Entry:
    job: Job
    question: Hashable
    work: Work | None

    @property
    def is_open(self) -> bool:
        return self.job.state in ("waiting", "running")


class Jobs:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._queue = queue.SimpleQueue[_Entry | None]()
        self._lock = threading.Lock()
        self._worker: tuple[BaseProcess, Connection] | None = None
        self._thread = threading.Thread(target=self._run_all, name="jobs", daemon=True)
        self._thread.start()

    def submit(
        self, kind: Kind, request: object, history: History | None, run: Callable[..., object]
    ) -> Job:
        """Queue `run(request, history, progress)`, unless the same is in hand or done."""
        pool, offset = (history.pool, history.offset) if history else (None, None)
        asked = msgspec.json.encode(request)
        question = (kind, pool, offset, asked)
        entries = list(self._entries.values())
        for entry in entries:
            if entry.question == question and (entry.is_open or entry.job.state == "done"):
                return entry.job
        if sum(entry.is_open for entry in entries) >= limits.MAX_WAITING_JOBS:
            raise Refusal(429, f"{limits.MAX_WAITING_JOBS} jobs are waiting. Try again later.")
        for entry in entries[:-_KEPT_JOBS]:
            if not entry.is_open:
                del self._entries[entry.job.id]
        job = Job(
            id=secrets.token_hex(8),
            kind=kind,
            pool=pool,
            offset=offset,
            state="waiting",
            progress=0.0,
            request=msgspec.Raw(asked) if len(asked) <= _QUOTED_REQUEST_BYTES else None,
        )
        work = partial(_in_words, current_wording(), partial(run, request, history))
        self._entries[job.id] = _Entry(job, question, work)
        self._queue.put(self._entries[job.id])
        return job

    def all(self) -> list[Job]:
        """Newest first."""
        return [entry.job for entry in reversed(list(self._entries.values()))]

    def get(self, job_id: str) -> Job:
        if job_id not in self._entries:
            raise Refusal(404, "There is no such job. A server keeps its last 100 until it stops.")
        return self._entries[job_id].job

    def cancel(self, job_id: str) -> Job:
        job = self.get(job_id)
        self._move(self._entries[job_id], "cancelled")
        return job

    def close(self) -> None:
        for entry in self._entries.values():
            self._move(entry, "cancelled")
        self._queue.put(None)
        if worker := self._worker:
            worker[0].kill()
        self._thread.join(timeout=2.0)

    def _move(self, entry: _Entry, state: State, **fields: Any) -> bool:
        with self._lock:
            if not entry.is_open:
                return False
            for name, value in (*fields.items(), ("state", state)):
                setattr(entry.job, name, value)
            entry.work = None
            return True

    def _run_all(self) -> None:
        while entry := self._queue.get():
            work = entry.work
            try:
                if work and self._move(entry, "running") and not self._run(entry, work):
                    self._stop_worker()
            except Exception:
                if self._move(entry, "failed", error="The job stopped. The server's log says why."):
                    _logger.exception("Job %s stopped", entry.job.id)
                self._stop_worker()
        self._stop_worker()

    def _run(self, entry: _Entry, work: Work) -> bool:
        """Returns whether the worker is free again."""
        pipe, deadline = self._pipe(), time.monotonic() + limits.JOB_TIMEOUT_S
        pipe.send(work)
        while entry.is_open:
            if time.monotonic() > deadline:
                late = f"The job passed the limit of {limits.JOB_TIMEOUT_S:g} s."
                self._move(entry, "failed", error=f"{late} Run it from the command line.")
            elif pipe.poll(_REPORT_EVERY_S):
                state, fields = pipe.recv()
                if state == "done":
                    fields = {"result": msgspec.Raw(fields), "progress": 1.0}
                self._move(entry, state, **fields)
                if state != "running":
                    return True
        return False

    def _pipe(self) -> Connection:
        if self._worker is None or not self._worker[0].is_alive():
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs,), daemon=True)
            process.start()
            theirs.close()
            self._worker = process, ours
        return self._worker[1]

    def _stop_worker(self) -> None:
        if worker := self._worker:
            self._worker = None
            worker[0].kill()
            worker[0].join()
            worker[1].close()


def _in_words(wording: Wording, work: Work, progress: Progress) -> object:
    with worded(wording):
        return work(progress)


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches both; the server ends this one.
    if hasattr(os, "nice"):
        os.nice(15)
    lock, reported_at = threading.Lock(), 0.0

    def report(share: float) -> None:
        nonlocal reported_at
        with lock:
            if time.monotonic() - reported_at > _REPORT_EVERY_S:
                reported_at = time.monotonic()
                pipe.send(("running", {"progress": min(float(share), 1.0)}))

    try:
        while True:
            try:
                pipe.send(("done", msgspec.json.encode(pipe.recv()(report))))
            except RatingsError as error:
                pipe.send(("failed", {"error": str(error)}))
    except (EOFError, BrokenPipeError):
        return  # The server has gone.
