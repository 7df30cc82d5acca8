"""Who is still playing, judged by the pool's last result and its own pace, never by the clock."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.participants import Lineups
from stream.events.times import DAY
from stream.ledger.appearances import NEVER, appearances

_RECENT_MATCHES, _RECENT_APPEARANCES = 10_000, 100_000
_USUAL = 0.99
"""The share of the gaps between a team's matches that count as usual."""
_ROUNDS, _FEWEST_GAPS = 10, 10
_PLAYING_DAYS, _LONGEST_PAUSE = 60 * DAY, 7 * DAY
_LONGEST_IDLE = 730 * DAY


def active_teams(matches: Array, lineups: Lineups, last: Array) -> Array:
    """`last` is the index of each team's last match.

    A team is active until it has missed both an unusual number of the pool's matches and 60 days of
    play. A pause of the whole pool counts as a week at most, so a summer break hides nobody. An
    absence of years counts however few matches it spans, unless such gaps are usual.
    """
    if not len(matches):
        return np.zeros(len(last), bool)
    times = matches["played_at"]
    earlier, later = _recent_gaps(matches, lineups)
    most_missed, longest = float(len(matches)), float(_LONGEST_IDLE)
    if len(earlier):
        missed = later - earlier
        most_missed = max(_ROUNDS * missed.mean(), 2 * np.quantile(missed, _USUAL, method="lower"))
    if len(earlier) >= _FEWEST_GAPS:
        idle = np.quantile(times[later] - times[earlier], _USUAL, method="lower")
        longest = max(longest, 2.0 * idle)

    lately = last >= len(matches) - 1 - most_missed
    if times[0] != times[-1]:
        lately |= times[last] >= _start_of_recent_play(times)
    active: Array = lately & (times[-1] - times[last] <= longest) & (last != NEVER)
    return active


def _recent_gaps(matches: Array, lineups: Lineups) -> tuple[Array, Array]:
    """The indices of each two matches in a row of one team, among the latest."""
    first = max(len(matches) - _RECENT_MATCHES, 0)
    teams, owners = (a[-_RECENT_APPEARANCES:] for a in appearances(matches[first:], lineups))
    order = np.argsort(teams, kind="stable")
    teams, owners = teams[order], first + owners[order]
    again = (teams[1:] == teams[:-1]) & (owners[1:] > owners[:-1])
    return owners[:-1][again], owners[1:][again]


def _start_of_recent_play(times: Array) -> int:
    """Going back a day of play at a time, as far as adds up to _PLAYING_DAYS."""
    start, spent = int(times[-1]), 0
    while spent < _PLAYING_DAYS and (index := np.searchsorted(times, start - DAY, "right")):
        earlier = int(times[index - 1])
        start, spent = earlier, spent + min(start - earlier, _LONGEST_PAUSE)
    return start if spent >= _PLAYING_DAYS else int(times[0])
