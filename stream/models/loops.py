"""One pass of a model over matches in order, and forecasts from where it ended."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stream.accel.compiled import Array, kernel
from stream.models.contract import Model, Names, nth, step, traced_step
from stream.models.registry import MODELS


@dataclass(frozen=True)
class Rated:
    """A model's state after some matches."""

    model: Model[Any]
    settings: Any
    pool: Array
    teams: Array
    trace: Array
    """For each match if asked for: the forecast, and the ratings before and after."""

    def forecast(self, fixtures: Array, names: Names) -> Array:
        """A trace record for each unplayed match, leaving the state as it is."""
        return preview(
            self.model,
            self.settings,
            fixtures,
            names,
            self.teams,
            self.pool,
            np.zeros(len(self.teams), "i4"),
        )


def rate(model: str, settings: Any, matches: Array, names: Names, *, trace: bool = False) -> Rated:
    """Rate from a cold start, ready to forecast."""
    chosen = MODELS[model]
    pool, teams = chosen.new_pools(settings), chosen.new_teams(settings, names.teams)
    traces = np.zeros(len(matches) if trace else 1, chosen.trace)
    terms = chosen.terms(settings, matches, names)
    _traced_pass(chosen.pack(settings), pool, teams, matches, terms, traces)
    return Rated(chosen, settings, pool, teams, traces if trace else traces[:0])


def final_teams(model: str, settings: Any, matches: Array, names: Names) -> Array:
    """The same teams as `rate` gives, without the cost of forecasting."""
    chosen = MODELS[model]
    pool, teams = chosen.new_pools(settings), chosen.new_teams(settings, names.teams)
    _plain_pass(chosen.pack(settings), pool, teams, matches, chosen.terms(settings, matches, names))
    return teams


def preview(
    model: Model[Any],
    settings: Any,
    fixtures: Array,
    names: Names,
    teams: Array,
    pools: Array,
    pool_of_team: Array,
) -> Array:
    traces = np.zeros(len(fixtures), model.trace)
    terms = model.terms(settings, fixtures, names)
    _preview(model.pack(settings), pools, pool_of_team, teams, fixtures, terms, traces)
    return traces


@kernel
def _plain_pass(settings: Array, pool: Array, teams: Array, matches: Array, terms: Array) -> None:
    for i in range(len(matches)):
        match = matches[i]
        step(settings[0], pool[0], teams[match.home], teams[match.away], match, nth(terms, i), None)


@kernel
def _traced_pass(
    settings: Array, pool: Array, teams: Array, matches: Array, terms: Array, traces: Array
) -> None:
    for i in range(len(matches)):
        match = matches[i]
        home, away = teams[match.home], teams[match.away]
        traced_step(settings[0], pool[0], home, away, match, nth(terms, i), nth(traces, i))


@kernel
def _preview(
    settings: Array,
    pools: Array,
    pool_of_team: Array,
    teams: Array,
    fixtures: Array,
    terms: Array,
    traces: Array,
) -> None:
    # A step may age its teams before it forecasts, so it works on copies.
    pool, sides = np.empty(1, pools.dtype), np.empty(2, teams.dtype)
    for i in range(len(fixtures)):
        match, trace = fixtures[i], traces[i]
        pool[0] = pools[pool_of_team[match.home]]
        sides[0], sides[1] = teams[match.home], teams[match.away]
        trace.home_before, trace.away_before = sides[0].rating, sides[1].rating
        trace.recent_loss = pool[0].recent_loss
        step(settings[0], pool[0], sides[0], sides[1], match, nth(terms, i), trace)
