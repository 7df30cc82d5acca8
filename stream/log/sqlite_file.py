"""The connections to one SQLite file, which other threads and processes use at the same time."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from stream.errors import LogUnavailableError, RatingsError

IN_MEMORY = ":memory:"
POLL_S = 0.005
_BUSY_TIMEOUT_S = 14.0
_PAGE_BYTES = 16_384  # Each page costs two calls to the system, once in the WAL and once after.
_WAL_BYTES = 4 * 2**20


class SqliteFile:
    """Reads have a connection of their own, so they never wait for a writer."""

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self._in_memory = self.name == IN_MEMORY
        self._path = Path(os.path.realpath(path))
        self._wal = Path(f"{self._path}-wal")
        self.read_only = not self._in_memory and _is_read_only(self._path)
        self._writing = threading.Lock()
        self._reading = self._writing if self._in_memory else threading.Lock()
        self._writing_thread: int | None = None
        self._inodes: dict[Path, object] = {}
        self._at_rest = self._state_at_rest()
        with self._translating_errors():
            self._writer = self._connect()
            self._reader = self._writer if self._in_memory or self.read_only else self._connect()

    def _connect(self) -> sqlite3.Connection:
        address = IN_MEMORY if self._in_memory else self._path.as_uri()
        if self.read_only:
            # SQLite would make the WAL's files in order to read, unless told that nobody writes.
            address += "?immutable=1" if self._at_rest else "?mode=ro"
        return sqlite3.connect(
            address, _BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False, uri=True
        )

    def _state_at_rest(self) -> tuple[int, int] | None:
        """Of a read-only file that no writer has open. Its owner may yet come and change it."""
        with suppress(OSError):
            if self.read_only and not self._wal.exists():
                status = self._path.stat()
                return status.st_mtime_ns, status.st_size
        return None

    def adopt(self) -> None:
        """Call it once the file is known to be blank or a log. Any other is left as it is."""
        if self._in_memory:
            return
        self._inodes = {self._path: _inode(self._path)}
        if self.read_only:
            return
        with self._translating_errors():
            self._writer.execute(f"PRAGMA page_size = {_PAGE_BYTES}")  # Only a blank file takes it.
            self._enter_wal_mode()
            self._writer.execute("PRAGMA synchronous = FULL")
            self._writer.execute("PRAGMA wal_autocheckpoint = 0")
            self._writer.execute(f"PRAGMA journal_size_limit = {_WAL_BYTES}")
            self._writer.execute("PRAGMA user_version").fetchall()  # The first read opens the WAL.
        self._inodes[self._wal] = _inode(self._wal)

    def _enter_wal_mode(self) -> None:
        # Changing the journal mode does not wait for other processes as other statements do.
        deadline = time.monotonic() + _BUSY_TIMEOUT_S
        while True:
            try:
                self._writer.execute("PRAGMA journal_mode = WAL").fetchall()
                return
            except sqlite3.OperationalError as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(POLL_S)

    def has_moved(self) -> bool:
        """Whether the path now leads to another file, or to none. SQLite would write on."""
        return any(_inode(path) != inode for path, inode in self._inodes.items())

    @property
    def in_transaction(self) -> bool:
        """On this thread."""
        return self._writing_thread == threading.get_ident()

    def run(self, statement: str, *values: object) -> list[Any]:
        """The rows of a query. Inside `transaction`, it may also write."""
        with self._translating_errors():
            if self.in_transaction:
                return self._writer.execute(statement, values).fetchall()
            with self._reading:
                if self._at_rest and (state := self._state_at_rest()) != self._at_rest:
                    self._reader.close()
                    self._at_rest = state
                    self._reader = self._connect()
                return self._reader.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Keeps every other writer out. One inside another joins it."""
        if self.in_transaction:
            with self._translating_errors():
                yield self._writer
            return
        if self.read_only:
            raise RatingsError(f"Cannot write to the log {self.name}: it is read-only.")
        with self._translating_errors(), self._writing:
            self._writer.execute("BEGIN IMMEDIATE")
            self._writing_thread = threading.get_ident()
            try:
                with self._writer:
                    yield self._writer
            finally:
                self._writing_thread = None
            # The commit stands whatever happens here, and the next writer will try again.
            with suppress(sqlite3.OperationalError, OSError):
                if not self._in_memory and self._wal.stat().st_size > _WAL_BYTES:
                    self._checkpoint_wal()

    def _checkpoint_wal(self) -> None:
        """Copy the WAL into the file, with the write lock held on another connection.

        SQLite up to 3.51.2 can lose pages if a commit resets the WAL as a checkpoint begins (the
        "WAL-reset bug"). Its automatic checkpoints take no write lock, and the modes that ask for
        one go ahead without it when it is busy.
        """
        with closing(self._connect()) as locking:
            locking.execute("PRAGMA busy_timeout = 0")
            locking.execute("BEGIN IMMEDIATE")
            self._writer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise LogUnavailableError(f"Cannot use the log {self.name}: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise RatingsError(f"Cannot use the log {self.name}: {error}.") from error

    def close(self) -> None:
        with self._reading:
            self._reader.close()
        with self._writing:
            self._writer.close()


def _is_read_only(path: Path) -> bool:
    """The WAL goes beside the file, so the folder counts too."""
    as_running = os.access in os.supports_effective_ids
    return path.is_file() and not all(
        os.access(needed, os.W_OK, effective_ids=as_running) for needed in (path, path.parent)
    )


def _inode(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino
