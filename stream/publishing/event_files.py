"""Adding files of input events to what will be sent, and saying what the log will make of them."""

from dataclasses import replace

import numpy as np

from stream.codec.batch import Batch, joined, read_batch
from stream.events.inputs import Alias, PoolEvent, Sources
from stream.files.checks import report_bad_rows
from stream.files.event_files import placed, records_in, usable
from stream.files.formats.json import Events
from stream.files.options import ReadOptions
from stream.ledger.dry_run import DryRun
from stream.ledger.queries.far_dates import far_ahead_in
from stream.ledger.reports.admission import ACCEPTED
from stream.ledger.reports.register import Register
from stream.publishing.outgoing import Changes


def add_events(
    changes: Changes,
    streams: list[tuple[Events, list[Batch]]],
    ledger: Register,
    pool: str | None,
    reading: ReadOptions,
    *,
    now: int | None,
    repeats: bool,
) -> Register:
    """Returns a register that has the pools' settings as they will be after them."""
    parts, starts = [read_batch(changes.records)], [len(changes.records)]
    for events, batches in streams:
        far: dict[int, str] = {}
        for whole in batches:
            reasons = {} if now is None else far_ahead_in(ledger.store, usable(whole, pool), now)
            far |= {int(whole.offsets[at]): reason for at, reason in reasons.items()}
            parts.append(usable(whole.refusing(reasons), pool))
        report_bad_rows(placed(events, far), len(far), reading)
        starts.append(starts[-1] + sum(len(whole.records) for whole in batches))
    batch = replace(joined(parts), offsets=np.arange(starts[-1]))
    batch.entries["offset"] = batch.positions
    trial = DryRun(ledger, batch, joins=True, after=starts[0])

    is_sent, start = np.ones(starts[-1], bool), starts[0]
    if not repeats:
        is_sent[batch.positions[batch.positions >= start]] = trial.recorded.verdicts == ACCEPTED
        is_sent[[at for at, rule in batch.rules if _is_held(rule, ledger)]] = False
        is_sent[list(trial.rejections)] = False
    for part in parts[1:]:
        own = is_sent[start : (start := start + len(part.records))]
        records, pools = records_in(part.only(own))
        changes.records += records
        changes.pools += pools
        changes.counts["skipped"] += len(part.records) - len(part.positions) - len(part.rules)
    for (events, _), start, end in zip(streams, starts, starts[1:], strict=False):
        rejected = {at - start: why for at, why in trial.rejections.items() if start <= at < end}
        changes.counts["conflicts"] += len(rejected)
        changes.conflicts += placed(events, rejected)
    changes.counts.update(trial.effects())
    return trial.register


def _is_held(rule: PoolEvent, ledger: Register) -> bool:
    pool, rules = ledger.store.pool_numbers.get(rule.pool, -1), ledger.rules
    held: PoolEvent | None = (
        rules.aliases.by_pool.get(pool, {}).get(rule.name)
        if isinstance(rule, Alias)
        else (rules.policies if isinstance(rule, Sources) else rules.settings_events).get(pool)
    )
    return held is not None and held.revision >= rule.revision
