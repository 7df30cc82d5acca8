"""Reading a ledger, one pool at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from stream.accel.compiled import Array
from stream.columns.entries import NO_ROW, VOID
from stream.columns.participants import Lineups
from stream.columns.strings import StringColumn
from stream.errors import UnknownNameError
from stream.events.inputs import Alias, Fixture, Result, Sources, Void, clean_name
from stream.events.outputs import TableRow
from stream.ledger.annotations import Readers, StoredDetails
from stream.ledger.history import History
from stream.ledger.ledger import Ledger
from stream.ledger.match_history import MatchHistory, match_history
from stream.ledger.reports.register import Register
from stream.ledger.standings import Standing, rank_teams
from stream.models.blend.forecaster import Forecaster
from stream.models.loops import Rated
from stream.models.settings import Settings
from stream.resolve.sources import SourceReports
from stream.resolve.versions import REPAIR


def pool_names(ledger: Register) -> list[str]:
    return sorted(ledger.store.pool_list)


def _ids_at(ids: StringColumn, numbers: Array, indices: Array) -> list[str]:
    """Not a closure, so that a history can be sent to another process."""
    return ids.take(numbers[indices]).strings()


class PoolView:
    """Valid until the ledger next changes. What it returns is a copy, and stays valid."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self._ledger, self._store = ledger, ledger.store
        self.name = clean_name(name)
        if self.name not in self._store.pool_numbers:
            raise UnknownNameError("pool", self.name, self._store.pool_list)
        self._number = self._store.pool_numbers[self.name]

    @property
    def offset(self) -> int:
        """Of the last input that changed the pool."""
        return int(self._store.pools["offset"][self._number])

    @property
    def results(self) -> int:
        return int(self._store.pools["results"][self._number])

    @property
    def settings(self) -> Settings:
        return self._ledger.settings_of(self._number)

    @property
    def settings_revision(self) -> int | None:
        event = self._ledger.rules.settings_events.get(self._number)
        return event.revision if event else None

    @property
    def match_minutes(self) -> float:
        return self._ledger.rules.minutes_of(self._number)

    @property
    def sources(self) -> Sources | None:
        """The pool's latest `sources` event."""
        return self._ledger.rules.policies.get(self._number)

    @property
    def aliases(self) -> dict[str, Alias]:
        return dict(self._ledger.rules.aliases.by_pool.get(self._number, {}))

    def recent_log_loss(self) -> dict[str, float]:
        ratings = self._ledger.ratings.of(self.settings)
        return {m: float(ratings[m].pools["recent_loss"][self._number]) for m in self.settings}

    def standings(self, until: int | None = None) -> list[Standing]:
        """The table now, or from the results before a time."""
        store, teams = self._store, np.array(self._store.teams_of[self._number], "i4")
        played, later = store.played[teams], np.zeros(0, "i4")
        if until is not None:
            later = store.results_of(self._number, until)[::-1].copy()
            played -= np.bincount(store.teams_in(later)[0], minlength=len(store.teams))[teams]
        states = self._ledger.ratings.teams_without(self.settings, self._number, later)
        names = [store.teams[team] for team in teams.tolist()]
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

    def history(self, *, results: bool = True) -> History:
        """Without `results` it has only the teams and fixtures, and costs next to nothing."""
        store = self._store
        rows = store.results_of(self._number) if results else np.zeros(0, "i4")
        fixture_rows, teams = self._fixture_rows(), self._listed_teams()
        matches, lineups = store.after_aliases(np.concatenate([rows, fixture_rows]))
        local = np.zeros(len(store.teams), "i4")
        local[teams] = np.arange(len(teams))
        for side in ("home", "away"):
            matches[side] = local[matches[side]]
        lineups.participants["team"] = lineups.participants["named"] = local[
            lineups.participants["team"]
        ]
        details = StoredDetails(store.details.texts, store.entries["details"][rows])
        has_details = store.details.count > 1
        reports = self._reports(rows, matches, lineups, local)
        last = store.pools["last"][[self._number] if self.results else []]
        ids = store.ids.texts  # Only ever appended to, so it can be read later.
        return History(
            pool=self.name,
            settings=self.settings,
            matches=matches[: len(rows)],
            fixtures=matches[len(rows) :],
            teams=[store.teams[team] for team in teams.tolist()],
            labels=list(store.labels),
            match_ids=partial(_ids_at, ids, store.entries["match_id"][rows]),
            lineups=lineups,
            match_minutes=self.match_minutes,
            own_labels=Readers(details, "labels") if has_details else {},
            paired_numbers=Readers(details, "numbers") if has_details else {},
            reports=reports.take if reports else None,
            policy=self.sources or Sources(),
            fixture_ids=store.match_ids(fixture_rows),
            offset=self.offset,
            latest=None if results else store.matches.take(last),
            aliases={
                store.teams[team]: store.teams[store.counts_as[team]]
                for team in store.teams_of[self._number]
                if store.counts_as[team] != team
            },
        )

    def arrivals(self) -> Array:
        """The `offset` and `revision` of each result, in the order of `history`."""
        entries = self._store.entries.take(self._store.results_of(self._number))
        return entries[["offset", "revision"]]

    def rated(self, model: str) -> Rated:
        """The model's state now, with teams numbered as in `history`."""
        ratings = self._ledger.ratings.of(self.settings)[model]
        pool, teams = ratings.pools[[self._number]], ratings.teams[self._listed_teams()]
        return Rated(ratings.model, self.settings[model], pool, teams)

    def forecasting(self) -> tuple[Forecaster, History]:
        """All that a forecast needs, which is a history without its results."""
        history = self.history(results=False)
        groups = self._ledger.ratings.groups(self._listed_teams(), history.teams)
        models = {model: self.rated(model) for model in self.settings}
        blend = self._ledger.ratings.blend_of(self.settings, self._number)
        return Forecaster(models, *blend), replace(history, known_groups=groups)

    def match(self, match_id: str, source: str | None = None) -> MatchHistory | None:
        return match_history(self._ledger, self._number, match_id, source)

    def voided(self) -> Iterator[Result | Fixture]:
        """The matches that a void has withdrawn, the latest first. Each costs a look-up."""
        store = self._store
        entries = store.entries[: store.count]
        rows = np.flatnonzero(
            (entries["kind"] == VOID) & entries["current"] & (entries["pool"] == self._number)
        )
        if store.pools["mixed"][self._number]:  # Another source may still report the match.
            rows = rows[entries["by_hand"][rows] | (store.matches["source"][rows] == 0)]
        joins, seen = self._ledger.joins, set[int]()
        for row in rows[::-1]:
            related = joins.closure(np.array([row]))
            if row in seen or (joins.counted(related) != NO_ROW).any():
                continue
            seen.update(related.tolist())
            [match_id] = store.match_ids(np.array([row]))
            found = self.match(match_id, store.labels[store.matches["source"][row]])
            if found and isinstance(found.event, Void) and found.last:
                yield found.last

    def _reports(
        self, rows: Array, matches: Array, lineups: Lineups, local: Array
    ) -> SourceReports | None:
        store, joins = self._store, self._ledger.joins
        if not store.pools["mixed"][self._number]:
            return None
        owners, members = joins.members(rows)
        if len(members) == len(rows):
            return None
        given = store.matches.take(members)
        for side in ("home", "away"):
            given[side] = local[store.counts_as[store.entries[side][members]]]
        as_counted = np.flatnonzero(
            (joins.decided_by(rows)[owners] == REPAIR) | (given["lineup"] > 0)
        )
        given[as_counted] = matches[owners[as_counted]]
        given["source"] = store.matches["source"][members]
        arrivals = joins.origins_of(members)
        return SourceReports(
            owners, given, arrivals, list(store.labels), lineups, self.sources or Sources()
        )

    def _fixture_rows(self) -> Array:
        return self._store.in_order(self._ledger.fixtures.shown(np.array([self._number])))

    def _listed_teams(self) -> Array:
        """Those with a result or a fixture."""
        store = self._store
        teams = np.array(store.teams_of[self._number], "i4")
        has_fixture = np.isin(
            teams, store.teams_in(self._ledger.fixtures.shown(np.array([self._number])))[0]
        )
        listed: Array = teams[(store.played[teams] > 0) | has_fixture]
        return listed
