"""Dividing matches into seasons: by their labels, or else by their dates and line-ups."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stream.columns.arrays import distinct, union
from stream.columns.matches import UNPLAYED
from stream.events.times import DAY

Array: TypeAlias = NDArray[Any]

OFF_SEASON = 75 * DAY
_BREAK = 28 * DAY
_SEASON = 340 * DAY
_LONGEST_SEASON = 400 * DAY


def season_numbers(matches: Array) -> Array:
    """For matches in time order, a number that is the same within a season."""
    if matches["season"].all():
        return matches["season"]
    times = matches["played_at"]
    edges = [0, *(np.flatnonzero(np.diff(times) >= _BREAK) + 1).tolist(), len(matches)]
    starts = [0]
    for begin, end in pairwise(edges):
        if begin and not _continues(matches[starts[-1] : begin], matches[begin:end]):
            starts.append(begin)
        played = begin + np.flatnonzero(matches["outcome"][begin:end] != UNPLAYED)
        if len(played) and times[played[-1]] - times[begin] > _LONGEST_SEASON:
            # Play that never stops is divided by the calendar.
            starts += played[1:][np.diff(_years(times[played])) > 0].tolist()
    return np.searchsorted(starts, np.arange(len(matches)), side="right")


def named_seasons(matches: Array, labels: Sequence[str]) -> list[tuple[str, Array]]:
    """Each season's name and the indices of its matches, earliest first."""
    if not len(matches):
        return []
    numbers, years = season_numbers(matches), _years(matches["played_at"])
    labelled = matches["season"].all()
    if not labelled and numbers[-1] > len(distinct(years)):
        numbers = years  # Several a year are tournaments, not seasons.
    order = np.argsort(numbers, kind="stable")
    seasons = np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)
    seasons.sort(key=lambda indices: int(indices[0]))
    if labelled:
        return [(labels[numbers[indices[0]]], indices) for indices in seasons]
    spans = [(years[indices[0]], years[indices[-1]]) for indices in seasons]
    names = [f"{a}" if a == b else f"{a}/{b % 100:02}" for a, b in spans]
    return list(zip(names, seasons, strict=True))


def teams_in(matches: Array) -> Array:
    return union(matches["home"], matches["away"])


def _continues(earlier: Array, later: Array) -> bool:
    """Whether the matches after a break belong to the season before it."""
    before, after = teams_in(earlier), teams_in(later)
    stayed = len(np.intersect1d(before, after))
    if len(earlier) >= len(before) and stayed < min(len(before), len(after)):
        return False  # Some went down and others came up.
    if (later["outcome"] == UNPLAYED).all() and 2 * len(later) < len(earlier):
        return True  # Too few fixtures to be a season of their own.
    if later["played_at"][0] - earlier["played_at"][0] >= _SEASON:
        return False
    if later["played_at"][0] - earlier["played_at"][-1] < OFF_SEASON:
        return True
    return not np.isin(_pairings(later), _pairings(earlier)).any()


def _pairings(matches: Array) -> Array:
    return np.asarray(matches["home"].astype("i8") << 32 | matches["away"])


def _years(times: Array) -> Array:
    return np.asarray(times.astype("M8[us]").astype("M8[Y]").astype("i8") + 1970)
