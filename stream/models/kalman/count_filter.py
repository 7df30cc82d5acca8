"""An extended Kalman filter on a pair of Poisson counts, such as goals or shots.

A side has a strength, which sets the difference of the counts, and a pace, which sets their
total. Each has a variance, and covariances between teams are left out.
"""

import math

from stream.accel.compiled import Record, inline
from stream.models.maths import clip
from stream.models.scorelines import MAX_LOG_RATE

SIDE = ("strength", "variance", "pace", "pace_variance")
LEVEL = ("scoring", "home_advantage", "excess_noise", "seen")

FOOTBALL_TOTAL = 2.7
_LARGEST_SHIFT = 3.0  # Of a log mean, by strength or by pace.
_LARGEST_SURPRISE = 5.0  # In standard deviations.


@inline
def restart(side: Record, strength: float, variance: float, pace_variance: float) -> None:
    side.strength, side.variance = strength, variance
    side.pace, side.pace_variance = 0.0, pace_variance


@inline
def age(
    side: Record, years: float, drift: float, reversion: float, pace_drift: float, pace_kept: float
) -> None:
    side.strength *= math.exp(-reversion * years)
    side.variance += drift * years
    side.pace *= pace_kept
    side.pace_variance = side.pace_variance * pace_kept**2 + pace_drift * years


@inline
def start_level(level: Record, counts: tuple[int, int]) -> None:
    level.scoring = math.log((counts[0] + counts[1] + 1) / 2)


@inline
def sport_unit(level: Record) -> float:
    """The shift in log means that changes a result as much as a shift of 1 does in football."""
    noise = 1.0 + level.excess_noise
    return min(math.sqrt(0.5 * FOOTBALL_TOTAL * noise * math.exp(-level.scoring)), 3.0)


@inline
def mean_counts(level: Record, gap: float, pace: float) -> tuple[float, float]:
    centre, gap = level.scoring + clip(pace, _LARGEST_SHIFT), clip(gap, _LARGEST_SHIFT)
    return math.exp(min(centre + gap, MAX_LOG_RATE)), math.exp(min(centre - gap, MAX_LOG_RATE))


@inline
def learn_gap(home: Record, away: Record, slope: float, information: float) -> float:
    """Take in evidence on the strength gap. Returns the step for each unit of variance."""
    damping: float = 1.0 + information * (home.variance + away.variance)
    home.strength += home.variance * slope / damping
    away.strength -= away.variance * slope / damping
    home.variance *= 1.0 - home.variance * information / damping
    away.variance *= 1.0 - away.variance * information / damping
    return slope / damping


@inline
def learn_counts(
    level: Record,
    home: Record,
    away: Record,
    counts: tuple[int, int],
    at_home: float,
    edge: float,
    weight: float,
    rates: tuple[float, float],
    learn_noise: bool,
) -> float:
    """Take in one match, as `learn_gap` does. `rates` are for the level and the home advantage."""
    unit = sport_unit(level) if learn_noise else 1.0
    gap = at_home * (level.home_advantage + edge) + home.strength - away.strength
    home_mean, away_mean = mean_counts(level, unit * gap, unit * (home.pace + away.pace))
    total, noise = home_mean + away_mean, 1.0 + level.excess_noise
    information = unit**2 * total / noise
    spread = total * noise * (1.0 + information * (home.variance + away.variance))
    limit = _LARGEST_SURPRISE * math.sqrt(spread)
    margin_error = clip(counts[0] - counts[1] - (home_mean - away_mean), limit)
    total_error = counts[0] + counts[1] - total

    trust = min(weight, 1.0)
    level.scoring = max(level.scoring + trust * rates[0] * clip(total_error / total, 3.0), -6.0)
    level.home_advantage += trust * rates[1] * at_home * clip(margin_error / (total * unit), 3.0)
    if learn_noise:
        rate = trust * max(1.0 / (level.seen + 20.0), 0.002)
        noise_now = noise * (1.0 + rate * (margin_error**2 / spread - 1.0))
        level.excess_noise = max(0.05, min(noise_now, 1e5)) - 1.0
    level.seen += trust

    gain, information = weight * unit / noise, weight * information
    damping = 1.0 + information * (home.pace_variance + away.pace_variance)
    for side in (home, away):
        side.pace += side.pace_variance * gain * clip(total_error, limit) / damping
        side.pace_variance *= 1.0 - side.pace_variance * information / damping
    return learn_gap(home, away, gain * margin_error, information)
