"""The options that say how to read files and frames."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from stream.columns.faults import name_fault
from stream.errors import RatingsError, RatingsWarning, UnknownNameError
from stream.events.inputs import clean_name
from stream.events.limits import MAX_NAME_LENGTH

DATE_ORDERS = ("dmy", "mdy", "ymd")
MAX_FILE_BYTES = 4 * 1024**3


def warn_user(message: str) -> None:
    warnings.warn(message, RatingsWarning, stacklevel=2)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Every library function that takes results takes these as keywords."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The column that holds each field, where the header does not say. "" means none."""
    encoding: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    source: str | None = None
    skip_invalid: bool = False
    max_bytes: int = MAX_FILE_BYTES
    """For each file, once it is downloaded and unpacked."""
    warn: Callable[[str], None] = warn_user
    progress: Callable[[str, int, int], None] = lambda _task, _done, _total: None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise UnknownNameError("date order", str(self.date_order), DATE_ORDERS)
        if self.source is not None:
            object.__setattr__(self, "source", checked_name("source", self.source))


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
