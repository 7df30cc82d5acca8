"""Playing a competition out many times: its groups, then its bracket. A league is one group."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.analysis.forecast.scorelines import WIDEST, has_scores, outcome_of
from stream.analysis.simulation.sampling import (
    draw_outcome,
    draw_score,
    look_up_score,
    start_run,
    uniform,
)
from stream.analysis.simulation.tables import POINTS, count_result, rank
from stream.models.scorelines import three_way
from stream.models.steps import nth, step

EXTRA_TIME = 1 / 3
"""As a share of a match."""
NOBODY = -1


class Groups(NamedTuple):
    """The teams of all groups come first in the numbering, group by group."""

    apart: Array
    """True at the first place of each group."""
    table: Array
    results: Array
    """Those already in the table, then a row for each fixture."""
    points: Array
    rules: Array
    cells: Array
    bounds: Array
    """The fixtures' alias tables, if they have any."""


class Bracket(NamedTuple):
    slots: Array
    """Rows of places in the groups' final order. Past the groups, a place is a team's number."""
    contenders: Array
    """The places, one a group, of which only the best `wanted` go through."""
    wanted: int
    row_of: Array
    """The row of `slots` for each set of those, as a bit mask."""
    winners: Array
    """By both teams, the winner of a match that has already been played."""


class Schedule(NamedTuple):
    """The fixtures, then a knockout match for each ordered pair of teams."""

    matches: Array
    chances: Array
    has_draws: bool


class Learner(NamedTuple):
    """A model that goes on learning inside a run."""

    settings: Array
    params: Array
    start_pool: Array
    start_teams: Array
    pool: Array
    """The run's own, and a spare."""
    teams: Array
    """The run's own, and two spares."""
    output: Array
    numbers: Array
    """The output again, as plain numbers."""
    sources: Array
    """For each field of CHANCES, the number that this model gives for it, or NOBODY."""


class Counts(NamedTuple):
    places: Array
    rounds: Array
    points: Array
    """For each team, the sums of the points that it gained and of their squares."""


@kernel
def play_runs(
    groups: Groups,
    bracket: Bracket,
    schedule: Schedule,
    first: Learner | None,
    second: Learner | None,
    seed: int,
    runs: tuple[int, int],
    counts: Counts,
) -> None:
    teams, grouped, fixtures = len(groups.table), len(groups.apart), len(groups.bounds) - 1
    table, results, apart = groups.table.copy(), groups.results.copy(), groups.apart.copy()
    order, alive = np.arange(teams), np.empty(bracket.slots.shape[1], np.int64)
    dice, masses = np.empty(1, np.uint64), np.empty((4, WIDEST + 1))
    match, chances = np.empty(1, schedule.matches.dtype), np.zeros(1, schedule.chances.dtype)
    cells, bounds, points = groups.cells, groups.bounds, groups.points
    to_play = results[len(results) - fixtures :]

    for run in range(runs[0], runs[1]):
        start_run(dice, seed, run)
        _restart(first)
        _restart(second)
        for team in range(teams):
            order[team] = team
            for column in range(table.shape[1]):
                table[team, column] = groups.table[team, column]

        for i in range(fixtures):
            if len(cells):
                home_score, away_score = look_up_score(cells, bounds[i], bounds[i + 1], dice)
            else:
                home_score, away_score = _play(
                    schedule, i, first, second, match, chances, masses, dice
                )
            result, counted = to_play[i], has_scores(schedule.chances[i])
            result.outcome = outcome_of(home_score, away_score)
            result.home_score, result.away_score = home_score * counted, away_score * counted
            count_result(table, result, points)

        for place in range(grouped):
            apart[place] = groups.apart[place]
        rank(order[:grouped], apart, table, results, points, groups.rules, dice)
        top = 0
        for place in range(grouped):
            team, top = order[place], place if groups.apart[place] else top
            gained = float(table[team, POINTS] - groups.table[team, POINTS])
            counts.places[team, place - top] += 1
            counts.points[team, 0] += gained
            counts.points[team, 1] += gained * gained

        slots = bracket.slots[_row_of_slots(groups, bracket, order, table, results, dice)]
        for slot in range(len(alive)):
            alive[slot] = NOBODY if slots[slot] == NOBODY else order[slots[slot]]
        left, stage = len(alive), 0
        while left:
            for slot in range(left):
                if alive[slot] != NOBODY:
                    counts.rounds[alive[slot], stage] += 1
            left, stage = left // 2, stage + 1
            for slot in range(left):
                a, b = alive[2 * slot], alive[2 * slot + 1]
                winner = max(a, b) if min(a, b) == NOBODY else bracket.winners[a, b]
                if winner == NOBODY and a != b:
                    i = fixtures + a * teams + b
                    scores = _play(schedule, i, first, second, match, chances, masses, dice)
                    won = scores[0] > scores[1]
                    if scores[0] == scores[1]:
                        won = uniform(dice) < _wins_after_a_draw(chances[0])
                    winner = match[0].home if won else match[0].away
                alive[slot] = winner


