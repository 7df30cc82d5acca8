"""JSON and JSON Lines: input events, or rows in any of the usual shapes."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import polars as pl

from stream.errors import RatingsError
from stream.files.formats.grid import SAMPLE_ROWS, Grid, numbered, text_of
from stream.files.formats.opening import Document

EVENT_TYPES = ("result", "fixture", "void", "alias", "settings")
_DEEPEST = 3
_UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)

Path = tuple[str, ...]


class Events(NamedTuple):
    """Input events, as they were written."""

    name: str
    records: list[bytes]
    places: Callable[[Sequence[int]], list[str]]


def read_json(document: Document) -> Grid | Events:
    name, data = document
    try:
        value = _decoded(data)
    except _UNREADABLE as error:
        return _read_lines(document, error)
    if isinstance(value, list) and _are_events(value):
        return Events(name, list(map(_encoded, value)), numbered("item"))
    if _are_events([value]):
        return Events(name, [one_line(data.strip())], numbered("line"))
    return _grid(name, _rows_in(value), numbered("item"))


def _decoded(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError as error:
        if "trailing characters" in str(error):
            raise
        return json.loads(data)  # Python writes NaN for an empty cell, and only Python reads it.


def _encoded(event: Any) -> bytes:
    return json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def one_line(record: bytes) -> bytes:
    """JSON can only break a line between its tokens."""
    return record.replace(b"\r", b"").replace(b"\n", b" ")


def _read_lines(document: Document, whole_error: Exception) -> Grid | Events:
    name, lines = document.name, document.data.splitlines()
    records = list(filter(bytes.strip, lines))

    def places(rows: Sequence[int]) -> list[str]:
        numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
        return [f"line {numbers[row]}" for row in rows]

    top = [_object_in(record) for record in records[:SAMPLE_ROWS]]
    are_objects = [isinstance(value, dict) for value in top]
    if 2 * sum(are_objects) < len(top) or records[0].strip() == b"[":
        raise RatingsError(f"{name} is not JSON or JSON Lines: {whole_error}.")
    if _are_events(top):
        return Events(name, records, places)
    # A line that is no object stays in its place, as a row that the checks will refuse.
    return _grid(name, [_object_in(record) for record in records], places)


def _object_in(record: bytes) -> Any:
    try:
        return _decoded(record)
    except _UNREADABLE:
        return None


def _are_events(values: list[Any]) -> bool:
    return any(isinstance(v, dict) and v.get("type") in EVENT_TYPES for v in values[:SAMPLE_ROWS])


def _rows_in(value: Any) -> list[Any]:
    if isinstance(value, list):
        if value and all(isinstance(row, list) for row in value):
            return [dict(zip(map(str, value[0]), row, strict=False)) for row in value[1:]]
        return _within(value, 0)
    if not isinstance(value, dict):
        return []
    if all(isinstance(value.get(key), list) for key in ("columns", "data")):
        return _rows_in([value["columns"], *value["data"]])
    if lists := list(_lists_of_objects(value, 0)):
        return max((_within(rows, 0) for rows in lists), key=len)
    inner = list(value.values())
    if inner and all(isinstance(part, dict) for part in inner):
        if not all(key.isdigit() for key in inner[0]):
            return inner
        return [{name: part.get(key) for name, part in value.items()} for key in inner[0]]
    if inner and all(isinstance(part, list) and len(part) == len(inner[0]) for part in inner):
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
    for key in ("matches", "games"):
        if rows and all(isinstance(row, dict) and isinstance(row.get(key), list) for row in rows):
            inner = [match for row in rows for match in row[key]]
            if depth < _DEEPEST and inner and isinstance(inner[0], dict):
                return _within(inner, depth + 1)
    return rows


def _grid(name: str, rows: list[Any], places: Callable[[Sequence[int]], list[str]]) -> Grid:
    broken = [at for at, row in enumerate(rows) if not isinstance(row, dict)]
    for at in broken:
        rows[at] = {}
    columns = dict(_columns(rows, ()))
    paths = list(columns)

    def texts(values: list[Any]) -> pl.Series:
        if not set(map(type, values)) <= {str, type(None)}:
            values = list(map(text_of, values))
        try:
            return pl.Series(values, dtype=pl.String)
        except (UnicodeError, TypeError):
            raise RatingsError(f"{name} holds half of a \\u surrogate pair.") from None

    return Grid(
        name,
        [".".join(path).encode(errors="replace").decode() for path in paths],
        read=lambda chosen: [texts(columns[paths[at]]()) for at in chosen],
        sample=lambda at: list(map(text_of, columns[paths[at]]()[:SAMPLE_ROWS])),
        places=places,
        broken=broken,
    )


def _columns(rows: list[Any], path: Path) -> Iterator[tuple[Path, Callable[[], list[Any]]]]:
    """A column for each key. An object's keys are columns too, such as `home.name`."""
    nested = {key for row in rows for key, value in row.items() if type(value) is dict}
    for key in dict.fromkeys(chain.from_iterable(rows)):

        def column(key: str = key) -> list[Any]:
            return [row.get(key) for row in rows]

        if key not in nested or len(path) >= _DEEPEST:
            yield (*path, key), column
            continue
        values = column()
        objects = [value if type(value) is dict else {} for value in values]
        if any("ft" in score for score in objects):
            yield (*path, key), lambda values=values: list(map(_final_score, values))  # type: ignore[misc]
        elif any("name" in team for team in objects):
            yield (*path, key), lambda values=values: list(map(_name, values))  # type: ignore[misc]
        yield from _columns(objects, (*path, key))


def _name(team: Any) -> Any:
    return team.get("name") if isinstance(team, dict) else team


def _final_score(score: Any) -> Any:
    """openfootball lists the score at full time, after extra time and on penalties."""
    if not isinstance(score, dict):
        return score
    final = text_of(score.get("et") or score.get("ft"))
    return f"{final} ({text_of(score['p'])} pens)" if score.get("p") else final
