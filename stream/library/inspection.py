"""Seeing how files are read, without rating or storing them."""

from dataclasses import replace
from typing import Any

from stream.files.contents import contents_of
from stream.files.event_files import batches_of
from stream.files.inspection import Inspection, inspection_of
from stream.files.merge import listing_of
from stream.files.options import ReadOptions, checked_name
from stream.files.rows import Rows
from stream.library.sources import Results


def inspect(
    results: Results, *, pool: str | None = None, top: int = 5, **reading: Any
) -> list[Inspection]:
    """For each file or sheet: its fields' columns, those unused, its counts and `top` matches.

    Bad rows are counted and listed among the warnings, where any other job would stop at them.
    """
    warnings: list[str] = []
    options = ReadOptions(**reading)
    options = replace(options, skip_invalid=True, warn=warnings.append, report=None)
    contents = contents_of(results, pool and checked_name("pool", pool), options)
    tables = [_with_each_id_once(rows, options) for rows in contents.tables]
    bad_events = [
        sum(len(batch.refused) for batch in batches_of(events, pool, options))
        for events in contents.events
    ]
    names = [rows.name for rows in contents.tables] + [events.name for events in contents.events]

    def about(name: str) -> list[str]:
        """A warning that names no file goes with the first."""
        return [w for w in warnings if max(names, key=lambda n: len(n) * (n in w)) == name]

    return [
        *(inspection_of(rows, top, about(rows.name)) for rows in tables),
        *(
            Inspection(
                name=events.name,
                holds="events",
                events=len(events.records) - bad,
                skipped=bad,
                bad_rows=bad,
                warnings=about(events.name),
            )
            for events, bad in zip(contents.events, bad_events, strict=True)
        ),
    ]


def _with_each_id_once(rows: Rows, options: ReadOptions) -> Rows:
    if rows.ids is None or rows.ids.n_unique() == len(rows.ids):
        return rows
    listing = listing_of([rows], options)
    clashes = listing.skipped - rows.skipped
    kept = rows.take(listing.entries["index"].sort().to_numpy())
    return replace(kept, skipped=listing.skipped, invalid=rows.invalid + clashes)
