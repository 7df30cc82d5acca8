"""The events that bring a log up to date with a source's rows."""

from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from stream.columns.entries import FIXTURE, RESULT, VOID
from stream.columns.matches import UNPLAYED
from stream.files.checks import MOST_LISTED
from stream.files.merge import Listing, describe
from stream.files.records import CONTENT, ENDING, SIDES, encode, frame_of
from stream.ledger.ledger import Ledger
from stream.publishing.alignment import with_lasting_ids
from stream.publishing.placing import placed
from stream.publishing.verdicts import CONFLICTS, verdicts_of
from stream.publishing.versions import MATCH, effective, mark

_SENT = ("new", "fixtures", "corrected", "reordered", "unplayed")


@dataclass
class Changes:
    records: list[bytes] = field(default_factory=list)
    pools: list[str] = field(default_factory=list)
    """The pool of each record."""
    counts: Counter[str] = field(default_factory=Counter)
    conflicts: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)

    def add_matches(self, frame: pl.DataFrame, *extra: pl.Expr) -> None:
        self.records += encode(frame, *extra)
        self._add_pools(frame["pool"])

    def add_voids(self, frame: pl.DataFrame, *extra: pl.Expr) -> None:
        voids = frame.select(pl.lit("void").alias("type"), *MATCH, "revision", *extra)
        self.records += voids.write_ndjson().encode().split(b"\n")[:-1]
        self._add_pools(frame["pool"])

    def _add_pools(self, pools: pl.Series) -> None:
        for count, pool in pools.rle().struct.unnest().iter_rows() if len(pools) else ():
            self.pools += [pool] * count


def changes_for(
    listing: Listing, last: pl.DataFrame, ledger: Ledger, source: str, *, replace: bool
) -> Changes:
    """`last` is what the source last published. The unnamed source is ""."""
    changes, own = Changes(), mark(source)
    rows = with_lasting_ids(frame_of(listing), last)
    _withdraw(changes, last.join(rows, MATCH, "anti", maintain_order="left"), ledger, own, replace)

    before = rows.select(MATCH).join(last, MATCH, "left", maintain_order="left")
    live = before.select(pl.when(pl.col("kind") != VOID).then(pl.all()).name.keep())
    rows = _beside(placed(rows, live, ledger.store), ledger, last=before.drop(MATCH))
    rows = verdicts_of(rows.with_row_index("at"), ledger, named=bool(source), replace=replace)
    verdict = pl.col("verdict")

    # A duplicate changes no rating, but shows that this source lists the match.
    claimed = rows.filter(verdict == "unchanged", ~pl.col("last_own"), pl.col("last_kind") != VOID)
    as_before = (pl.col(f"last_{n}").alias(n) for n in (*CONTENT, "source", "sequence", "revision"))
    changes.add_matches(claimed.with_columns(as_before), own)

    next_revision = pl.col("top") + 1
    changes.add_voids(rows.filter(verdict == "unplayed").with_columns(revision=next_revision), own)
    revision = (
        pl.when("has_revision")
        .then("revision")
        .when(pl.col("outcome") == UNPLAYED)
        .then(next_revision + (verdict == "unplayed"))
        .otherwise(pl.col("held_revision").fill_null(-1) + 1)
    )
    sent = rows.filter(verdict.is_in(_SENT)).with_columns(revision=revision)
    changes.add_matches(sent, own)
    _repeat_repairs(changes, sent.filter("repaired", ~pl.col("has_revision")))

    _summarise(changes, rows, listing)
    return changes


def _summarise(changes: Changes, rows: pl.DataFrame, listing: Listing) -> None:
    verdict = pl.col("verdict")
    repair_stands = pl.col("repaired") & ~_edited(*ENDING)
    stays_void = repair_stands & (pl.col("held_kind") == VOID) & verdict.is_in(["new", "fixtures"])
    counted_as = pl.when(stays_void).then(pl.lit("unchanged")).otherwise(verdict).alias("verdict")
    for name, count in rows.select(counted_as).to_series().value_counts().iter_rows():
        name = "conflicts" if name in CONFLICTS else {"unplayed": "voided"}.get(name, name)
        changes.counts[name] += count
    for row in rows.filter(verdict.is_in(list(CONFLICTS))).head(MOST_LISTED).iter_rows(named=True):
        held = describe(row, "held_") if row["held_kind"] == RESULT else "a fixture"
        reason = CONFLICTS[row["verdict"]].format(row=describe(row), held=held)
        changes.conflicts.append(f'{listing.place(row["at"])}: match "{row["match_id"]}" {reason}')
    for row in rows.filter(verdict == "corrected").head(MOST_LISTED).iter_rows(named=True):
        edits = [name for name in CONTENT if row[name] != row[f"last_{name}"]]
        is_new_result = {*edits} & {*ENDING, *SIDES}
        what = f"{describe(row, 'held_')} → {describe(row)}" if is_new_result else ", ".join(edits)
        changes.corrections.append(f"{row['match_id']}: {what or 'revision'}")


def _edited(*names: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(name) != pl.col(f"last_{name}") for name in names)


def _beside(rows: pl.DataFrame, ledger: Ledger, **others: pl.DataFrame) -> pl.DataFrame:
    """Adds the ledger's `held_` result or void and its `fixture_`, and their `top` revision."""
    others["held"] = effective(ledger.store, rows, fixtures=False)
    others["fixture"] = effective(ledger.store, rows, fixtures=True)
    for prefix, frame in others.items():
        rows = rows.hstack(frame.select(pl.all().name.prefix(f"{prefix}_")))
    return rows.with_columns(top=pl.max_horizontal("held_revision", "fixture_revision", -1))


def _withdraw(
    changes: Changes, unlisted: pl.DataFrame, ledger: Ledger, own: pl.Expr, replace: bool
) -> None:
    """Void, or only count, what the source no longer lists."""
    unlisted = _beside(unlisted.filter("own", pl.col("kind") != VOID), ledger)
    held = pl.col("held_kind")
    is_open = held.is_null() | (
        (held == VOID) & (pl.col("fixture_revision") > pl.col("held_revision"))
    )
    counts = pl.when(pl.col("kind") == FIXTURE).then(is_open).otherwise(held == RESULT)
    unlisted = unlisted.filter(counts)
    changes.counts["voided" if replace else "unlisted"] += len(unlisted)
    if replace:
        changes.add_voids(unlisted.with_columns(revision=pl.col("top") + 1), own)


def _repeat_repairs(changes: Changes, sent: pl.DataFrame) -> None:
    """An edit wins only in the fields that it changed. In the rest, a repair still stands."""
    if sent.is_empty():
        return

    def repair(name: str) -> pl.Expr:
        return pl.coalesce(
            pl.when(pl.col("held_kind") == RESULT).then(f"held_{name}"), f"fixture_{name}"
        )

    sent = sent.with_columns(pl.col("revision") + 1)
    changes.add_voids(sent.filter(pl.col("held_kind") == VOID, ~_edited(*ENDING)))
    merged = {
        name: pl.when(_edited(*ENDING) if name in ENDING else _edited(name))
        .then(name)
        .otherwise(repair(name))
        for name in CONTENT
    }
    differs = pl.any_horizontal(value != pl.col(name) for name, value in merged.items())
    usable = (merged["home"] != merged["away"]) & pl.col("held_kind").ne_missing(VOID)
    changes.add_matches(sent.filter(usable, differs).with_columns(**merged))
