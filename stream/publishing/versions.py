"""What a log holds of each report, as frames."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.codec.details import Details
from stream.columns.arrays import distinct
from stream.columns.entries import FIXTURE, RESULT, VOID
from stream.columns.strings import StringColumn
from stream.files.records import SIDES, content_of
from stream.ledger.store import MatchStore

REPORT = ("pool", "match_id", "source")
"""What identifies a report."""


class Held:
    """The reports in some pools, for one publisher. The unnamed publisher is ""."""

    def __init__(self, store: MatchStore, pools: Sequence[str], publisher: str) -> None:
        self._store = store
        numbers = [store.pool_numbers[pool] for pool in pools if pool in store.pool_numbers]
        self._rows = store.rows_in(np.array(numbers, "i4"))
        self._own, self._unnamed = store.label_numbers(
            StringColumn.of_strings([f"{publisher}@", "@"])
        )
        publishers = store.entries["publisher"][self._rows]
        self._published = self._rows[(publishers == self._own) | (publishers == self._unnamed)]

    def published_once(self) -> Array:
        """The publisher's rows that are its only event under their ids, and have no details."""
        entries, rows = self._store.entries, self._published
        ids, kinds = entries["match_id"][rows], entries["kind"][rows]
        is_plain = (entries["publisher"][rows] == self._own) & (entries["details"][rows] == 0)
        is_plain &= (np.bincount(ids)[ids] == 1) & ((kinds == RESULT) | (kinds == FIXTURE))
        return np.asarray(rows[is_plain])

    def last_published(self, but: Array | None = None) -> pl.DataFrame:
        """Each report's latest event from the publisher, or else from the unnamed one.

        So a file that was first published with no name can be given one.
        """
        entries, sources, rows = self._store.entries, self._store.matches["source"], self._published
        rows = rows if but is None else rows[np.isin(rows, but, invert=True, kind="table")]
        frame = self._versions(rows).with_columns(own=entries["publisher"][rows] == self._own)
        if ((entries["kind"][rows] == VOID) & (sources[rows] == 0)).any():
            # Such a void names no source, and stands for the report that came before it.
            source = pl.when((pl.col("kind") != VOID) | (pl.col("source") != "")).then("source")
            frame = frame.with_columns(source.forward_fill().over("pool", "match_id").fill_null(""))
        if frame["match_id"].n_unique() == len(frame):
            return frame
        return frame.sort("own", maintain_order=True).unique(
            REPORT, keep="last", maintain_order=True
        )

    def beside(self, wanted: pl.DataFrame) -> pl.DataFrame:
        """Adds what each report's source now says, as `held_` columns; and the revisions to beat.

        `top` is the highest of the source's own, and `repair` that of any repair under the id.
        """
        store, count = self._store, len(wanted)
        ids, keys = self._keys(wanted)
        rows = store.rows_under(distinct(ids[ids >= 0], store.ids.count))
        entries, sources = store.entries.take(rows), store.matches["source"][rows]
        own, revisions = ~entries["by_hand"], entries["revision"]
        of_rows = entries["match_id"].astype("i8") << 32 | sources
        is_held = own & entries["current"] & (entries["kind"] != FIXTURE)
        held = _greatest(keys, of_rows[is_held], rows[is_held])
        is_repair = ~own | ((sources == 0) & (revisions > 0))

        found = np.flatnonzero(held >= 0)
        versions = self._versions(held[found]).drop(REPORT)
        places = pl.repeat(None, count, dtype=pl.Int64, eager=True)
        versions = (
            versions.select(pl.all().gather(places.scatter(found, np.arange(len(found)))))
            if len(found)
            else versions.clear(count)
        )
        return wanted.hstack(versions.select(pl.all().name.prefix("held_"))).with_columns(
            top=_greatest(keys, of_rows[own], revisions[own]),
            repair=_greatest(ids, entries["match_id"][is_repair], revisions[is_repair]),
        )

    def end_of(self, pool: str) -> tuple[int | None, int]:
        """The time of a pool's last result, and the highest sequence in it."""
        store = self._store
        if (number := store.pool_numbers.get(pool)) is None:
            return None, 0
        last, own = store.pools["last"][number], store.entries["pool"][self._rows] == number
        highest = int(store.entries["sequence"][self._rows[own]].max(initial=0))
        return int(store.matches["played_at"][last]) if last >= 0 else None, highest

    def _keys(self, wanted: pl.DataFrame) -> tuple[Array, Array]:
        """Each report's id number, and that with its source's. Negative where the log lacks one."""
        store = self._store
        if not len(self._rows) or wanted.is_empty():
            return np.full(len(wanted), -1), np.full(len(wanted), -1)
        pools = wanted["pool"].replace_strict(store.pool_numbers, default=-1, return_dtype=pl.Int32)
        ids = store.ids.find(column_of(wanted["match_id"]), pools.to_numpy()).astype("i8")
        return ids, ids << 32 | store.label_numbers(column_of(wanted["source"]))

    def _versions(self, rows: Array) -> pl.DataFrame:
        """With teams as the events named them, before any alias."""
        store = self._store
        matches, entries = store.matches.take(rows), store.entries.take(rows)
        for side in SIDES:
            matches[side] = entries[side]
        kinds = np.where(np.isin(entries["kind"], [RESULT, FIXTURE]), entries["kind"], VOID)
        used = np.unique(np.append(0, entries["details"][entries["details"] > 0]))
        details = (
            [Details(), *store.details_of(used[1:])],
            np.searchsorted(used, entries["details"]),
        )
        return content_of(matches, [*store.teams, ""], store.labels, details).with_columns(
            pool=pl.Series(store.pool_list, dtype=pl.String).gather(entries["pool"]),
            match_id=_series(store.ids.texts.take(entries["match_id"])),
            kind=kinds,
            **{name: np.ascontiguousarray(entries[name]) for name in ("revision", "sequence")},
        )


def _greatest(wanted: Array, keys: Array, values: Array) -> Array:
    """For each wanted key, the greatest of its values, or −1."""
    distinct, codes = np.unique(np.append(keys, np.iinfo("i8").max), return_inverse=True)
    greatest = np.full(len(distinct), -1)
    np.maximum.at(greatest, codes[:-1], values)
    places = np.searchsorted(distinct, wanted)
    return np.where(distinct[places] == wanted, greatest[places], -1)


def column_of(texts: pl.Series) -> StringColumn:
    return StringColumn.split(f"{texts.str.join(chr(10)).item()}\n".encode())


def _series(texts: StringColumn) -> pl.Series:
    lines: pl.Series = pl.Series([texts.data.tobytes()]).cast(pl.String).str.split("\n")[0]
    return lines.head(texts.size)
