"""Time zones, in their common spellings."""

import re
from functools import lru_cache

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.events.times import DAY, EARLIEST, LATEST

Zone = int | str
"""Minutes ahead of UTC, or the IANA name of a region whose clocks change."""

_HOURS_AHEAD = {
    -10: "hst",
    -9: "akst",
    -8: "pst akdt",
    -7: "pdt mst",
    -6: "mdt",
    -5: "est cdt cot pet",
    -4: "edt",
    -3.5: "nst",
    -3: "brt art adt uyt",
    -2.5: "ndt",
    0: "z utc ut gmt wet",
    1: "cet mez bst west wat",
    2: "cest mesz eet sast cat",
    3: "eest msk eat trt idt",
    5: "pkt",
    7: "ict wib",
    8: "hkt sgt awst pht myt",
    9: "jst kst",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_NAMED: dict[str, Zone] = {
    **{name: int(60 * hours) for hours, names in _HOURS_AHEAD.items() for name in names.split()},
    **dict.fromkeys(("et", "eastern"), "America/New_York"),
    **dict.fromkeys(("ct", "central"), "America/Chicago"),
    **dict.fromkeys(("mt", "mountain"), "America/Denver"),
    **dict.fromkeys(("pt", "pacific"), "America/Los_Angeles"),
}
AMBIGUOUS = ("cst", "ist", "ast", "gst", "amt", "sst")
"""Each is in wide use for more than one zone."""
_OFFSET = r"([-+−])\s?([0-9]{1,2})(?::?([0-9]{2}))?"
_WORDS = "|".join(sorted([*_NAMED, *AMBIGUOUS], key=len, reverse=True))
_REGION = r"[a-z]{2,}/[a-z_]{3,}(?:[-/][a-z_]+)*"
ZONE = (
    rf"(?:(?:utc|gmt)\s?)?[-+−][0-9]{{1,2}}(?::?[0-9]{{2}})?(?:$|[\s)\]]|\[{_REGION}\])"
    rf"|{_REGION}|(?:{_WORDS})\b"
)
"""A pattern for Python and for polars, to be matched in any case."""


@lru_cache(maxsize=1024)
def zone_in(text: str) -> Zone | None:
    """None unless the text names exactly one zone."""
    name = text.strip("()[] ").partition("[")[0]
    text = name.lower()
    if found := re.fullmatch(rf"(?:utc|gmt)?\s?{_OFFSET}", text):
        minutes = 60 * int(found[2]) + int(found[3] or 0)
        return None if minutes > 14 * 60 else minutes if found[1] == "+" else -minutes
    return _region(name) or _region(name.title()) if "/" in text else _NAMED.get(text)


def _region(name: str) -> str | None:
    """polars has its own list of zones, so no system needs one."""
    try:
        pl.Series([0]).cast(pl.Datetime).dt.replace_time_zone(name)
    except pl.exceptions.PolarsError:
        return None
    return name


def in_utc(local: Array, zone: Zone) -> Array:
    """An hour that happens twice is the first. One that is skipped is read as before the change."""
    if isinstance(zone, int):
        return np.where(local <= LATEST, local - zone * 60_000_000, local)
    real = (local > EARLIEST + 2 * DAY) & (local < LATEST - 2 * DAY)
    times = np.where(real, local, 0)

    def ahead(times: Array) -> pl.Series:
        clocks = pl.Series(times).cast(pl.Datetime("us"))
        placed = clocks.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        return pl.Series(times) - placed.dt.epoch("us")

    return np.where(real, local - ahead(times).fill_null(ahead(times - DAY)).to_numpy(), local)
