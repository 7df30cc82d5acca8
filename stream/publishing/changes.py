"""The events that bring a log up to date with a source's rows."""

from itertools import compress

import numpy as np
import polars as pl

from stream.codec.batch import read_batch
from stream.columns.entries import FIXTURE, RESULT, VOID
from stream.columns.interner import ABSENT
from stream.columns.matches import UNPLAYED
from stream.events.times import format_time
from stream.files.checks import MOST_LISTED, report_bad_rows
from stream.files.event_files import policy_events
from stream.files.listing import Listing, describe
from stream.files.options import ReadOptions
from stream.files.records import CONTENT, ENDING, SIDES, frame_of, mark
from stream.ledger.dry_run import DryRun
from stream.ledger.queries.far_dates import are_far_ahead, far_ahead
from stream.ledger.reports.admission import OUTDATED, REPEATED
from stream.ledger.reports.register import Register
from stream.publishing.aliases import aliases_shown_by
from stream.publishing.alignment import with_lasting_ids
from stream.publishing.mends import with_mended_ids
from stream.publishing.outgoing import Changes
from stream.publishing.placing import placed
from stream.publishing.renaming import with_lasting_sources
from stream.publishing.rivals import rivals_in
from stream.publishing.unchanged import unchanged_in
from stream.publishing.verdicts import CONFLICTS, conflict_reason, verdicts_of
from stream.publishing.versions import REPORT, Held

_SENT = ("new", "fixtures", "corrected", "reordered", "unplayed")


def changes_for(
    listing: Listing,
    pools: list[str],
    ledger: Register,
    reading: ReadOptions,
    *,
    replace: bool,
    now: int | None,
) -> Changes:
    """With the time `now`, a result that is dated far ahead is a bad row."""
    source = reading.source or ""
    changes, own, held = Changes(), mark(source), Held(ledger.store, pools, source)
    changes.put_first(policy_events(ledger, pools, reading))
    count = len(listing.matches)
    listing, rows, last = _to_compare(listing, held, ledger)
    changes.counts["unchanged"] += count - len(rows)
    # An edit takes the revision of a repair that it follows: the ledger then merges the two.
    next_revision = pl.max_horizontal(pl.col("top") + 1, "repair")

    unlisted = _gone_from(rows, last)
    if not source:  # Another file's rows have not gone from this one.
        unlisted = unlisted.filter(pl.col("source").is_in(rows["source"].unique().implode()))
    unlisted = _still_counting(held.beside(unlisted))
    for row in unlisted.head(MOST_LISTED).iter_rows(named=True):
        changes.vanished.append(f"{row['match_id']}: {describe(row)}")
    changes.counts["voided" if replace else "unlisted"] += len(unlisted)
    if replace:
        changes.add_voids(unlisted.with_columns(revision=next_revision), own)
        changes.replaced.append(_as_held(unlisted))

    before = rows.select(REPORT).join(last, REPORT, "left", maintain_order="left").drop(REPORT)
    live = before.select(pl.when(pl.col("kind") != VOID).then(pl.all()).name.keep())
    rows = held.beside(placed(rows, live, held)).hstack(
        before.select(pl.all().name.prefix("last_"))
    )
    rows = verdicts_of(rows.with_row_index("at"), named=bool(source), replace=replace)
    rows = rows if now is None else _without_far_dates(rows, listing, ledger, reading, now)
    verdict = pl.col("verdict")

    # A duplicate changes no rating, but shows that this source lists the match.
    claimed = rows.filter(verdict == "unchanged", ~pl.col("last_own"), pl.col("last_kind") != VOID)
    as_before = (pl.col(f"last_{n}").alias(n) for n in (*CONTENT, "timed", "sequence", "revision"))
    changes.add_matches(claimed.with_columns(as_before), own)

    changes.add_voids(rows.filter(verdict == "unplayed").with_columns(revision=next_revision), own)
    revision = (
        pl.when("has_revision")
        .then("revision")
        .when(pl.col("top") < 0)
        .then(0)
        .when(pl.col("outcome") == UNPLAYED)
        .then(next_revision + (verdict == "unplayed"))
        .otherwise(pl.max_horizontal(pl.col("held_revision").fill_null(-1) + 1, "repair"))
    )
    sent = rows.filter(verdict.is_in(_SENT)).with_columns(revision=revision)
    changes.add_matches(sent, own)
    reasons: dict[int, str] = {}
    if _may_meet_others(sent, ledger):
        rows, reasons = _after_dry_run(changes, rows, sent, ledger)
    changes.replaced.append(_as_held(rows.filter(verdict == "corrected")))
    _summarise(changes, rows, reasons, listing)
    return changes


