"""A batch of input events in; which rows count, and how that changed, out."""

from dataclasses import dataclass

import numpy as np

from stream.accel.compiled import Array
from stream.codec.batch import Batch
from stream.columns.arrays import distinct, union
from stream.columns.entries import FIXTURE, LIVE, NO_ROW
from stream.columns.strings import StringColumn
from stream.errors import RatingsError
from stream.ledger.reports import admission
from stream.ledger.reports.admission import ACCEPTED, CONFLICT, OUTDATED, STALE, TRANSITION
from stream.ledger.reports.fixtures import Fixtures
from stream.ledger.reports.joins import Joins
from stream.ledger.reports.live import NO_SCORES, InPlay, Scores
from stream.ledger.reports.meetings import Meetings
from stream.ledger.reports.rules import PLAIN_DEFAULTS, RuleEffects, Rules, conflict
from stream.ledger.store import MatchStore
from stream.models.settings import Settings, as_layer, default_settings


@dataclass(frozen=True)
class Recorded:
    """What a batch changed, before any model has seen it."""

    pools: Array
    first_offset: int
    first_new_pool: int
    first_new_team: int
    verdicts: Array
    """One for each of the batch's events about a match."""
    rejections: dict[int, str]
    outdated: list[int]
    """The positions of events that were ignored for their lower revision."""
    rules: RuleEffects
    results: Array
    """TRANSITION records, as are `fixtures`."""
    fixtures: Array
    scores: Scores


