"""Every model's state over a store. The ledger reaches the models only through this."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stream.accel.compiled import Array
from stream.columns.arrays import with_room
from stream.ledger.indexes.links import LINK, groups_of, link, roots_of, unlink
from stream.ledger.indexes.timeline import Timeline
from stream.ledger.ratings.blend_state import BlendedPools
from stream.ledger.ratings.model_state import ModelState
from stream.ledger.ratings.undo_slots import UndoSlots
from stream.ledger.store import MatchStore
from stream.models.blend.forecaster import BLEND, Blend, BlendState, Forecaster, Forecasts
from stream.models.contract import Model
from stream.models.loops import Outputs
from stream.models.registry import model_of
from stream.models.settings import Settings, why_missing
from stream.models.sides.records import PLAYER_OUTPUT

_BLOCK = 16_384
"""Rows whose outputs are held at once, when only the blend reads them."""
_NO_PLAYERS = np.zeros(0, PLAYER_OUTPUT)


class Ratings:
    """Each method works on the models that `settings` names, in pools that have those settings.

    A pool with a model that this process lacks is not rated at all. Its ratings stay as they were
    last published, until settings come that can be run.
    """

    def __init__(self, store: MatchStore) -> None:
        self._store, self._slots, self._links = store, UndoSlots(store), np.zeros(0, LINK)
        self.timeline = Timeline(store)
        self.rows_rated = 0
        """A row counts again each time that a rewind has it rated again."""
        self._states: dict[tuple[str, Model[Any]], ModelState] = {}
        self._blends: dict[int, tuple[Settings, Blend]] = {}
        self._blended: dict[int, BlendedPools] = {}
        self._last_run: dict[int, Settings] = {}
        """For each pool that is not being rated, the settings with which it last was."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_blends": {}}  # Ids mean nothing in another process.

    def of(self, settings: Settings) -> dict[str, ModelState]:
        """Raises MissingModelError if this process lacks one."""
        keys = [(name, model_of(values)) for name, values in settings.items()]
        for name, model in keys:
            if (name, model) not in self._states:
                self._states[name, model] = ModelState(model, self._store, self._slots)
        return {key[0]: self._states[key] for key in keys}

    def blend_of(self, settings: Settings, pool: int) -> tuple[Blend, BlendState]:
        """With a copy of what it has learned in one pool."""
        blend, blended = self._blend(settings)
        return blend, BlendState(*(part[[pool]] for part in blended.now))

    def _blend(self, settings: Settings) -> tuple[Blend, BlendedPools]:
        if id(settings) not in self._blends:  # Holding the settings keeps their id from reuse.
            self._blends[id(settings)] = settings, Blend(settings)
        blend = self._blends[id(settings)][1]
        if len(blend.voters) not in self._blended:
            self._blended[len(blend.voters)] = BlendedPools(blend, self._store, self._slots)
        return blend, self._blended[len(blend.voters)]

    def _running(self, settings: Settings) -> dict[str, ModelState]:
        return {} if why_missing(settings) else self.of(settings)

    def reset(self, settings: Settings, teams: Array, pools: Array) -> None:
        """Make room for all that the store holds, and give these their start values."""
        self._links = with_room(self._links, len(self._store.teams))
        for name, state in self._running(settings).items():
            state.make_room()
            state.reset(settings[name], teams, pools)
        if not why_missing(settings):
            blend, blended = self._blend(settings)
            blended.reset(blend, pools)

    def undo(self, settings: Settings, rows: Array) -> None:
        """Take back rows, given newest first, that have left their pools' chains."""
        store, pools = self._store, self._store.entries["pool"][rows]
        unlink(self._links, store.matches, rows, store.lineups)
        self.timeline.take_back(rows)
        rewound, depths = np.unique(pools, return_counts=True)
        if not (states := self._running(settings)):
            return
        # A pool that is left with no results may have been rated with other settings.
        afresh = rewound[
            (depths > self._slots.kept(rewound)) | (store.pools["results"][rewound] == 0)
        ]
        if len(afresh):
            rows = rows[~np.isin(pools, afresh)]
            teams = np.concatenate([store.teams_of(pool) for pool in afresh.tolist()])
            self._slots.forget(afresh)
            self.reset(settings, teams, afresh)
            earlier = np.concatenate([store.results_of(pool) for pool in afresh.tolist()])
            self._rate(settings, earlier, outputs=False)
        if len(rows):
            slots = self._slots.pop(rows)
            self._blend(settings)[1].undo(rows, slots)
            for state in states.values():
                state.undo(rows, slots)

    def advance(self, settings: Settings, rows: Array, *, outputs: bool) -> dict[str, Outputs]:
        """Rate rows in the order given. If asked, returns what each model gave for them, and then
        the top-level chances under BLEND."""
        link(self._links, self._store.matches, rows, self._store.lineups)
        self.timeline.add(rows)
        return self._rate(settings, rows, outputs=outputs)

    def _rate(self, settings: Settings, rows: Array, *, outputs: bool) -> dict[str, Outputs]:
        if not (states := self._running(settings)):
            return {}
        blend, blended = self._blend(settings)
        self.rows_rated += len(rows)
        for start in [0] if outputs else range(0, len(rows), _BLOCK):
            part = rows if outputs else rows[start : start + _BLOCK]
            slots = self._slots.push(part)
            found = {name: of.advance(settings[name], part, slots) for name, of in states.items()}
            chances = blended.advance(blend, part, slots, found)
        return found | {BLEND: Outputs(chances, _NO_PLAYERS)} if outputs else {}

    def teams_without(self, settings: Settings, pool: int, later: Array) -> dict[str, Array]:
        """Each model's records of the pool's teams before its last rows, given newest first."""
        store, states = self._store, self.of(settings)
        teams = store.teams_of(pool)
        if not len(later):
            return {name: state.teams[teams] for name, state in states.items()}
        if len(later) <= self._slots.kept(pool):
            slots = self._slots.peek(later)
            return {name: of.teams_without(later, slots)[teams] for name, of in states.items()}
        earlier, found = store.matches.take(store.results_of(pool)[: -len(later)]), {}
        for name, state in states.items():
            (rated := state.at_start(settings[name], pool)).learn(earlier, store)
            found[name] = rated.teams[teams]
        return found

    def before(self, settings: Settings, later: Array, teams: Array) -> Forecaster | None:
        """What the oldest of a pool's last rows, given newest first, found, if that is kept."""
        if len(later) > self._slots.kept(self._store.entries["pool"][row := later[-1]]):
            return None
        slot, (blend, blended) = self._slots.peek(later)[-1], self._blend(settings)
        models = {
            m: of.before(settings[m], row, slot, teams) for m, of in self.of(settings).items()
        }
        return Forecaster(models, blend, blended.before(slot))

    def groups(self, teams: Array, names: list[str]) -> Array:
        return groups_of(self.links, teams, names)

    def roots(self, teams: Array) -> Array:
        return roots_of(self.links, teams)

    @property
    def links(self) -> Array:
        return with_room(self._links, len(self._store.teams))

    def forecast(self, settings: Settings, fixtures: Array) -> dict[str, Outputs]:
        """As `advance` gives, for unplayed matches."""
        if why_missing(settings):
            return {}
        found = self.forecasts(settings, fixtures)
        return found.outputs | {BLEND: Outputs(found.chances, _NO_PLAYERS)}

    def forecasts(self, settings: Settings, fixtures: Array) -> Forecasts:
        states, (blend, blended) = self.of(settings), self._blend(settings)
        found = {name: state.forecast(settings[name], fixtures) for name, state in states.items()}
        chances = blended.forecast(blend, fixtures, found)
        pools = self._store.pool_of_team[fixtures["home"]]
        return Forecasts(chances, blended.now.pools["shape"][pools], found)

    def teams(self, settings: Settings, teams: Array) -> dict[str, Array]:
        """A copy of each model's records of some teams."""
        return {name: state.teams.take(teams) for name, state in self._running(settings).items()}

    def switch(
        self, old: Settings, new: Settings, teams: Array
    ) -> Iterator[tuple[str, Array, Array]]:
        """Yields each name that a pool drops, with its teams' ratings before and after.

        A model that is not in use stands at its default start value. That keeps each `before`
        equal to the last `after` when one is dropped and later returns.
        """
        pool = int(self._store.pool_of_team[teams[0]])
        old = self._last_run.pop(pool, Settings()) if why_missing(old) else old
        if why_missing(new):
            self._last_run[pool] = old
            return
        had, has = self.of(old), self.of(new)
        for name in had | has:
            before, after = had.get(name), has.get(name)
            if before is after:
                continue
            for state in filter(None, (before, after)):
                state.make_room()
            if after:
                after.teams[teams] = after.start_values(after.model.defaults(), teams)
            if before and after:  # The name goes on, with another model.
                after.teams["rating"][teams] = before.teams["rating"][teams]
            elif before:
                start = before.start_values(before.model.defaults(), teams)
                yield name, before.teams["rating"][teams], start["rating"]
