"""The log that a function writes to, however the caller names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from stream.log.connect import open_log
from stream.log.contract import Log
from stream.workers.follower import Follower, writer_for

Target: TypeAlias = str | PathLike[str] | Log | Follower
"""A SQLite path or `kafka://HOST:PORT`, an open log, or a follower that is already up to date."""


@contextmanager
def opened(log: Target, prefix: str, *, create: bool) -> Iterator[Log]:
    """Closes only what it opens."""
    if isinstance(log, Log | Follower):
        yield log.log if isinstance(log, Follower) else log
    else:
        with open_log(log, prefix, create=create) as own:
            yield own


@contextmanager
def writing(log: Target, prefix: str, *, create: bool) -> Iterator[Follower]:
    """Up to date, with other writers kept out as far as the log allows."""
    with opened(log, prefix, create=create) as open_:
        writer = log if isinstance(log, Follower) else writer_for(open_)
        with writer.exclusive():
            yield writer
        writer.save_snapshot(parting=writer is not log)


@contextmanager
def looking(log: Target, prefix: str) -> Iterator[Follower]:
    """Up to date, and changes nothing: a log that does not exist yet reads as an empty one."""
    if not isinstance(log, Log | Follower) and "://" not in str(log) and not Path(log).exists():
        log = ":memory:"
    with opened(log, prefix, create=True) as open_:
        follower = log if isinstance(log, Follower) else Follower(open_)
        with follower.exclusive():
            yield follower
