"""In compiled code, the steps of whichever model some settings were packed by.

Every loop over matches is built from these. One that may meet sides of players takes `lineups`,
which is None where there are none or the model skips them: then no code is compiled for them.
"""

import math
from typing import Any

import numpy as np
from numba.extending import overload

from stream.accel.compiled import INLINED, Array, Record, inline
from stream.columns.matches import AWAY, HOME, MISSING, UNPLAYED
from stream.columns.participants import Lineups
from stream.models.contract import MODEL_OF_TYPE, SMALLEST_PROBABILITY, Model
from stream.models.sides.chances import order_loss, pair_loss
from stream.models.sides.records import players_in, sides_of

RECENT_MATCHES = 500


def lineups_for(model: Model[Any], lineups: Lineups) -> Lineups | None:
    return lineups if model.rates_sides and len(lineups.participants) else None


def step(
    settings: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    params: Record,
    forecast: Record,
) -> None:
    """The step for one team against another. It does nothing with a match that has a lineup."""
    raise TypeError("step() can only be called from compiled code")


@overload(step, jit_options=INLINED)
def _choose_step(settings, pool, home, away, match, params, forecast):  # type: ignore[no-untyped-def]
    chosen = MODEL_OF_TYPE[settings].step

    def pairs_only(settings, pool, home, away, match, params, forecast):  # type: ignore[no-untyped-def]
        if not match.lineup:
            chosen(settings, pool, home, away, match, params, forecast)

    return pairs_only


def sides_step(
    settings: Record,
    pool: Record,
    teams: Array,
    players: Array,
    sides: Array,
    match: Record,
    params: Record,
    forecast: Record,
) -> None:
    raise TypeError("sides_step() can only be called from compiled code")


@overload(sides_step, jit_options=INLINED)
def _choose_sides_step(settings, pool, teams, players, sides, match, params, forecast):  # type: ignore[no-untyped-def]
    chosen: Any = MODEL_OF_TYPE[settings].sides_step
    return lambda settings, pool, teams, players, sides, match, params, forecast: chosen(
        settings, pool, teams, players, sides, match, params, forecast
    )


@inline
def nth(records: Array, index: int) -> Record:
    """The record at `index`, where a single record stands for every index."""
    return records[index if len(records) > 1 else 0]


@inline
def log_loss(forecast: Record, outcome: int) -> float:
    given = (
        forecast.p_home
        if outcome == HOME
        else (forecast.p_away if outcome == AWAY else forecast.p_draw)
    )
    return -math.log(max(given, SMALLEST_PROBABILITY))


@inline
def learn(
    settings: Record,
    pool: Record,
    teams: Array,
    match: Record,
    params: Record,
    lineups: Lineups | None,
) -> None:
    """Take in a result of any kind, with no forecast."""
    if lineups is not None and match.lineup:
        players = players_in(match, lineups)
        sides_step(settings, pool, teams, players, sides_of(players), match, params, None)
    else:
        step(settings, pool, teams[match.home], teams[match.away], match, params, None)


@inline
def score(
    settings: Record,
    pool: Record,
    teams: Array,
    match: Record,
    params: Record,
    lineups: Lineups | None,
    output: Record,
    player_outputs: Array,
    written: int,
) -> int:
    """Forecast a result, learn from it and score the forecast. A skipped one's chances are NaN.

    A lineup's outputs go after the `written` ones, unless there is no room for any. Returns how
    many there then are.
    """
    home, away = teams[match.home], teams[match.away]
    output.home_before, output.away_before = home.rating, away.rating
    output.recent_loss = pool.recent_loss
    if lineups is not None and match.lineup:
        players = players_in(match, lineups)
        kept = player_outputs[written : written + len(players)]
        for i in range(len(kept)):
            kept[i].before = teams[players[i].team].rating
        sides = sides_of(players)
        sides_step(settings, pool, teams, players, sides, match, params, output)
        _note_loss(pool, _finish(sides, players, teams, match, output, kept))
        if 2 < len(sides) < len(kept):
            _move_each_once(players, teams, kept)
        written += len(kept)
    elif match.lineup:
        output.p_home = output.p_draw = output.p_away = math.nan
    else:
        step(settings, pool, home, away, match, params, output)
        _note_loss(pool, log_loss(output, match.outcome))
    output.home_after, output.away_after = home.rating, away.rating
    return written


