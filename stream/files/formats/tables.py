"""Telling a file's format by its content, since a pipe, a URL or an upload may have no suffix."""

import re
from typing import Any

from stream.errors import RatingsError
from stream.files.formats.delimited import delimited_grid
from stream.files.formats.exported import exported_events, is_exported
from stream.files.formats.frames import frame_grid, is_frame
from stream.files.formats.grid import Grid
from stream.files.formats.json import Events, read_json
from stream.files.formats.opening import as_utf8, open_document
from stream.files.formats.parquet import parquet_grid
from stream.files.formats.pgn import pgn_grid
from stream.files.formats.workbooks import workbook_grids
from stream.files.options import ReadOptions

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PGN = re.compile(rb'(?:^|[\r\n])[ \t]*\[\s*(?:Event|Site|White|Black)\s*"')
_JSON = re.compile(rb'(?:(?://|#|```)[^\n]*\n)*\s*(?:\{\s*["}]|\[\s*[\[\]{])')
_MARKUP = re.compile(rb"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_ANYTHING = re.compile(rb"\S")


def tables_in(file: Any, reading: ReadOptions) -> list[Grid | Events]:
    """One table, or one for each sheet of a workbook."""
    return [
        exported_events(table, reading) if isinstance(table, Grid) and is_exported(table) else table
        for table in _by_format(file, reading)
    ]


def _by_format(file: Any, reading: ReadOptions) -> list[Grid | Events]:
    if is_frame(file):
        return [frame_grid(file)]
    document = open_document(file, reading)
    if document.data.startswith(b"PAR1"):
        return [parquet_grid(document, reading)]
    if document.data.startswith(_WORKBOOKS):
        return [*workbook_grids(document, reading)]
    if document.data.startswith(b"SQLite format 3\0"):
        raise RatingsError(
            f"{document.name} is a SQLite database, not a file of results. If it is a log, "
            f"`ratings export --log {document.name}` writes it as one."
        )
    document = as_utf8(document, reading)
    if not _ANYTHING.search(document.data):
        raise RatingsError(f"{document.name} is empty.")
    if _JSON.match(document.data):
        return [read_json(document, reading)]
    if _PGN.search(document.data, 0, 20_000):
        return [pgn_grid(document, reading)]
    if _MARKUP.match(document.data):
        raise RatingsError(
            f"{document.name} is a web page or XML, not a table. Use the link to the raw file, "
            "or save it as CSV."
        )
    return [delimited_grid(document, reading)]
