"""Elo: a rating moves by how far a result beat its expected score.

    E = 1 / (1 + 10^(−gap / scale))        rating += k · (S − E)

The gap includes `home_advantage`, and S is 1, ½ or 0. Other settings weigh competitions and
margins, pull ratings in between seasons, and vary k by experience. A side's rating is its players'
mean; among N sides, it moves by k / (N − 1) times the sum of S − E over the others.

With k = 16, a team at 1696 that beats one at 2016 had E = 0.1368, and goes to 1709.81.

Elo (1978), The Rating of Chessplayers, Past and Present. The margin forms are from Kovalchik
(2020), "Extension of the Elo rating system to margin of victory".
"""

from dataclasses import replace

from stream.accel.compiled import Array, Record, inline
from stream.columns.matches import UNPLAYED
from stream.models import calibration
from stream.models.contract import Model
from stream.models.elo.settings import EloSettings, look_up_params, start_teams
from stream.models.elo.sides import move_player, pull_sides
from stream.models.elo.step import loss, step_pair


@inline
def step(
    s: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    params: Record,
    forecast: Record,
) -> None:
    step_pair(s, pool, home, away, match, params, forecast, s.k, (1.0, 1.0))


@inline
def sides_step(
    s: Record,
    pool: Record,
    teams: Array,
    players: Array,
    sides: Array,
    match: Record,
    params: Record,
    forecast: Record,
) -> None:
    gain = pull_sides(s, pool, teams, players, sides, match, params, forecast, s.k)
    if match.outcome != UNPLAYED:
        for i in range(len(players)):
            team, side = teams[players[i].team], sides[players[i].side]
            move_player(s, team, players[i].share, side.pull, gain)


@inline
def _step_by_experience(
    s: Record,
    pool: Record,
    home: Record,
    away: Record,
    match: Record,
    params: Record,
    forecast: Record,
) -> None:
    k = max(s.k, 1.0)
    factors = _own_k(s, home, match) / k, _own_k(s, away, match) / k
    step_pair(s, pool, home, away, match, params, forecast, k, factors)


@inline
def _sides_step_by_experience(
    s: Record,
    pool: Record,
    teams: Array,
    players: Array,
    sides: Array,
    match: Record,
    params: Record,
    forecast: Record,
) -> None:
    k = max(s.k, 1.0)
    gain = pull_sides(s, pool, teams, players, sides, match, params, forecast, k)
    if match.outcome != UNPLAYED:
        for i in range(len(players)):
            team, side = teams[players[i].team], sides[players[i].side]
            factor = _own_k(s, team, match) / k
            move_player(s, team, players[i].share, factor * side.pull, factor * gain)


@inline
def _own_k(s: Record, team: Record, match: Record) -> float:
    """Also counts the match towards the team's experience."""
    if s.elite_rating and team.rating >= s.elite_rating:
        team.is_elite = 1.0
    is_new = team.played < s.newcomer_matches
    team.played += match.weight > 0
    k: float = s.newcomer_k if is_new else s.elite_k if team.is_elite else s.k
    return k


ELO: Model[EloSettings] = Model(
    name="elo",
    settings=EloSettings,
    step=step,
    sides_step=sides_step,
    loss=loss,
    learns_from=("outcomes", "scores"),
    has_expected_score=True,
    side_rating=lambda _, totals, sizes: totals / sizes,
    learns_only_ratings=True,
    team_fields=("season",),
    pool_fields=calibration.POOL_FIELDS,
    start_pool=calibration.start_pool,
    start_teams=start_teams,
    param_fields=(
        "importance",
        "no_loss",
        "home_initial",
        "away_initial",
        "has_season_starts",
        "home_season_start",
        "away_season_start",
    ),
    look_up_params=look_up_params,
    tuned={
        "k": 2,
        "home_advantage": 100,
        "margin_scale": 0.5,
        "margin_power": 0.5,
        "margin_gap": 10,
        "margin_weight": 0.1,
        "l2": 0.0001,
        "season_pull": 0.2,
    },
    form_for=lambda s: _BY_EXPERIENCE if s.newcomer_matches or s.elite_rating else None,
)

# Only pools that vary k pay for the two more numbers a team, which every match keeps for a rewind.
_BY_EXPERIENCE: Model[EloSettings] = replace(
    ELO,
    step=_step_by_experience,
    sides_step=_sides_step_by_experience,
    loss=None,
    learns_only_ratings=False,
    team_fields=("season", "played", "is_elite"),
)
