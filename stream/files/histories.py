"""Rows as the histories of their pools, with no ledger and no Python object for each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.annotations import OwnLabels, PairedNumbers
from stream.columns.matches import MATCH, UNPLAYED
from stream.columns.participants import Lineups, no_lineups, spans_of
from stream.events.inputs import Sources
from stream.files.identity import ids_in_one_file
from stream.files.listing import Listing, with_teams
from stream.files.merge import Merged, listing_of, merged, trusting
from stream.files.options import ReadOptions
from stream.files.rows import Rows
from stream.files.spellings import with_one_spelling
from stream.ledger.history import History
from stream.models.settings import ARENA_MODELS, check_settings, default_settings
from stream.resolve.sources import SourceReports


def histories_of(files: Sequence[Rows], reading: ReadOptions) -> list[History]:
    histories = _histories(files, reading)
    if are_votes(files):
        return [replace(history, settings=check_settings(ARENA_MODELS)) for history in histories]
    return histories


def are_votes(files: Sequence[Rows]) -> bool:
    return all(rows.is_arena for rows in files)


def _histories(files: Sequence[Rows], reading: ReadOptions) -> list[History]:
    rows, policy = files[0], trusting(files, reading, only_these=True).policy()
    may_repeat = rows.ids is not None and (rows.ids.has_nulls() or not _are_unique(rows.ids))
    sources = rows.matches["source"]
    may_repeat = may_repeat or (len(rows.labels) > 2 and (sources != sources[:1]).any())
    if len(files) > 1 or may_repeat or {"pool", "sequence"} & rows.columns.keys():
        return list(histories_in(listing_of(files, reading), reading, policy))
    return [_of_one_file(rows)] if len(rows.matches) else []


def _are_unique(ids: pl.Series) -> bool:
    """A clash of hashes only costs the slower path."""
    hashes = np.sort(ids.hash().to_numpy())
    return bool((hashes[1:] != hashes[:-1]).all())


def _of_one_file(rows: Rows) -> History:
    """Nothing can repeat, so ids wait until a job asks for some."""
    if not rows.in_order:
        rows = rows.take(np.argsort(rows.matches["played_at"], kind="stable"))
    matches, teams, source = rows.matches, rows.teams, None if rows.dated else rows.source

    @cache
    def all_ids() -> pl.Series:
        return (
            ids_in_one_file(matches, teams, source, rows.lineups) if rows.ids is None else rows.ids
        )

    def ids_at(indices: Array) -> pl.Series:
        if not len(indices):
            return pl.Series(dtype=pl.String)
        if rows.ids is not None or not rows.dated or 20 * len(indices) > len(matches):
            return _gathered(all_ids(), indices)
        times = matches["played_at"]
        near = np.flatnonzero(np.isin(times, times[indices]))
        ids = ids_in_one_file(matches.take(near), teams, None, rows.lineups)
        return ids.gather(np.searchsorted(near, indices))

    odds, lineups = rows.columns.get("odds"), rows.lineups or no_lineups()
    annotations = (rows.own_labels, rows.paired_numbers), rows.file_rows
    return _history(rows.pools[0], matches, teams, rows.labels, odds, ids_at, lineups, *annotations)


def _gathered(ids: pl.Series, indices: Array) -> pl.Series:
    is_head = np.array_equal(indices, np.arange(len(indices)))
    return ids.head(len(indices)) if is_head else ids.gather(indices)


def histories_in(
    reports: Listing, reading: ReadOptions, policy: Sources, *, says_aliases: bool = True
) -> Iterator[History]:
    warn = reading.warn if says_aliases else lambda _: None
    reports, aliases = with_one_spelling(reports, policy, warn)
    merge = merged(reports, reading, policy)
    listing, start = merge.matches, 0
    annotations = listing.annotations()
    for count, pool in listing.entries["pool"].rle().struct.unnest().iter_rows():
        span, start = slice(start, start + count), start + count
        ids = listing.entries["match_id"][span]
        odds = None if listing.odds is None else listing.odds[span]
        history = _history(
            pool,
            listing.matches[span],
            listing.teams,
            listing.labels,
            odds,
            ids.gather,
            listing.lineups,
            annotations,
            partial(np.add, span.start),
        )
        history = replace(history, policy=policy, aliases=aliases.get(pool, {}))
        yield _with_reports(history, merge, span, policy)


def _with_reports(history: History, merge: Merged, span: slice, policy: Sources) -> History:
    own = np.flatnonzero((span.start <= merge.match_of) & (merge.match_of < span.stop))
    if merge.reports is None or len(own) == len(history.matches):
        return history
    reports, numbers = merge.reports.take(own), {team: at for at, team in enumerate(history.teams)}
    local = np.array([numbers.get(team, 0) for team in reports.teams], "i4")
    for side in ("home", "away"):
        reports.matches[side] = local[reports.matches[side]]
    played = np.cumsum(merge.matches.matches["outcome"][span] != UNPLAYED) - 1
    columns = played[merge.match_of[own] - span.start], reports.matches, reports.arrivals()
    return replace(
        history, reports=SourceReports(*columns, history.labels, history.lineups, policy).take
    )


def _history(
    pool: str,
    matches: Array,
    teams: list[str],
    labels: list[str],
    odds: Array | None,
    ids_at: Callable[[Array], pl.Series],
    lineups: Lineups,
    annotations: tuple[OwnLabels, PairedNumbers],
    rows_at: Callable[[Array], Array],
) -> History:
    """`rows_at` turns indices of `matches` into what the `annotations` take."""
    unplayed = matches["outcome"] == UNPLAYED
    fixtures = np.flatnonzero(unplayed)
    count = len(matches) - len(fixtures)
    played = np.flatnonzero(~unplayed) if len(fixtures) and fixtures[0] < count else None

    def id_column(indices: Array) -> pl.Series:
        return ids_at((np.arange(count) if played is None else played)[indices])

    def of_results(read: Callable[[Array], Any]) -> Callable[[Array], Any]:
        return lambda indices: read(rows_at(indices if played is None else played[indices]))

    has_sides = bool(len(lineups.participants)) and bool(matches["lineup"].any())
    history = History(
        pool=pool,
        settings=default_settings(sides=has_sides),
        lineups=lineups if has_sides else no_lineups(),
        own_labels={name: of_results(read) for name, read in annotations[0].items()},
        paired_numbers={name: of_results(read) for name, read in annotations[1].items()},
        matches=matches[:count] if played is None else matches.take(played),
        fixtures=matches.take(fixtures),
        teams=teams,
        labels=labels,
        match_ids=lambda indices: id_column(indices).to_list(),
        id_column=id_column,
        fixture_ids=ids_at(fixtures).to_list(),
        odds=None if odds is None else odds[~unplayed],
        fixture_odds=None if odds is None else odds[unplayed],
    )
    return _with_own_teams(history)


def _with_own_teams(history: History) -> History:
    """Without the names that only other pools, or rows that were left out, have."""
    parts = history.matches, history.fixtures
    if len(history.teams) <= 2 * len(history.matches) and history.played.all():
        return history
    sides = np.concatenate([part[side] for part in parts for side in ("home", "away")])
    players, _ = spans_of(history.lineups, np.concatenate([part["lineup"] for part in parts]))
    sides = np.append(sides, history.lineups.participants["team"][players])
    used = pl.Series(sides).unique().sort().to_numpy()
    if len(used) == len(history.teams):
        return history
    numbers = np.zeros(len(history.teams), "i4")
    numbers[used] = np.arange(len(used))
    matches, fixtures = (part.view("u8").copy().view(MATCH) for part in parts)
    for part in (matches, fixtures):
        for side in ("home", "away"):
            part[side] = numbers[part[side]]
    teams = [history.teams[team] for team in used.tolist()]
    return replace(
        history,
        matches=matches,
        fixtures=fixtures,
        teams=teams,
        lineups=with_teams(history.lineups, numbers),
    )
