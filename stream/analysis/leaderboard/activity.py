"""Who is still playing, judged by the pool's last result and its own pace, never by the clock."""

import math
from typing import TYPE_CHECKING

import numpy as np

from stream.accel.compiled import Array
from stream.columns.participants import Lineups
from stream.events.times import DAY
from stream.ledger.appearances import appearances

if TYPE_CHECKING:  # A replay of files needs none of the ledger's store.
    from stream.ledger.indexes.timeline import Times

RECENT_MATCHES, _RECENT_APPEARANCES = 10_000, 100_000
_USUAL = 0.99
"""The share of the gaps between a team's matches that count as usual."""
_ROUNDS, _FEWEST_GAPS = 10, 10
_PLAYING_DAYS, _LONGEST_PAUSE = 60 * DAY, 7 * DAY
_LONGEST_IDLE = 730 * DAY


def active_teams(matches: Array, lineups: Lineups, last: Array) -> Array:
    """`last` is the index of each team's last match."""
    return last >= first_active(matches["played_at"], matches[-RECENT_MATCHES:], lineups)


def first_active(times: "Array | Times", recent: Array, lineups: Lineups) -> int:
    """The earliest index that an active team's last match can have. `recent` are the last ones.

    A team is active until it has missed both an unusual number of the pool's matches and 60 days of
    play. A pause of the whole pool counts as a week at most, so a summer break hides nobody. An
    absence of years counts however few matches it spans, unless such gaps are usual.
    """
    if not len(times):
        return 0
    earlier, later = (len(times) - len(recent) + at for at in _gaps(recent, lineups))
    most_missed, longest = float(len(times)), float(_LONGEST_IDLE)
    if len(earlier):
        missed = later - earlier
        most_missed = max(_ROUNDS * missed.mean(), 2 * np.quantile(missed, _USUAL, method="lower"))
    if len(earlier) >= _FEWEST_GAPS:
        idle = np.quantile(times[later] - times[earlier], _USUAL, method="lower")
        longest = max(longest, 2.0 * idle)

    lately = math.ceil(len(times) - 1 - most_missed)
    if times[0] != times[-1]:
        lately = min(lately, int(times.searchsorted(_start_of_recent_play(times))))
    return max(lately, int(times.searchsorted(int(times[-1]) - int(longest))))


def _gaps(matches: Array, lineups: Lineups) -> tuple[Array, Array]:
    """The indices of each two matches in a row of one team."""
    teams, owners = (a[-_RECENT_APPEARANCES:] for a in appearances(matches, lineups))
    teams, owners = np.divmod(np.sort(teams.astype("i8") * len(matches) + owners), len(matches))
    again = (teams[1:] == teams[:-1]) & (owners[1:] > owners[:-1])
    return owners[:-1][again], owners[1:][again]


def _start_of_recent_play(times: "Array | Times") -> int:
    """Going back a day of play at a time, as far as adds up to _PLAYING_DAYS."""
    start, spent = int(times[-1]), 0
    while spent < _PLAYING_DAYS and (index := times.searchsorted(start - DAY, "right")):
        earlier = int(times[int(index) - 1])
        start, spent = earlier, spent + min(start - earlier, _LONGEST_PAUSE)
    return start if spent >= _PLAYING_DAYS else int(times[0])
