"""Which teams a chain of results links. Ratings say nothing across groups that none does."""

from collections.abc import Sequence

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.columns.participants import Lineups

NO_RESULTS = 0


def linked_groups(
    matches: Array, rows: Array, lineups: Lineups, teams: Array, names: Sequence[str]
) -> Array:
    """The group of each of some teams, by those rows: from 1, the largest first, or NO_RESULTS.

    `teams` must have every team in the rows, and `names` is in their order.
    """
    roots = np.full(int(teams.max(initial=-1)) + 1, -1, "i4")
    _link(matches, np.asarray(rows, "i4"), *lineups, roots)
    roots = roots[teams]
    groups, played = np.zeros(len(teams), "i4"), np.flatnonzero(roots >= 0)
    _, group, sizes = np.unique(roots[played], return_inverse=True, return_counts=True)
    if len(sizes) > 1:  # Equal ones go by name, as files and logs number their teams differently.
        first_names: dict[int, str] = {}
        for team, own in zip(played.tolist(), group.tolist(), strict=True):
            first_names[own] = min(first_names.get(own, names[team]), names[team])
        order = sorted(first_names, key=lambda own: (-sizes[own], first_names[own]))
        group = np.argsort(order)[group]
    groups[played] = group + 1
    return groups


@kernel
def _link(matches: Array, rows: Array, participants: Array, bounds: Array, roots: Array) -> None:
    for row in rows:
        match = matches[row]
        home = _root(roots, match.home)
        roots[_root(roots, match.away)] = home
        if match.lineup:
            for at in range(bounds[match.lineup], bounds[match.lineup + 1]):
                roots[_root(roots, participants[at].team)] = home
    for team in range(len(roots)):
        if roots[team] >= 0:
            roots[team] = _root(roots, team)


@inline
def _root(roots: Array, team: int) -> int:
    if roots[team] < 0:
        roots[team] = team
    while roots[team] != team:
        roots[team] = roots[roots[team]]
        team = roots[team]
    return team
