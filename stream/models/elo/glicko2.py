"""Glicko-2: Elo with a deviation that sets each step, and a volatility that sets its growth.

On a scale of 173.7178 points, with g(φ) = 1 / √(1 + 3φ²/π²) and E = σ(g(φⱼ)(μ − μⱼ)):

    1/v = Σ g(φⱼ)² E(1 − E)      1/φ'² = 1/(φ² + σ'²) + 1/v      μ' = μ + φ'² Σ g(φⱼ)(S − E)

The sums run over a rating period of `period_days`, or one match. `tau` limits how fast the
volatility σ moves. During a period, a rating is what it would be if the period ended now.

A player at 1500 with deviation 200 beats 1400/30, then loses to 1550/100 and 1700/300 in one
period, and ends at 1464.05 with deviation 151.52.

Glickman, "Example of the Glicko-2 system".
"""

import math
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from stream.accel.compiled import Array, Record, inline
from stream.columns.matches import UNPLAYED
from stream.events.times import DAY
from stream.models import calibration
from stream.models.calibration import forecast_two
from stream.models.contract import Model, ModelSettings
from stream.models.maths import clip, sigmoid
from stream.models.starts import Rating, by_name

SCALE = 173.7178
_TOLERANCE, _MOST_ROUNDS = 1e-6, 100
_LARGEST_VOLATILITY = 2.0  # Without a bound, runs of extreme upsets drive it to infinity.

Deviation = Annotated[float, Meta(ge=1, le=1000)]
Volatility = Annotated[float, Meta(ge=0.001, le=1)]


class Glicko2Settings(ModelSettings, frozen=True, kw_only=True):
    initial: Annotated[Rating, Meta(description="A new player's rating.")] = 1500.0
    deviation: Annotated[
        Deviation, Meta(description="A new player's deviation, and the most that idling brings.")
    ] = 350.0
    volatility: Annotated[Volatility, Meta(description="A new player's volatility.")] = 0.06
    tau: Annotated[float, Meta(ge=0.01, le=2, description="How fast volatility may change.")] = 0.5
    period_days: Annotated[
        int, Meta(ge=0, le=3660, description="The length of a rating period. 0 is one match.")
    ] = 0
    home_advantage: Annotated[
        float, Meta(ge=-1e4, le=1e4, description="Points added to the home side's rating.")
    ] = 0.0
    initial_ratings: Annotated[
        dict[str, Rating], Meta(description="Starting ratings of named players.")
    ] = {}  # noqa: RUF012
    initial_deviations: Annotated[
        dict[str, Deviation], Meta(description="Their starting deviations.")
    ] = {}  # noqa: RUF012
    initial_volatilities: Annotated[
        dict[str, Volatility], Meta(description="Their starting volatilities.")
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
    _enter_period(s, home, match)
    _enter_period(s, away, match)
    at_home = 0.0 if match.neutral else 1.0
    edge = s.home_advantage * at_home / SCALE
    if forecast is not None:
        doubt = _g(math.hypot(home.uncertainty, away.uncertainty) / SCALE)
        gap = doubt * ((home.rating - away.rating) / SCALE + edge)
        forecast_two(pool, gap, at_home, match.outcome, forecast)
    if match.outcome == UNPLAYED or not match.weight:
        return

    gap, score = home.start.mu - away.start.mu + edge, 1.0 - 0.5 * match.outcome
    _learn(s, home, gap, _g(away.start.phi), score, match.weight)
    _learn(s, away, -gap, _g(home.start.phi), 1.0 - score, match.weight)


@inline
def _g(phi: float) -> float:
    return 1.0 / math.sqrt(1.0 + 3.0 * phi * phi / math.pi**2)


@inline
def _enter_period(s: Record, team: Record, match: Record) -> None:
    """Close the team's last period, if this match is in a later one."""
    if s.period_days:
        period = match.played_at // (s.period_days * DAY)
        if team.has_played and period == team.period:
            return
        if team.has_played:
            idle = max(period - team.period - 1.0, 0.0) * (SCALE * team.volatility) ** 2
            widened = min(math.sqrt(team.uncertainty**2 + idle), s.deviation)
            team.uncertainty = max(team.uncertainty, widened)
        team.period, team.has_played = period, 1.0
    start = team.start
    start.mu, start.phi = team.rating / SCALE, team.uncertainty / SCALE
    start.sigma, team.information, team.surprise = team.volatility, 0.0, 0.0


@inline
def _learn(s: Record, team: Record, gap: float, g: float, score: float, weight: float) -> None:
    start, expected = team.start, sigmoid(clip(g * gap, 30.0))
    team.information += weight * g * g * expected * (1.0 - expected)
    team.surprise += weight * g * (score - expected)
    v = 1.0 / max(team.information, 1e-30)
    team.volatility = _new_volatility(start.phi, start.sigma, v, v * team.surprise, s.tau)
    variance = 1.0 / (1.0 / (start.phi**2 + team.volatility**2) + team.information)
    team.rating = SCALE * (start.mu + variance * team.surprise)
    team.uncertainty = SCALE * math.sqrt(variance)


@inline
def _new_volatility(phi: float, sigma: float, v: float, delta: float, tau: float) -> float:
    """The root of Glickman's f in x = ln σ², by the Illinois method."""
    known = math.log(sigma * sigma), phi * phi + v, delta * delta, tau
    a = known[0]
    if known[2] > known[1]:
        b = math.log(known[2] - known[1])
    else:
        b = a - tau
        while _f(b, known) < 0.0:
            b -= tau
    f_a, f_b = _f(a, known), _f(b, known)
    for _ in range(_MOST_ROUNDS):
        if abs(b - a) <= _TOLERANCE or f_a == f_b:
            break
        c = a + (a - b) * f_a / (f_b - f_a)
        f_c = _f(c, known)
        a, f_a = (b, f_b) if f_c * f_b <= 0.0 else (a, f_a / 2.0)
        b, f_b = c, f_c
    return max(1e-6, min(math.exp(a / 2.0), _LARGEST_VOLATILITY))


@inline
def _f(x: float, known: tuple[float, float, float, float]) -> float:
    before, spread, delta_squared, tau = known
    e = math.exp(x)
    return e * (delta_squared - spread - e) / (2.0 * (spread + e) ** 2) - (x - before) / tau**2


def start_teams(s: Glicko2Settings, names: Sequence[str]) -> dict[str, float | Array]:
    return {
        "rating": by_name(s.initial_ratings, s.initial, names),
        "uncertainty": by_name(s.initial_deviations, s.deviation, names),
        "volatility": by_name(s.initial_volatilities, s.volatility, names),
    }


GLICKO2 = Model(
    name="glicko2",
    settings=Glicko2Settings,
    step=step,
    has_uncertainty=True,
    team_fields=(
        "volatility",
        "has_played",
        "period",
        "information",
        "surprise",
        ("start", ("mu", "phi", "sigma")),
    ),
    pool_fields=calibration.POOL_FIELDS,
    start_pool=calibration.start_pool,
    start_teams=start_teams,
    tuned={"deviation": 50, "volatility": 0.01, "home_advantage": 100},
)
