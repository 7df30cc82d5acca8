"""The versions of matches that a log holds, as frames."""

from collections.abc import Iterable, Sequence
from itertools import compress

import msgspec
import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.codec.batch import read_batch
from stream.columns.arrays import concatenate_records
from stream.columns.entries import EMPTY, RESULT
from stream.columns.interner import ABSENT
from stream.columns.strings import StringColumn
from stream.files.records import SIDES, content_of
from stream.ledger.store import MatchStore
from stream.log.contract import Log

MATCH = ("pool", "match_id")
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_MARK = "published_as"


class _Marked(msgspec.Struct, frozen=True, gc=False):
    published_as: str = ""
    revision: int = 0

    def is_from(self, source: str) -> bool:
        return self.published_as == f"{source}@{self.revision}"


_decode_mark = msgspec.json.Decoder(_Marked).decode


def mark(source: str) -> pl.Expr:
    """The field that tells an event made from a source's row from a repair.

    It names the revision, so that a copy of the event with a raised revision is a repair too.
    """
    return pl.concat_str(pl.lit(f"{source}@"), "revision").alias(_MARK)


def _published_by(records: Sequence[bytes], sources: Iterable[str]) -> dict[str, Sequence[bytes]]:
    try:
        events = list(map(_decode_mark, records))
    except _UNREADABLE:
        events = list(map(_mark_if_any, records))
    different = set(events)
    own = {source: {mark for mark in different if mark.is_from(source)} for source in sources}
    return {
        source: records
        if marks == different
        else [*compress(records, map(marks.__contains__, events))]
        for source, marks in own.items()
        if marks
    }


def _mark_if_any(record: bytes) -> _Marked:
    try:
        return _decode_mark(record)
    except _UNREADABLE:
        return _Marked()


def last_published(log: Log, pools: Sequence[str], source: str) -> pl.DataFrame:
    """Each match's latest event from a source. Where it has none, that of the unnamed source.

    So a file that was first published with no name can be given one.
    """
    parts = {name: [_versions_in([])] for name in ("", source)}
    for records in log.records_of(pools):
        for name, own in _published_by(records, parts).items():
            parts[name].append(_versions_in(own))
    versions = pl.concat(pl.concat(parts[n]).with_columns(own=n == source) for n in parts)
    versions = versions.filter(pl.col("pool").is_in(pools))
    if versions["match_id"].n_unique() == len(versions):
        return versions
    # An old event may come again, as when a backup is published into the log that it came from.
    firsts = versions.unique([*MATCH, "own", "kind", "revision"], keep="first", maintain_order=True)
    return firsts.unique(MATCH, keep="last", maintain_order=True)


def _versions_in(records: Sequence[bytes]) -> pl.DataFrame:
    batch = read_batch(records)
    texts = pl.Series([batch.texts.data.tobytes()]).cast(pl.String).str.split("\n")[0]
    names = {name: texts.gather(batch.entries[name]) for name in MATCH}
    return _versions(batch.matches, batch.entries, texts, texts).with_columns(**names)


def _versions(matches: Array, entries: Array, teams: pl.Series, labels: pl.Series) -> pl.DataFrame:
    """With teams as the events named them, before any alias."""
    named = concatenate_records([matches])
    for side in SIDES:
        named[side] = entries[side]
    counters = {
        name: np.ascontiguousarray(entries[name]) for name in ("kind", "revision", "sequence")
    }
    return content_of(named, teams, labels).with_columns(**counters)


def effective(store: MatchStore, wanted: pl.DataFrame, *, fixtures: bool) -> pl.DataFrame:
    """For each wanted match, its result or void, or else its fixture. Nulls if there is none."""
    pools = wanted["pool"].replace_strict(store.pool_numbers, default=-1, return_dtype=pl.Int32)
    rows = np.full(len(wanted), ABSENT)
    if len(known := np.flatnonzero(pools.to_numpy() >= 0)):
        ids = StringColumn.split(
            f"{wanted['match_id'].gather(known).str.join(chr(10)).item()}\n".encode()
        )
        rows[known] = store.ids.find(ids, 2 * pools.to_numpy()[known] + fixtures)
    found = np.flatnonzero(rows != ABSENT)
    found = found[store.entries["kind"][rows[found]] != EMPTY]
    teams, labels = (pl.Series([*names, ""]) for names in (store.teams, store.labels))
    held = _versions(
        store.matches.take(rows[found]), store.entries.take(rows[found]), teams, labels
    )
    if not len(found):
        return held.clear(len(wanted))
    places = pl.repeat(None, len(wanted), dtype=pl.Int64, eager=True)
    return held.select(pl.all().gather(places.scatter(found, np.arange(len(found)))))


def pool_end(store: MatchStore, pool: str) -> tuple[int | None, int]:
    """The time of a pool's last result, and the highest sequence in it."""
    entries = store.entries[: store.ids.count]
    own = (entries["pool"] == store.pool_numbers.get(pool, -1)) & (entries["kind"] != EMPTY)
    times = store.matches["played_at"][: len(own)][own & (entries["kind"] == RESULT)]
    return int(times.max()) if len(times) else None, int(entries["sequence"][own].max(initial=0))
