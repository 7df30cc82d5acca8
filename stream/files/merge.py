"""From files' rows to their sources' reports, and from those to the matches that count."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.entries import UNDATED
from stream.columns.matches import DRAW, MISSING, UNPLAYED
from stream.errors import UnknownNameError, option
from stream.events.inputs import Sources
from stream.events.times import DAY, EARLIEST
from stream.files.checks import MOST_LISTED, report_bad_rows
from stream.files.identity import SPACING
from stream.files.listing import Listing, one_list
from stream.files.options import ReadOptions
from stream.files.rows import Rows
from stream.resolve.fixtures import open_fixtures
from stream.resolve.groups import group_reports
from stream.resolve.reports import UNTRUSTED, apply_policy
from stream.resolve.versions import ARRIVAL, Versions, choose_versions, firsts

_FURTHEST_APART = 2 * DAY
"""Rows that share an id and teams but are further apart may be from ids that start again."""


class Merged(NamedTuple):
    matches: Listing
    reports: Listing | None
    """The results' reports, if any match has two."""
    match_of: Array
    """For each of those, its index in `matches`."""


def listing_of(files: Sequence[Rows], reading: ReadOptions) -> Listing:
    """Each source's report under each id, once, by pool and in match order."""
    listing = _with_shootouts(one_list(files), reading)
    if len(files) > 1 or files[0].ids is not None:
        listing = _without_repeats(listing, reading)
    listing = _with_undated_last(listing)
    order = listing.entries.select("pool", "sequence", "match_id").with_columns(
        time=listing.times, source=np.ascontiguousarray(listing.matches["source"])
    )
    rows = order.select(
        pl.arg_sort_by("pool", "time", "sequence", "match_id", "source")
    ).to_series()
    return listing if rows.is_sorted() else listing.take(rows.to_numpy())


def trusting(files: Sequence[Rows], reading: ReadOptions, *, only_these: bool) -> ReadOptions:
    """A file is trusted by its source's name, or by its path. `only_these` refuses any other."""
    if reading.trust is None:
        return reading
    by_path = {rows.name: rows.source for rows in files}
    trust = [by_path.get(name, name) for name in reading.policy().trust]
    if only_these:
        known = {r.labels[n] for r in files for n in np.unique(r.matches["source"]).tolist()}
        for name in (name for name in trust if name not in known):
            raise UnknownNameError("source", name, known)
    return replace(reading, trust=trust)


def merged(listing: Listing, reading: ReadOptions, policy: Sources) -> Merged:
    """Sources that disagree are an error, unless trust or a majority decides."""
    sources = listing.matches["source"]
    if (sources == sources[:1]).all():
        return Merged(listing, None, sources[:0])
    by_source = np.argsort(sources, kind="stable")  # Labels are numbered in order of name.
    reports = listing.reports().take(by_source)
    apply_policy(reports, np.arange(len(reports)), policy, listing.labels, sources[by_source])
    played = np.flatnonzero(reports["outcome"] != UNPLAYED)
    first = np.arange(len(reports), dtype="i4")
    first[played] = played[group_reports(reports.take(played)).first]
    kept = np.ones(len(reports), bool)
    if len(played) < len(reports):
        kept[reports["outcome"] == UNPLAYED] = False
        kept[open_fixtures(reports, first, np.zeros(len(reports), bool))] = True
    if kept.all() and (first == np.arange(len(first))).all():
        return Merged(listing, None, sources[:0])

    rows, reports = by_source[kept], reports[kept]
    groups = np.unique(first[kept], return_inverse=True)[1]
    versions = choose_versions(reports, listing.matches.take(rows), groups)
    leads = versions.leads[groups]
    undecided = ~versions.agrees & (versions.decided_by[groups] == ARRIVAL)
    is_far = np.abs(reports["played_at"] - reports["played_at"][leads]) > _FURTHEST_APART
    undecided |= (
        is_far & reports["dated"] & reports["dated"][leads] & (reports["trust"][leads] == UNTRUSTED)
    )
    undecided &= not reading.allow_disputes
    advice = f" If they are one, say which source is right with {option('trust')}."
    skipped = _report_repeats(listing, rows, rows[leads], undecided, reading, advice)
    order = np.argsort(rows[versions.leads])
    match_of = np.argsort(order)[groups]
    results = np.flatnonzero(reports["outcome"] != UNPLAYED)
    matches = _keeping(listing, rows, groups, versions, order, skipped)
    return Merged(matches, listing.take(rows[results]), match_of[results])


