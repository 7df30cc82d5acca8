"""JSON and JSON Lines: input events, or rows in any of the usual shapes."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec
import numpy as np

from stream.errors import RatingsError
from stream.files.formats.grid import SAMPLE_ROWS, Grid, numbered, text_column, text_of
from stream.files.formats.opening import Document
from stream.files.layouts.header import is_header
from stream.files.layouts.paths import values_at
from stream.files.options import ReadOptions

EVENT_TYPES = ("result", "fixture", "live", "void", "alias", "settings", "sources")
_DEEPEST = 5
_HEAD_BYTES = 1 << 20
_ROUNDS = ("matches", "games", "fixtures")

Path = tuple[str, ...]


class Events(NamedTuple):
    """Input events, as they were written."""

    name: str
    records: list[bytes]
    places: Callable[[Sequence[int]], list[str]]


def records_document(records: Any) -> Document:
    """Python's own dicts or events, which are then read as a JSON file of them would be."""
    try:
        return Document("records", msgspec.json.encode(records, enc_hook=_as_builtin))
    except (TypeError, ValueError, RecursionError) as error:
        raise RatingsError(f"Cannot read these records: {error}.") from None


def _as_builtin(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, datetime):  # Such as pandas' Timestamp.
        return value.isoformat()
    raise TypeError(f"one holds a value of type {type(value).__name__}")


def read_json(document: Document, reading: ReadOptions) -> Grid | Events:
    name, data = document
    if _is_lines(data):
        return _read_lines(document, reading)
    reading.check_size(name, cells=_most_values(data))
    try:
        value = json.loads(data)  # Python writes NaN for an empty cell, and only Python reads it.
        if isinstance(value, list) and _are_events(value):
            reading.check_size(name, rows=len(value))
            return Events(name, list(map(encoded, value)), numbered("item"))
    except (ValueError, RecursionError) as error:
        raise RatingsError(f"{name} is not JSON or JSON Lines: {error}.") from None
    if _are_events([value]):
        return Events(name, [one_line(data.strip())], numbered("line"))
    if reading.layout and (path := reading.layout.rows):
        rows = [row for found in values_at(value, path) for row in _listed(found)]
        if not rows:
            raise RatingsError(f'{name} has no rows at "{path}", where the layout puts them.')
    else:
        rows = _rows_in(value, document, reading)
    return _grid(name, _unwrapped(rows), numbered("item"), reading)


def _is_lines(data: bytes) -> bool:
    top = list(islice(filter(None, map(bytes.strip, data[:_HEAD_BYTES].splitlines())), 50))
    whole = sum(line.startswith(b"{") and line.endswith(b"}") for line in top)
    return len(top) > 1 and 2 * whole >= len(top) and not top[0].startswith(b"[")


def _most_values(data: bytes) -> int:
    """As cells. A key, a list and an object each take the memory of several."""
    return sum(
        cells * data.count(mark) for mark, cells in ((b",", 1), (b":", 3), (b"[", 2), (b"{", 3))
    )


def encoded(event: Any) -> bytes:
    return json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def one_line(record: bytes) -> bytes:
    """JSON can only break a line between its tokens."""
    return record.replace(b"\r", b"").replace(b"\n", b" ")


def _read_lines(document: Document, reading: ReadOptions) -> Grid | Events:
    name, data = document
    reading.check_size(name, rows=max(data.count(b"\n"), data.count(b"\r")))
    lines = data.splitlines()
    records = list(filter(None, map(bytes.strip, lines)))

    def places(rows: Sequence[int]) -> list[str]:
        numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
        return [f"line {numbers[row]}" for row in rows]

    reading.check_size(name, cells=sum(map(_most_values, records[:SAMPLE_ROWS])))
    if _are_events(list(map(_object_in, records[:SAMPLE_ROWS]))):
        return Events(name, records, places)
    reading.check_size(name, cells=_most_values(data))
    # A line that is no object stays in its place, as a row that the checks will refuse.
    return _grid(name, _unwrapped(list(map(_object_in, records))), places, reading)


def _object_in(record: bytes) -> Any:
    try:
        return json.loads(record.decode())
    except (ValueError, RecursionError):
        return None


