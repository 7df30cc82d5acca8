"""An answer as records that a broker accepts, and back again."""

from typing import Any

import msgspec
from msgspec.structs import replace

from stream.errors import RatingsError
from stream.events.valuations import Valuation, ValuationProgress

_BYTES_OF_VALUES = 400_000  # The rest of an answer is never larger than its request.
_PROGRESS_START = b'{"type":"valuation-progress"'


def in_parts(answer: Valuation, most_bytes: int = 2 * _BYTES_OF_VALUES) -> list[bytes]:
    room = min(_BYTES_OF_VALUES, most_bytes // 2)
    stretches: list[list[Any]] = [[]]
    used = 0
    for row in map(msgspec.json.encode, answer.values):
        if used + len(row) > room:
            stretches.append([])
            used = 0
        stretches[-1].append(msgspec.Raw(row))
        used += len(row) + 1
    if len(stretches) == 1:
        return [msgspec.json.encode(answer)]
    return [
        msgspec.json.encode(replace(answer, values=rows, part=part, parts=len(stretches)))
        for part, rows in enumerate(stretches, 1)
    ]


def is_progress(record: bytes) -> bool:
    return record.startswith(_PROGRESS_START)


class _Verdict(msgspec.Struct):
    error: str | None = None


class Assembly:
    """Takes the records of one request in order."""

    def __init__(self) -> None:
        self.done = 0.0
        self._values: list[Any] = []

    def add(self, record: bytes) -> Valuation | None:
        """The answer once it is whole. An error reply is raised."""
        if is_progress(record):
            self.done = msgspec.json.decode(record, type=ValuationProgress).done
            return None
        if error := msgspec.json.decode(record, type=_Verdict).error:
            raise RatingsError(error)
        part = msgspec.json.decode(record, type=Valuation)
        self._values += part.values
        if part.part != part.parts:
            return None
        return replace(part, values=self._values, part=None, parts=None)
