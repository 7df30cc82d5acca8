"""An arena's table, with intervals and the ranks that they allow, and its matrix of win chances."""

import msgspec
import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.arena.fit import Fit, expected_scores, fit
from stream.analysis.arena.intervals import spreads_of
from stream.analysis.arena.votes import between_two_teams, points_per_logit
from stream.errors import RatingsError, option
from stream.ledger.history import History
from stream.ledger.standings import Standing, rank_teams
from stream.models.bradley_terry import BRADLEY_TERRY, BradleyTerrySettings

MAX_MATRIX_TEAMS = 1_000


class Control(Struct, frozen=True):
    """`coefficient` is the log-odds gained by one standard deviation of (a − b)/(a + b)."""

    name: str
    coefficient: float
    stderr: float | None


class Leaderboard(Struct, frozen=True, kw_only=True):
    pool: str
    results: int
    controls: list[Control]
    rows: list[Standing]


class WinMatrix(Struct, frozen=True, kw_only=True):
    """Teams are best first. `chances[i][j]` is that i beats j, with a draw as half a win.

    `results[i][j]` counts their meetings, and `observed[i][j]` is i's mean score in them.
    """

    teams: list[str]
    chances: list[list[float]]
    results: list[list[int]]
    observed: list[list[float | None]]


def leaderboard(history: History, settings: BradleyTerrySettings) -> Leaderboard:
    history = between_two_teams(history)
    if not len(history.matches):
        return Leaderboard(pool=history.pool, results=0, controls=[], rows=[])
    return leaderboard_of(fit(history, settings))


def leaderboard_of(fitted: Fit) -> Leaderboard:
    history, s, teams = fitted.history, fitted.settings, fitted.votes.teams
    count, points, ratings = len(teams), points_per_logit(s), fitted.ratings[teams]
    names = [history.teams[team] for team in teams.tolist()]
    states = ratings.view([("rating", "f8")])
    rows = rank_teams(history.pool, BRADLEY_TERRY, names, states, history.played[teams])
    errors = [None] * len(s.controls)
    if s.samples:
        centred, shown = spreads_of(fitted)
        strengths = fitted.x[:count].round(9)
        # From the mean, so that the choice of anchor changes no rank.
        best, worst = _rank_ranges(
            strengths - centred.below[:count], strengths + centred.above[:count]
        )
        columns = {
            "uncertainty": points * shown.deviation[:count],
            "lower": ratings - points * shown.below[:count],
            "upper": ratings + points * shown.above[:count],
            "best_rank": best,
            "worst_rank": worst,
        }
        places = {name: place for place, name in enumerate(names)}
        rows = [
            msgspec.structs.replace(
                row, **{field: column[places[row.team]].item() for field, column in columns.items()}
            )
            for row in rows
        ]
        errors = shown.deviation[count:].tolist()
    controls = list(map(Control, s.controls, fitted.x[count:].tolist(), errors))
    return Leaderboard(
        pool=history.pool, results=len(history.matches), controls=controls, rows=rows
    )


def win_matrix(fitted: Fit, top: int | None = None) -> WinMatrix:
    """Among the `top` teams, at a neutral venue and with the controls level."""
    votes, count = fitted.votes, len(fitted.votes.teams)
    if top is not None and top < 1:
        raise RatingsError(f"{option('top')} must be at least 1.")
    order = np.argsort(-fitted.x[:count].round(9), kind="stable")[:top]
    if len(order) > MAX_MATRIX_TEAMS:
        raise RatingsError(
            f"A matrix can have {MAX_MATRIX_TEAMS:,} teams, and there are {len(order):,}. "
            f"Pass {option('top', 20)}."
        )
    places = np.full(count, len(order))  # The last row and column are all other teams.
    places[order] = np.arange(len(order))
    first, second = places[votes.rows.pairs].T
    met, won = np.zeros((2, len(order) + 1, len(order) + 1))
    meetings = np.bincount(votes.rows.pair_of, votes.counts)
    wins = np.bincount(votes.rows.pair_of, votes.counts * votes.rows.scores)
    met[first, second] = met[second, first] = meetings
    won[first, second], won[second, first] = wins, meetings - wins
    met, won = met[:-1, :-1], won[:-1, :-1]
    return WinMatrix(
        teams=[fitted.history.teams[team] for team in votes.teams[order].tolist()],
        chances=expected_scores(fitted.x[order, None] - fitted.x[order]).tolist(),
        results=met.astype(int).tolist(),
        observed=np.where(met > 0, won / np.maximum(met, 1), np.array(None)).tolist(),
    )


def _rank_ranges(lower: Array, upper: Array) -> tuple[Array, Array]:
    """At best, behind only those whose intervals are wholly above; at worst, ahead of only those
    whose intervals are wholly below."""
    above = len(lower) - np.searchsorted(np.sort(lower), upper, side="right")
    below = np.searchsorted(np.sort(upper), lower, side="left")
    return 1 + above, len(lower) - below
