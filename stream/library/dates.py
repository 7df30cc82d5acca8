"""A user's date arguments, as microseconds since 1970."""

from datetime import date, datetime
from typing import TypeAlias

from stream.errors import RatingsError, option
from stream.events.times import DAY, EARLIEST, LATEST, format_time, parse_times

When: TypeAlias = str | date | datetime
"""A date or an RFC 3339 time. One with no zone is UTC."""

_LONGEST_DATE = len("2026-07-19")


def time_of(when: When, called: str) -> int:
    """The instant at which a date starts. `called` names the argument in an error."""
    text = _text_of(when)
    try:
        return parse_times([text])[0]
    except (ValueError, OverflowError):
        raise RatingsError(
            f'{called} is "{text[:60]}", which is not a date. '
            "Write it as 2026-07-19, or with a time as 2026-07-19T19:00:00Z."
        ) from None


def end_of(when: When, name: str = "as_of") -> int:
    """The first instant after a day or a time: what is before it includes that day or time."""
    is_whole_day = len(_text_of(when)) <= _LONGEST_DATE
    return time_of(when, option(name)) + (DAY if is_whole_day else 1)


def known_before(known_at: When | None) -> int | None:
    return None if known_at is None else end_of(known_at, "known_at")


def window(start: When | None, until: When | None) -> tuple[int, int]:
    """Includes `start` and excludes `until`. A missing end is left open."""
    first = EARLIEST if start is None else time_of(start, option("start"))
    last = LATEST + 1 if until is None else time_of(until, option("until"))
    if start is not None and until is not None and first >= last:
        raise RatingsError(
            f"{option('start')} ({format_time(first)}) must be before "
            f"{option('until')} ({format_time(last)}), whose own day is left out."
        )
    return first, last


def _text_of(when: When) -> str:
    return when.isoformat() if isinstance(when, date) else str(when).strip()
