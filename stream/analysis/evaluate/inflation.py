"""How the mean rating of a pool's active teams drifts, season by season.

Elo is zero-sum, so a team that retires below its start value leaves points to those that stay.
"""

import numpy as np
from msgspec import Struct

from stream.analysis.seasons import Array, named_seasons
from stream.ledger.appearances import appearances
from stream.ledger.history import History


class Season(Struct, frozen=True, gc=False):
    """`inflation` is how far the teams that played ended above their start values, on average.

    `retired` teams never played again, and took `points_removed` above their start values away.
    """

    season: str
    teams: int
    mean_rating: float
    inflation: float
    joined: int
    retired: int
    points_removed: float


def inflation_by_season(history: History, starts: Array, after: Array) -> list[Season]:
    """`after` holds the rating after each of the history's `appearances`."""
    appearing, owners = appearances(history.matches, history.lineups)
    seasons, season_of = (
        named_seasons(history.matches, history.labels),
        np.empty(len(history.matches), "i4"),
    )
    for number, (_, rows) in enumerate(seasons):
        season_of[rows] = number
    order = np.argsort(season_of[owners], kind="stable")
    bounds = np.searchsorted(season_of[owners][order], np.arange(len(seasons) + 1))
    first_season, last_season = np.full((2, len(history.teams)), -1)
    rating, endings = np.empty(len(history.teams)), []
    for number in range(len(seasons)):
        within = order[bounds[number] : bounds[number + 1]]
        playing = appearing[within]
        rating[playing] = after[within]  # A team's last value is the one that stays.
        teams = np.unique(playing)
        first_season[teams[first_season[teams] < 0]] = last_season[teams] = number
        endings.append((teams, rating[teams]))

    found = []
    for number, ((name, _), (teams, ratings)) in enumerate(zip(seasons, endings, strict=True)):
        gains = ratings - starts[teams]
        retired = (last_season[teams] == number) & (number < len(seasons) - 1)
        season = Season(
            season=name,
            teams=len(teams),
            mean_rating=float(ratings.mean()),
            inflation=float(gains.mean()),
            joined=int((first_season[teams] == number).sum()),
            retired=int(retired.sum()),
            points_removed=float(gains[retired].sum()),
        )
        found.append(season)
    return found
