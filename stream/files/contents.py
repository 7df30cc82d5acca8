"""Everything that a user named, read and checked."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import msgspec
import numpy as np

from stream.columns.matches import LABELS
from stream.errors import RatingsError
from stream.events.limits import MAX_NAME_LENGTH
from stream.files.cells.dates import ORDER_NAMES, DatesInDoubt
from stream.files.formats.frames import is_frame
from stream.files.formats.grid import Grid
from stream.files.formats.json import Events, records_document
from stream.files.formats.opening import Document
from stream.files.formats.tables import tables_in
from stream.files.inspection import summary_of
from stream.files.options import ReadOptions
from stream.files.rows import Rows, read_rows


class Contents(NamedTuple):
    tables: list[Rows]
    events: list[Events]


def contents_of(
    files: Any, pool: str | None, reading: ReadOptions, *, strict: bool = False
) -> Contents:
    """`files` is one path, URL, open file or frame, or several. `strict` is for a log."""
    files = _each(files)
    if not files:
        raise RatingsError("No files were given.")
    contents, names = Contents([], []), Counter[str]()
    doubtful: list[tuple[int, Grid, str, DatesInDoubt]] = []
    shared = _shared_folder([str(file) for file in files if isinstance(file, str | os.PathLike)])
    for file in files:
        for table in tables_in(file, reading):
            if isinstance(table, Events):
                contents.events.append(table)
                continue
            name = table.name.replace(os.sep, "/")
            name = name.removeprefix(shared) if files[1:] else PurePosixPath(name).name
            names[name] += 1
            name += f" {names[name]}" if names[name] > 1 else ""
            source = reading.source or _as_label(name)
            try:
                contents.tables.append(read_rows(table, source, pool, reading))
            except DatesInDoubt as doubt:
                doubtful.append((len(contents.tables) + len(doubtful), table, source, doubt))
    settled = [rows for rows in contents.tables if rows.dated and len(rows.matches)]
    alone = not (settled or contents.events or doubtful[1:])
    for at, table, source, dates in doubtful:
        order, warning = _date_order(table.name, dates, settled, alone=alone, strict=strict)
        reading.warn(warning)
        rows = read_rows(table, source, pool, replace(reading, date_order=order))
        contents.tables.insert(at, rows)
    for rows in contents.tables if strict else ():
        reading.check_size(f"{rows.name}, as events,", size=_bytes_as_events(rows))
    if contents.tables and reading.report:
        reading.report(summary_of(contents.tables).replace("\n", " "))
    return contents


def _bytes_as_events(rows: Rows) -> int:
    """An event and its outputs each spell out its names and its id, which may be those again."""
    teams, labels = (
        np.array([len(t.encode()) for t in texts]) for texts in (rows.teams, rows.labels)
    )
    if not len(rows.matches):
        return 0
    players = [rows.matches["home"], rows.matches["away"]]
    players = [rows.lineups.participants["team"], *players] if rows.lineups else players
    named = sum(teams[each].sum() for each in players)
    ids = max(named, 0 if rows.ids is None else rows.ids.str.len_bytes().cast(int).sum())
    return int(2 * (named + ids + sum(labels[rows.matches[label]].sum() for label in LABELS)))


def _date_order(
    name: str, dates: DatesInDoubt, settled: list[Rows], *, alone: bool, strict: bool
) -> tuple[str, str]:
    """The order that the other files show, or a guess that can change no rating; and a warning."""
    shown = {rows.date_order: rows.name for rows in settled if rows.date_order}
    doubt = f"{name}: {dates.doubt}"
    if len(shown) == 1 and (order := next(iter(shown))) in dates.orders:
        return order, f"{doubt}. They were read {ORDER_NAMES[order]}, as in {shown[order]}."
    if not dates.keep_their_order:
        problem = "the order of the matches depends on which"
    elif strict:
        problem = "the log must have the right ones"
    elif not alone:
        problem = "their place among the other matches may depend on which"
    else:
        order = dates.orders[0]
        read = f"They were read {ORDER_NAMES[order]}."
        return order, f"{doubt}, in the same order. {read} {dates.advice}"
    raise RatingsError(f"{doubt}, and {problem}. {dates.advice}")


def _each(files: Any) -> list[Any]:
    if isinstance(files, Mapping | msgspec.Struct):
        return [records_document(files)]
    is_one = isinstance(files, str | bytes | bytearray | Document) or hasattr(files, "read")
    if is_one or is_frame(files) or not isinstance(files, Iterable):
        return [files]
    files = list(files)
    if files and all(isinstance(each, Mapping | msgspec.Struct) for each in files):
        return [records_document(files)]
    # A path named twice is read once: rows with no dates could not be told from new ones.
    keys = (os.path.realpath(f) if isinstance(f, str | os.PathLike) else id(f) for f in files)
    return list(dict(zip(keys, files, strict=True)).values())


def _shared_folder(paths: list[str]) -> str:
    prefix = os.path.commonprefix([path.replace(os.sep, "/") for path in paths])  # noqa: RUF071
    return prefix[: prefix.rfind("/") + 1]


def _as_label(name: str) -> str:
    return "".join(filter(str.isprintable, name))[-MAX_NAME_LENGTH:].strip() or "file"
