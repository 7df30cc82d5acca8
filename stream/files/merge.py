"""Several files' rows as one list, in match order, with each match once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.matches import DRAW, LABELS, MATCH, MISSING, OUTCOMES, UNPLAYED
from stream.events.times import EARLIEST
from stream.files.checks import MOST_LISTED, report_bad_rows
from stream.files.identity import OPENING, SPACING, ids_of, keys_of, sequences_of
from stream.files.options import ReadOptions
from stream.files.rows import Rows

UNDATED = 2 * OPENING
"""The first sequence of rows with no date, which follow all that have one."""


@dataclass(frozen=True)
class Listing:
    matches: Array
    teams: list[str]
    labels: list[str]
    odds: Array | None
    entries: pl.DataFrame
    """For each match: `pool`, `match_id`, `sequence`, `revision`, the `key` that an id was made
    from or null; its `file` and `index` there; and whether that file is `dated`, `has_sequence`
    and `has_revision`."""
    files: Sequence[Rows]
    skipped: int

    def place(self, at: int) -> str:
        return self.files[int(self.entries["file"][at])].place(self.entries["index"][at])

    def take(self, rows: Array, skipped: int = 0) -> "Listing":
        return replace(
            self,
            matches=self.matches.take(rows),
            odds=None if self.odds is None else self.odds[rows],
            entries=self.entries[rows],
            skipped=self.skipped + skipped,
        )

    def describe(self, match: np.void) -> str:
        fields = {name: match[name] for name in MATCH.names or ()}
        return describe(fields | {side: self.teams[match[side]] for side in ("home", "away")})

    @cached_property
    def times(self) -> Array:
        return np.ascontiguousarray(self.matches["played_at"])


def listing_of(files: Sequence[Rows], reading: ReadOptions) -> Listing:
    listing = _joined(files)
    if len(files) > 1 or files[0].ids is not None:
        listing = _without_repeats(listing, reading)
    listing = _with_undated_last(_without_stray_shootouts(listing, reading))
    order = listing.entries.select("pool", "sequence", "match_id", time=pl.Series(listing.times))
    rows = order.select(pl.arg_sort_by("pool", "time", "sequence", "match_id")).to_series()
    return listing if rows.is_sorted() else listing.take(rows.to_numpy())


def _joined(files: Sequence[Rows]) -> Listing:
    teams = sorted({team for rows in files for team in rows.teams})
    labels = sorted({label for rows in files for label in rows.labels})
    numbers = [{name: at for at, name in enumerate(names)} for names in (teams, labels)]
    matches = np.concatenate([rows.matches.view("u8") for rows in files]).view(MATCH)
    parts, start = [], 0
    for number, rows in enumerate(files):
        own = matches[start : start + len(rows.matches)]
        start += len(own)
        for fields, names, known in zip(
            (("home", "away"), LABELS), (rows.teams, rows.labels), numbers, strict=True
        ):
            renumbered = np.array([known[name] for name in names], "i4")
            for field in fields:
                own[field] = renumbered[own[field]]
        parts.append(_entries(rows, number))
    entries = pl.concat(parts)
    if entries["match_id"].has_nulls():
        # Dated files may overlap, so each counts its own meetings. Undated ones follow on.
        scope = pl.struct("pool", pl.when("dated").then("file")).rank("dense")
        made = ids_of(entries["key"].fill_null(""), entries.select(scope).to_series().to_numpy())
        entries = entries.with_columns(pl.col("match_id").fill_null(made))
    odds = None
    if any("odds" in rows.columns for rows in files):
        odds = np.concatenate(
            [rows.columns.get("odds", np.full((len(rows.matches), 3), np.nan)) for rows in files]
        )
    return Listing(matches, teams, labels, odds, entries, files, sum(f.skipped for f in files))


def _entries(rows: Rows, number: int) -> pl.DataFrame:
    count = len(rows.matches)
    pools = rows.columns.get("pool", np.zeros(count, "i4"))
    ids = pl.repeat(None, count, dtype=pl.String, eager=True) if rows.ids is None else rows.ids
    keys = ids.clear(count)
    if ids.has_nulls():
        keys = keys_of(rows.matches, rows.teams, None if rows.dated else rows.source)
    sequences = rows.columns.get("sequence")
    return pl.DataFrame(
        {
            "pool": pl.Series(rows.pools).gather(pools),
            "match_id": ids,
            "key": keys.zip_with(ids.is_null(), ids.clear(count)),
            "sequence": sequences_of(rows.matches["played_at"], pools)
            if sequences is None
            else sequences,
            "revision": rows.columns.get("revision", np.zeros(count, "i8")),
            "has_sequence": np.full(count, sequences is not None),
            "has_revision": np.full(count, "revision" in rows.columns),
            "dated": np.full(count, rows.dated),
            "file": np.full(count, number, "i4"),
            "index": np.arange(count, dtype="i4"),
        }
    )


def _without_repeats(listing: Listing, reading: ReadOptions) -> Listing:
    """Keep the fullest version of each match, whatever order the files were named in."""
    entries, matches = listing.entries, listing.matches
    if entries["match_id"].n_unique() == len(entries):
        return listing
    names = pl.Series([rows.name for rows in listing.files]).rank("dense")
    ranked = (
        entries.with_row_index("at")
        .with_columns(
            unplayed=matches["outcome"] == UNPLAYED,
            scoreless=matches["home_score"] == MISSING,
            shotless=matches["home_shots"] == MISSING,
            name=pl.when("dated").then(names.gather(entries["file"])).otherwise("file"),
        )
        .filter(pl.len().over("pool", "match_id") > 1)
        .sort("unplayed", -pl.col("revision"), "scoreless", "shotless", "sequence", "name", "at")
        .with_columns(
            pl.col("at", "revision").first().over("pool", "match_id").name.prefix("best_")
        )
        .filter(pl.col("at") != pl.col("best_at"))
        .sort("at")
    )
    dropped, kept = ranked["at"].to_numpy(), ranked["best_at"].to_numpy()
    other, best = matches[dropped], matches[kept]
    are_shootouts = np.array([rows.lists_shootouts for rows in listing.files])[ranked["file"]]
    decides = are_shootouts & (best["home_score"] != MISSING) & (other["outcome"] != DRAW)
    matches["shootout"][kept[decides]] = other["outcome"][decides]
    if listing.odds is not None:
        fills = np.isnan(listing.odds[kept, 0]) & ~np.isnan(listing.odds[dropped, 0])
        listing.odds[kept[fills]] = listing.odds[dropped[fills]]

    rivals = (ranked["revision"] == ranked["best_revision"]).to_numpy() & ~decides
    rivals &= (other["outcome"] == UNPLAYED) == (best["outcome"] == UNPLAYED)
    clashes = np.flatnonzero(rivals & ~same_result(other, best))
    listed = [
        f'{listing.place(int(dropped[at]))}: match "{entries["match_id"][int(dropped[at])]}" is '
        f"{listing.describe(other[at])} here, but {listing.describe(best[at])} at "
        f"{listing.place(int(kept[at]))}. If they are two matches, give each its own time or id."
        for at in clashes[:MOST_LISTED]
    ]
    report_bad_rows(listed, len(clashes), reading)
    if repeats := int(rivals.sum()) - len(clashes):
        first = int(dropped[np.argmax(rivals & same_result(other, best))])
        reading.warn(
            f"Rows that repeat a match were counted once: {repeats:,}, "
            f"the first at {listing.place(first)}."
        )
    return listing.take(np.delete(np.arange(len(matches)), dropped), skipped=len(clashes))


def _without_stray_shootouts(listing: Listing, reading: ReadOptions) -> Listing:
    """Beside a list of results, a list of shoot-outs adds no matches of its own."""
    are_shootouts = np.array([rows.lists_shootouts for rows in listing.files])
    if are_shootouts.all() or not are_shootouts.any():
        return listing
    strays = are_shootouts[listing.entries["file"]]
    if count := int(strays.sum()):
        first = listing.place(int(np.argmax(strays)))
        reading.warn(
            f"Shoot-outs of no listed match were skipped: {count:,}, the first at {first}."
        )
    return listing.take(np.flatnonzero(~strays), skipped=count)


def same_result(one: Array, other: Array) -> Array:
    """An outcome agrees with any score that gives it."""
    same: Array = (one["home_score"] == other["home_score"]) & (
        one["away_score"] == other["away_score"]
    )
    same |= (one["home_score"] == MISSING) | (other["home_score"] == MISSING)
    for field in ("played_at", "home", "away", "outcome"):
        same &= one[field] == other[field]
    return same


def describe(match: Mapping[str, Any], prefix: str = "") -> str:
    home, away, home_score, away_score, outcome = (
        match[prefix + name] for name in ("home", "away", "home_score", "away_score", "outcome")
    )
    if home_score != MISSING:
        return f"{home} {home_score}-{away_score} {away}"
    return f"{home} v {away} ({'unplayed' if outcome == UNPLAYED else OUTCOMES[outcome]})"


def _with_undated_last(listing: Listing) -> Listing:
    """They take the time of the pool's last result, or 1970 if it has none."""
    if listing.entries["dated"].all():
        return listing
    played = pl.col("dated") & pl.Series(listing.matches["outcome"] != UNPLAYED)
    time = pl.lit(pl.Series(listing.matches["played_at"]))
    entries = listing.entries.with_columns(time=time, end=pl.when(played).then(time))
    end = pl.col("end").max().over("pool").fill_null(0).clip(EARLIEST)
    place = UNDATED + SPACING * pl.int_range(pl.len()).over("pool", "dated")
    entries = entries.with_columns(
        time=pl.when("dated").then("time").otherwise(end),
        sequence=pl.when("dated").then("sequence").otherwise(place),
    )
    listing.matches["played_at"] = entries["time"].to_numpy()
    return replace(listing, entries=entries.drop("time", "end"))
