"""Every model's state over a store. The ledger reaches the models only through this."""

from collections.abc import Iterator

from stream.accel.compiled import Array
from stream.ledger.model_state import ModelState
from stream.ledger.store import MatchStore
from stream.models.registry import MODELS
from stream.models.settings import Settings


class Ratings:
    """Each method works on the models that `settings` names, in pools that have those settings."""

    def __init__(self, store: MatchStore) -> None:
        self._store = store
        self._states: dict[str, ModelState] = {}

    def of(self, settings: Settings) -> dict[str, ModelState]:
        for name in settings.keys() - self._states.keys():
            self._states[name] = ModelState(MODELS[name], self._store)
        return {name: self._states[name] for name in settings}

    def reset(self, settings: Settings, teams: Array, pools: Array) -> None:
        """Make room for all that the store holds, and give these their start values."""
        for name, state in self.of(settings).items():
            state.make_room()
            state.reset(settings[name], teams, pools)

    def undo(self, settings: Settings, rows: Array) -> None:
        """Take back rows, given newest first."""
        for state in self.of(settings).values():
            state.undo(rows)

    def advance(self, settings: Settings, rows: Array, *, trace: bool) -> dict[str, Array]:
        """Rate rows in the order given. Returns each model's trace of them, if asked."""
        states = self.of(settings)
        return {name: states[name].advance(settings[name], rows, trace=trace) for name in states}

    def forecast(self, settings: Settings, fixtures: Array) -> dict[str, Array]:
        states = self.of(settings)
        return {name: states[name].forecast(settings[name], fixtures) for name in states}

    def teams(self, settings: Settings, teams: Array) -> dict[str, Array]:
        """A copy of each model's records of some teams."""
        return {name: state.teams.take(teams) for name, state in self.of(settings).items()}

    def switch(
        self, old: Settings, new: Settings, teams: Array
    ) -> Iterator[tuple[str, Array, Array]]:
        """Yields each model that is dropped, with the teams' ratings before and after.

        A model that is not in use stands at its default start value. That keeps each `before`
        equal to the last `after` when one is dropped and later returns.
        """
        for name, state in self.of(old | new).items():
            if (name in old) != (name in new):
                start = state.start_values(state.model.settings(), teams)
                if name in old:
                    yield name, state.teams["rating"][teams], start["rating"]
                state.teams[teams] = start
