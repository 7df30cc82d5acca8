"""Appending files and frames to a log."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, cast

import msgspec
import polars as pl

from stream.errors import RatingsError, option
from stream.events.inputs import DEFAULT_POOL, Alias, PoolSettings
from stream.files.contents import Contents, contents_of
from stream.files.event_files import batches_of, policy_events
from stream.files.histories import are_votes, histories_in
from stream.files.listing import Listing
from stream.files.lookalikes import lookalike_warnings, unmatched_ratings
from stream.files.merge import listing_of, trusting
from stream.files.options import ReadOptions, checked_name
from stream.ledger.ledger import Ledger
from stream.ledger.reports.register import Register
from stream.ledger.view import PoolView
from stream.library.sources import Results
from stream.library.writing.rules import choice_in, settings_event
from stream.library.writing.writers import Target, looking, writing
from stream.log.connect import DEFAULT_LOG, DEFAULT_PREFIX
from stream.models.settings import ModelSelection, Overrides, default_settings
from stream.publishing.changes import changes_for
from stream.publishing.event_files import add_events
from stream.publishing.outgoing import Changes
from stream.resolve.spellings.evidence import Spelling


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
    vanished: list[str] = []
    """The first few that the source no longer lists. Without `replace` they still count."""
    aliases: list[Alias] = []
    """Sent because another source lists the same matches under another name."""
    suggested_aliases: list[Spelling] = []
    """Not sent, as the evidence is too weak."""


def publish(
    results: Results,
    log: Target = DEFAULT_LOG,
    *,
    pool: str | None = None,
    replace: bool = False,
    dry_run: bool = False,
    allow_future: bool = False,
    repeats: bool = True,
    model: str | Sequence[str] | None = None,
    preset: str | None = None,
    settings: Overrides | ModelSelection | None = None,
    prefix: str = DEFAULT_PREFIX,
    **reading: Any,
) -> Published:
    """Append what has changed since the same `source` was last published: all of it, or nothing.

    Files of input events are appended as written, or without `repeats` only what is news to the
    log. `replace` also voids what the source no longer lists. `allow_future` lets in results dated
    over a year ahead. `model`, `preset` and `settings` become the settings of each pool that is
    published to, and so do `trust`, `merge` and `within_hours`.
    """
    options = ReadOptions(**reading)
    pool = None if pool is None else checked_name("pool", pool)
    choice = choice_in(model, preset, settings)
    choice.over(default_settings())
    options.policy()
    if replace and options.source is None:
        raise RatingsError(
            f"{option('replace', True)} voids what a source no longer lists. "
            f"Name it with {option('source')}."
        )

    contents = contents_of(results, pool, options, strict=True)
    _check_sources(contents, options, replace)
    options = trusting(contents.tables, options, only_these=False)
    listing = _listing(contents, pool, options) if contents.tables else None
    streams = [(events, list(batches_of(events, pool, options))) for events in contents.events]
    if replace and listing and any(rows.invalid for rows in listing.files):
        options.warn("Nothing was voided, since the bad rows may be matches that should stay.")
        replace = False

    with looking(log, prefix) if dry_run else writing(log, prefix, create=True) as writer:
        changes, pools, ledger = Changes(), set[str](), cast(Register, writer.ledger)
        now = None if allow_future else time.time_ns() // 1000
        if listing:
            pools = set(listing.entries["pool"].unique()) or {pool or DEFAULT_POOL}
            changes = changes_for(listing, sorted(pools), ledger, options, replace=replace, now=now)
            changes.counts["skipped"] += listing.skipped
            _check_as_a_replay_would(listing, writer.ledger, changes, options)
        if streams:
            ledger = add_events(changes, streams, ledger, pool, options, now=now, repeats=repeats)
        pools.update(changes.pools)
        if streams:  # After any that the files have.
            changes.put_last(policy_events(ledger, sorted(pools), options))
        rosters = (listing.teams if listing else [], ledger.store.teams, writer.ledger.store.teams)
        for warning in unmatched_ratings(rosters, choice):
            options.warn(warning)
        of_votes = bool(listing and are_votes(listing.files))
        changes.put_first(_settings_events(ledger, writer.ledger, pools, choice, of_votes=of_votes))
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
        vanished=changes.vanished,
        aliases=changes.aliases,
        suggested_aliases=changes.suggested_aliases,
    )


def _settings_events(
    after: Register, before: Register, pools: set[str], choice: ModelSelection, *, of_votes: bool
) -> list[PoolSettings]:
    events = []
    for pool in sorted(pools):
        is_new_arena = of_votes and pool not in before.store.pool_numbers
        chosen = choice.for_an_arena() if is_new_arena else choice
        if chosen != ModelSelection() and (event := settings_event(after, pool, chosen)):
            events.append(event)
    return events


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


def _check_as_a_replay_would(
    listing: Listing, ledger: Ledger, changes: Changes, reading: ReadOptions
) -> None:
    """Refuses files that disagree with nothing to decide it, and warns of names that look alike."""
    numbers = (ledger.store.pool_numbers.get(pool, -1) for pool in listing.entries["pool"].unique())
    held = next(filter(None, map(ledger.rules.policies.get, sorted(numbers))), None)
    for history in histories_in(listing, reading, reading.policy(held), says_aliases=False):
        logged, aliased = Counter[str](), {alias.name for alias in changes.aliases}
        if history.pool in ledger.store.pool_numbers:
            view = PoolView(ledger, history.pool)
            logged = Counter({standing.team: standing.played for standing in view.standings()})
            logged -= changes.players_replaced(history.pool)
            aliased |= {name for name, alias in view.aliases.items() if alias.same_as != name}
        for warning in lookalike_warnings(history, logged, aliased):
            reading.warn(warning)
