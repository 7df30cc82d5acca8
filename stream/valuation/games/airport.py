"""Airport games, where a coalition costs its largest member's need, in closed form.

The game is a sum over stretches of runway. A player adds a stretch's cost when the coalition has
none of its other users (Littlechild and Owen, 1973).
"""

import numpy as np

from stream.accel.compiled import Array
from stream.events.valuations import Core
from stream.valuation.deadline import Watch
from stream.valuation.estimates import Estimate
from stream.valuation.games.core import TOLERANCE
from stream.valuation.games.exact import tidy
from stream.valuation.methods import Semivalue

MOST_WITH_SIZES = 100


def airport(players: list[str], needs: Array, method: Semivalue | None, watch: Watch) -> Estimate:
    """Without a `method`, the least core."""
    order = np.argsort(needs, kind="stable")
    rank, rising = np.argsort(order), needs[order]
    stretches = np.diff(rising, prepend=0.0)
    if method is None:
        shares = _nucleolus(rising, watch)
    else:
        shares = np.cumsum(stretches * method.chance_of_none(len(needs) - 1)[::-1])
    return Estimate(
        "closed-form",
        float(rising[-1]),
        tidy(shares[rank]),
        by_size=_by_size(stretches)[rank] if len(needs) <= MOST_WITH_SIZES else None,
        core=_check_core([players[i] for i in order], rising, shares),
        notes=["This is a cost game: the values are what each player pays."],
    )


def _by_size(stretches: Array) -> Array:
    """Stretch k is new to a coalition that is drawn wholly from the k players who need less."""
    count, drawn = len(stretches), np.arange(len(stretches) - 1)
    chances = np.maximum(np.arange(count)[:, None] - drawn, 0) / (count - 1 - drawn)
    unused = np.cumprod(np.column_stack([np.ones(count), chances]), axis=1)
    return np.cumsum(stretches[:, None] * unused, axis=0)


def _nucleolus(needs: Array, watch: Watch) -> Array:
    """Littlechild (1974): the smallest players pay equally, until some of them would leave."""
    shares, first, paid = np.zeros(len(needs)), 0, 0.0
    while first < len(needs) - 1:
        watch.report(first / len(needs))
        levels = (needs[first:-1] - paid) / np.arange(2, len(needs) - first + 1)
        count = len(levels) - int(levels[::-1].argmin())
        shares[first : first + count] = levels[count - 1]
        first, paid = first + count, paid + count * levels[count - 1]
    shares[-1] = needs[-1] - paid
    return shares


def _check_core(players: list[str], needs: Array, shares: Array) -> Core:
    """No share is negative, so a coalition overpays most by taking in all who need no more."""
    slack, everyone = TOLERANCE * needs[-1], np.arange(len(needs))
    adds_up = bool(abs(shares.sum() - needs[-1]) <= slack)
    if len(needs) == 1:
        return Core(empty=False, holds_values=adds_up, shortfall=None, would_leave=None)
    overpaid = np.cumsum(shares) - needs
    cheapest = int(shares[:-1].argmin())
    overpaid[-1] -= shares[cheapest]  # All together are no proper coalition.
    worst = int(overpaid.argmax())
    leaving = np.delete(everyone, cheapest) if worst == len(needs) - 1 else everyone[: worst + 1]
    stable = bool(overpaid[worst] <= slack)
    return Core(
        empty=False,
        holds_values=stable and adds_up,
        shortfall=float(overpaid[worst]),
        would_leave=None if stable else [players[i] for i in leaving],
    )
