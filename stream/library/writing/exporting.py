"""A log as a file: its events for a backup, or its matches as a table."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec
import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.codec.batch import Batch, read_batch
from stream.columns.matches import MATCH
from stream.errors import RatingsError, UnknownNameError, option
from stream.events import times
from stream.events.inputs import InputEvent, clean_name
from stream.events.limits import MAX_RECORD_BYTES
from stream.files.details import details_of
from stream.files.options import checked_name, warn_user
from stream.files.records import content_of, event_columns
from stream.files.writing import check_suffix, replacing, write_frame
from stream.ledger.reports.register import Register
from stream.library.sources import load
from stream.library.writing.writers import Target, opened
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.log.contract import Log
from stream.publishing.forgetting import Forgetting
from stream.workers.folding import batch_of
from stream.workers.routing import Router

_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


class _Timed(msgspec.Struct):
    recorded_at: Any = msgspec.UNSET


_decode_time = msgspec.json.Decoder(_Timed).decode


def export(
    out: str | os.PathLike[str] | IO[bytes],
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    forget: str | Sequence[str] = (),
    prefix: str = DEFAULT_PREFIX,
    warn: Callable[[str], None] = warn_user,
) -> int:
    """Write the log's events as JSON Lines, which `publish` reads back. Returns how many.

    A path that ends in .csv or .parquet gets the matches that now count instead. The names to
    `forget` are replaced, with their aliases and every id made from them, and no rating changes.
    """
    names = [forget] if isinstance(forget, str) else list(forget)
    pool = None if pool is None else checked_name("pool", pool)
    if isinstance(out, str | os.PathLike) and check_suffix(out) != ".jsonl":
        if names:
            raise RatingsError(f"{option('forget')} writes a backup, so name a .jsonl file.")
        frame = matches_in(log, pool=pool, prefix=prefix)
        write_frame(frame, out)
        return len(frame)
    with opened(log, prefix, create=False) as open_:
        write = partial(_write_without, names) if names else _write_events
        if not isinstance(out, str | os.PathLike):
            return write(open_, pool, out, warn)
        with replacing(Path(out)) as file:
            return write(open_, pool, file, warn)


def _write_without(
    names: list[str], log: Log, pool: str | None, file: IO[bytes], warn: Callable[[str], None]
) -> int:
    with TemporaryFile() as whole:
        count = _write_events(log, pool, whole, warn)

        def lines() -> IO[bytes]:
            whole.seek(0)
            return whole

        forgetting = Forgetting(names, lines)
        file.writelines(forgetting.lines())
    if aliases := sorted(forgetting.stand_ins.keys() - set(map(clean_name, names))):
        warn(f"These count as the same person, and were replaced too: {', '.join(aliases)}.")
    if forgetting.left:
        warn(f"The name is still in the pool, competition or season of {forgetting.left:,} events.")
    return count


def _write_events(log: Log, pool: str | None, file: IO[bytes], warn: Callable[[str], None]) -> int:
    log.check_inputs()  # For most other faults, a backup is the remedy.
    ledger: Register | None = Register()
    pools, written, left_out = set[str](), 0, 0
    for batch, recorded_at in _batches(log):
        try:
            rejected = ledger.record(batch).rejections if ledger else batch.refused
        except Exception as error:  # A backup is needed most when the ledger has a fault.
            warn(f"After a fault ({error!r:.200}), records that the log rejected are kept too.")
            ledger, rejected = None, batch.refused
        names = batch.pools()
        pools.update(filter(None, names))
        kept = [
            at
            for at, name in enumerate(names)
            if name and at not in rejected and pool in (None, name)
        ]
        records, stamps = list(batch.records), recorded_at.tolist()
        file.writelines(_line(records[at], stamps[at]) for at in kept)
        written += len(kept)
        left_out += len(rejected)
    if pool and pool not in pools:
        raise UnknownNameError("pool", pool, pools)
    if left_out:
        warn(f"Left out the records that the log rejected: {left_out:,}.")
    return written


def _batches(log: Log) -> Iterator[tuple[Batch, Array]]:
    """Each record once. A stray that no worker has forwarded yet comes last, as its copy will."""
    router, forwarded = Router(log.partitions, log.homes_as_rated()), log.checkpoints()
    waiting, waiting_since = [], []
    for inputs in log.inputs({}):
        batch, strays = router.split(batch_of(inputs))
        recorded_at = inputs.recorded_at
        if recorded_at is None:
            recorded_at = np.full(len(inputs.offsets), times.EARLIEST)
        for at in (stray.position for stray in strays):
            if inputs.offsets[at] >= forwarded.get(inputs.partition, 0):
                waiting.append(inputs.records[at])
                waiting_since.append(recorded_at[at])
        yield batch, recorded_at
    yield read_batch(waiting), np.array(waiting_since, "i8")


def _line(record: bytes, recorded_at: int) -> bytes:
    """A usable record in UTF-8, with the time when the log took it unless it names its own."""
    # JSON can only break a line between its tokens.
    line = record.replace(b"\r", b"").replace(b"\n", b" ").strip()
    if not line.isascii():
        line = _as_utf8(line)
    has_time = b'"recorded_at"' in line and _decode_time(line).recorded_at is not msgspec.UNSET
    ending = b"}" if has_time else _ending(recorded_at)
    if len(line) - 1 + len(ending) > MAX_RECORD_BYTES:  # Its ignored fields make room.
        line = msgspec.json.encode(msgspec.json.decode(line, type=InputEvent))
    return line[:-1] + ending + b"\n"


def _as_utf8(record: bytes) -> bytes:
    """A stored record may have other bytes in an ignored field. They are taken for Latin-1."""
    try:
        record.decode()
    except UnicodeDecodeError:
        return record.decode(errors="surrogateescape").translate(_LATIN_1).encode()
    return record


@lru_cache(maxsize=1)
def _ending(recorded_at: int) -> bytes:
    """A record with no time gets the earliest, or a restore would date it from the restore."""
    text = np.datetime_as_string(np.datetime64(recorded_at, "us"), timezone="UTC")
    return b',"recorded_at":"%s"}' % str(text).encode()


def matches_in(
    log: Target, *, pool: str | None = None, prefix: str = DEFAULT_PREFIX
) -> pl.DataFrame:
    """The results and fixtures that now count, in match order, with aliases applied."""
    with opened(log, prefix, create=False) as open_:
        histories = load(open_, pool=pool)
    if not histories:
        raise RatingsError("There are no results yet.")
    frames = []
    for history in histories:
        matches = np.concatenate([history.matches, history.fixtures], dtype=MATCH)
        ids = [*history.match_ids(np.arange(len(history.matches))), *history.fixture_ids]
        details = details_of(matches, history.teams, history.lineups, {}, {})
        frame = content_of(matches, history.teams, history.labels, details)
        frames.append(
            frame.with_columns(
                pool=pl.lit(history.pool),
                match_id=pl.Series(ids, dtype=pl.String),
                sequence=0,
                revision=0,
            )
        )
    columns = event_columns(pl.concat(frames))
    always = ("pool", "match_id", "played_at", "home", "away", "home_score", "away_score")
    return columns.select(c.name for c in columns if c.name in always or c.count())
