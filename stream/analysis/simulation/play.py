"""Playing one match of a run.

A result comes from the match's luck, plus the errors in the two teams' ratings. Those errors are
drawn once a run, so a team that is better than its rating is better all season, while each match
on its own keeps exactly the chances that were forecast. Or else a model learns within the run.
"""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, Record, inline
from stream.analysis.simulation.sampling import normal, normal_cdf, probit, uniform
from stream.analysis.simulation.score_tables import result_at
from stream.models.steps import forecast_pair, nth, step


class Schedule(NamedTuple):
    """The fixtures, then knockout matches for each ordered pair of teams."""

    matches: Array
    odds: Array
    scores: Array
    doubts: Array
    """The standard deviation of each team's error, against a match's luck."""


class Learner(NamedTuple):
    """A model that goes on learning inside a run."""

    settings: Array
    params: Array
    start_pool: Array
    start_teams: Array
    pool: Array
    teams: Array
    spares: tuple[Array, Array, Array]
    match: Array
    output: Array


@inline
def restart(schedule: Schedule, learner: Learner | None, errors: Array, dice: Array) -> None:
    for team in range(len(errors)):
        errors[team] = schedule.doubts[team] * normal(dice)
    if learner is not None:
        learner.pool[0] = learner.start_pool[0]
        for team in range(len(learner.start_teams)):
            learner.teams[team] = learner.start_teams[team]


@inline
def lead_of(forecast: Record) -> float:
    """The home side's lead, in standard deviations of a match's luck."""
    return 0.5 * (probit(forecast.p_home) - probit(forecast.p_away))


@inline
def play(
    schedule: Schedule,
    i: int,
    home: int,
    away: int,
    learner: Learner | None,
    errors: Array,
    dice: Array,
) -> tuple[int, int, int]:
    """The outcome and the scores of the ith match of the schedule, which is between those teams."""
    if learner is not None:
        return _play_and_learn(schedule, i, learner, dice)
    luck = luck_with(errors[home] - errors[away], schedule.odds[i], dice)
    return result_at(schedule.odds[i], schedule.scores, luck)


@inline
def luck_with(error: float, odds: Record, dice: Array) -> float:
    """From 0 to 1, and lower where the home side is better than its rating says."""
    luck = uniform(dice)
    return normal_cdf((probit(luck) - error) * odds.shrink) if error else luck


@inline
def _play_and_learn(
    schedule: Schedule, i: int, learner: Learner, dice: Array
) -> tuple[int, int, int]:
    """The forecast moves by as much as the learner's own has since the run began."""
    learner.match[0] = schedule.matches[i]
    match, odds, output = learner.match[0], schedule.odds[i], learner.output[0]
    settings, pool, params = learner.settings[0], learner.pool[0], nth(learner.params, i)
    home, away = learner.teams[match.home], learner.teams[match.away]
    forecast_pair(settings, pool, home, away, match, params, learner.spares, output)
    luck = normal_cdf(normal(dice) - lead_of(output) + odds.lead)
    outcome, home_score, away_score = result_at(odds, schedule.scores, luck)
    match.outcome = np.int8(outcome)
    if odds.has_scores:
        match.home_score, match.away_score = home_score, away_score
    step(settings, pool, home, away, match, params, None)
    return outcome, home_score, away_score
