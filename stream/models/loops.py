"""The loops that run a model over matches in order, and forecast from where it ended."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.columns.participants import Lineups
from stream.models.contract import Model, Names
from stream.models.registry import model_of
from stream.models.sides.records import PLAYER_OUTPUT
from stream.models.steps import forecast_any, learn, lineups_for, new_spares, nth, score

_BLOCK = 16_384
"""Matches whose outputs fit in the processor's cache."""


class Roster(Names, Protocol):
    """Also who is in each lineup."""

    @property
    def lineups(self) -> Lineups: ...


class Outputs(NamedTuple):
    """What a model's step gave for some matches."""

    matches: Array
    """A `Model.output` record for each. The chances are NaN where the model skipped the match, and
    where there are more than two sides."""
    players: Array
    """A PLAYER_OUTPUT record for each participant of each lineup, in order, if it rates sides."""


def new_outputs(model: Model[Any], matches: Array, lineups: Lineups | None) -> Outputs:
    count = 0
    if lineups is not None:
        numbers = matches["lineup"]
        count = (lineups.bounds[numbers + 1] - lineups.bounds[numbers]).sum()
    return Outputs(np.zeros(len(matches), model.output), np.zeros(count, PLAYER_OUTPUT))


@dataclass(frozen=True)
class Rated:
    """A model's state in one pool."""

    model: Model[Any]
    settings: Any
    pool: Array
    teams: Array

    @classmethod
    def cold(cls, settings: Any, names: Names) -> "Rated":
        model = model_of(settings)
        return cls(
            model, settings, model.new_pools(settings), model.new_teams(settings, names.teams)
        )

    def learn(self, matches: Array, roster: Roster) -> None:
        """Only what the teams need: forecasts need a state that came from `score` or `blocks`."""
        _learn(*self._inputs(matches, roster))

    def score(self, matches: Array, roster: Roster) -> Outputs:
        """Forecast each match, then learn from it."""
        inputs = self._inputs(matches, roster)
        outputs = new_outputs(self.model, matches, inputs[-1])
        _score(*inputs, *outputs)
        return outputs

    def blocks(self, matches: Array, roster: Roster) -> Iterator[tuple[slice, Outputs]]:
        """As `score`, a part at a time, which bounds memory."""
        packed, pool, teams, _, params, lineups = self._inputs(matches, roster)
        for start in range(0, len(matches), _BLOCK):
            part = slice(start, min(start + _BLOCK, len(matches)))
            outputs = new_outputs(self.model, matches[part], lineups)
            own = params[part] if len(params) > 1 else params
            _score(packed, pool, teams, matches[part], own, lineups, *outputs)
            yield part, outputs

    def forecast(self, fixtures: Array, roster: Roster) -> Outputs:
        """Leaves the state as it is."""
        pool_of_team = np.zeros(len(self.teams), "i4")
        return preview(self.settings, fixtures, roster, self.teams, self.pool, pool_of_team)

    def _inputs(
        self, matches: Array, roster: Roster
    ) -> tuple[Array, Array, Array, Array, Array, Lineups | None]:
        model, settings = self.model, self.settings
        params = model.match_params(settings, matches, roster)
        lineups = lineups_for(model, roster.lineups)
        return model.pack(settings), self.pool, self.teams, matches, params, lineups


def rate(settings: Any, matches: Array, roster: Roster) -> Rated:
    """Rate from a cold start, ready to forecast."""
    rated = Rated.cold(settings, roster)
    no_outputs = np.zeros(1, rated.model.output), np.zeros(0, PLAYER_OUTPUT)
    _score(*rated._inputs(matches, roster), *no_outputs)
    return rated


def final_teams(settings: Any, matches: Array, roster: Roster) -> Array:
    """The same teams as `rate` gives, without the cost of forecasting."""
    rated = Rated.cold(settings, roster)
    rated.learn(matches, roster)
    return rated.teams


def preview(
    settings: Any, fixtures: Array, roster: Roster, teams: Array, pools: Array, pool_of_team: Array
) -> Outputs:
    """Forecast fixtures of any pools that share these settings."""
    model = model_of(settings)
    params = model.match_params(settings, fixtures, roster)
    lineups = lineups_for(model, roster.lineups)
    outputs = new_outputs(model, fixtures, lineups)
    _preview(model.pack(settings), pools, pool_of_team, teams, fixtures, params, lineups, *outputs)
    return outputs


@kernel
def _learn(
    settings: Array,
    pool: Array,
    teams: Array,
    matches: Array,
    params: Array,
    lineups: Lineups | None,
) -> None:
    for i in range(len(matches)):
        learn(settings[0], pool[0], teams, matches[i], nth(params, i), lineups)


@kernel
def _score(
    settings: Array,
    pool: Array,
    teams: Array,
    matches: Array,
    params: Array,
    lineups: Lineups | None,
    outputs: Array,
    players: Array,
) -> None:
    s, written = settings[0], 0
    for i in range(len(matches)):
        known, output = nth(params, i), nth(outputs, i)
        written = score(s, pool[0], teams, matches[i], known, lineups, output, players, written)


@kernel
def _preview(
    settings: Array,
    pools: Array,
    pool_of_team: Array,
    teams: Array,
    fixtures: Array,
    params: Array,
    lineups: Lineups | None,
    outputs: Array,
    players: Array,
) -> None:
    s, spares, written = settings[0], new_spares(pools, teams, fixtures), 0
    for i in range(len(fixtures)):
        match, known, output = fixtures[i], nth(params, i), outputs[i]
        pool = pools[pool_of_team[match.home]]
        written = forecast_any(
            s, pool, teams, match, known, lineups, spares, output, players, written
        )
