"""League and group tables: counting results, and ranking by points and then tie-breaks."""

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.analysis.simulation.sampling import roll
from stream.columns.matches import AWAY, DRAW, HOME

RESULT = np.dtype(
    [("home", "u4"), ("away", "u4"), ("home_score", "i4"), ("away_score", "i4"), ("outcome", "u4")]
)

# The columns of a table, each of which is a rule, then the rules that need their own table.
RULES = (
    "points",
    "goal-difference",
    "goals-for",
    "wins",
    "away-goals",
    "rating",
    "lots",
    "head-to-head-points",
    "head-to-head-goal-difference",
    "head-to-head-goals-for",
    "head-to-head",
)
POINTS, GOAL_DIFFERENCE, GOALS_FOR, WINS, AWAY_GOALS, RATING, LOTS, COLUMNS = range(8)
HEAD_TO_HEAD = len(RULES) - 1


@inline
def count_result(table: Array, result: Record, points: Array) -> None:
    """`points` are for a win, a draw and a loss."""
    margin = result.home_score - result.away_score
    table[result.home, POINTS] += points[result.outcome]
    table[result.home, GOAL_DIFFERENCE] += margin
    table[result.home, GOALS_FOR] += result.home_score
    table[result.away, POINTS] += points[np.uint32(AWAY - result.outcome)]
    table[result.away, GOAL_DIFFERENCE] -= margin
    table[result.away, GOALS_FOR] += result.away_score


@kernel
def count_results(table: Array, results: Array, points: Array) -> None:
    for i in range(len(results)):
        count_result(table, results[i], points)


@kernel
def rank(
    order: Array,
    apart: Array,
    table: Array,
    results: Array,
    points: Array,
    rules: Array,
    dice: Array,
) -> None:
    """Sort the teams in `order`, best first, by each rule in turn until none are level.

    `apart[i]` says that places i − 1 and i are already told apart, as those of two groups are.
    """
    for rule in rules:
        if apart.all():
            return
        if rule < COLUMNS:
            _fill_column(table, rule, results, dice)
            _separate(order, apart, table, rule)
            continue
        first = POINTS if rule == HEAD_TO_HEAD else rule - COLUMNS
        last = GOALS_FOR if rule == HEAD_TO_HEAD else first
        again = True
        while again:
            among, moved = _among_level_teams(order, apart, results, points, len(table)), False
            for column in range(first, last + 1):
                moved |= _separate(order, apart, among, column)
            # Teams that the whole rule leaves level go through it again, on their own.
            again = moved and rule == HEAD_TO_HEAD and not apart.all()


@inline
def _fill_column(table: Array, rule: int, results: Array, dice: Array) -> None:
    """Columns that few runs need are counted only when they do."""
    if rule == LOTS:
        for team in range(len(table)):
            table[team, LOTS] = roll(dice) >> np.uint64(1)
    elif rule in (WINS, AWAY_GOALS):
        for team in range(len(table)):
            table[team, WINS] = table[team, AWAY_GOALS] = 0
        for i in range(len(results)):
            result = results[i]
            table[result.away, AWAY_GOALS] += result.away_score
            if result.outcome != DRAW:
                table[result.home if result.outcome == HOME else result.away, WINS] += 1


@inline
def _among_level_teams(
    order: Array, apart: Array, results: Array, points: Array, teams: int
) -> Array:
    tie, number = np.zeros(teams, np.int64), 0
    for place in range(len(order)):
        number += apart[place]
        tie[order[place]] = number
    among = np.zeros((teams, GOALS_FOR + 1), np.int64)
    for i in range(len(results)):
        if tie[results[i].home] == tie[results[i].away]:
            count_result(among, results[i], points)
    return among


@inline
def _separate(order: Array, apart: Array, table: Array, column: int) -> bool:
    """Shell-sort each run of level teams by a column. Returns whether that told any apart."""
    moved, first = False, 0
    for end in range(1, len(order) + 1):
        if end < len(order) and not apart[end]:
            continue
        gap = end - first
        while gap > 1:
            gap = gap // 5 if gap > 32 else 1
            for place in range(first + gap, end):
                team, at = order[place], place
                while at >= first + gap and table[order[at - gap], column] < table[team, column]:
                    order[at] = order[at - gap]
                    at -= gap
                order[at] = team
        for place in range(first + 1, end):
            if table[order[place], column] != table[order[place - 1], column]:
                apart[place] = moved = True
        first = end
    return moved
