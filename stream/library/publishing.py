"""Appending files and frames to a log."""

from collections.abc import Sequence
from dataclasses import replace as replaced
from typing import Any

import msgspec
import numpy as np
import polars as pl

from stream.codec.batch import Batch, joined, read_batch
from stream.errors import RatingsError, option
from stream.events.inputs import DEFAULT_POOL, Sources
from stream.files.contents import Contents, contents_of
from stream.files.event_files import batches_of, placed, records_in, usable
from stream.files.formats.json import Events
from stream.files.histories import are_votes, histories_in
from stream.files.listing import Listing
from stream.files.lookalikes import lookalike_warnings
from stream.files.merge import listing_of, merged
from stream.files.options import ReadOptions, checked_name
from stream.ledger.dry_run import DryRun
from stream.ledger.ledger import Ledger
from stream.ledger.reports.register import Register
from stream.ledger.view import PoolView
from stream.library.rules import choice_in, settings_event
from stream.library.sources import Results
from stream.library.writers import Target, looking, writing
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.models.settings import ModelSelection, Overrides, default_settings
from stream.publishing.changes import Changes, changes_for


class Published(msgspec.Struct, frozen=True, kw_only=True):
    """What `publish` did, or would do."""

    new: int = 0
    unchanged: int = 0
    corrected: int = 0
    voided: int = 0
    fixtures: int = 0
    """New or changed ones."""
    skipped: int = 0
    unlisted: int = 0
    """Published by this source before, missing from it now, and left in the log."""
    reordered: int = 0
    conflicts: int = 0
    """Rows that disagree with the log and were not sent, and events that it will reject."""
    disputed: int = 0
    """Sent, though another source gives another result."""
    events: int = 0
    """How many were appended, settings and aliases among them."""
    dry_run: bool = False
    pools: list[str] = []
    corrections: list[str] = []
    """The first few, in words."""
    conflict_reasons: list[str] = []
    """The first few, each with its place."""
    dispute_reasons: list[str] = []


def publish(
    results: Results,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    replace: bool = False,
    dry_run: bool = False,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | ModelSelection | None = None,
    prefix: str = DEFAULT_PREFIX,
    **reading: Any,
) -> Published:
    """Append what has changed since the same `source` was last published: all of it, or nothing.

    Files of input events are appended as written. `replace` also voids what the source no longer
    lists. `model`, `preset` and `settings` become the settings of each pool that is published to.
    """
    options = ReadOptions(**reading)
    pool = None if pool is None else checked_name("pool", pool)
    choice = choice_in(model, preset, settings)
    choice.over(default_settings())
    if replace and options.source is None:
        raise RatingsError(
            f"{option('replace', True)} voids what a source no longer lists. "
            f"Name it with {option('source')}."
        )

    contents = contents_of(results, pool, options, strict=True)
    _check_sources(contents, options, replace)
    listing = _listing(contents, pool, options) if contents.tables else None
    streams = [(events, list(batches_of(events, pool, options))) for events in contents.events]
    if replace and listing and any(rows.invalid for rows in listing.files):
        options.warn("Nothing was voided, since the bad rows may be matches that should stay.")
        replace = False

    with looking(log, prefix) if dry_run else writing(log, prefix, create=True) as writer:
        changes, pools = Changes(), set[str]()
        known = set(writer.ledger.store.pool_numbers)
        if listing:
            _warn_of_lookalikes(listing, writer.ledger, options)
            pools = set(listing.entries["pool"].unique()) or {pool or DEFAULT_POOL}
            name = options.source or ""
            changes = changes_for(listing, sorted(pools), writer.ledger, name, replace=replace)
            changes.counts["skipped"] += listing.skipped
        ledger = _add_events(changes, streams, writer.ledger, pool) if streams else writer.ledger
        pools.update(changes.pools)
        # Settings go first, so that no result is rated twice.
        for name in sorted(pools, reverse=True):
            is_new_arena = listing and name not in known and are_votes(listing.files)
            chosen = choice.for_an_arena() if is_new_arena else choice
            if chosen != ModelSelection() and (event := settings_event(ledger, name, chosen)):
                changes.records.insert(0, msgspec.json.encode(event))
                changes.pools.insert(0, name)
        if changes.records and not dry_run:
            options.progress(f"Publishing {len(changes.records):,} events", 0, 1)
            writer.append(changes.records, changes.pools)
            options.progress("Publishing", 1, 1)
    return Published(
        **changes.counts,
        events=len(changes.records),
        dry_run=dry_run,
        pools=sorted(pools),
        corrections=changes.corrections,
        conflict_reasons=changes.conflicts,
        dispute_reasons=changes.disputes,
    )


def _check_sources(contents: Contents, reading: ReadOptions, replace: bool) -> None:
    if replace and contents.events:
        name = contents.events[0].name
        raise RatingsError(
            f"{name} holds events, which are appended as written: drop {option('replace')}."
        )
    for rows in contents.tables if reading.source is None else ():
        if len(rows.matches) and not rows.dated and (rows.ids is None or rows.ids.has_nulls()):
            raise RatingsError(
                f"{rows.name} has neither dates nor ids, so name it with {option('source')}. "
                "Use the same name for a later version of this file, and another for a file of "
                "other matches."
            )


def _listing(contents: Contents, pool: str | None, reading: ReadOptions) -> Listing:
    listing = listing_of(contents.tables, reading)
    if pool and len(others := (listing.entries["pool"] != pool).arg_true()):
        reading.warn(f'Skipped {len(others):,} rows of pools other than "{pool}".')
        own = listing.entries.select(pl.arg_where(pl.col("pool") == pool)).to_series()
        listing = listing.take(own.to_numpy(), skipped=len(others))
    return listing


def _warn_of_lookalikes(listing: Listing, ledger: Ledger, reading: ReadOptions) -> None:
    for history in histories_in(merged(listing, reading, Sources()), Sources()):
        logged, aliased = {}, set()
        if history.pool in ledger.store.pool_numbers:
            view = PoolView(ledger, history.pool)
            logged = {standing.team: standing.played for standing in view.standings()}
            aliased = {name for name, alias in view.aliases.items() if alias.same_as != name}
        for warning in lookalike_warnings(history, logged, aliased):
            reading.warn(warning)


def _add_events(
    changes: Changes, streams: list[tuple[Events, list[Batch]]], ledger: Register, pool: str | None
) -> Register:
    """Returns a register that has the pools' settings as they will be after them."""
    parts, starts = [read_batch(changes.records)], [len(changes.records)]
    for _, batches in streams:
        for whole in batches:
            parts.append(usable(whole, pool))
            records, pools = records_in(parts[-1])
            changes.records += records
            changes.pools += pools
            changes.counts["skipped"] += len(whole.records) - len(records)
        starts.append(starts[-1] + sum(len(whole.records) for whole in batches))
    batch = replaced(joined(parts), offsets=np.arange(starts[-1]))
    batch.entries["offset"] = batch.positions
    trial = DryRun(ledger, batch, joins=True, after=starts[0])
    for (events, _), start, end in zip(streams, starts, starts[1:], strict=False):
        rejected = {at - start: why for at, why in trial.rejections.items() if start <= at < end}
        changes.counts["conflicts"] += len(rejected)
        changes.conflicts += placed(events, rejected)
    changes.counts.update(trial.effects())
    return trial.register
