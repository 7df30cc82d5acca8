"""Times, held as whole microseconds since 1970 in UTC."""

from collections.abc import Iterable
from datetime import datetime, timedelta

HOUR = 3_600_000_000
DAY = 24 * HOUR
YEAR = 365.25 * DAY

UNDATED_DAY = "1970-01-01"
"""When a match counts as played, if its file has no dates."""
_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
EARLIEST = (datetime.min - _EPOCH) // _MICROSECOND
LATEST = (datetime.max - _EPOCH) // _MICROSECOND


def parse_times(texts: Iterable[str]) -> list[int]:
    """Raises ValueError unless each is an ISO 8601 time or date."""
    # The command's help imports this file, and must not wait for numba.
    import numpy as np

    from stream.events.time_parser import NO_TIME, parse_column

    lines = [f"{text}\n".encode(errors="replace") for text in texts]
    bounds = np.cumsum([0, *map(len, lines)], dtype="i8")
    times: list[int] = parse_column(np.frombuffer(bytearray().join(lines), "u1"), bounds)[
        0
    ].tolist()
    if NO_TIME in times:
        raise ValueError(f"{lines[times.index(NO_TIME)][:-1].decode()!r} is not a time")
    return times


def format_time(microseconds: int, timed: bool = False) -> str:
    """RFC 3339. Midnight is written as the bare date, unless it was given as a time."""
    text = (_EPOCH + int(microseconds) * _MICROSECOND).isoformat()
    return text[:10] if microseconds % DAY == 0 and not timed else text + "Z"
