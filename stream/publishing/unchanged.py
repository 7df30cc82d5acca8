"""Setting aside the rows that are as they were published, before any is compared as text."""

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.arrays import concatenate_records
from stream.columns.interner import ABSENT
from stream.columns.matches import LABELS
from stream.columns.strings import StringColumn
from stream.files.listing import Listing
from stream.files.records import SIDES
from stream.ledger.store import MatchStore
from stream.publishing.versions import Held, column_of


def unchanged_in(listing: Listing, held: Held, store: MatchStore) -> tuple[Array, Array] | None:
    """A mask of those that are so, with all that share their time; and their rows in the log.

    None if the listing is of a kind that needs the full comparison.
    """
    entries, rows = listing.entries, held.published_once()
    has_ids = entries["key"].null_count() == len(entries)
    if (
        not (len(rows) and len(entries))
        or not entries["dated"].all()
        or entries["has_revision"].any()
        or (entries["key"].has_nulls() and not has_ids)
        or listing.matches["lineup"].any()
        or any(listing.annotations(published=True))
    ):
        return None
    runs = entries["pool"].rle().struct.unnest()
    numbers = [store.pool_numbers.get(pool, ABSENT) for pool in runs["value"]]
    pools = np.array(numbers, "i4").repeat(runs["len"].to_numpy())
    ids = store.ids.find(column_of(entries["match_id"]), pools) if has_ids else 0
    new = _hashes(_in_the_logs_numbers(listing, pools, store), entries["sequence"].to_numpy(), ids)

    matches = store.matches.take(rows)
    for side in SIDES:
        matches[side] = store.entries[side][rows]
    ids = store.entries["match_id"][rows] if has_ids else 0
    old = _hashes(matches, store.entries["sequence"][rows], ids)

    times = listing.times, np.ascontiguousarray(matches["played_at"])
    strays = (~one.is_in(other.implode()).to_numpy() for one, other in ((new, old), (old, new)))
    changed = pl.concat(pl.Series(of[mask]) for of, mask in zip(times, strays, strict=True))
    listed, logged = (~pl.Series(of).is_in(changed.implode()).to_numpy() for of in times)
    return (listed, rows[logged]) if 0 < listed.sum() == logged.sum() else None


def _in_the_logs_numbers(listing: Listing, pools: Array, store: MatchStore) -> Array:
    matches = concatenate_records([listing.matches])
    labels = store.label_numbers(StringColumn.of_strings(listing.labels))
    for label in LABELS:
        matches[label] = labels[matches[label]]
    names = StringColumn.of_strings(listing.teams)
    for side in SIDES:
        if (pools == pools[:1]).all():
            matches[side] = store.team_names.find(names, int(pools[:1].sum()))[matches[side]]
        else:
            matches[side] = store.team_names.find(names.take(matches[side]), pools)
    return matches


def _hashes(matches: Array, sequences: Array, ids: Array | int) -> pl.Series:
    """A team's number is its pool's alone, so the pool need not be among these."""
    words = pl.DataFrame(matches.view("u8").reshape(len(matches), matches.itemsize // 8))
    return words.with_columns(sequence=sequences, id=ids).hash_rows()