class Register:
    """A ledger without its models. After an exception its state is unusable: make a new one."""

    def __init__(self) -> None:
        self.store = MatchStore()
        self.rules, self.meetings = Rules(self.store), Meetings(self.store)
        parts = self.store, self.rules, self.meetings
        self.joins, self.in_play = Joins(*parts), InPlay(*parts)
        self.fixtures = Fixtures(*parts, self.joins)

    def settings_of(self, pool: int) -> Settings:
        return self.rules.settings[int(self.store.pools["settings"][pool])]

    def record(self, batch: Batch, *, restoring: bool = False) -> Recorded:
        """With `restoring`, the batch may span many that were published.

        A result that it also withdraws is then taken to have been announced in between.
        """
        store, effects = self.store, RuleEffects()
        first_pool, first_team, first_row = len(store.pool_list), len(store.teams), store.count
        matches, entries = store.number(batch)

        # 1. Accept or reject each event, in turn.
        verdicts, rejections, outdated, pools = self._admit(batch, matches, entries, effects)

        # 2. Work out the matches that the new rows belong to, and those that rules bear on.
        ids = distinct(store.entries["match_id"][first_row : store.count], store.ids.count)
        aliased = np.array(sorted(effects.aliased), "i4")
        renamed = self._rows_naming(aliased)
        self.meetings.update(pools, renamed)
        ruled, reported = self._ruled_rows(renamed, effects), store.count
        results = self._settle_results(ids, ruled, restoring)
        if store.count > reported:  # Versions were put together from several reports.
            self.meetings.update(pools, renamed[:0])

        # 3. Then what is still to be played, or is being played.
        fixtures, scores = np.zeros(0, TRANSITION), NO_SCORES
        if store.pools["expects"][pools].any():
            rows = store.rows_under(ids)
            teams = np.append(store.counts_as[aliased], np.array([*effects.renamed], "i4"))
            fixtures = self._settle_fixtures(rows, ruled, teams, results)
            live = np.flatnonzero((entries["kind"] == LIVE) & (verdicts == ACCEPTED))
            scores = Scores(matches, entries, batch.extras["minute"]).take(live)
            rejoined = np.union1d(store.pool_of_team[aliased], [*effects.rejoined])
            scores = self.in_play.update(scores, rows, rejoined)
        if len(store.lineups.participants):
            self._choose_defaults(pools, effects)
        return Recorded(
            pools=pools,
            first_offset=int(batch.offsets[:1].sum()),
            first_new_pool=first_pool,
            first_new_team=first_team,
            verdicts=verdicts,
            rejections=rejections,
            outdated=outdated,
            rules=effects,
            results=results,
            fixtures=fixtures,
            scores=scores,
        )

    def _admit(
        self, batch: Batch, matches: Array, entries: Array, effects: RuleEffects
    ) -> tuple[Array, dict[int, str], list[int], Array]:
        """The `verdicts`, `rejections`, `outdated` and `pools` of `Recorded`."""
        store, rejections, outdated = self.store, dict(batch.refused), list[int]()

        def admit(some: slice) -> Array:
            barred = self.rules.aliases.barred(matches[some], entries[some])
            return admission.admit(store, matches[some], entries[some], batch.extras[some], barred)

        # A rule bears on the events after it, so those about matches go in runs between rules.
        runs, ruled, start = [], [], 0
        for position, event in batch.rules:
            if (end := int(np.searchsorted(batch.positions, position))) > start:
                runs.append(admit(slice(start, end)))
                start = end
            name = StringColumn.of_strings([event.pool])
            ruled.append(pool := int(store.number_pools(name, np.zeros(1, "i4"))[0]))
            try:
                if not self.rules.apply(event, pool, batch.offsets[position], effects):
                    outdated.append(position)
            except RatingsError as error:
                rejections[position] = str(error)
        verdicts = np.concatenate([*runs, admit(slice(start, None))])

        for index in np.flatnonzero(verdicts >= CONFLICT).tolist():
            reason = self._reason(verdicts[index], matches[index], entries[index])
            rejections[int(batch.positions[index])] = reason
        outdated += batch.positions[verdicts == OUTDATED].tolist()
        pools = distinct(np.append(entries["pool"], np.array(ruled, "i4")), len(store.pool_list))
        return verdicts, rejections, sorted(outdated), pools

    def _rows_naming(self, teams: Array) -> Array:
        """Only in pools that join reports or settle fixtures. Any other need only be rewound."""
        if len(teams):
            pools = self.store.pool_of_team[teams]
            teams = teams[np.isin(pools, self.meetings.wanted(pools))]
        return self.rules.aliases.mentions.rows_naming(teams)

    def _ruled_rows(self, renamed: Array, effects: RuleEffects) -> Array:
        """The reports that a batch's aliases and policies may put in other matches."""
        store, rows = self.store, renamed
        if len(renamed):
            rows = store.rows_under(distinct(store.entries["match_id"][renamed]))
        if effects.rejoined and len(pools := self.meetings.wanted(np.array([*effects.rejoined]))):
            rows = union(rows, store.rows_in(pools))
        return rows

    def _settle_results(self, ids: Array, ruled: Array, restoring: bool) -> Array:
        store = self.store
        transitions, others = admission.settle_lone(store, ids, restoring)
        if len(others) or len(ruled):
            ruled = ruled[store.pools["mixed"][store.entries["pool"][ruled]]]
            rows = np.append(store.rows_under(others), ruled)
            if len(rows := rows[store.entries["kind"][rows] != FIXTURE]):
                transitions = np.concatenate([transitions, self.joins.update(rows, restoring)])
        for side, counts in (("before", False), ("after", True)):
            rows = transitions[side][transitions[side] != NO_ROW]
            store.entries["counts"][rows] = counts
            if len(store.lineups.participants):
                pools = store.entries["pool"][rows[store.matches["lineup"][rows] > 0]]
                np.add.at(store.pools["sided"], pools, 1 if counts else -1)
        return transitions

    def _settle_fixtures(self, rows: Array, ruled: Array, teams: Array, results: Array) -> Array:
        """An alias has moved results to or from `teams`, which may settle or reopen a fixture."""
        store = self.store
        if len(ruled):
            rows = union(np.append(rows, ruled), self.fixtures.open_to(teams))
        changed = np.append(results["before"], results["after"])
        changed = changed[
            (changed != NO_ROW) & store.pools["expects"][store.entries["pool"][changed]]
        ]
        return self.fixtures.update(rows[store.entries["kind"][rows] == FIXTURE], changed)

    def _choose_defaults(self, pools: Array, effects: RuleEffects) -> None:
        """A pool with no settings has one more model while it has a match of sides."""
        store, fixtures = self.store, self.fixtures.shown(pools)
        expecting = store.entries["pool"][fixtures[store.matches["lineup"][fixtures] > 0]]
        has_sides = (store.pools["sided"][pools] > 0) | np.isin(pools, expecting)
        differs = has_sides != (store.pools["settings"][pools] != PLAIN_DEFAULTS)
        for pool, sides in zip(pools[differs].tolist(), has_sides[differs].tolist(), strict=True):
            if pool not in self.rules.settings_events:
                self.rules.use_settings(pool, as_layer(default_settings(sides=sides)), effects)

    def _reason(self, verdict: int, match: np.void, entry: np.void) -> str:
        store = self.store
        subject = f'match "{store.ids.texts.take(np.array([entry["match_id"]])).strings()[0]}"'
        if verdict == CONFLICT:
            return conflict(subject, int(entry["revision"]))
        if verdict == STALE:
            return f"Conflict: {subject} has changed since the version that `if_version` names."
        if match["lineup"]:
            return f"An alias makes two players of {subject} the same."
        home, away = (store.teams[entry[side]] for side in ("home", "away"))
        return f'"{home}" and "{away}" are the same team by an alias, and cannot play each other.'
