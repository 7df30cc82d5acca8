"""Splitting players into the most even sides, with friends kept together."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.forecast.fixtures import check_distinct
from stream.analysis.forecast.sides import model_for_sides, predict_sides, with_every_team
from stream.errors import RatingsError, option
from stream.ledger.history import History
from stream.models.blend.forecaster import Forecaster

MAX_PLAYERS, MAX_SIDES = 1_000, 100
_WORK = 16_000_000
"""Bounds the search. It tries every split of up to 20 players in two sides, or 12 in any."""


class BalancedSide(Struct, frozen=True):
    """`rating` is the side's as a whole, in the model's own units."""

    side: int
    players: list[str]
    rating: float
    p_win: float
    expected_place: float


class Balance(Struct, frozen=True):
    """`newcomers` have no results, and count as any new player would."""

    model: str
    sides: list[BalancedSide]
    newcomers: list[str]


def balance(
    states: Forecaster,
    history: History,
    players: Sequence[str],
    sides: int = 2,
    together: Sequence[Sequence[str]] = (),
) -> Balance:
    """The split whose sides' ratings vary least. Sides differ in size by one player at most."""
    name = model_for_sides(history)
    rated = with_every_team(states.models[name], history)
    units = _units(history, players, sides, together)
    ratings = rated.teams["rating"]
    # The search is surest with the largest and most unusual placed first.
    middle = ratings[np.concatenate(units)].mean()
    units.sort(key=lambda u: (-len(u), -abs(ratings[u].mean() - middle), history.teams[u[0]]))
    room = np.array([len(part) for part in np.array_split(np.arange(len(players)), sides)])
    level = partial(rated.model.side_rating, rated.pool[0])
    worths, sizes = np.array([ratings[u].sum() for u in units]), np.array(list(map(len, units)))
    chosen = _most_even(worths, sizes, room, level)

    members: list[list[int]] = [[] for _ in room]
    for unit, side in zip(units, chosen, strict=True):
        members[side] += unit
    levels = level(np.array([ratings[side].sum() for side in members]), room)
    order = np.argsort(-levels, kind="stable").tolist()
    names = [
        [history.teams[t] for t in sorted(members[side], key=lambda t: -ratings[t])]
        for side in order
    ]
    forecast = predict_sides(states, history, names)
    found = [
        BalancedSide(place + 1, side.players, float(levels[i]), side.p_win, side.expected_place)
        for place, (i, side) in enumerate(zip(order, forecast.sides, strict=True))
    ]
    return Balance(name, found, forecast.newcomers)


def check_size(players: int, sides: int) -> None:
    if players > MAX_PLAYERS:
        raise RatingsError(f"{MAX_PLAYERS:,} players can be split, and these are {players:,}.")
    if players < 2:
        raise RatingsError("It takes at least two players.")
    if not 2 <= sides <= min(players, MAX_SIDES):
        most = min(players, MAX_SIDES)
        raise RatingsError(f"{option('sides')} must be from 2 to {most} here, not {sides}.")


def _units(
    history: History, players: Sequence[str], sides: int, together: Sequence[Sequence[str]]
) -> list[list[int]]:
    """Each group of friends, and each player who is in none. Groups that overlap are one."""
    check_size(len(players), sides)
    numbers = [history.team(name) for name in players]
    check_distinct(history, numbers)
    unit_of = {team: frozenset([team]) for team in numbers}
    for friends in together:
        for name in friends:
            if history.team(name) not in unit_of:
                raise RatingsError(f'"{name}" is to stay with friends, but is not playing.')
        joined = frozenset[int]().union(*(unit_of[history.team(name)] for name in friends))
        unit_of |= dict.fromkeys(joined, joined)
    return [sorted(unit, key=history.teams.__getitem__) for unit in set(unit_of.values())]


def _most_even(
    worths: Array, sizes: Array, room: Array, level: Callable[[Array, Array], Array]
) -> list[int]:
    """Each unit's side, by a beam search. It is exhaustive unless the beam fills."""
    count = len(room)
    width = max(_WORK // (len(worths) * count * count), 8)
    totals, free = np.zeros((1, count)), room[None].copy()
    same_room = np.flatnonzero(room[1:] == room[:-1]) + 1
    steps = []
    for unit, (worth, size) in enumerate(zip(worths, sizes, strict=True)):
        fits = free >= size
        # Empty sides of one size are alike, so they are opened in order.
        fits[:, same_room] &= free[:, same_room - 1] < room[same_room - 1]
        parents, chosen = np.nonzero(fits)
        if not len(parents):
            wanted = " and ".join(map(str, sorted(set(room.tolist()))))
            raise RatingsError(f"Those friends do not fit together in {count} sides of {wanted}.")
        totals, free, rows = totals[parents], free[parents], np.arange(len(parents))
        totals[rows, chosen] += worth
        free[rows, chosen] -= size
        if len(parents) > width or unit == len(worths) - 1:
            usual = worths[unit + 1 :].sum() / max(sizes[unit + 1 :].sum(), 1)
            unevenness = level(totals + free * usual, room).var(axis=1)
            kept = np.argsort(unevenness, kind="stable")[:width]
            totals, free, parents, chosen = totals[kept], free[kept], parents[kept], chosen[kept]
        steps.append((parents, chosen))

    best, sides = 0, []
    for parents, chosen in reversed(steps):
        sides.append(int(chosen[best]))
        best = parents[best]
    return sides[::-1]