def _without_repeats(listing: Listing, reading: ReadOptions) -> Listing:
    """Keep a source's fullest version under each id, whatever order the files were named in."""
    entries, matches = listing.entries, listing.matches
    if entries["match_id"].n_unique() == len(entries):
        return listing
    names = pl.Series([rows.name for rows in listing.files]).rank("dense")
    revision, unplayed, report = (
        pl.col("revision"),
        pl.col("unplayed"),
        ("pool", "match_id", "source"),
    )
    standing = (
        entries.with_row_index("at")
        .with_columns(
            source=np.ascontiguousarray(matches["source"]),
            unplayed=matches["outcome"] == UNPLAYED,
            name=pl.when("dated").then(names.gather(entries["file"])).otherwise("file"),
        )
        .filter(~unplayed | unplayed.all().over(report))
        .filter(revision == revision.max().over("pool", "match_id", "unplayed"))
        .sort("sequence", "name", "at")
        .select("at", group=pl.struct(report).rank("dense") - 1)
    )
    rows, groups = (standing[name].to_numpy().astype("i8") for name in ("at", "group"))
    reports = listing.reports().take(rows)
    reports["timed"] = False  # The order given chooses the lead.
    versions = choose_versions(reports, matches.take(rows), groups)
    leads = versions.leads[groups]
    clashes = ~versions.agrees | (reports["meeting"] != reports["meeting"][leads])
    for field in ("played_at", "home", "away"):
        clashes |= matches[field][rows] != matches[field][rows[leads]]
    skipped = _report_repeats(listing, rows, rows[leads], clashes, reading, "")
    return _keeping(listing, rows, groups, versions, np.argsort(rows[versions.leads]), skipped)


def _keeping(
    listing: Listing, rows: Array, groups: Array, versions: Versions, order: Array, skipped: int
) -> Listing:
    """One row for each group of some rows, in the order given."""
    kept = listing.take(rows[versions.leads][order], skipped)
    if listing.odds is not None:
        # Odds go by home and away, so a row that has the teams the other way round gives none.
        alike = listing.matches["home"][rows] == versions.matches["home"][groups]
        offered = versions.preferred[(alike & ~np.isnan(listing.odds[rows, 0]))[versions.preferred]]
        donors = firsts(offered, groups, len(order))[order]
        kept = replace(kept, odds=np.where(donors[:, None] < 0, np.nan, listing.odds[rows[donors]]))
    return replace(kept, matches=versions.matches.take(order))


def _report_repeats(
    listing: Listing, rows: Array, leads: Array, clashes: Array, reading: ReadOptions, advice: str
) -> int:
    """Refuse the rows that clash with their leads, and count the rest. Returns how many clash."""
    clashing = np.flatnonzero(clashes)
    listed = [
        f'{listing.place(row)}: match "{listing.entries["match_id"][row]}" is '
        f"{listing.describe(listing.matches[row])} here, but "
        f"{listing.describe(listing.matches[lead])} at {listing.place(lead)}. "
        f"If they are two matches, give each its own time or id.{advice}"
        for row, lead in sorted(
            zip(rows[clashing].tolist(), leads[clashing].tolist(), strict=True)
        )[:MOST_LISTED]
    ]
    report_bad_rows(listed, len(clashing), reading)
    if len(repeats := rows[(rows != leads) & ~clashes]):
        reading.warn(
            f"Rows that repeat a match were counted once: {len(repeats):,}, "
            f"the first at {listing.place(int(repeats.min()))}."
        )
    return len(clashing)


def _with_shootouts(listing: Listing, reading: ReadOptions) -> Listing:
    """Beside a list of results, a list of shoot-outs says who won them, and adds no matches."""
    are_shootouts = np.array([rows.lists_shootouts for rows in listing.files])
    if are_shootouts.all() or not are_shootouts.any():
        return listing
    matches, is_shootout = listing.matches, are_shootouts[listing.entries["file"]]
    ids = listing.entries.select("pool", "match_id").with_row_index("at")
    results = ids.filter(~is_shootout & (matches["home_score"] != MISSING))
    pairs = ids.filter(is_shootout).join(results, ["pool", "match_id"])
    shootouts, decided = pairs["at"].to_numpy(), pairs["at_right"].to_numpy()
    has_winner = matches["outcome"][shootouts] != DRAW
    matches["shootout"][decided[has_winner]] = matches["outcome"][shootouts[has_winner]]
    strays = (
        ids.filter(is_shootout)
        .join(ids.filter(~is_shootout), ["pool", "match_id"], "anti")["at"]
        .sort()
    )
    if len(strays):
        first = listing.place(strays[0])
        reading.warn(
            f"Shoot-outs of no listed match were skipped: {len(strays):,}, the first at {first}."
        )
    return listing.take(np.flatnonzero(~is_shootout), skipped=len(strays))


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
