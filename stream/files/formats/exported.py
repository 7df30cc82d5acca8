"""Tables that `export` wrote of matches between sides. Their columns are the fields of events."""

import json
from collections.abc import Callable
from typing import Any

from stream.columns.matches import SHOT_COUNTS
from stream.files.cells.formulas import restored
from stream.files.formats.grid import Grid, as_text
from stream.files.formats.json import Events, encoded
from stream.files.options import ReadOptions

_REQUIRED = {"pool", "match_id", "played_at", "home", "away", "home_score", "away_score", "sides"}
_TEXTS = {"pool", "match_id", "played_at", "home", "away", "outcome", "shootout"}
_TEXTS |= {"competition", "season", "source"}
_VALUES = {"home_score", "away_score", "neutral", "knockout", "weight", "sides", *SHOT_COUNTS}


def is_exported(grid: Grid) -> bool:
    return _REQUIRED <= set(grid.header) <= _TEXTS | _VALUES


def exported_events(grid: Grid, reading: ReadOptions) -> Events:
    """A cell that makes no sense stays as text, for the check of events to refuse."""
    reading.check_size(grid.name, rows=grid.rows - 1, cells=grid.rows * len(grid.header))
    text: Callable[[str], str] = restored if grid.delimited else str
    columns = [as_text(column).to_list() for column in grid.read(range(len(grid.header)))]
    records, rows = [], []
    for at, row in enumerate(zip(*columns, strict=True)):
        event: dict[str, Any] = {
            name: text(cell) if name in _TEXTS else _value(cell)
            for name, cell in zip(grid.header, row, strict=True)
            if cell
        }
        if event:
            if stats := {name: event.pop(name) for name in SHOT_COUNTS if name in event}:
                event["stats"] = stats
            records.append(encoded({"type": "result" if _has_ended(event) else "fixture"} | event))
            rows.append(at)
    return Events(grid.name, records, lambda chosen: grid.places([rows[at] for at in chosen]))


def _value(cell: str) -> Any:
    try:
        return json.loads(cell.lower() if cell.isalpha() else cell)  # A spreadsheet writes TRUE.
    except (ValueError, RecursionError):
        return cell


def _has_ended(event: dict[str, Any]) -> bool:
    if isinstance(sides := event.get("sides"), list):
        return any(isinstance(side, dict) and side.keys() & {"place", "score"} for side in sides)
    return bool(event.keys() & {"home_score", "away_score", "outcome"})
