"""Past league seasons, each simulated from its eve, against how they really ended."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.seasons import named_seasons, teams_in
from stream.analysis.simulation.league import as_fixtures
from stream.analysis.simulation.simulate import simulate
from stream.analysis.simulation.spec import DEFAULT_POINTS, Plan, Scoring
from stream.columns.matches import AWAY
from stream.ledger.history import History
from stream.models.blend.forecaster import Forecaster

RUNS = 2_000
_MOST_SEASONS = 100
_FEWEST_TEAMS, _MOST_TEAMS = 4, 64
_FEWEST_MATCHES, _MOST_MATCHES = 6, 200


class SeasonRange(Struct, frozen=True):
    """A team's points in a season, at 3 a win and 1 a draw, and their simulated 95% range."""

    pool: str
    season: str
    team: str
    expected_points: float
    points_low: float
    points_high: float
    points: float
    inside: bool


def season_ranges(histories: Sequence[History], start: int, until: int) -> list[SeasonRange]:
    """Of each pool's latest seasons that lie in the window, and that have results before them."""
    return [row for h in histories if _is_streamed(h) for row in _ranges(h.until(until), start)]


def _is_streamed(history: History) -> bool:
    return bool(history.settings) and not history.settings.leading_fit


def _ranges(history: History, start: int) -> Iterator[SeasonRange]:
    matches, seasons = history.matches, sorted(_seasons(history, start), key=lambda s: s[1][0])
    states, rated = Forecaster.cold(history.settings, history), 0
    for name, rows in seasons[-_MOST_SEASONS:]:
        season = matches[rows]
        states.learn(matches[rated : rows[0]], history)
        rated = rows[0]
        plan = Plan(
            kind="league",
            basis="",
            history=replace(history, matches=matches[:rated]),
            groups={"": teams_in(season).tolist()},
            played=season[:0],
            fixtures=as_fixtures(season),
            scoring=Scoring(),
        )
        won = np.array(DEFAULT_POINTS)[[season["outcome"], AWAY - season["outcome"]]]
        points = np.bincount(_sides(season), won.ravel())
        for team in simulate(plan, runs=RUNS, states=states).teams:
            real = float(points[history.team(team.team)])
            expected, low, high = (
                team.expected_points or 0.0,
                team.points_low or 0.0,
                team.points_high or 0.0,
            )
            yield SeasonRange(
                history.pool, name, team.team, expected, low, high, real, low <= real <= high
            )


def _seasons(history: History, start: int) -> Iterator[tuple[str, Array]]:
    """The name and the rows of each, where leagues that no match links have their own."""
    matches, first = history.matches, max(history.index_at(start), 1)
    groups = np.where(matches["knockout"], 0, history.groups[matches["home"]])
    for group in range(1, min(groups.max(initial=0), _MOST_SEASONS) + 1):
        own = np.flatnonzero(groups == group)
        for name, at in named_seasons(matches[own], history.labels):
            if at[0] and own[at[0]] >= first and _is_a_league(matches[own[at]]):
                yield name, own[at]


def _is_a_league(season: Array) -> bool:
    """Whether a few dozen teams or fewer each played about as often as the rest."""
    played = np.unique(_sides(season), return_counts=True)[1]
    return bool(
        _FEWEST_TEAMS <= len(played) <= _MOST_TEAMS
        and max(_FEWEST_MATCHES, 0.7 * played.max()) <= played.min() <= _MOST_MATCHES
        and not season["lineup"].any()
    )


def _sides(matches: Array) -> Array:
    return np.concatenate([matches["home"], matches["away"]])
