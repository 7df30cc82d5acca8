"""The options that say how to read files and frames."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from stream.columns.faults import name_fault
from stream.errors import RatingsError, RatingsWarning, UnknownNameError, option
from stream.events.inputs import Sources, clean_name
from stream.events.limits import MAX_NAME_LENGTH

DATE_ORDERS = ("dmy", "mdy", "ymd")
MAX_FILE_BYTES = 4 * 1024**3
MAX_ROWS = 200_000_000
MAX_CELLS = 2_000_000_000
MAX_COLUMNS = 25_000


def warn_user(message: str) -> None:
    warnings.warn(message, RatingsWarning, stacklevel=2)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Every library function that takes results takes these as keywords."""

    columns: Mapping[str, str | int] = field(default_factory=dict)
    """The name, path or position of a field's column, where the header does not say. "" is none."""
    layout: Any = None
    """The name of a built-in layout, the path of a TOML file, or a dict of the same form."""
    encoding: str | None = None
    date_order: str | None = None
    time_zone: str | None = None
    """For times that name none."""
    sheet: str | None = None
    source: str | None = None
    labels: Sequence[str] | None = None
    """The unused columns to publish. By default none are, or for an arena all that fit."""
    skip_invalid: bool = False
    trust: str | Sequence[str] | None = None
    """Sources, the most trusted first. This and the next two are those of a `sources` event."""
    merge: bool | None = None
    within_hours: float | None = None
    allow_disputes: bool = False
    """Where files disagree and nothing decides, the first counts, as it does in a log."""
    max_bytes: int = MAX_FILE_BYTES
    """For each file, once it is downloaded and unpacked."""
    max_rows: int = MAX_ROWS
    max_cells: int = MAX_CELLS
    warn: Callable[[str], None] = warn_user
    report: Callable[[str], None] | None = None
    """Is given one line that says how the files were read."""
    progress: Callable[[str, int, int], None] = lambda _task, _done, _total: None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise UnknownNameError("date order", str(self.date_order), DATE_ORDERS)
        if self.source is not None:
            object.__setattr__(self, "source", checked_name("source", self.source))
        if self.layout is not None:
            from stream.files.layouts.spec import spec_from

            object.__setattr__(self, "layout", spec_from(self.layout))

    @property
    def has_policy(self) -> bool:
        return (self.trust, self.merge, self.within_hours) != (None, None, None)

    def policy(self, held: Sources | None = None) -> Sources:
        """What the options make of a pool's `sources` settings."""
        trust = [self.trust] if isinstance(self.trust, str) else self.trust
        trust = None if trust is None else [checked_name("A trusted source", t) for t in trust]
        given: dict[str, Any] = {"trust": trust and [*dict.fromkeys(trust)], "merge": self.merge}
        given |= {"within_hours": self.within_hours}
        fields = msgspec.to_builtins(held or Sources())
        try:
            return msgspec.convert(
                fields | {k: v for k, v in given.items() if v is not None}, Sources
            )
        except msgspec.ValidationError as error:
            problem, _, name = str(error).rstrip("`").partition(" - at `$.")
            raise RatingsError(f"{option(name)} is not valid: {problem}.") from None

    def check_size(
        self,
        name: str,
        *,
        size: int = 0,
        rows: int = 0,
        cells: int = 0,
        columns: int = 0,
        players: int = 0,
        teams: int = 0,
    ) -> None:
        """Call it before building what was counted."""
        for count, limit, things in (
            (size, self.max_bytes, "bytes"),
            (rows, self.max_rows, "rows"),
            (cells, self.max_cells, "cells"),
            (players, 2 * self.max_rows, "players in all its matches"),
            (teams, max(self.max_rows // 5, 2), "teams"),
            (columns, MAX_COLUMNS, "columns"),
        ):
            if count > limit:
                raise RatingsError(
                    f"{name} holds more than {limit:,} {things}, the limit for one file."
                )


def text_fault(field: str, name: str) -> str | None:
    """Why a trimmed name cannot go into an event."""
    if len(name) > MAX_NAME_LENGTH:
        return f"{field} has {len(name):,} characters; the limit is {MAX_NAME_LENGTH}."
    return name_fault(field, name)


def checked_name(field: str, name: str) -> str:
    name = clean_name(name)
    if fault := text_fault(field, name):
        raise RatingsError(fault)
    return name
