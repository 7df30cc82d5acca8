"""A log as a file: its events for a backup, or its matches as a table."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from stream.codec.batch import Batch, read_batch
from stream.columns.matches import MATCH
from stream.errors import RatingsError, UnknownNameError
from stream.files.event_files import records_in, usable
from stream.files.formats.json import one_line
from stream.files.options import checked_name, warn_user
from stream.files.records import content_of, event_columns
from stream.files.writing import check_suffix, replacing, write_frame
from stream.ledger.ledger import Ledger
from stream.ledger.rehearsal import Rehearsal
from stream.library.sources import load
from stream.library.writers import Target, opened
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.log.contract import Log
from stream.workers.routing import Router


def export(
    out: str | os.PathLike[str] | IO[bytes],
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    prefix: str = DEFAULT_PREFIX,
    warn: Callable[[str], None] = warn_user,
) -> int:
    """Write the log's events as JSON Lines, which `publish` reads back. Returns how many.

    A path that ends in .csv or .parquet gets the matches that now count instead.
    """
    pool = None if pool is None else checked_name("pool", pool)
    if isinstance(out, str | os.PathLike) and check_suffix(out) != ".jsonl":
        frame = matches_in(log, pool=pool, prefix=prefix)
        write_frame(frame, out)
        return len(frame)
    with opened(log, prefix, create=False) as open_:
        if not isinstance(out, str | os.PathLike):
            return _write_events(open_, pool, out, warn)
        with replacing(Path(out)) as file:
            return _write_events(open_, pool, file, warn)


def _write_events(log: Log, pool: str | None, file: IO[bytes], warn: Callable[[str], None]) -> int:
    ledger, written, left_out = Rehearsal(Ledger()), 0, 0
    for batch in _batches(log):
        rejected = list(ledger.absorb(batch))
        accepted = np.isin(np.arange(len(batch.records)), rejected, invert=True)
        records, _ = records_in(usable(batch.only(accepted), pool))
        file.writelines(one_line(record) + b"\n" for record in records)
        written, left_out = written + len(records), left_out + len(rejected)
    if pool and pool not in ledger.store.pool_numbers:
        raise UnknownNameError("pool", pool, ledger.store.pool_list)
    if left_out:
        warn(f"Left out the records that the log rejected: {left_out:,}.")
    return written


def _batches(log: Log) -> Iterator[Batch]:
    """Each record once. A stray that no worker has forwarded yet comes last, as its copy will."""
    router, forwarded, waiting = Router(log.partitions, log.home_of), log.checkpoints(), []
    for inputs in log.inputs({}):
        batch, strays = router.split(read_batch(inputs.records, inputs.offsets, inputs.partition))
        first_waiting = forwarded.get(inputs.partition, 0)
        places = (stray.position for stray in strays)
        waiting += [inputs.records[at] for at in places if inputs.offsets[at] >= first_waiting]
        yield batch
    yield read_batch(waiting)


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
        frame = content_of(matches, history.teams, history.labels)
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