@inline
def forecast_pair(
    settings: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    params: Record,
    spares: tuple[Array, Array, Array],
    output: Record,
) -> None:
    """Forecast a pair, played or not, changing nothing. `spares` is from `new_spares`.

    The ratings "after" are those at kick-off, once the time before the match has passed.
    """
    # A step may age its teams before it forecasts, so it works on copies.
    pools, teams, fixtures = spares
    pools[0], teams[0], teams[1], fixtures[0] = pool, home, away, match
    fixture = fixtures[0]
    fixture.outcome, fixture.home_score, fixture.away_score = UNPLAYED, MISSING, MISSING
    output.p_home = output.p_draw = output.p_away = math.nan
    output.home_before, output.away_before = home.rating, away.rating
    output.recent_loss = pool.recent_loss
    step(settings, pools[0], teams[0], teams[1], fixture, params, output)
    output.home_after, output.away_after = teams[0].rating, teams[1].rating


@inline
def forecast_any(
    settings: Record,
    pool: Record,
    teams: Array,
    match: Record,
    params: Record,
    lineups: Lineups | None,
    spares: tuple[Array, Array, Array],
    output: Record,
    player_outputs: Array,
    written: int,
) -> int:
    """As `score`, but changing nothing. A played lineup's outputs still have its `pair_loss`."""
    home, away = teams[match.home], teams[match.away]
    forecast_pair(settings, pool, home, away, match, params, spares, output)
    if lineups is not None and match.lineup:
        players = players_in(match, lineups)
        copies, renumbered = np.empty(len(players), teams.dtype), players.copy()
        for i in range(len(players)):
            copies[i], renumbered[i].team = teams[players[i].team], i
        sides, kept = sides_of(players), player_outputs[written : written + len(players)]
        sides_step(settings, spares[0][0], copies, renumbered, sides, spares[2][0], params, output)
        _finish(sides, renumbered, copies, match, output, kept)
        for i in range(len(kept)):
            kept[i].before = teams[players[i].team].rating
        written += len(kept)
    return written


@inline
def new_spares(pools: Array, teams: Array, matches: Array) -> tuple[Array, Array, Array]:
    """Room for a pool, two teams and a match. Each thread needs its own."""
    return np.empty(1, pools.dtype), np.empty(2, teams.dtype), np.empty(1, matches.dtype)


@inline
def _finish(
    sides: Array, players: Array, teams: Array, match: Record, output: Record, kept: Array
) -> float:
    """Fill in the players' outputs. Returns the loss by which models are compared."""
    loss = pairs_loss = math.nan
    if len(sides) == 2:
        first, second = sides[0], sides[1]
        first.p_win, first.expected_place = output.p_home, 1.0 + output.p_away
        second.p_win, second.expected_place = output.p_away, 1.0 + output.p_home
        if match.outcome != UNPLAYED:
            chance = output.p_home / (output.p_home + output.p_away)
            pairs_loss = order_loss(chance, first.place, second.place)
            loss = log_loss(output, match.outcome)
    else:
        output.p_home = output.p_draw = output.p_away = math.nan
        if match.outcome != UNPLAYED:
            loss = pairs_loss = pair_loss(sides)
    for i in range(len(kept)):
        own, side = kept[i], sides[players[i].side]
        own.after, own.pair_loss = teams[players[i].team].rating, pairs_loss
        own.p_win, own.expected_place = side.p_win, side.expected_place
    return loss


@inline
def _move_each_once(players: Array, teams: Array, kept: Array) -> None:
    """A player on several sides has the whole change on the first, so that changes still chain."""
    for i in range(len(kept)):
        team = teams[players[i].team]
        if math.isnan(team.rating):
            kept[i].before = kept[i].after
        team.rating = math.nan
    for i in range(len(kept)):
        teams[players[i].team].rating = kept[i].after


@inline
def _note_loss(pool: Record, loss: float) -> None:
    pool.forecasts_made += 1
    pool.recent_loss += (loss - pool.recent_loss) / min(pool.forecasts_made, RECENT_MATCHES)
