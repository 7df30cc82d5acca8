"""How a long valuation reports, learns that its time is up, and uses threads."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class OutOfTime(Exception):
    pass


class Watch:
    """`progress` gets the share that is done, often and in the caller's thread. It may raise to
    abandon the job. Once `stop` is true, a sampler answers with what it has after its round. Once
    `overdue` is true too, it gives up that round."""

    def __init__(
        self,
        progress: Callable[[float], None] | None = None,
        stop: Callable[[], bool] | None = None,
        threads: int | None = None,
        overdue: Callable[[], bool] | None = None,
    ) -> None:
        self._progress = progress or (lambda _: None)
        self.stop = stop or (lambda: False)
        self._overdue = overdue or (lambda: False)
        self._interruptible = False
        self.threads = threads or os.cpu_count() or 1
        self._pool = ThreadPoolExecutor(self.threads, "valuation")
        self._done = 0.0

    def report(self, done: float = 0.0) -> None:
        self._done = min(max(self._done, done), 1.0)
        self._progress(self._done)
        if self._interruptible and self._overdue():
            raise OutOfTime

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Work in here raises OutOfTime once it is overdue."""
        self._interruptible = True
        try:
            yield
        finally:
            self._interruptible = False

    def map(self, work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """Outcomes in the order of the tasks, so the number of threads changes no answer."""
        for outcome in self._pool.map(work, tasks):
            self.report()
            yield outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
