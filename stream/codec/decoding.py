"""Records to events, and the reason when a record is not one."""

import re
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from stream.accel.bytes import unsigned_range
from stream.accel.compiled import Array, kernel
from stream.columns.strings import StringColumn
from stream.events.inputs import DEFAULT_POOL, MAY_BE_THE_FEEDS_OWN, InputEvent, clean_name
from stream.events.limits import MAX_COUNTER, MAX_NAME_LENGTH, MAX_NESTING, MAX_RECORD_BYTES

_decoder = msgspec.json.Decoder(InputEvent)
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)
# More events than this make Python fetch memory from the system, and give it back, for each part.
_IN_A_PART = 1_000
_OPEN_BRACE, _CLOSE_BRACE, _OPEN_BRACKET, _SPACE = b"{}[ "
_ALL_BUT_BRACKETS = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]++', re.DOTALL)
_FIELD_AT_FAULT = re.compile(r"`\$\.(\w+)[^`]*`$")
_WHOLE_NUMBER = re.compile(rb'"(?:[^"\\]++|\\.)*+"|(-?[0-9][0-9.eE+-]*+)')
_fields_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class _Addressed(msgspec.Struct):
    pool: str = DEFAULT_POOL


def decode_events(records: Sequence[bytes]) -> Iterator[tuple[list[InputEvent], dict[int, str]]]:
    """Some at a time: the next events, and the reason for each index among them that holds none."""
    packed = StringColumn.of(records)
    data, bounds = packed.buffers
    for part, is_plain in enumerate(_plain_parts(data, bounds).tolist()):
        first, end = part * _IN_A_PART, min((part + 1) * _IN_A_PART, len(packed))
        events = _all_events(data.data[bounds[first] : bounds[end]]) if is_plain else []
        # No JSON value holds "}\n{", so none spans two plain records: each holds one or more.
        yield (events, {}) if len(events) == end - first else _one_by_one(packed[first:end], first)


def _all_events(lines: memoryview) -> list[InputEvent]:
    try:
        return _decoder.decode_lines(lines)
    except _UNREADABLE:
        return []


def _one_by_one(records: StringColumn, first: int) -> tuple[list[InputEvent], dict[int, str]]:
    events, reasons = [], {}
    for index, record in enumerate(records, first):
        if len(record) > MAX_NESTING and (reason := _past_limits(record)):
            reasons[index] = reason
            continue
        try:
            events.append(_decode(record))
        except msgspec.ValidationError as error:
            reasons[index] = f"The event is not valid: {str(error)[:300]}."
        except _UNREADABLE as error:
            reasons[index] = (
                f"The record is not JSON in UTF-8: {error}." if record else "The record is empty."
            )
    return events, reasons


def _decode(record: bytes) -> InputEvent:
    try:
        event: InputEvent = _decoder.decode(record)
        return event
    except msgspec.ValidationError as error:
        if not (fault := _FIELD_AT_FAULT.search(str(error))):
            raise
        fields = _fields_of(record)
        name, written = fault[1], bytes(fields.get(fault[1], b""))
        if (whole := _WHOLE_NUMBER.sub(_as_integer, written)) != written:
            fields[name] = msgspec.Raw(whole)
        elif name in MAY_BE_THE_FEEDS_OWN or (name == "sides" and "home" in fields):
            if name == "minute" and bytes(fields["type"]) == b'"live"':
                raise
            del fields[name]
        else:
            raise
        return _decode(msgspec.json.encode(fields))


def _as_integer(found: re.Match[bytes]) -> bytes:
    """JSON does not tell 1 from 1.0, so a schema's integer may be written either way."""
    number = float(found[1] or "nan")
    return b"%d" % number if number % 1 == 0 and abs(number) <= MAX_COUNTER else found[0]


@kernel
def _plain_parts(data: Array, bounds: Array) -> Array:
    """For each part, whether all its records are in braces, and surely within the limits."""
    plain = np.ones((len(bounds) - 2) // _IN_A_PART + 1, np.bool_)
    for i in range(len(bounds) - 1):
        start, last = bounds[i], bounds[i + 1] - 1
        size, opened = last - start, 0
        while last > start and data[last] <= _SPACE:
            last -= 1
        for at in unsigned_range(start, last if size > MAX_NESTING else start):
            opened += (data[at] == _OPEN_BRACE) | (data[at] == _OPEN_BRACKET)
        in_braces = data[start] == _OPEN_BRACE and data[last] == _CLOSE_BRACE
        plain[i // _IN_A_PART] &= in_braces and opened <= MAX_NESTING and size <= MAX_RECORD_BYTES
    return plain


def _past_limits(record: bytes) -> str | None:
    if len(record) > MAX_RECORD_BYTES:
        return f"The record has {len(record):,} bytes; the limit is {MAX_RECORD_BYTES:,}."
    # The parser's own limit varies with Python and the call stack, and every reader must agree.
    if record.count(b"[") + record.count(b"{") > MAX_NESTING:
        brackets = np.frombuffer(_ALL_BUT_BRACKETS.sub(b"", record), "u1")
        opens = np.isin(brackets, list(b"[{"))
        if np.cumsum(np.where(opens, 1, -1)).max(initial=0) > MAX_NESTING:
            return f"The record is nested more than {MAX_NESTING} levels deep."
    return None


def pool_named_in(record: bytes) -> str | None:
    """The pool of a record that may be unusable in other ways."""
    if _past_limits(record):
        return None
    try:
        return clean_name(msgspec.json.decode(record, type=_Addressed).pool[:MAX_NAME_LENGTH])
    except _UNREADABLE:
        return None
