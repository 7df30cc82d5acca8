"""How a long valuation reports, learns that its time is up, and uses threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from stream.cores import usable_cores

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_SHARE_THAT_SHOWS_PACE = 0.1


class OutOfTime(Exception):
    pass


class Watch:
    """`progress` gets the share that is done, often and in the caller's thread. It may raise to
    abandon the job. Once `stop` is true, a sampler answers as soon as it has proper errors.
    `used` gives the share that has passed of a limit that the user set, which nothing outlasts."""

    def __init__(
        self,
        progress: Callable[[float], None] | None = None,
        stop: Callable[[], bool] | None = None,
        threads: int | None = None,
        used: Callable[[], float] | None = None,
    ) -> None:
        self._progress = progress or (lambda _: None)
        self.stop = stop or (lambda: False)
        self.is_limited = used is not None
        self._used = used or (lambda: 0.0)
        self.threads = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self.threads, "valuation")
        self._done = 0.0

    def report(self, done: float = 0.0) -> None:
        self._done = min(max(self._done, done), 1.0)
        self._progress(self._done)

    def overdue(self) -> bool:
        return self._used() >= 1.0

    def will_overrun(self, done: float) -> bool:
        """Whether work of which this share is done is too slow to end within the limit."""
        return self._used() > max(done, _SHARE_THAT_SHOWS_PACE)

    def map(self, work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
        """Outcomes in the order of the tasks, so the number of threads changes no answer."""
        for outcome in self._pool.map(work, tasks):
            self.report()
            yield outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)
