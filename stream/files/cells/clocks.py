"""Times of day, with or without a zone."""

import re
from typing import NamedTuple, Self

import numpy as np

from stream.accel.compiled import Array
from stream.events.times import EARLIEST, LATEST
from stream.files.cells.zones import AMBIGUOUS, ZONE, Zone, in_utc, zone_in
from stream.files.formats.grid import Cells

NO_TIME, BAD_TIME, BAD_ZONE = LATEST + 1, LATEST + 2, LATEST + 3

_SECOND = 1_000_000
_HALF = r"([ap])\.?(?:m\b\.?|\b)"
CLOCK = (
    rf"(?i)(?:([0-9]{{1,2}})[:h]([0-9]{{2}})(?::([0-9]{{2}})(?:[.,]([0-9]+))?)?\s*(?:{_HALF})?"
    r"|\b([0-9]{1,2})\s?([ap])\.?m\b\.?)"
    rf"\s*(?:uhr\b|hrs\b|h\b|local\b)?\s*(?:[(\[]?({ZONE})[)\]]?)?"
)
"""A pattern for Python and for polars."""


class Clocks(NamedTuple):
    cells: Cells
    offsets: list[int]
    """For each text, the time since midnight, NO_TIME, BAD_TIME or BAD_ZONE."""
    zones: list[Zone | None]

    @classmethod
    def of(cls, cells: Cells, usual: Zone | None) -> Self:
        """Where there is a `usual` zone, an ambiguous abbreviation is taken to mean it."""
        clocks = [clock_in(text, usual) for text in cells.texts]
        return cls(cells, [offset for offset, _ in clocks], [zone for _, zone in clocks])

    @property
    def given(self) -> Array:
        return self.cells.spread([offset < NO_TIME for offset in self.offsets], "?")

    @property
    def zoned(self) -> Array:
        return self.cells.spread([zone is not None for zone in self.zones], "?")

    def added_to(self, days: Array) -> Array:
        offsets = self.cells.spread([0 if o == NO_TIME else o for o in self.offsets], "i8")
        times = days + offsets
        times = np.where((times < EARLIEST) | (times > LATEST), BAD_TIME, times)
        return np.where(days > LATEST, days, np.where(offsets > LATEST, offsets, times))

    def in_utc(self, local: Array) -> Array:
        """Moves the times whose clocks name a zone."""
        times = local.copy()
        for zone in {zone for zone in self.zones if zone}:
            rows = self.cells.spread([other == zone for other in self.zones], "?")
            times[rows] = in_utc(local[rows], zone)
        return np.where((times < EARLIEST) | ((times > LATEST) & (times != local)), BAD_TIME, times)


def clock_in(text: str, usual: Zone | None = None) -> tuple[int, Zone | None]:
    if not (found := re.search(CLOCK, text)):
        return NO_TIME, None
    hour, minute, second = int(found[1] or found[6]), int(found[2] or 0), int(found[3] or 0)
    if hour > 24 or minute > 59 or second > 60:
        return BAD_TIME, None
    if half := found[5] or found[7]:
        hour = hour % 12 + 12 * (half.lower() == "p")
    zone = zone_in(found[8]) if found[8] else None
    if found[8] and zone is None:
        if usual is None or found[8].lower() not in AMBIGUOUS:
            return BAD_ZONE, None
        zone = usual
    fraction = int((found[4] or "0")[:6].ljust(6, "0"))
    return ((60 * hour + minute) * 60 + second) * _SECOND + fraction, zone
