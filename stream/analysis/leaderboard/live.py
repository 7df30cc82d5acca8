"""A ledger's table as `listing.listed` gives it, at the cost of the rows that are asked for."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.leaderboard.activity import RECENT_MATCHES, first_active
from stream.analysis.leaderboard.listing import ESTABLISHED, idle_models
from stream.analysis.leaderboard.selection import ranked_between
from stream.events.times import format_time
from stream.ledger.indexes.team_columns import team_columns
from stream.ledger.standings import Standing
from stream.ledger.view import PoolView

_RANKS_WORTH_A_SORT = 25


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

    def __init__(self, view: PoolView) -> None:
        self._view, self._store, self._ratings = view, view.ledger.store, view.ledger.ratings
        self._states = self._ratings.of(view.settings)
        self._columns = team_columns(view.ledger, view.number)
        self.played = self._columns.played
        self.listed = self.played > 0
        are_sided = self._store.pools["sided"][view.number] == view.results > 0
        self.idle_models = idle_models(view.settings) if are_sided else set()

    @property
    def names(self) -> list[str]:
        return self._columns.names(np.arange(len(self.played)))

    @property
    def active(self) -> Array:
        return self._columns.last_matches >= self._first_active

    def places_of(self, teams: Array) -> Array:
        """Of some of the store's teams, in a mask."""
        return self._columns.teams.searchsorted(teams.astype("i4"))

    def ratings(self, model: str) -> Array:
        return self._columns.ratings(self._states[model])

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
        found = ranked_between(ratings, group, start, stop, self._columns.name_order)
        near = self._standings(row.model, *found)
        near = [other for other in near if other.team != row.team]
        return sorted(near, key=lambda other: abs(other.rank - row.rank))[:count]

    def rows_before(self, model: str, time: int, ranked: Array, places: Array) -> list[Standing]:
        """As `rows_at`, with only the rank and the rating, from the results before a time."""
        later = self._view.rows[self._view.times.searchsorted(time) :]
        moves, place_of = self._view.movements(model, later), np.zeros(len(self._store.teams), "i4")
        place_of[self._columns.teams] = np.arange(len(self.played))
        ratings = self.ratings(model).copy()
        ratings[place_of[moves.teams[::-1]]] = moves.before[::-1]
        playing = place_of[self._store.teams_in(later)[0]]
        played = self.played - np.bincount(playing, minlength=len(ratings))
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
        roots, keys = self._columns.roots[others], np.zeros(len(self.played), "i8")
        first_names = np.full(len(self._store.teams), 2**31 - 1, "i4")
        np.minimum.at(first_names, roots, self._columns.name_order(others).astype("i4"))
        smaller_by = len(keys) - self._ratings.links["below"][roots].astype("i8")
        keys[others] = smaller_by << 32 | first_names[roots]
        return keys

    def _group_numbers(self, places: Array) -> list[int | None]:
        if self._largest is None:
            return [None] * len(places)
        if self._largest[places].all():
            return [1] * len(places)
        keys = self._group_keys[(self._columns.roots == self._columns.teams) & self.listed]
        own = self._group_keys[places]
        return list((1 + np.sort(keys[keys <= own.max()]).searchsorted(own)).tolist())

    @cached_property
    def _first_active(self) -> int:
        recent = self._store.matches.take(self._view.rows[-RECENT_MATCHES:])
        return first_active(self._view.times, recent, self._store.lineups)

    def _standings(self, model: str, places: Array, ranks: Array) -> list[Standing]:
        states = self._states[model].teams.take(self._columns.teams[places])
        has_spread, last = self._states[model].model.has_uncertainty, self._columns.last_matches
        spreads = states["uncertainty"].tolist() if has_spread else [None] * len(places)
        times = self._view.times[last[places]].tolist()
        dates = {time: format_time(time) if time else None for time in set(times)}
        columns = ranks, states["rating"], self.played[places], last[places] >= self._first_active
        return [
            Standing(
                self._view.name,
                model,
                rank,
                name,
                rating,
                played,
                spread,
                group=group,
                last_played=dates[time],
                active=is_active,
                provisional=played < ESTABLISHED,
            )
            for name, spread, group, time, rank, rating, played, is_active in zip(
                self._columns.names(places),
                spreads,
                self._group_numbers(places),
                times,
                *(column.tolist() for column in columns),
                strict=True,
            )
        ]


def _ranks_among(keys: Array, rivals: Array, own: Array) -> Array:
    if len(own) < _RANKS_WORTH_A_SORT:
        return np.array([1 + np.count_nonzero(rivals & (keys > key)) for key in own])
    return np.asarray(1 + np.sort(-keys[rivals]).searchsorted(-own))