def _as_held(rows: pl.DataFrame) -> pl.DataFrame:
    results = rows.filter(held_kind=RESULT)
    return results.select("pool", *(pl.col(f"held_{n}").alias(n) for n in (*SIDES, "sides")))


def _to_compare(
    listing: Listing, held: Held, ledger: Register
) -> tuple[Listing, pl.DataFrame, pl.DataFrame]:
    """The rows that may have changed, as a listing and with their lasting ids; and as they were."""

    def identified(some: Listing, last: pl.DataFrame) -> pl.DataFrame:
        return with_lasting_ids(with_lasting_sources(frame_of(some), last), last)

    if unchanged := unchanged_in(listing, held, ledger.store):
        rest, last = listing.take(np.flatnonzero(~unchanged[0])), held.last_published(unchanged[1])
        rows = identified(rest, last)
        # It takes the whole file to tell what has become of a row that is gone.
        if last.filter(pl.col("kind") != VOID).join(rows, REPORT, "anti").is_empty():
            return rest, rows, last
    last = held.last_published()
    return listing, with_mended_ids(identified(listing, last), last), last


def _gone_from(rows: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """The publisher's, and those of a file with no publisher's name that it has taken over."""
    last = last.filter(pl.col("kind") != VOID).join(
        rows.select(*REPORT, listed=True), REPORT, "left", maintain_order="left"
    )
    is_taken_over = (2 * pl.col("listed").count() > pl.len()).over("pool", "source")
    return last.filter(pl.col("listed").is_null(), pl.col("own") | is_taken_over).drop("listed")


def _still_counting(unlisted: pl.DataFrame) -> pl.DataFrame:
    """Without a fixture that has been played, or what its source has voided."""
    is_open = pl.col("held_kind").is_null() | (pl.col("held_revision") < pl.col("revision"))
    kinds = pl.col("kind"), pl.col("held_kind")
    return unlisted.filter(
        pl.when(kinds[0] == FIXTURE)
        .then(is_open & kinds[1].ne_missing(RESULT))
        .otherwise(kinds[1] == RESULT)
    )


def _without_far_dates(
    rows: pl.DataFrame, listing: Listing, ledger: Register, reading: ReadOptions, now: int
) -> pl.DataFrame:
    is_moved = pl.col("played_at").ne_missing(pl.col("last_played_at")) | (
        pl.col("verdict") == "new"
    )
    ahead = rows.filter(pl.col("played_at") > now, "dated").filter(
        pl.col("verdict").is_in(["new", "corrected"]), is_moved
    )
    pools = np.array([ledger.store.pool_numbers.get(pool, ABSENT) for pool in ahead["pool"]], "i4")
    far = ahead.filter(are_far_ahead(ledger.store, pools, ahead["played_at"].to_numpy(), now))
    if far.is_empty():
        return rows
    listed = far.select("at", "played_at").head(MOST_LISTED).iter_rows()
    report_bad_rows([f"{listing.place(at)}: {far_ahead(t)}" for at, t in listed], len(far), reading)
    return rows.with_columns(rows["verdict"].clone().scatter(far["at"], "skipped"))


def _may_meet_others(sent: pl.DataFrame, ledger: Register) -> bool:
    """Otherwise each row is one match, and the ledger will take it."""
    if sent["has_revision"].any() or (sent["repair"] >= 0).any():
        return True
    store, pairs = ledger.store, sent.select("pool", "source").unique()
    for pool, source in pairs.iter_rows():
        if (number := store.pool_numbers.get(pool)) is not None:
            mixed, first = store.pools[["mixed", "source"]][number].item()
            if (
                mixed
                or number in ledger.rules.aliases.by_pool
                or (first >= 0 and store.labels[first] != source)
            ):
                return True
    return pairs["pool"].is_duplicated().any()


def _after_dry_run(
    changes: Changes, rows: pl.DataFrame, sent: pl.DataFrame, ledger: Register
) -> tuple[pl.DataFrame, dict[int, str]]:
    """Drops what the ledger would not take, and says which new rows are matches that it has.

    The sent rows are the last of the records. Returns the reason for each conflict, by row.
    """
    trial = DryRun(ledger, read_batch(changes.records), joins=True)
    aliases, changes.suggested_aliases = aliases_shown_by(trial, sent, ledger)
    if aliases:
        changes.put_first(aliases)
        trial = DryRun(ledger, read_batch(changes.records), joins=True)
        changes.aliases = [alias for at, alias in enumerate(aliases) if at not in trial.rejections]
    first = len(changes.records) - len(sent)
    at, verdicts = sent["at"].to_numpy(), sent["verdict"].to_numpy().astype(object)
    is_idle = np.isin(trial.recorded.verdicts[-len(sent) :], [REPEATED, OUTDATED])
    adds_match = np.isin(np.arange(len(sent)) + first, trial.founders)
    verdicts[is_idle | ((verdicts == "new") & ~adds_match)] = "unchanged"
    reasons = {
        position - first: why for position, why in trial.rejections.items() if position >= first
    }
    kept = np.append(np.ones(first, bool), ~is_idle)
    kept[list(trial.rejections)] = False
    verdicts[list(reasons)] = "conflicts"
    for position, why in rivals_in(trial).items():
        if position >= first and verdicts[position - first] == "unchanged":
            verdicts[position - first], reasons[position - first] = "disputed", why
    changes.records = [*compress(changes.records, kept)]
    changes.pools = [*compress(changes.pools, kept)]
    column = rows["verdict"].clone().scatter(at, verdicts.tolist()) if len(at) else rows["verdict"]
    return rows.with_columns(column), {int(at[index]): why for index, why in reasons.items()}


def _summarise(
    changes: Changes, rows: pl.DataFrame, reasons: dict[int, str], listing: Listing
) -> None:
    verdict = pl.col("verdict")
    for name, count in rows["verdict"].value_counts().iter_rows():
        name = "conflicts" if name in CONFLICTS else {"unplayed": "voided"}.get(name, name)
        changes.counts[name] += count
    troubled = rows.filter(verdict.is_in([*CONFLICTS, "conflicts", "disputed"]))
    for row in troubled.head(MOST_LISTED).iter_rows(named=True):
        reason = reasons.get(row["at"], "")
        if row["verdict"] != "conflicts":
            held = describe(row, "held_") if row["held_kind"] == RESULT else "a fixture"
            reason = (
                f"is {describe(row)} here, but {reason}"
                if reason
                else conflict_reason(row["verdict"], describe(row), held)
            )
            reason = f'match "{row["match_id"]}" {reason}'
        listed = changes.disputes if row["verdict"] == "disputed" else changes.conflicts
        listed.append(f"{listing.place(row['at'])}: {reason}")
    for row in rows.filter(verdict == "corrected").head(MOST_LISTED).iter_rows(named=True):
        edits = [name for name in CONTENT if row[name] != row[f"last_{name}"]]
        is_new_result = {*edits} & {*ENDING, *SIDES, "sides"}
        what = f"{describe(row, 'held_')} → {describe(row)}" if is_new_result else ", ".join(edits)
        if edits == ["played_at"]:
            what = " → ".join(format_time(row[f"{of}played_at"]) for of in ("last_", ""))
        changes.corrections.append(f"{row['match_id']}: {what or 'revision'}")
