"""A ledger's table as `listing.listed` gives it, at the cost of the rows that are asked for."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.arena.votes import have_no_order
from stream.analysis.forecast.fixtures import competition_named
from stream.analysis.leaderboard.activity import RECENT_MATCHES, first_active
from stream.analysis.leaderboard.listing import (
    CAUTION,
    ESTABLISHED,
    Listing,
    idle_models,
    no_cautious_bound,
)
from stream.analysis.leaderboard.selection import ranked_between
from stream.events.times import DAY, format_time
from stream.ledger.indexes.links import group_keys
from stream.ledger.indexes.past_columns import PastColumns, tally_rows
from stream.ledger.indexes.team_columns import team_columns
from stream.ledger.indexes.timeline import Times
from stream.ledger.standings import Standing
from stream.ledger.view import NO_ROWS, PoolView
from stream.models.registry import model_of

_RANKS_WORTH_A_SORT = 25
_EVERYONE = Listing()


class Part(NamedTuple):
    """Some rows of a table, which are made when they are asked for."""

    size: int
    rows: Callable[[int, int], list[Standing]]


def page_of(parts: Sequence[Part], start: int = 0, limit: int | None = None) -> list[Standing]:
    rows: list[Standing] = []
    for size, between in parts:
        stop = size if limit is None else min(size, start + limit - len(rows))
        rows += between(start, stop) if start < stop else []
        start = max(0, start - size)
    return rows


class LiveTable:
    """Valid while its view is. A mask has an item for each of the pool's teams, as have `names`."""

    def __init__(
        self, view: PoolView, listing: Listing = _EVERYONE, until: int | None = None
    ) -> None:
        """With `until`, it is from the results before a time."""
        self._view, self._store, self._listing = view, view.ledger.store, listing
        self.rows = view.results_of(None, until)
        self._columns = (
            team_columns(view.ledger, view.number)
            if len(self.rows) == view.results
            else PastColumns(view.ledger, view.number, len(self.rows))
        )
        self.played = self._columns.played
        self.listed = self.played > 0
        self._sided = view.sided_among(len(self.rows))
        self.idle_models = (
            idle_models(view.settings) if self._sided == len(self.rows) > 0 else set()
        )

    @property
    def names(self) -> list[str]:
        return self._columns.names(np.arange(len(self.played)))

    @property
    def active(self) -> Array:
        return self._counted[1] >= self._first_active

    @property
    def wanted(self) -> Array:
        """The teams that the listing keeps."""
        listing, wanted = self._listing, self.listed
        if listing.min_played:
            wanted = self.played >= listing.min_played
        if listing.active_within is not None:
            return wanted & self.active
        return wanted & (self._counted[1] >= 0) if listing.competition else wanted

    def ranking(self, models: list[str]) -> list[str]:
        """Those of some models that can give the listing's order."""
        if not (self._listing.cautious and len(self.rows)):
            return models
        if not (able := [m for m in models if model_of(self._view.settings[m]).has_uncertainty]):
            raise no_cautious_bound(models[0])
        return able

    def places_of(self, teams: Array) -> Array:
        """Of some of the store's teams, in a mask."""
        return self._columns.teams.searchsorted(teams.astype("i4"))

    def ratings(self, model: str) -> Array:
        """Those that the listing ranks by."""
        return self._columns.ratings(model, CAUTION * self._listing.cautious)

    def part(self, model: str, ranked: Array, shown: Array | None = None) -> Part:
        """The teams in the mask `ranked`, with their ranks among those; or only some of them."""
        chosen = ranked if shown is None else ranked & shown

        def rows(start: int, stop: int) -> list[Standing]:
            places, ranks = self._between(self.ratings(model), chosen, start, stop)
            ranks = ranks if shown is None else self._ranks(self.ratings(model), ranked, places)
            return self._standings(model, places, ranks)

        return Part(0 if model in self.idle_models else int(np.count_nonzero(chosen)), rows)

    def rows_at(self, model: str, ranked: Array, places: Array) -> list[Standing]:
        """Of those that are ranked, in the order given."""
        places = places[ranked[places] & (model not in self.idle_models)]
        return self._standings(model, places, self._ranks(self.ratings(model), ranked, places))

    def neighbours(self, row: Standing, place: int, count: int) -> list[Standing]:
        """The nearest in rank within its group."""
        group = self._group_at(place) & self.listed
        stop = min(row.rank + count, int(np.count_nonzero(group)))
        start, ratings = max(0, row.rank - 1 - count), self.ratings(row.model)
        found = ranked_between(ratings, group, start, stop, self._columns.name_order, row.rating)
        near = self._standings(row.model, *found)
        near = [other for other in near if other.team != row.team]
        return sorted(near, key=lambda other: abs(other.rank - row.rank))[:count]

    def rows_before(self, model: str, time: int, ranked: Array, places: Array) -> list[Standing]:
        """As `rows_at`, with only the rank and the rating, from the results before a time."""
        later = self.rows[self._view.times.searchsorted(time) :]
        moves, ratings = self._view.movements(model, later), self.ratings(model).copy()
        teams, firsts = np.unique(moves.teams, return_index=True)
        ratings[self.places_of(teams)] = moves.before[firsts]
        teams, counts = np.unique(self._store.teams_in(later)[0], return_counts=True)
        played = self.played.copy()
        played[self.places_of(teams)] -= counts
        places = places[(ranked := ranked & (played > 0))[places]]
        columns = self._ranks(ratings, ranked, places), ratings[places], played[places]
        return [
            Standing(self._view.name, model, rank, name, rating, count)
            for name, rank, rating, count in zip(
                self._columns.names(places), *(column.tolist() for column in columns), strict=True
            )
        ]

    def _between(self, keys: Array, chosen: Array, start: int, stop: int) -> tuple[Array, Array]:
        """Places and ranks: group by group, and then best first."""
        name_order = self._columns.name_order
        first = chosen if self._largest is None else chosen & self._largest
        size = int(np.count_nonzero(first))
        places, ranks = ranked_between(keys, first, start, min(stop, size), name_order)
        if stop <= size:
            return places, ranks
        others, ends = np.flatnonzero(chosen & ~first), [max(0, start - size), stop - 1 - size]
        groups = self._group_keys[others]
        low, high = np.partition(groups, ends)[ends]
        skipped = int(np.count_nonzero(groups < low))
        others = others[(groups >= low) & (groups <= high)]
        others = others[np.lexsort([name_order(others), -keys[others], self._group_keys[others]])]
        groups, at = self._group_keys[others], np.arange(len(others))
        opens = np.diff(groups, prepend=-1) != 0
        differs = opens | (np.diff(keys[others], prepend=np.inf) != 0)
        within = 1 + np.maximum.accumulate(at * differs) - np.maximum.accumulate(at * opens)
        page = slice(ends[0] - skipped, ends[1] + 1 - skipped)
        return np.append(places, others[page]), np.append(ranks, within[page])

    def _ranks(self, keys: Array, ranked: Array, places: Array) -> Array:
        first = self.listed if self._largest is None else self._largest
        ranks, in_first = np.zeros(len(places), "i8"), first[places]
        if in_first.any():
            ranks[in_first] = _ranks_among(keys, ranked & first, keys[places[in_first]])
        if not in_first.all():
            roots, own = self._columns.roots, self._columns.roots[places]
            is_wanted = np.zeros(len(self._store.teams), bool)
            is_wanted[own[~in_first]] = True
            members = np.flatnonzero(ranked & is_wanted.take(roots))
            their_keys, their_roots = keys[members], roots[members]
            for root in np.unique(own[~in_first]):
                of_group = keys[places[own == root]]
                ranks[own == root] = _ranks_among(their_keys, their_roots == root, of_group)
        return ranks

    def _group_at(self, place: int) -> Array:
        if self._largest is None:
            return self.listed
        roots = self._columns.roots
        return self._largest if self._largest[place] else np.asarray(roots == roots[place])

    @cached_property
    def _largest(self) -> Array | None:
        """A mask of the group that has most of the teams, if any. None if there are no groups."""
        if not self.listed.any():
            return None
        roots, step = self._columns.roots, 1 + len(self.played) // 1_000
        sampled, counts = np.unique(roots[::step][self.listed[::step]], return_counts=True)
        members = roots == (
            sampled[counts.argmax()] if len(counts) else roots[self.listed.argmax()]
        )
        size, total = np.count_nonzero(members), np.count_nonzero(self.listed)
        if size >= total or self.played.max() <= 1:
            return None
        return np.asarray(members) if 2 * size > total else np.zeros_like(members)

    @cached_property
    def _group_keys(self) -> Array:
        """Each team's group, as a number that sorts as `links.groups_of` orders them."""
        assert self._largest is not None
        others = np.flatnonzero(self.listed & ~self._largest)
        columns = self._columns
        return group_keys(columns.links, columns.roots, others, columns.name_order(others))

    def _group_numbers(self, places: Array) -> list[int | None]:
        if self._largest is None:
            return [None] * len(places)
        if self._largest[places].all():
            return [1] * len(places)
        keys = self._group_keys[(self._columns.roots == self._columns.teams) & self.listed]
        own = self._group_keys[places]
        return list((1 + np.sort(keys[keys <= own.max()]).searchsorted(own)).tolist())

    @cached_property
    def _counted(self) -> tuple[Array, Array]:
        """The rows that count as activity, and the index among them of each team's last."""
        if not (self._listing.competition and len(self.rows)):
            return self.rows, self._columns.last_matches
        label = competition_named(self._view.excerpt(NO_ROWS), self._listing.competition)
        rows = self.rows[self._store.matches["competition"][self.rows] == label]
        return rows, tally_rows(self._view.ledger, rows, self._columns.teams)[1]

    @cached_property
    def _first_active(self) -> int:
        store, rows, days = self._store, self._counted[0], self._listing.active_within
        times = Times(store.matches, rows)
        if not len(rows) or self._has_no_order():
            return 0
        if days is not None:
            return times.searchsorted(int(times[-1]) - int(min(days * DAY, 2**62)))
        return first_active(times, store.matches.take(rows[-RECENT_MATCHES:]), store.lineups)

    def _has_no_order(self) -> bool:
        may = self._view.settings.fitted and not self._sided
        return bool(may and have_no_order(self._view.excerpt(self.rows[[0, -1]])))

    def _standings(self, model: str, places: Array, ranks: Array) -> list[Standing]:
        states, last = self._columns.records(model, places), self._columns.last_matches
        nothing = [None] * len(places)
        has_spread = "uncertainty" in (states.dtype.names or ())
        spreads = states["uncertainty"].tolist() if has_spread else nothing
        bounds = self.ratings(model)[places].tolist() if self._listing.cautious else nothing
        times = self._view.times[last[places]].tolist()
        dates = {time: format_time(time) if time else None for time in set(times)}
        are_active = self._counted[1][places] >= self._first_active
        columns = ranks, states["rating"], self.played[places], are_active
        return [
            Standing(
                self._view.name,
                model,
                rank,
                name,
                rating,
                played,
                spread,
                cautious=bound,
                group=group,
                last_played=dates[time],
                active=is_active,
                provisional=played < ESTABLISHED,
            )
            for name, spread, bound, group, time, rank, rating, played, is_active in zip(
                self._columns.names(places),
                spreads,
                bounds,
                self._group_numbers(places),
                times,
                *(column.tolist() for column in columns),
                strict=True,
            )
        ]


def _ranks_among(keys: Array, rivals: Array, own: Array) -> Array:
    if len(own) < _RANKS_WORTH_A_SORT:
        return np.array([1 + np.count_nonzero(rivals & (keys > key)) for key in own])
    return np.asarray(
        1 + np.sort(-keys[np.flatnonzero(rivals & (keys > own.min()))]).searchsorted(-own)
    )
