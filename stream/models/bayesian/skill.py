"""Players' skills with their uncertainty, from any number of sides of any size.

A player has a mean μ and a variance v, which grows by `drift` a year and `match_drift` a match. A
side has the level m = Σ(μ + e·ln(1 + played) + u) and the variance w = `noise` + Σv, with each
player counted by their share. For each pair of the N sides, where i finished ahead of j:

    c = √(wᵢ + wⱼ)     t = (mᵢ − mⱼ)/c     L = φ(t)/Φ(t)
    gᵢ += L/c     gⱼ −= L/c     hᵢ, hⱼ += L(L + t)/c²

Pairs that share a side are not independent, so with f = 3/(N + 1) each player then gets
μ += v·f·g and v ×= max(1 − v·f·h, 0.05). The chance that i beats j is Φ(s·t). The pool learns s, e
and u, its home advantage, how often sides draw, the scale of its margins, and whether
last places come from mishaps.

When two new players beat two others, each winner goes to μ = 0.153, with a deviation of 0.480. The
rating adds e·ln(1 + played), and is 0.222.

The pairwise update is the Thurstone–Mosteller one of Weng and Lin (2011), "A Bayesian approximation
method for online ranking". The factor f and all that the pool learns are this project's own.
"""

import math
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from stream.accel.compiled import Array, Record, inline
from stream.columns.matches import MISSING, UNPLAYED
from stream.events.times import YEAR
from stream.models.bayesian.skill_evidence import (
    POOL_FIELDS,
    START,
    compare,
    learn_pool,
    learn_skew,
    mishaps_at,
    sharpen_wins,
    two_sides,
)
from stream.models.contract import Model, ModelSettings
from stream.models.maths import clip, probit_evidence
from stream.models.sides.chances import forecast_places
from stream.models.sides.pairs import leave_ring, next_pair, pair_count, pair_weight, ring_of
from stream.models.starts import by_name

_LEAST_KEPT = 0.05
_LONGEST_IDLE_YEARS = 10.0

Variance = Annotated[float, Meta(ge=0, le=10)]


class SkillSettings(ModelSettings, frozen=True, kw_only=True):
    variance: Annotated[Variance, Meta(description="Of a new player's skill.")] = 0.25
    noise: Annotated[
        float, Meta(ge=0.01, le=10, description="The variance of a side's performance on the day.")
    ] = 0.5
    drift: Annotated[Variance, Meta(description="The variance that skill gains in a year.")] = 0.03
    match_drift: Annotated[Variance, Meta(description="The variance that it gains in a match.")] = (
        0.001
    )
    margin_weight: Annotated[
        float, Meta(ge=0, le=1, description="How far the size of a win counts. 0 ignores it.")
    ] = 0.5
    mishaps: Annotated[
        bool, Meta(description="Discount last places if the pool shows that favourites crash out.")
    ] = True
    experience: Annotated[
        float, Meta(ge=-1, le=1, description="The gain with each unit of ln(1 + played), at first.")
    ] = 0.1
    size_edge: Annotated[
        float, Meta(ge=-5, le=5, description="What one more player is worth to a side, at first.")
    ] = 0.3
    pool_rate: Annotated[
        float, Meta(ge=0, le=10, description="How fast the pool learns those two, and its own s.")
    ] = 1.0
    initial_ratings: Annotated[
        dict[str, Annotated[float, Meta(ge=-10, le=10)]],
        Meta(description="Starting ratings of named players."),
    ] = {}  # noqa: RUF012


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
    variance = 2.0 * s.noise + _variance(s, home, match) + _variance(s, away, match)
    edges = home.seasoning - away.seasoning, 0.0, 1.0 - match.neutral
    margin = math.nan if match.home_score == MISSING else abs(match.home_score - match.away_score)
    gap = home.mean - away.mean
    pull, information = two_sides(s, pool, match, gap, variance, edges, margin, forecast)
    if match.outcome != UNPLAYED and match.weight:
        gain = _gain(match.weight, (variance - 2.0 * s.noise) * information)
        _learn(s, pool, home, match, 1.0, gain * pull, gain * information)
        _learn(s, pool, away, match, 1.0, -gain * pull, gain * information)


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
    count, seasoning_gap = len(sides), 0.0
    for i in range(len(players)):
        team, side, share = teams[players[i].team], sides[players[i].side], players[i].share
        side.level += share * team.mean
        side.variance += share * share * _variance(s, team, match)
        if count == 2:
            seasoning_gap += share * team.seasoning * (1 - 2 * players[i].side)
        else:
            side.level += share * (pool.experience * team.seasoning + pool.size_edge)
    for i in range(count):
        sides[i].variance += s.noise

    if count == 2:
        one, other = sides[0], sides[1]
        gap, variance = one.level - other.level, one.variance + other.variance
        edges = seasoning_gap, one.size - other.size, 1.0 - match.neutral
        margin = abs(one.score - other.score)
        pull, information = two_sides(s, pool, match, gap, variance, edges, margin, forecast)
        gain = _gain(match.weight, (variance - 2.0 * s.noise) * information)
        one.pull, other.pull = gain * pull, -gain * pull
        one.information = other.information = gain * information
    else:
        for i in range(count):
            sides[i].level *= pool.sharpness
        if forecast is not None:
            forecast_places(sides, players)
            sharpen_wins(pool, sides, match)
        if match.outcome != UNPLAYED and match.weight:
            _many_sides(s, pool, teams, players, sides, match)

    if match.outcome != UNPLAYED and match.weight:
        for i in range(len(players)):
            team, side = teams[players[i].team], sides[players[i].side]
            _learn(s, pool, team, match, players[i].share, side.pull, side.information)


