"""Elo for sides of players, in any number."""

import math

from stream.accel.compiled import Array, Record, inline
from stream.columns.matches import UNPLAYED
from stream.models.calibration import LOGITS_PER_PROBIT, forecast_many
from stream.models.elo.step import (
    LN_10,
    changes_of_two,
    enter_season,
    expected_score,
    gap_at_venue,
    season_of,
)
from stream.models.maths import shrinkage
from stream.models.sides.pairs import leave_ring, next_pair, pair_count, pair_weight, ring_of


@inline
def pull_sides(
    s: Record,
    pool: Record,
    teams: Array,
    players: Array,
    sides: Array,
    match: Record,
    params: Record,
    forecast: Record,
    k: float,
) -> float:
    """Forecast, and leave in each side's `pull` how far it moves. Returns the points at stake."""
    for i in range(len(players)):
        team, side = teams[players[i].team], sides[players[i].side]
        if s.season_pull:
            enter_season(s, team, season_of(s, match), math.nan)
        side.level += players[i].share * team.rating / side.size

    if len(sides) == 2:
        first, second = sides[0], sides[1]
        gap = gap_at_venue(s, match, first.level - second.level)
        first.pull, second.pull, gain = changes_of_two(s, pool, match, params, gap, k, forecast)
        if forecast is not None:
            forecast.expected_after = expected_score(s, gap + first.pull - second.pull)
        return gain

    gain = float(k * match.weight * params.importance)
    if match.outcome != UNPLAYED:
        _add_surprises(s, sides, players, gain / (len(sides) - 1))
    if forecast is not None:
        for i in range(len(sides)):
            sides[i].level *= LN_10 / (s.scale * LOGITS_PER_PROBIT)
            sides[i].variance = 0.5
        forecast_many(pool, sides, players, match.outcome)
    return gain


@inline
def move_player(s: Record, team: Record, share: float, pull: float, gain: float) -> None:
    team.rating += share * (pull - shrinkage(team.rating - s.initial, gain, s.l1, s.l2))


@inline
def _add_surprises(s: Record, sides: Array, players: Array, gain: float) -> None:
    """The sum of S − E over the other sides, each counted from the ½ that equals would share."""
    count, ring = len(sides), ring_of(sides, False)
    weight, i, turn = pair_weight(count), -1, 0
    for _ in range(pair_count(count)):
        i, j, turn = next_pair(count, i, turn)
        lead = weight * (expected_score(s, ring[i].level - ring[j].level) - 0.5)
        ring[i].pull -= lead
        ring[j].pull += lead
    leave_ring(ring, sides, players)
    for i in range(count):
        sides[sides[i].place - 1].information += 1.0  # How many share that place.
    for i in range(count):
        side = sides[i]
        ahead = side.place - 1
        behind = count - ahead - sides[ahead].information
        side.pull = gain * (side.pull + 0.5 * (behind - ahead))
