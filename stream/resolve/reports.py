"""Reports in a form that does not depend on which way round a source lists the teams."""

from typing import Any

import numpy as np

from stream.accel.compiled import Array, inline
from stream.columns.matches import AWAY, DRAW, HOME, MISSING, SHOT_COUNTS
from stream.columns.participants import Lineups, spans_of
from stream.events.inputs import Sources
from stream.events.times import HOUR

UNTRUSTED = 1_000
NEVER = -1

REPORT = np.dtype(
    [
        ("meeting", "u8"),  # A hash of who played, within the pool.
        ("finish", "u8"),  # With more than two sides, a hash of their places.
        ("played_at", "i8"),
        ("within", "i8"),  # How far apart two reports' times may be, or NEVER.
        ("arrival", "i8"),
        ("match_id", "i8"),
        ("source", "i4"),  # Numbered so that two pools share none.
        ("trust", "i4"),  # The source's place in the pool's list, or UNTRUSTED.
        ("home_score", "i4"),
        ("away_score", "i4"),
        ("outcome", "i1"),
        ("shootout", "i1"),
        ("turned", "?"),  # The four fields above are the other way round from the match's.
        ("timed", "?"),
        ("dated", "?"),
        ("from_file", "?"),
    ],
    align=True,
)
_RESULT = ("home_score", "away_score", "outcome", "shootout")
_PAIRED = (("home", "away"), ("home_score", "away_score"), SHOT_COUNTS[:2], SHOT_COUNTS[2:])


def results_agree(one: Any, other: Any) -> Any:
    """An outcome agrees with any score that gives it. For two records, or two arrays of them."""
    scoreless = (one["home_score"] == MISSING) | (other["home_score"] == MISSING)
    level = (one["home_score"] == other["home_score"]) & (one["away_score"] == other["away_score"])
    unsaid = (one["shootout"] == MISSING) | (other["shootout"] == MISSING)
    decided_alike = unsaid | (one["shootout"] == other["shootout"])
    return (one["outcome"] == other["outcome"]) & (scoreless | level) & decided_alike


records_agree = inline(results_agree)


def reports_agree(one: Array, other: Array) -> Array:
    agree: Array = results_agree(one, other) & (one["finish"] == other["finish"])
    return agree


def reports_of(matches: Array, pools: Array, lineups: Lineups) -> Array:
    """The fields that the matches hold. Their teams must be those that aliases lead to."""
    reports = np.zeros(len(matches), REPORT)
    home, away = (_mixed(matches[side]) for side in ("home", "away"))
    is_race = np.zeros(len(matches), bool)
    if len(sided := np.flatnonzero(matches["lineup"])):
        home[sided], away[sided], finish = _side_hashes(matches["lineup"][sided], lineups)
        reports["finish"][sided], is_race[sided] = finish, finish != 0
    reports["meeting"] = _mixed(home + away + _mixed(~pools))
    for field in ("played_at", "timed", *_RESULT):
        reports[field] = matches[field]
    reports["turned"] = home > away
    turn(reports, reports["turned"])
    reports["outcome"][is_race & (reports["outcome"] <= AWAY)] = DRAW
    return reports


def apply_policy(
    reports: Array, chosen: Array, policy: Sources, names: list[str], labels: Array
) -> None:
    """Fill in `within` and `trust` for one pool's reports. `labels` index their sources' names."""
    reports["within"][chosen] = int(policy.within_hours * HOUR) if policy.merge else NEVER
    if not policy.trust:
        reports["trust"][chosen] = UNTRUSTED
        return
    places = {name: place for place, name in enumerate(policy.trust)}
    sources, codes = np.unique(labels[chosen], return_inverse=True)
    trust = [places.get(names[source], UNTRUSTED) for source in sources.tolist()]
    reports["trust"][chosen] = np.array(trust, "i4")[codes]


def turn(records: Array, chosen: Array) -> None:
    """Swap home and away in the chosen matches or reports."""
    for one, other in _PAIRED:
        if one in (records.dtype.names or ()):
            first, second = records[one], records[other]
            first[:], second[:] = np.where(chosen, second, first), np.where(chosen, first, second)
    for field in ("outcome", "shootout"):
        side = records[field]
        side[:] = np.where(chosen & ((side == HOME) | (side == AWAY)), AWAY - side, side)


def _mixed(numbers: Array) -> Array:
    """The last step of SplitMix64, after which sums of different numbers differ."""
    bits = numbers.astype("u8") + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    mixed: Array = bits ^ (bits >> 31)
    return mixed


def _side_hashes(numbers: Array, lineups: Lineups) -> tuple[Array, Array, Array]:
    """Of the first side and of the rest, in any order of players; and of a race's places."""
    indices, sizes = spans_of(lineups, numbers)
    players, starts = lineups.participants.take(indices), np.cumsum(sizes) - sizes
    opens_side = np.diff(players["side"], prepend=-1) != 0
    sides = _mixed(np.add.reduceat(_mixed(players["team"]), np.flatnonzero(opens_side)))
    firsts = np.cumsum(opens_side)[starts] - 1
    everyone = np.add.reduceat(sides, firsts)
    finish = np.add.reduceat(_mixed(sides + _mixed(players["place"][opens_side])), firsts)
    is_race = np.diff(firsts, append=len(sides)) > 2
    home = np.where(is_race, 0, sides[firsts])
    return home, everyone - home, np.where(is_race, finish, 0)