@inline
def _many_sides(
    s: Record, pool: Record, teams: Array, players: Array, sides: Array, match: Record
) -> None:
    """Leave f·g and f·h in each side's `pull` and `information`, and learn the pool."""
    count, ring, sharpness = len(sides), ring_of(sides, True), pool.sharpness
    by_sharpness, i, turn = 0.0, -1, 0
    for _ in range(pair_count(count)):
        i, j, turn = next_pair(count, i, turn)
        one, other = ring[i], ring[j]
        per_c = 1.0 / math.sqrt(one.variance + other.variance)
        z, order = (one.level - other.level) * per_c, other.place - one.place
        t, surprise = z / sharpness, probit_evidence(z, 0.0, order)[0]
        odds, factor = mishaps_at(s, pool, max(one.place, other.place), count)
        pull, information = compare(s, pool, t, 0.0, order, abs(one.score - other.score), odds)
        by_sharpness += surprise * clip(t, 7.0)
        for side, towards in ((one, per_c), (other, -per_c)):
            side.pull += towards * factor * pull
            side.surprise += towards * surprise
            side.information += per_c * per_c * information
    leave_ring(ring, sides, players)

    f = pair_weight(count) * 3.0 / (count + 1)
    for i in range(count):
        side = sides[i]
        gain = _gain(f * match.weight, (side.variance - s.noise) * side.information)
        side.pull, side.information = gain * side.pull, gain * side.information
    learn_skew(pool, sides, 2.0 * pair_count(count) / count)
    by_experience = by_size = 0.0
    for i in range(len(players)):
        by_level = (
            players[i].share * sides[players[i].side].surprise * sharpness / pair_count(count)
        )
        by_experience += by_level * teams[players[i].team].seasoning
        by_size += by_level
    trust, by_edges = min(match.weight, 1.0), (by_experience, by_size, 0.0)
    learn_pool(s, pool, trust, count - 1.0, by_sharpness / pair_count(count), by_edges)


@inline
def _variance(s: Record, team: Record, match: Record) -> float:
    """As of the match. A player may be on several of its sides, so nothing is changed yet."""
    if team.played and match.played_at > team.last_played:
        years = min((match.played_at - team.last_played) / YEAR, _LONGEST_IDLE_YEARS)
    else:
        years = 0.0
    variance: float = team.uncertainty**2 + s.drift * years + s.match_drift
    return variance


@inline
def _gain(weight: float, share_of_gap: float) -> float:
    """However heavy a match, its step stops where the result would be no surprise."""
    return weight / max(1.0, weight * share_of_gap)


@inline
def _learn(
    s: Record,
    pool: Record,
    team: Record,
    match: Record,
    share: float,
    pull: float,
    information: float,
) -> None:
    variance = _variance(s, team, match)
    team.mean += share * variance * pull
    variance *= max(1.0 - share * share * variance * information, _LEAST_KEPT)
    team.played, team.last_played = team.played + share, match.played_at
    team.seasoning, team.uncertainty = math.log(1.0 + team.played), math.sqrt(variance)
    team.rating = team.mean + pool.experience * team.seasoning


def start_teams(s: SkillSettings, names: Sequence[str]) -> dict[str, float | Array]:
    start = by_name(s.initial_ratings, 0.0, names)
    return {"rating": start, "mean": start, "uncertainty": math.sqrt(s.variance)}


SKILL = Model(
    name="skill",
    settings=SkillSettings,
    step=step,
    sides_step=sides_step,
    learns_from=("outcomes", "scores"),
    has_uncertainty=True,
    side_rating=lambda pool, totals, sizes: totals + pool["size_edge"] * (sizes - sizes.min()),
    team_fields=("mean", "played", "seasoning", "last_played"),
    pool_fields=POOL_FIELDS,
    start_pool=lambda s: {**START, "experience": s.experience, "size_edge": s.size_edge},
    start_teams=start_teams,
    tuned={"variance": 0.05, "drift": 0.005, "match_drift": 0.0005, "margin_weight": 0.5},
)
