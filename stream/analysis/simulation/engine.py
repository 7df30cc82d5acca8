"""Playing a competition out many times: its groups, then its bracket. A league is one group."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.analysis.simulation.play import Learner, Schedule, luck_with, play, restart
from stream.analysis.simulation.sampling import start_run
from stream.analysis.simulation.score_tables import result_at
from stream.analysis.simulation.tables import POINTS, RATING, count_result, rank
from stream.analysis.simulation.ties import NOBODY, Ties, winner_of


class Groups(NamedTuple):
    """The teams of all groups come first in the numbering, group by group."""

    apart: Array
    """True at the first place of each group."""
    table: Array
    results: Array
    """Those already in the table, then a row for each fixture."""
    fixtures: int
    points: Array
    rules: Array
    fewest_points: Array
    """What each team ends with if it loses every match. Its final points are binned from there."""
    bin_width: int
    bins: int


class Bracket(NamedTuple):
    slots: Array
    """Rows of places in the groups' final order. Past the groups, a place is a team's number."""
    contenders: Array
    """The places, one a group, of which only the best `wanted` go through."""
    wanted: int
    row_of: Array
    """The row of `slots` for each set of those, as a bit mask."""


class Counts(NamedTuple):
    places: Array
    rounds: Array
    points: Array
    """For each team, the sums of the points that it gained and of their squares."""
    final_points: Array


@kernel
def play_runs(
    groups: Groups,
    bracket: Bracket,
    ties: Ties,
    schedule: Schedule,
    learner: Learner | None,
    seed: int,
    runs: tuple[int, int],
    counts: Counts,
) -> None:
    teams, grouped, points = len(groups.table), len(groups.apart), groups.points
    table, results, apart = groups.table.copy(), groups.results.copy(), groups.apart.copy()
    order, alive = np.arange(teams), np.empty(bracket.slots.shape[1], np.int64)
    dice, errors = np.empty(1, np.uint64), np.empty(len(schedule.doubts))
    to_play, places = results[len(results) - groups.fixtures :], np.zeros(teams, np.int64)
    odds, scores = schedule.odds, schedule.scores

    for run in range(runs[0], runs[1]):
        start_run(dice, seed, run)
        restart(schedule, learner, errors, dice)
        for team in range(teams):
            order[team] = team
            for column in range(table.shape[1]):
                table[team, column] = groups.table[team, column]

        for i in range(len(to_play)):
            result, counted = to_play[i], odds[i].has_scores
            if learner is None:  # As `play`, whose tuples of arrays would triple the time here.
                luck = luck_with(errors[result.home] - errors[result.away], odds[i], dice)
                result.outcome, home_score, away_score = result_at(odds[i], scores, luck)
            else:
                result.outcome, home_score, away_score = play(
                    schedule, i, result.home, result.away, learner, errors, dice
                )
            result.home_score, result.away_score = home_score * counted, away_score * counted
            count_result(table, result, points)

        for place in range(grouped):
            apart[place] = groups.apart[place]
        rank(order[:grouped], apart, table, results, points, groups.rules, dice)
        top = 0
        for place in range(grouped):
            team, top = order[place], place if groups.apart[place] else top
            gained, places[team] = (
                float(table[team, POINTS] - groups.table[team, POINTS]),
                place - top,
            )
            counts.places[team, place - top] += 1
            counts.points[team, 0] += gained
            counts.points[team, 1] += gained * gained
            above = table[team, POINTS] - groups.fewest_points[team]
            counts.final_points[team, above // groups.bin_width] += 1

        slots = bracket.slots[_row_of_slots(groups, bracket, order, table, results, dice)]
        for slot in range(len(alive)):
            alive[slot] = NOBODY if slots[slot] == NOBODY else order[slots[slot]]
        left, stage = len(alive), 0
        while left:
            for slot in range(left):
                if alive[slot] != NOBODY:
                    counts.rounds[alive[slot], stage] += 1
            left //= 2
            for slot in range(left):
                a, b = alive[2 * slot], alive[2 * slot + 1]
                alive[slot], games = max(a, b), ties.games[stage]
                if min(a, b) != NOBODY:
                    # The better placed, else the first named, or after one round the better rated.
                    ahead = places[b] - places[a] or stage * (table[a, RATING] - table[b, RATING])
                    better = a if ahead >= 0 else b
                    alive[slot] = winner_of(
                        ties, games, a, b, better, schedule, learner, errors, dice
                    )
            stage += 1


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