@inline
def _row_of_slots(
    groups: Groups, bracket: Bracket, order: Array, table: Array, results: Array, dice: Array
) -> int:
    count = len(bracket.contenders)
    if not count:
        return 0
    best, apart = np.empty(count, np.int64), np.zeros(count, np.bool_)
    apart[0] = True
    for group in range(count):
        best[group] = order[bracket.contenders[group]]
    rank(best, apart, table, results, groups.points, groups.rules, dice)
    mask = 0
    for group in range(count):
        for place in range(bracket.wanted):
            mask |= (best[place] == order[bracket.contenders[group]]) << group
    return int(bracket.row_of[mask])


@inline
def _wins_after_a_draw(chances: Record) -> float:
    """Extra time at the same scoring rates, then an even shoot-out."""
    if not has_scores(chances):
        return 0.5
    wins, level, _ = three_way(chances.home_goals * EXTRA_TIME, chances.away_goals * EXTRA_TIME)
    return wins + 0.5 * level


@inline
def _play(
    schedule: Schedule,
    i: int,
    first: Learner | None,
    second: Learner | None,
    match: Array,
    chances: Array,
    masses: Array,
    dice: Array,
) -> tuple[int, int]:
    """The score of a scheduled match, which is left in `match` with its forecast in `chances`."""
    match[0], chances[0] = schedule.matches[i], schedule.chances[i]
    game, forecast = match[0], chances[0]
    _forecast(first, game, i, chances)
    _forecast(second, game, i, chances)
    if not schedule.has_draws:
        forecast.p_home /= forecast.p_home + forecast.p_away
        forecast.p_draw, forecast.p_away = 0.0, 1.0 - forecast.p_home
    outcome = draw_outcome(forecast, dice)
    home_score, away_score = draw_score(forecast, outcome, masses, dice)
    game.outcome = outcome
    if has_scores(forecast):
        game.home_score, game.away_score = home_score, away_score
    _learn(first, game, i)
    _learn(second, game, i)
    return home_score, away_score


@inline
def _restart(learner: Learner | None) -> None:
    if learner is not None:
        learner.pool[0] = learner.start_pool[0]
        for team in range(len(learner.start_teams)):
            learner.teams[team] = learner.start_teams[team]


@inline
def _forecast(learner: Learner | None, match: Record, i: int, chances: Array) -> None:
    if learner is not None:
        # A step may age its teams before it forecasts, so it works on the spares.
        pool, teams, params = learner.pool, learner.teams, nth(learner.params, i)
        pool[1], teams[-2], teams[-1] = pool[0], teams[match.home], teams[match.away]
        step(learner.settings[0], pool[1], teams[-2], teams[-1], match, params, learner.output[0])
        numbers = chances.view(np.float64)
        for field in range(len(learner.sources)):
            if learner.sources[field] != NOBODY:
                numbers[field] = learner.numbers[learner.sources[field]]


@inline
def _learn(learner: Learner | None, match: Record, i: int) -> None:
    if learner is not None:
        home, away = learner.teams[match.home], learner.teams[match.away]
        step(learner.settings[0], learner.pool[0], home, away, match, nth(learner.params, i), None)
