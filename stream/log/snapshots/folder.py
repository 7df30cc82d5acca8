"""The folder of snapshots: private to the user, bounded, and changed only by renaming."""

import os
import secrets
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import platformdirs

from stream.log.snapshots.file import Contents, MappedFile

SETTING = "RATINGS_SNAPSHOTS"
MOST_BYTES = 20 * 2**30
_SHARE_OF_FREE_SPACE = 0.25
_DAY_S = 86_400
_KEPT_UNUSED_S = 30 * _DAY_S
_CHECK_EVERY_S = 7 * _DAY_S
_SNAPSHOT, _DRAFT, _SEAL = ".snapshot", ".snapshot-draft", ".snapshot-seal"


class _Seal(NamedTuple):
    """Says that a file's arrays matched their checksum, so that each start need not read them all.

    Any write changes a file's times. A power cut or a failing disk does not, so a seal lasts only
    until the machine restarts, and a week at most. That is also why nothing here needs an fsync.
    """

    file: tuple[int, int, int, int]
    checked_at: float
    booted_at: float

    @staticmethod
    def of(status: os.stat_result) -> "_Seal":
        file = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _Seal(file, time.time(), time.time() - time.monotonic())

    def vouches_for(self, now: "_Seal") -> bool:
        is_recent = 0 <= now.checked_at - self.checked_at < _CHECK_EVERY_S
        return self.file == now.file and is_recent and abs(now.booted_at - self.booted_at) < 5


def snapshot_folder() -> Path | None:
    chosen = os.environ.get(SETTING)
    if chosen == "off":
        return None
    return Path(chosen) if chosen else platformdirs.user_cache_path("rating-stream") / "snapshots"


def read(folder: Path, name: str) -> MappedFile:
    """Raises OSError or ValueError unless the file is the user's own, and whole."""
    path, seal_path = folder / (name + _SNAPSHOT), folder / (name + _SEAL)
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        is_shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
        if hasattr(os, "geteuid") and (status.st_uid != os.geteuid() or is_shared):
            raise ValueError("another user can write to it")
        mapped = MappedFile(file)
    with suppress(OSError, ValueError):
        seal = msgspec.msgpack.decode(seal_path.read_bytes(), type=_Seal)
        if seal.vouches_for(_Seal.of(status)):
            return mapped
    mapped.check_arrays()
    with suppress(OSError):
        _seal(seal_path, status)
    return mapped


def write(folder: Path, name: str, contents: Contents) -> None:
    """Raises OSError if there is no room, and leaves any earlier snapshot of that name."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    _make_room(folder, name, contents.bytes_on_disk)
    draft = folder / f"{name}.{secrets.token_hex(4)}{_DRAFT}"
    try:
        with open(draft, "xb", opener=_open_privately) as file:
            contents.write_to(file)
        # File times are coarse. From a second back, even a write in this same tick shows.
        os.utime(draft, (time.time() - 1,) * 2)
        written = draft.stat()
        status = draft.replace(folder / (name + _SNAPSHOT)).stat()
        if (status.st_ino, status.st_mtime_ns) == (written.st_ino, written.st_mtime_ns):
            _seal(folder / (name + _SEAL), status)
    finally:
        draft.unlink(missing_ok=True)


def _seal(path: Path, status: os.stat_result) -> None:
    path.unlink(missing_ok=True)
    with open(path, "xb", opener=_open_privately) as file:
        file.write(msgspec.msgpack.encode(_Seal.of(status)))


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _make_room(folder: Path, name: str, needed: int) -> None:
    """Drop what killed writers left and what is long unused, and then the least recently used."""
    held: list[tuple[float, int, Path]] = []
    for path in [*folder.glob(f"*{_SNAPSHOT}"), *folder.glob(f"*{_DRAFT}")]:
        with suppress(FileNotFoundError):
            status, seal = path.stat(), path.with_suffix(_SEAL)
            used_at = (seal.stat() if seal.exists() else status).st_mtime
            is_draft = path.suffix == _DRAFT
            is_old = time.time() - used_at > (_DAY_S if is_draft else _KEPT_UNUSED_S)
            if is_old or (is_draft and path.name.startswith(f"{name}.")):
                _remove(path)
            else:
                size = 512 * status.st_blocks if hasattr(status, "st_blocks") else status.st_size
                held.append((used_at, size, path))
    space = shutil.disk_usage(folder).free + sum(size for _, size, _ in held)
    room = min(MOST_BYTES, _SHARE_OF_FREE_SPACE * space) - needed
    if room < 0:
        raise OSError(f"{folder} has too little room for {needed:,} bytes")
    for _, size, path in sorted(held, reverse=True):
        if path.name != name + _SNAPSHOT and (room := room - size) < 0:
            _remove(path)


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_suffix(_SEAL).unlink(missing_ok=True)
