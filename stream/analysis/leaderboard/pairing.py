"""Pairing closely rated teams that have not met, for the next round of a ladder or a Swiss."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from stream.analysis.leaderboard.seeding import Seed
from stream.analysis.seasons import named_seasons
from stream.errors import RatingsError, option
from stream.events.times import format_time
from stream.ledger.history import History

MAX_TEAMS = 2_000
_NEAREST = 64
"""The opponents that each team is offered at first."""
_FINEST_GAP = 1e-6
"""As a share of the whole range of ratings: the matching works in whole numbers."""


class Pair(Struct, frozen=True, gc=False):
    """A team with no opponent has the bye."""

    home: str
    away: str | None
    home_rating: float
    away_rating: float | None


class Pairing(Struct, frozen=True):
    """No two teams have a result or a fixture with each other from `since` on, unless rematches
    were allowed. `newcomers` have no results, and are rated as any new team would be."""

    since: str | None
    pairs: list[Pair]
    newcomers: list[str]


def pair(
    history: History, seeded: Sequence[Seed], start: int | None = None, *, rematches: bool = False
) -> Pairing:
    """The least sum of squared rating gaps with no rematch, by default in the latest season."""
    if len(seeded) > MAX_TEAMS:
        raise RatingsError(f"A pairing can have {MAX_TEAMS:,} teams, and this has {len(seeded):,}.")
    if start is None and len(history.matches):
        latest = named_seasons(history.matches, history.labels)[-1][1]
        start = int(history.matches["played_at"][latest[0]])
    listed = np.concatenate([history.matches[history.index_at(start or 0) :], history.fixtures])
    listed = listed[listed["lineup"] == 0]  # Meeting among others is no rematch.
    places = np.full(len(history.teams), len(seeded))
    places[[history.team(seed.team) for seed in seeded]] = np.arange(len(seeded))
    hosted = np.zeros((len(seeded) + 1,) * 2, "i4")  # The last row and column are all other teams.
    np.add.at(hosted, (places[listed["home"]], places[listed["away"]]), 1)
    met = hosted + hosted.T

    ratings = np.array([seed.rating for seed in seeded])
    matched = _closest_matching(ratings, (met[:-1, :-1] == 0) | rematches, met.sum(axis=1)[:-1])
    since = (
        format_time(start) if start and not rematches else None
    )  # Results with no dates are all at time 0.
    if left := sorted(set(range(len(seeded))).difference(*matched)):
        names = ", ".join(f'"{seeded[team].team}"' for team in left[:6])
        when = f" since {since}" if since else ""
        raise RatingsError(
            f"Not every team can be paired without a rematch{when}: at best, {len(left)} "
            f"are left over, such as {names}. Count only later meetings, with "
            f"{option('start', 'DATE')}, or pass {option('rematches', True)}."
        )

    surplus = hosted.sum(axis=1) - hosted.sum(axis=0)
    pairs = []
    for better, worse in sorted(matched, key=lambda teams: (teams[1] == len(seeded), teams)):
        if worse == len(seeded):
            pairs.append(Pair(seeded[better].team, None, seeded[better].rating, None))
        else:
            # Whichever has been at home less is at home now.
            home, away = (seeded[i] for i in sorted((better, worse), key=surplus.__getitem__))
            pairs.append(Pair(home.team, away.team, home.rating, away.rating))
    newcomers = [seed.team for seed in seeded if not history.played[history.team(seed.team)]]
    return Pairing(since, pairs, newcomers)


def _closest_matching(
    ratings: NDArray[Any], free: NDArray[Any], played: NDArray[Any]
) -> list[tuple[int, int]]:
    """Teams are in order of rating. With an odd number, the one past the last stands for a bye."""
    import rustworkx

    count = len(ratings)
    steps = np.round(ratings / (_FINEST_GAP * (np.ptp(ratings) or 1.0))).astype("i8").tolist()
    free = np.triu(free, 1)
    nearness = np.minimum(free.cumsum(axis=1), free[::-1].cumsum(axis=0)[::-1])
    # The bye outweighs every gap. It goes to the lowest rated of those that have played most,
    # so that it moves on from round to round.
    by_claim = np.lexsort((ratings, -played)).tolist() if count % 2 else []
    byes = [(team, count, claim * count * 10**13) for claim, team in enumerate(by_claim)]

    for reach in (_NEAREST, count):
        graph = rustworkx.PyGraph()
        graph.add_nodes_from(range(count + count % 2))
        offered = np.argwhere(free & (nearness <= reach)).tolist()
        graph.add_edges_from([(a, b, (steps[a] - steps[b]) ** 2) for a, b in offered] + byes)
        ceiling = count**2 * 10**14
        matched = rustworkx.max_weight_matching(graph, True, ceiling.__sub__)
        if 2 * len(matched) >= count:
            break
    return [(min(teams), max(teams)) for teams in matched]
