"""Every model's state over a store. The ledger reaches the models only through this."""

from collections.abc import Iterator
from typing import Any

from stream.accel.compiled import Array
from stream.ledger.model_state import ModelState
from stream.ledger.store import MatchStore
from stream.models.contract import Model
from stream.models.loops import Outputs
from stream.models.registry import model_of
from stream.models.settings import Settings, why_missing


class Ratings:
    """Each method works on the models that `settings` names, in pools that have those settings.

    A pool with a model that this process lacks is not rated at all. Its ratings stay as they were
    last published, until settings come that can be run.
    """

    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self._states: dict[tuple[str, Model[Any]], ModelState] = {}
        self._last_run: dict[int, Settings] = {}
        """For each pool that is not being rated, the settings with which it last was."""

    def of(self, settings: Settings) -> dict[str, ModelState]:
        """Raises MissingModelError if this process lacks one."""
        keys = [(name, model_of(values)) for name, values in settings.items()]
        for name, model in keys:
            if (name, model) not in self._states:
                self._states[name, model] = ModelState(model, self._store)
        return {key[0]: self._states[key] for key in keys}

    def _running(self, settings: Settings) -> dict[str, ModelState]:
        return {} if why_missing(settings) else self.of(settings)

    def reset(self, settings: Settings, teams: Array, pools: Array) -> None:
        """Make room for all that the store holds, and give these their start values."""
        for name, state in self._running(settings).items():
            state.make_room()
            state.reset(settings[name], teams, pools)

    def undo(self, settings: Settings, rows: Array) -> None:
        """Take back rows, given newest first."""
        for state in self._running(settings).values():
            state.undo(rows)

    def advance(self, settings: Settings, rows: Array, *, outputs: bool) -> dict[str, Outputs]:
        """Rate rows in the order given. Returns what each model gave for them, if asked."""
        states = self._running(settings)
        return {n: state.advance(settings[n], rows, outputs=outputs) for n, state in states.items()}

    def forecast(self, settings: Settings, fixtures: Array) -> dict[str, Outputs]:
        states = self._running(settings)
        return {name: states[name].forecast(settings[name], fixtures) for name in states}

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