def _are_events(values: list[Any]) -> bool:
    return any(isinstance(v, dict) and v.get("type") in EVENT_TYPES for v in values[:SAMPLE_ROWS])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _rows_in(value: Any, document: Document, reading: ReadOptions) -> list[Any]:
    if isinstance(value, list):
        reading.check_size(document.name, rows=len(value))
        if value and all(isinstance(row, list) for row in value):
            header = list(map(str, value[0]))
            return [dict(zip(header, row, strict=False)) for row in value[1:]]
        return _within(value, 0)
    if all(isinstance(value.get(key), list) for key in ("columns", "data")):
        return _rows_in([value["columns"], *value["data"]], document, reading)

    def are_matches(rows: list[Any]) -> bool:
        top = _unwrapped([row for row in rows[:20] if isinstance(row, dict)])
        return is_header([".".join(path) for path, _ in _columns(top, ())], reading)

    if lists := [_within(rows, 0) for rows in _lists_of_objects(value, 0)]:
        # The longest list may be of teams, and results may be listed apart from fixtures.
        if matches := [row for rows in lists if are_matches(rows) for row in rows]:
            return matches
        return [value] if are_matches([value]) else max(lists, key=len)
    inner = list(value.values())
    if inner and all(isinstance(part, dict) for part in inner):
        if not all(key.isdigit() for key in inner[0]):
            return inner
        reading.check_size(document.name, rows=len(inner[0]), cells=len(inner) * len(inner[0]))
        return [{name: part.get(key) for name, part in value.items()} for key in inner[0]]
    if inner and all(isinstance(part, list) and len(part) == len(inner[0]) for part in inner):
        reading.check_size(document.name, rows=len(inner[0]))
        return [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)]
    return [value]


def _lists_of_objects(value: dict[str, Any], depth: int) -> Iterator[list[Any]]:
    for inner in value.values():
        if isinstance(inner, list) and inner and isinstance(inner[0], dict):
            yield inner
        elif isinstance(inner, dict) and depth < _DEEPEST:
            yield from _lists_of_objects(inner, depth + 1)


def _within(rows: list[Any], depth: int) -> list[Any]:
    """The matches of rounds, or the rows themselves if they are not rounds."""
    for key in _ROUNDS:
        if rows and all(isinstance(row, dict) and isinstance(row.get(key), list) for row in rows):
            inner = [match for row in rows for match in row[key]]
            if depth < _DEEPEST and inner and isinstance(inner[0], dict):
                return _within(inner, depth + 1)
    return rows


def _unwrapped(rows: list[Any]) -> list[Any]:
    """Some feeds put each match inside an object of one key."""
    if rows and all(type(row) is dict and len(row) == 1 for row in rows):
        inner = [value for row in rows for value in row.values()]
        if all(type(value) is dict for value in inner):
            return inner
    return rows


def _grid(
    name: str, rows: list[Any], places: Callable[[Sequence[int]], list[str]], reading: ReadOptions
) -> Grid:
    reading.check_size(name, rows=len(rows))
    broken = {
        at: "It is not a JSON object." for at, row in enumerate(rows) if type(row) is not dict
    }
    for at in broken:
        rows[at] = {}
    paths, getters = [], []
    for path, getter in _columns(rows, ()):
        paths.append(path)
        getters.append(getter)
        reading.check_size(name, columns=len(paths))

    def values(at: int, count: int | None = None) -> list[Any]:
        found = rows[:count]
        for key in paths[at]:
            found = [value.get(key) if type(value) is dict else None for value in found]
        return found

    def cells(at: int, count: int | None = None) -> list[Any]:
        found, getter = values(at, count), getters[at]
        return list(map(getter, found)) if getter else found

    return Grid(
        name,
        [".".join(path).encode(errors="replace").decode() for path in paths],
        read=lambda chosen: [text_column(cells(at), name) for at in chosen],
        sample=lambda at: list(map(text_of, cells(at, SAMPLE_ROWS))),
        nested=values,
        places=places,
        rows=len(rows),
        broken=broken,
    )


def _columns(rows: list[Any], path: Path) -> Iterator[tuple[Path, Callable[[Any], Any] | None]]:
    """A column for each key, and what stands for its objects. Their keys are columns too."""
    nested = defaultdict[str, list[Any]](list)
    for row in rows if len(path) < _DEEPEST else ():
        for key, value in row.items():
            if type(value) is dict:
                nested[key].append(value)
    for key in dict.fromkeys(chain.from_iterable(rows)):
        if not (objects := nested.get(key)):
            yield (*path, key), None
            continue
        if any("ft" in score for score in objects):
            yield (*path, key), _final_score
        elif any("name" in team for team in objects):
            yield (*path, key), _name
        yield from _columns(objects, (*path, key))


def _name(team: Any) -> Any:
    return team.get("name") if isinstance(team, dict) else team


def _final_score(score: Any) -> Any:
    """openfootball lists the score at full time, after extra time and on penalties."""
    if not isinstance(score, dict):
        return score
    final = text_of(score.get("et") or score.get("ft"))
    return f"{final} ({text_of(score['p'])} pens)" if score.get("p") else final
