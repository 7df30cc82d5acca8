"""Reading a ledger, one pool at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import distinct, union
from stream.columns.entries import NO_ROW, VOID
from stream.columns.interner import ABSENT
from stream.columns.strings import StringColumn
from stream.errors import UnknownNameError
from stream.events.inputs import Alias, Fixture, Result, Sources, Void, clean_name
from stream.events.outputs import TableRow
from stream.ledger.history import History
from stream.ledger.indexes.team_columns import team_columns
from stream.ledger.indexes.timeline import Times
from stream.ledger.ledger import Ledger
from stream.ledger.queries.copying import history_of
from stream.ledger.queries.match_history import MatchHistory, match_history
from stream.ledger.ratings.movements import Moves
from stream.ledger.reports.register import Register
from stream.ledger.standings import Standing, rank_teams
from stream.models.blend.forecaster import Forecaster
from stream.models.loops import Rated
from stream.models.settings import Settings

NO_ROWS = np.zeros(0, "i4")
_NAMES_COMPARED = 2_000


def pool_names(ledger: Register) -> list[str]:
    return sorted(ledger.store.pool_list)


class PoolView:
    """Valid until the ledger next changes. What it returns is a copy, and stays valid."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self.ledger, self._store = ledger, ledger.store
        self.name = clean_name(name)
        if self.name not in self._store.pool_numbers:
            raise UnknownNameError("pool", self.name, self._store.pool_list)
        self.number = self._store.pool_numbers[self.name]

    @property
    def offset(self) -> int:
        """Of the last input that changed the pool."""
        return int(self._store.pools["offset"][self.number])

    @property
    def results(self) -> int:
        return int(self._store.pools["results"][self.number])

    @property
    def settings(self) -> Settings:
        return self.ledger.settings_of(self.number)

    @property
    def match_minutes(self) -> float:
        return self.ledger.rules.minutes_of(self.number)

    @property
    def sources(self) -> Sources | None:
        """The pool's latest `sources` event."""
        return self.ledger.rules.policies.get(self.number)

    @property
    def aliases(self) -> dict[str, Alias]:
        return dict(self.ledger.rules.aliases.by_pool.get(self.number, {}))

    def recent_log_loss(self) -> dict[str, float]:
        ratings = self.ledger.ratings.of(self.settings)
        return {m: float(ratings[m].pools["recent_loss"][self.number]) for m in self.settings}

    def standings(self, until: int | None = None) -> list[Standing]:
        """The table now, or from the results before a time."""
        store, teams = self._store, self._store.teams_of(self.number)
        played, later = store.played[teams], np.zeros(0, "i4")
        if until is not None:
            later = store.results_of(self.number, until)[::-1].copy()
            played -= np.bincount(store.teams_in(later)[0], minlength=len(store.teams))[teams]
        states = self.ledger.ratings.teams_without(self.settings, self.number, later)
        names = store.teams.take(teams)
        return [
            standing
            for model, state in states.items()
            for standing in rank_teams(self.name, model, names, state, played)
        ]

    def table_rows(self) -> list[TableRow]:
        """What the table topic should hold."""
        by_team: dict[str, list[Standing]] = {}
        for standing in self.standings():
            by_team.setdefault(standing.team, []).append(standing)
        return [
            TableRow(
                pool=self.name,
                offset=self.offset,
                team=team,
                played=of[0].played,
                ratings={s.model: s.rating for s in of},
                uncertainty={s.model: s.uncertainty for s in of if s.uncertainty is not None},
            )
            for team, of in by_team.items()
        ]

    @property
    def rows(self) -> Array:
        """The store's row of each result, in match order. Unlike the rest, it is no copy."""
        return self.ledger.ratings.timeline.rows_of(self.number)

    @property
    def times(self) -> Times:
        return Times(self._store.matches, self.rows)

    def find_teams(self, names: Sequence[str]) -> Array:
        """The store's number of the team that each name counts for, or ABSENT."""
        texts = StringColumn.of([clean_name(name).encode(errors="replace") for name in names])
        teams = self._store.team_names.find(texts, self.number)
        teams[teams != ABSENT] = self._store.counts_as[teams[teams != ABSENT]]
        return teams

    def team(self, name: str) -> int:
        """Of one that a user named, and that has a result or a fixture."""
        return int(self.teams([name])[0])

    def teams(self, names: Sequence[str]) -> Array:
        teams = self.find_teams(names)
        if (is_listed := self.are_listed(teams)).all():
            return teams
        name = clean_name(names[int(is_listed.argmin())])
        near = team_columns(self.ledger, self.number).named_near(name, _NAMES_COMPARED)
        choices = self._store.teams.take(near[self.are_listed(near)])
        raise UnknownNameError(f'team in pool "{self.name}" called', name, choices)

    def are_listed(self, teams: Array) -> Array:
        """Whether each has a result or a fixture. They may be ABSENT."""
        listed = teams != ABSENT
        listed[listed] = self._store.played[teams[listed]] > 0
        return np.asarray(
            listed if listed.all() else listed | np.isin(teams, self._expected_teams())
        )

    def results_of(self, team: int | None = None, until: int | None = None) -> Array:
        """The rows of a team's results, or of all, before a time. In match order."""
        end = self.results if until is None else self.times.searchsorted(until)
        if team is None:
            return self.rows[:end]
        return self.rows[self.ledger.ratings.timeline.matches_of(team, end=end)]

    def sided_among(self, count: int) -> int:
        """How many of the first so many results have a lineup."""
        store, later = self._store, self.rows[count:]
        sided = int(store.pools["sided"][self.number])
        return sided and sided - int(np.count_nonzero(store.matches["lineup"][later]))

    def count_teams(self, until: int | None = None) -> int:
        """Those with a result or a fixture; or with `until`, those with a result before it."""
        store, listed = self._store, team_columns(self.ledger, self.number).played
        if until is None:
            waiting = store.played[distinct(self._expected_teams())] == 0
            return int(np.count_nonzero(listed > 0) + waiting.sum())
        later = self.rows[self.times.searchsorted(until) :]
        teams, counts = np.unique(store.teams_in(later)[0], return_counts=True)
        return int(np.count_nonzero(listed > 0) - (store.played[teams] == counts).sum())

    def fixtures_of(self, team: int | None = None) -> Array:
        """The rows of a team's fixtures, or of all, soonest first."""
        rows = self.ledger.fixtures.shown(np.array([self.number]))
        if team is not None:
            teams, owners = self._store.teams_in(rows)
            rows = rows[distinct(owners[teams == team])]
        return self._store.in_order(rows)

    def history(self, *, results: bool = True) -> History:
        """Without `results` it has only the teams and fixtures."""
        store, teams = self._store, self._listed_teams()
        rows = self.rows if results else NO_ROWS
        history = history_of(self.ledger, self.number, rows, self.fixtures_of(), teams)
        names = self.aliases
        counted = zip(names, self.find_teams(list(names)).tolist() if names else (), strict=True)
        aliases = {name: store.teams[team] for name, team in counted if store.teams[team] != name}
        return replace(history, aliases=aliases, latest=None if results else self._latest())

    def excerpt(self, rows: Array) -> History:
        """A history of only some results, and of their teams."""
        teams = distinct(self._store.teams_in(rows)[0])
        return history_of(self.ledger, self.number, rows, NO_ROWS, teams)

    def arrivals(self, rows: Array | None = None) -> Array:
        """The `offset` and `revision` of some results, or of all."""
        return self._store.entries.take(self.rows if rows is None else rows)[["offset", "revision"]]

    def movements(self, model: str, rows: Array) -> Moves:
        """A model's ratings before and after some results."""
        state = self.ledger.ratings.of(self.settings)[model]
        return state.movements(self.settings[model], self.number, rows)

    def moves_of(self, team: int, model: str, until: int | None = None) -> Moves:
        """One for each of a team's results that the model rates."""
        moves = self.movements(model, self.results_of(team, until))
        own = np.flatnonzero(moves.teams == team)
        return moves.take(own[np.diff(moves.rows[own], prepend=NO_ROW) != 0])

    def rated(self, model: str, teams: Array | None = None) -> Rated:
        """The model's state now, for some teams or for those of `history`."""
        state = self.ledger.ratings.of(self.settings)[model]
        states = state.teams.take(self._listed_teams() if teams is None else teams)
        return Rated(state.model, self.settings[model], state.pools[[self.number]], states)

    def forecasting(
        self, names: Sequence[str] | None = None, fixtures: Array = NO_ROWS
    ) -> tuple[Forecaster, History]:
        """All that a forecast needs, which is a history without its results.

        With `names` it has only those teams, and some fixtures with theirs.
        """
        if names is None:
            teams, history = self._listed_teams(), self.history(results=False)
        else:
            named = dict(zip(map(clean_name, names), self.teams(names).tolist(), strict=True))
            teams = union(self._store.teams_in(fixtures)[0], np.array([*named.values()], "i4"))
            aliases = {name: self._store.teams[team] for name, team in named.items()}
            history = history_of(self.ledger, self.number, NO_ROWS, fixtures, teams)
            history = replace(history, aliases=aliases, latest=self._latest())
        groups = self.ledger.ratings.groups(teams, history.teams)
        models = {model: self.rated(model, teams) for model in self.settings}
        blend = self.ledger.ratings.blend_of(self.settings, self.number)
        return Forecaster(models, *blend), replace(history, known_groups=groups)

    def before(self, row: int) -> tuple[Forecaster, History] | None:
        """As `forecasting`, for one result and as it found its teams. None if it is too old."""
        store, rows = self._store, np.array([row], "i4")
        teams, later = distinct(store.teams_in(rows)[0]), self.rows[self.index_of(row) :]
        states = self.ledger.ratings.before(self.settings, later[::-1].copy(), teams)
        history = self.excerpt(rows)
        groups = self.ledger.ratings.groups(teams, history.teams)
        return (states, replace(history, known_groups=groups)) if states else None

    def index_of(self, row: int) -> int:
        """Of a result, in match order."""
        time, times = self._store.matches["played_at"][row], self.times
        start, end = times.searchsorted(time), times.searchsorted(time, "right")
        return start + int(np.argmax(self.rows[start:end] == row))

    def match(self, match_id: str, source: str | None = None) -> MatchHistory | None:
        return match_history(self.ledger, self.number, match_id, source)

    def voided(self) -> Iterator[Result | Fixture]:
        """The matches that a void has withdrawn, the latest first. Each costs a look-up."""
        store = self._store
        entries = store.entries[: store.count]
        rows = np.flatnonzero(
            (entries["kind"] == VOID) & entries["current"] & (entries["pool"] == self.number)
        )
        if store.pools["mixed"][self.number]:  # Another source may still report the match.
            rows = rows[entries["by_hand"][rows] | (store.matches["source"][rows] == 0)]
        joins, seen = self.ledger.joins, set[int]()
        for row in rows[::-1]:
            related = joins.closure(np.array([row]))
            if row in seen or (joins.counted(related) != NO_ROW).any():
                continue
            seen.update(related.tolist())
            [match_id] = store.match_ids(np.array([row]))
            found = self.match(match_id, store.labels[store.matches["source"][row]])
            if found and isinstance(found.event, Void) and found.last:
                yield found.last

    def _latest(self) -> Array:
        return self._store.matches.take(self.rows[-1:])

    def _expected_teams(self) -> Array:
        return self._store.teams_in(self.ledger.fixtures.shown(np.array([self.number])))[0]

    def _listed_teams(self) -> Array:
        """Those with a result or a fixture."""
        teams = self._store.teams_of(self.number)
        return np.compress(self.are_listed(teams), teams)
