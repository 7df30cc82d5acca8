"""Files of input events, checked as the ledger would check them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import msgspec
import numpy as np
from msgspec.structs import replace

from stream.codec.batch import Batch, read_batch, read_new_batch
from stream.errors import PoolFrozenError
from stream.events.inputs import Alias, Sources
from stream.files.checks import MOST_LISTED, report_bad_rows
from stream.files.contents import Contents
from stream.files.formats.json import Events
from stream.files.merge import listing_of, trusting
from stream.files.options import ReadOptions
from stream.files.records import encode, frame_of, mark
from stream.files.spellings import with_one_spelling
from stream.ledger.history import History
from stream.ledger.reports.register import Register
from stream.ledger.view import PoolView, pool_names
from stream.workers.driver import LedgerDriver, isolating_faults

_EVENTS_IN_A_BATCH = 100_000


def batches_of(events: Events, pool: str | None, reading: ReadOptions) -> Iterator[Batch]:
    """Offsets count the file's events. Bad ones are reported after the last batch."""
    records, refused = events.records, dict[int, str]()
    # Where some events name a pool, those that name none mean the default one.
    home = pool if pool and not any(b'"pool"' in record for record in records) else None
    for start in range(0, len(records), _EVENTS_IN_A_BATCH):
        part = records[start : start + _EVENTS_IN_A_BATCH]
        batch = read_new_batch(_in_pool(part, home) if home else part, start + np.arange(len(part)))
        refused |= {start + at: reason for at, reason in batch.refused.items()}
        reading.progress(f"Reading {events.name}", start + len(part), len(records))
        yield batch
    report_bad_rows(placed(events, refused), len(refused), reading)


def placed(events: Events, reasons: dict[int, str]) -> list[str]:
    """The first few reasons, each after its place in the file."""
    first = sorted(reasons)[:MOST_LISTED]
    places = events.places(first) if first else []
    return [f"{events.name} {p}: {reasons[at]}" for at, p in zip(first, places, strict=True)]


def _in_pool(records: Sequence[bytes], pool: str) -> list[bytes]:
    opening = b'{"pool":' + msgspec.json.encode(pool) + b","
    return [
        opening + record.lstrip()[1:] if record.lstrip().startswith(b"{") else record
        for record in records
    ]


def usable(batch: Batch, pool: str | None) -> Batch:
    """Without the events that were refused, or that belong to another pool."""
    if not pool and not batch.refused:
        return batch
    wanted = [name is not None and pool in (None, name) for name in batch.pools()]
    return batch.only(np.array(wanted, bool))


def records_in(batch: Batch) -> tuple[list[bytes], list[str]]:
    """Those that the batch still holds, and the pool of each."""
    pools = batch.pools()
    return list(compress(batch.records, pools)), list(filter(None, pools))


def fold(
    contents: Contents, pool: str | None, reading: ReadOptions, known_before: int | None
) -> list[History]:
    """Events may repeat, correct and void one another, so they go through a ledger."""
    driver = LedgerDriver()
    isolating_faults(lambda: _absorb(driver, contents, pool, reading, known_before))
    names, frozen = pool_names(driver.ledger), driver.quarantine.frozen
    if frozen and not names:
        raise PoolFrozenError(next(iter(frozen.values())))
    return [PoolView(driver.ledger, name).history() for name in names]


def _absorb(
    driver: LedgerDriver,
    contents: Contents,
    pool: str | None,
    reading: ReadOptions,
    known_before: int | None,
) -> None:
    reading = trusting(contents.tables, reading, only_these=False)
    if contents.tables:
        listing = listing_of(contents.tables, reading)
        found = with_one_spelling(listing, reading.policy(), reading.warn)[1]
        records = [
            msgspec.json.encode(Alias(pool=of, name=name, same_as=same_as))
            for of, aliases in found.items()
            for name, same_as in aliases.items()
        ]
        records += encode(frame_of(listing), mark(""))
        driver.absorb(read_batch(records), len(records))
    for events in contents.events:
        rejected: dict[int, str] = {}
        for batch in batches_of(events, pool, reading):
            known = batch if known_before is None else batch.only(batch.recorded_at < known_before)
            driver.absorb(known, int(batch.offsets[-1]) + 1)
            reasons = driver.rejections
            rejected |= {
                int(batch.offsets[at]): reasons[at] for at in reasons.keys() - batch.refused.keys()
            }
        if rejected:
            count = f"A log would reject {len(rejected):,} of these events, so they do not count:"
            reading.warn("\n".join([count, *placed(events, rejected)]))
    if records := [
        *map(msgspec.json.encode, policy_events(driver.ledger, pool_names(driver.ledger), reading))
    ]:
        driver.absorb(read_batch(records), len(records))


def policy_events(ledger: Register, pools: Iterable[str], reading: ReadOptions) -> list[Sources]:
    """For each pool whose `sources` settings the options change."""
    events = []
    for pool in pools if reading.has_policy else ():
        held = ledger.rules.policies.get(ledger.store.pool_numbers.get(pool, -1))
        if (policy := reading.policy(held)) != (held or Sources()):
            revision = held.revision + 1 if held else 0
            events.append(replace(policy, pool=pool, revision=revision, recorded_at=None))
    return events
