"""Which teams a chain of results links. Ratings say nothing across groups that none does.

Groups are trees, joined by size. Each join names the row that made it, so it can be taken back.
"""

from collections.abc import Sequence

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.columns.participants import Lineups

NO_RESULTS = 0

LINK = np.dtype([("joined", "i4"), ("parent", "i4"), ("row", "i4"), ("below", "i4")])
"""A team's place in its tree. Zeros are a team on its own."""


def link(links: Array, matches: Array, rows: Array, lineups: Lineups) -> None:
    _change(links, matches, np.asarray(rows, "i4"), *lineups, True)


def unlink(links: Array, matches: Array, rows: Array, lineups: Lineups) -> None:
    """Take back the last rows that were linked, given newest first."""
    _change(links, matches, np.asarray(rows, "i4"), *lineups, False)


def roots_of(links: Array, teams: Array) -> Array:
    """The team that stands for each one's group."""
    roots = np.array(teams, "i4")
    _to_roots(links, roots)
    return roots


def groups_of(links: Array, teams: Array, names: Sequence[str]) -> Array:
    """The group of each of some teams: from 1, the largest first, or NO_RESULTS.

    `names` is in their order.
    """
    roots = roots_of(links, teams)
    groups, played = np.zeros(len(teams), "i4"), np.flatnonzero(links["below"][roots])
    _, group, sizes = np.unique(roots[played], return_inverse=True, return_counts=True)
    if len(sizes) > 1:  # Equal ones go by name, as files and logs number their teams differently.
        first_names: dict[int, str] = {}
        for team, own in zip(played.tolist(), group.tolist(), strict=True):
            first_names[own] = min(first_names.get(own, names[team]), names[team])
        order = sorted(first_names, key=lambda own: (-sizes[own], first_names[own]))
        group = np.argsort(order)[group]
    groups[played] = group + 1
    return groups


def group_keys(links: Array, roots: Array, chosen: Array, name_order: Array) -> Array:
    """For each team in `roots`, a number that sorts as `groups_of` orders groups; 0 if unchosen.

    `chosen` has the indices of whole groups, and `name_order` how those teams' names sort.
    """
    keys, first_names = np.zeros(len(roots), "i8"), np.full(len(links), len(links), "i4")
    _key_groups(links, roots, chosen, np.asarray(name_order, "i4"), first_names, keys)
    return keys


def linked_groups(matches: Array, rows: Array, lineups: Lineups, names: Sequence[str]) -> Array:
    """As `groups_of` every named team, by some rows."""
    links = np.zeros(len(names), LINK)
    link(links, matches, rows, lineups)
    return groups_of(links, np.arange(len(names)), names)


@kernel
def _change(
    links: Array, matches: Array, rows: Array, participants: Array, bounds: Array, joins: bool
) -> None:
    for row in rows:
        match = matches[row]
        if joins and not match.lineup:
            # Nearly every pair is linked already, and a loop with no calls sees that soonest.
            one, other = match.home, match.away
            while links[one].joined:
                one = links[one].parent
            while links[other].joined:
                other = links[other].parent
            if one == other and links[one].below + 1 == len(links):
                return  # No team is left to join.
            if one == other:
                continue
        first, end = (bounds[match.lineup], bounds[match.lineup + 1]) if match.lineup else (0, 2)
        for at in range(first, end):
            team = participants[at].team if match.lineup else (match.away if at else match.home)
            if not joins:
                _cut(links, team, row)
            elif at > first:
                _join(links, _root(links, match.home), _root(links, team), row)


@kernel
def _key_groups(
    links: Array, roots: Array, chosen: Array, name_order: Array, first_names: Array, keys: Array
) -> None:
    for i, at in enumerate(chosen):
        first_names[roots[at]] = min(first_names[roots[at]], name_order[i])
    for at in chosen:
        keys[at] = (len(links) - links[roots[at]].below) << 32 | first_names[roots[at]]


@kernel
def _to_roots(links: Array, teams: Array) -> None:
    for i, team in enumerate(teams):
        teams[i] = _root(links, team)


@inline
def _root(links: Array, team: int) -> int:
    while links[team].joined:
        team = links[team].parent
    return team


@inline
def _join(links: Array, one: int, other: int, row: int) -> None:
    if one != other:
        small, large = (one, other) if links[one].below < links[other].below else (other, one)
        links[small].joined, links[small].parent, links[small].row = 1, large, row
        links[large].below += links[small].below + 1


@inline
def _cut(links: Array, team: int, row: int) -> None:
    """Undo each join that a row made above a team."""
    while links[team].joined:
        child, team = links[team], links[team].parent
        if child.row == row:
            child.joined, above = 0, team
            links[above].below -= child.below + 1
            while links[above].joined:
                above = links[above].parent
                links[above].below -= child.below + 1
