"""Games: players, and a worth for each coalition of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, count

import numpy as np

from stream.accel.compiled import Array
from stream.errors import RatingsError
from stream.events.inputs import clean_name
from stream.events.valuations import MAX_WORTH, Worth
from stream.valuation.deadline import Watch

MAX_ENUMERATED = 24
MAX_PLAYERS = 2_000
ENDS = 2
"""Every answer needs the worth of no one and the worth of all."""
_GUESSED_CALL_S = 2e-4
_BATCH_S = 0.5


@dataclass(frozen=True)
class Game:
    players: list[str]
    worths: Callable[[Array, Watch], Array]
    """Of coalitions given as rows of booleans. The empty one is worth 0."""
    cost_s: float = 0.0
    """A guess at one coalition's cost. It comes from no clock, so that answers repeat."""
    noise: float = 0.0
    """How far a worth may be off through rounding."""
    cost_is_known: bool = True

    def batch(self, watch: Watch) -> int:
        """How many coalitions to try between two looks at the clock."""
        if watch.is_limited and not self.cost_is_known:
            return 1
        return max(int(_BATCH_S / max(self.cost_s, 1e-9)), watch.threads)

    def worths_in_time(self, coalitions: Array, watch: Watch, keys: Array | None = None) -> Array:
        """Of as many as the time limit allows, from the first. A batch goes in order of `keys`."""
        worths, batch = np.empty(len(coalitions)), self.batch(watch)
        for start in range(0, len(coalitions), batch):
            if watch.overdue():
                return worths[:start]
            order = np.arange(start, min(start + batch, len(coalitions)))
            order = order if keys is None else order[np.argsort(keys[order], kind="stable")]
            worths[order] = self.worths(coalitions[order], watch)
        return worths


def numbered(start: int, stop: int, players: int) -> Array:
    """The coalitions with these numbers. Bit i of a number stands for player i."""
    octets = np.arange(start, stop, dtype="<u4").view("u1").reshape(-1, 4)
    return np.unpackbits(octets, axis=1, count=players, bitorder="little").view(bool)


def members(number: int, players: Sequence[str]) -> list[str]:
    return [player for i, player in enumerate(players) if number >> i & 1]


def table_game(rows: Sequence[Worth]) -> Game:
    coalitions = [[clean_name(name) for name in row.coalition] for row in rows]
    players = checked_players(list(dict.fromkeys(name for c in coalitions for name in c)))
    bit = {player: 1 << i for i, player in enumerate(players)}
    given = {0: 0.0}
    for names, row in zip(coalitions, rows, strict=True):
        if len(set(names)) < len(names):
            raise RatingsError(f"The coalition {_shown(names)} lists a player twice.")
        earlier = given.setdefault(sum(map(bit.__getitem__, names)), row.value)
        if earlier != row.value:
            raise RatingsError(
                f"The coalition {_shown(names)} has two worths, {earlier:g} and {row.value:g}."
                if names
                else "The empty coalition must be worth 0. Subtract its worth from all the others."
            )
    if len(given) < 2 ** len(players):
        missing = members(next(n for n in count() if n not in given), players)
        raise RatingsError(
            f"The game has no worth for the coalition {_shown(missing)}. "
            f"Every coalition of its {len(players)} players needs one."
        )
    table, bits = np.array([given[n] for n in range(len(given))]), np.array(list(bit.values()))
    return Game(players, lambda coalitions, _: table[coalitions @ bits])


def function_game(players: Sequence[str], worth: Callable[[frozenset[str]], float]) -> Game:
    """Worths are counted from that of the empty set. Calls are made in the caller's thread."""

    def call(coalition: frozenset[str]) -> float:
        found = worth(coalition)
        try:
            number = float(found)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not abs(number) <= MAX_WORTH:
            raise RatingsError(
                f"The worth of {_shown(sorted(map(str, coalition)))} is {found!r:.60}, "
                "not a finite number."
            )
        return number

    def worths(coalitions: Array, watch: Watch) -> Array:
        found = []
        for row in coalitions.tolist():
            found.append(call(frozenset(compress(players, row))) if any(row) else nothing)
            watch.report()
        return np.asarray(np.subtract(found, nothing))

    names, nothing = checked_players([str(player) for player in players]), call(frozenset())
    return Game(names, worths, _GUESSED_CALL_S, cost_is_known=False)


def checked_players(names: list[str]) -> list[str]:
    if not names:
        raise RatingsError("The game has no players.")
    seen: set[str] = set()
    for name in names:
        if not name:
            raise RatingsError("A player's name is blank.")
        if name in seen:
            raise RatingsError(f'The game has two players called "{name}".')
        seen.add(name)
    return names


def _shown(names: Sequence[str]) -> str:
    return "[" + ", ".join(f'"{name}"' for name in names[:30]) + (", …]" if names[30:] else "]")
