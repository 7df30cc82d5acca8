"""Settling a knockout tie: one match, two legs, or a series."""

from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array, Record, inline, kernel
from stream.analysis.simulation.play import Learner, Schedule, play
from stream.analysis.simulation.sampling import uniform
from stream.columns.matches import DRAW, HOME
from stream.models.scorelines import three_way

EXTRA_TIME = 1 / 3
"""As a share of a match."""
NOBODY = -1
TWO_LEGS = 2

GAME = np.dtype(
    [(name, "i8") for name in ("home", "away", "outcome", "home_score", "away_score", "through")]
)
"""A knockout match that has been played. `through` won its shoot-out or played on, or is NOBODY."""


class Ties(NamedTuple):
    games: Array
    """The most in each round: 1, TWO_LEGS, or the odd length of a series."""
    away_goals: bool
    singles: int
    homes: int
    """Where the schedule's single matches start, and those of longer ties: by first team, then
    second."""
    played: Array
    """GAMEs, each pair's together and in order."""
    spans: Array
    """By both teams, where theirs start and how many there are."""


@kernel
def winner_of(
    ties: Ties,
    games: int,
    upper: int,
    lower: int,
    seed: int,
    schedule: Schedule,
    learner: Learner | None,
    errors: Array,
    dice: Array,
) -> int:
    """The `upper` team hosts a first leg, and the one that is the `seed` opens a series."""
    teams = len(ties.spans)
    start, count = ties.spans[upper, lower, 0], ties.spans[upper, lower, 1]
    opener = ties.played[start].home if count else (upper if games == TWO_LEGS else seed)
    other = upper + lower - opener
    wins = lead = away_goals = 0  # The opener's, and its leads on aggregate.
    for game in range(games):
        # A series goes home and away by twos, and by ones from its fifth game or if it is short.
        is_home = game % 2 == 0 if games < 5 or game > 3 else game < 2
        home, away = (opener, other) if is_home else (other, opener)
        i = (ties.singles if games == 1 else ties.homes) + home * teams + away
        home, away, through = schedule.matches[i].home, schedule.matches[i].away, NOBODY
        if game < count:
            real = ties.played[start + game]
            outcome, home_score, away_score = real.outcome, real.home_score, real.away_score
            home, away, through = real.home, real.away, real.through
        else:
            outcome, home_score, away_score = play(schedule, i, home, away, learner, errors, dice)

        winner = NOBODY if outcome == DRAW else (home if outcome == HOME else away)
        if games == TWO_LEGS:
            sign = 1 if home == opener else -1
            lead += sign * (home_score - away_score)
            away_goals -= sign * away_score * ties.away_goals * schedule.odds[i].has_scores
            if not game:
                continue
            ahead = lead or away_goals
            winner = NOBODY if not ahead else (opener if ahead > 0 else other)
        if winner == NOBODY:
            winner = through
        if winner == NOBODY:
            is_first = uniform(dice) < _wins_after_a_draw(schedule.odds[i])
            winner = schedule.matches[i].home if is_first else schedule.matches[i].away
        wins += winner == opener
        if games == TWO_LEGS or max(wins, game + 1 - wins) > games // 2:
            return int(winner)
    return NOBODY


@inline
def _wins_after_a_draw(odds: Record) -> float:
    """Extra time at the same scoring rates, then an even shoot-out."""
    if not odds.has_scores:
        return 0.5
    wins, level, _ = three_way(odds.home_goals * EXTRA_TIME, odds.away_goals * EXTRA_TIME)
    return wins + 0.5 * level
