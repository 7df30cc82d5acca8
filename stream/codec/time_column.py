"""A live feed's times all differ, so their usual forms are read without a Python call each."""

from functools import cache

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.events.times import DAY

_SHAPE = np.frombuffer(b"0000-00-00T00:00:00.000000", "u1")
_DATE_LENGTH, _SECONDS_LENGTH = 10, 19
_ZERO, _NINE, _UTC = b"09Z"


def plain_times(data: Array, bounds: Array) -> tuple[Array, Array]:
    """Microseconds of the texts that are dates or UTC times, and the indices of the others.

    numpy's own parser takes more than RFC 3339 allows, and crashes on a bad day in a long array.
    """
    return _plain_times(data, bounds, _month_starts())


@cache
def _month_starts() -> Array:
    """In days since 1970, for each month of the years 1 to 9999 and the one after."""
    return np.arange("0001-01", "10000-02", dtype="M8[M]").astype("M8[D]").view("i8")


@inline
def _number(text: Array, start: int, end: int) -> int:
    """Digits past the text's end count as zeros."""
    number = 0
    for at in range(start, end):
        number = 10 * number + (text[at] - _ZERO if at < len(text) else 0)
    return number


@kernel
def _plain_times(data: Array, bounds: Array, month_starts: Array) -> tuple[Array, Array]:
    times, is_other = np.zeros(len(bounds) - 1, np.int64), np.ones(len(bounds) - 1, np.bool_)
    for i in range(len(times)):
        size = bounds[i + 1] - bounds[i] - 1
        size -= size > _SECONDS_LENGTH and data[bounds[i] + size - 1] == _UTC
        text = data[bounds[i] : bounds[i] + size]
        fits = size in (_DATE_LENGTH, _SECONDS_LENGTH) or _SECONDS_LENGTH + 1 < size <= len(_SHAPE)
        for at in range(size if fits else 0):
            fits &= (_ZERO if _ZERO <= text[at] <= _NINE else text[at]) == _SHAPE[at]
        year, month, day = _number(text, 0, 4), _number(text, 5, 7), _number(text, 8, 10)
        hour, minute, second = _number(text, 11, 13), _number(text, 14, 16), _number(text, 17, 19)
        if fits and year and 1 <= month <= 12 and day and hour < 24 and max(minute, second) < 60:
            months = 12 * (year - 1) + month - 1
            days, seconds = month_starts[months] + day - 1, (hour * 60 + minute) * 60 + second
            times[i] = days * DAY + seconds * 1_000_000 + _number(text, 20, 26)
            is_other[i] = days >= month_starts[months + 1]
    return times, np.flatnonzero(is_other)
