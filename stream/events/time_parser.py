"""The one parser of ISO 8601 times. It reads a column at once, as a feed's times all differ.

numpy's parser crashes on a bad day in a long array. Python's takes a call for each time, and what
it accepts changes between versions, which would let two readers of one log disagree.
"""

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.events.times import DAY, EARLIEST, LATEST

NO_TIME = LATEST + 1
_ZERO, _DASH, _PLUS, _COLON, _DOT, _COMMA, _WEEK, _UTC = b"0-+:.,wz"
_LOWER_CASE = 0x20
_BAD = -(10**6)  # Stays negative through the sums that build a number.


def parse_column(data: Array, bounds: Array) -> tuple[Array, Array]:
    """Each text's microseconds or NO_TIME, and whether it gives a time of day.

    The arguments are the buffers of a `StringColumn`.
    """
    # A kernel that allocates makes numba import its array library, which slows a short command.
    times, timed = np.empty(len(bounds) - 1, "i8"), np.zeros(len(bounds) - 1, bool)
    _parse_column(data, bounds, times, timed)
    return times, timed


@inline
def _byte(data: Array, at: int, end: int) -> int:
    return np.int64(data[at]) if at < end else 0  # type: ignore[return-value]


@inline
def _digits(data: Array, at: int, count: int, end: int) -> int:
    number = 0
    for position in range(at, at + count):
        digit = _byte(data, position, end) - _ZERO
        number = 10 * number + (digit if 0 <= digit <= 9 else _BAD)
    return number


@inline
def _month_start(year: int, month: int) -> int:
    """In days since 1970. Years count from March, which puts the leap day last."""
    year, month = (year - 1, month + 9) if month < 3 else (year, month - 3)
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 - 719_468


@inline
def _first_monday(year: int) -> int:
    fourth = _month_start(year, 1) + 3
    return fourth - (fourth + 3) % 7


@inline
def _date(data: Array, at: int, end: int) -> tuple[int, int, bool]:
    """Days since 1970, where the date ends, and whether it is one."""
    year, dash = _digits(data, at, 4, end), int(_byte(data, at + 4, end) == _DASH)
    at += 4 + dash
    if _byte(data, at, end) | _LOWER_CASE == _WEEK:
        week, day = _digits(data, at + 1, 2, end), 1
        at += 3
        if _byte(data, at, end) == _DASH if dash else _digits(data, at, 1, end) >= 0:
            day, at = _digits(data, at + dash, 1, end), at + dash + 1
        days = _first_monday(year) + 7 * (week - 1) + day - 1
        return days, at, min(year, week, day) > 0 and day <= 7 and days < _first_monday(year + 1)
    month, day = _digits(data, at, 2, end), _digits(data, at + 2 + dash, 2, end)
    days = _month_start(year, month) + day - 1
    fits = min(year, month, day) > 0 and month <= 12 and days < _month_start(year, month + 1)
    return days, at + 4 + dash, fits and (not dash or _byte(data, at + 2, end) == _DASH)


@inline
def _clock(data: Array, at: int, end: int) -> tuple[int, int, bool]:
    """Microseconds of a time of day or of a zone, where it ends, and whether it is one."""
    hours, colon = _digits(data, at, 2, end), int(_byte(data, at + 2, end) == _COLON)
    seconds, fits = 3600 * hours, 0 <= hours < 24
    at += 2
    for unit in (60, 1):
        number = _digits(data, at + colon, 2, end)
        if number < 0 or (colon and data[at] != _COLON):
            break
        # A leap second counts as the one before it.
        seconds, fits = seconds + unit * min(number, 59), fits and number < 60 + (unit == 1)
        at += 2 + colon
    microseconds, unit = 1_000_000 * seconds, 100_000
    has_fraction = _byte(data, at, end) in (_DOT, _COMMA)
    if has_fraction and 0 <= _byte(data, at + 1, end) - _ZERO <= 9:
        at += 1
        while 0 <= _byte(data, at, end) - _ZERO <= 9:
            microseconds += (_byte(data, at, end) - _ZERO) * unit
            unit, at = unit // 10, at + 1
    return microseconds, at, fits


@kernel
def _parse_column(data: Array, bounds: Array, times: Array, timed: Array) -> None:
    for i in range(len(times)):
        end = bounds[i + 1] - 1
        days, at, fits = _date(data, bounds[i], end)
        time, timed[i] = days * DAY, at < end
        if timed[i]:
            fits &= data[at] != _PLUS and data[at] != _DASH  # A zone needs a time.
            at += 1
            while _byte(data, at, end) >> 6 == 2:  # The rest of a separator that is not ASCII.
                at += 1
            clock, at, is_clock = _clock(data, at, end)
            time, fits = time + clock, fits and is_clock
            at += _byte(data, at, end) == _LOWER_CASE and at + 1 < end  # A space before the zone.
            sign = _byte(data, at, end)
            if sign in (_PLUS, _DASH):
                zone, at, is_zone = _clock(data, at + 1, end)
                time, fits = time + (zone if sign == _DASH else -zone), fits and is_zone
            else:
                at += sign | _LOWER_CASE == _UTC
        times[i] = time if fits and at == end and EARLIEST <= time <= LATEST else NO_TIME
