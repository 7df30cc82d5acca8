"""Mending a published table that differs from the ledger, as it may after an upgrade."""

from collections import defaultdict
from collections.abc import Collection, Iterable

import msgspec
import numpy as np

from stream.events.outputs import Change, TableRow
from stream.ledger.ledger import Ledger
from stream.ledger.outbox import TABLE, Outbox, table_key
from stream.ledger.view import PoolView, pool_names
from stream.models.registry import MODELS, model_of
from stream.models.settings import Settings, why_missing


def unrated_pools(ledger: Ledger) -> dict[str, str]:
    """Why each pool whose settings name a model that this process lacks is not being rated."""
    store, reasons = ledger.store, list(map(why_missing, ledger.rules.settings))
    if not any(reasons):
        return {}
    numbers = store.pools["settings"][: len(store.pool_list)].tolist()
    pools = zip(store.pool_list, (reasons[number] for number in numbers), strict=True)
    return {pool: f'Pool "{pool}": {reason}' for pool, reason in pools if reason}


def reconcile(
    ledger: Ledger, published: Iterable[TableRow], offset: int, skip: Collection[str] = ()
) -> Outbox:
    """The events, at `offset`, that make `published` equal the ledger's table."""
    skip = {*skip, *unrated_pools(ledger)}
    views = {name: PoolView(ledger, name) for name in pool_names(ledger) if name not in skip}
    theirs = {(row.pool, row.team): row for row in published if row.pool not in skip}
    ours = {(row.pool, row.team): row for view in views.values() for row in view.table_rows()}

    outbox, changes = Outbox(), defaultdict[str, list[Change]](list)
    keys, rows = [], []
    for pool, team in sorted(ours.keys() | theirs.keys()):
        old, new = (_at(table.get((pool, team)), offset) for table in (theirs, ours))
        if old == new:
            continue
        keys.append(table_key(pool, team))
        rows.append(new)
        settings = views[pool].settings if pool in views else Settings()
        before, after = (row.ratings if row else {} for row in (old, new))
        for model in before | after:
            start = _start_value(model, settings, team)
            change = Change(team, model, before.get(model, start), after.get(model, start))
            if change.before != change.after:
                changes[pool].append(change)
    outbox.add_restatements((pool, offset, moved, []) for pool, moved in changes.items())
    outbox.add(TABLE, keys, rows)
    for pool in sorted(changes.keys() & views.keys()):
        fixtures = ledger.fixtures.shown(np.array([ledger.store.pool_numbers[pool]]))
        ledger.publish_fixtures(views[pool].settings, fixtures, outbox)
    return outbox


def _at(row: TableRow | None, offset: int) -> TableRow | None:
    return row and msgspec.structs.replace(row, offset=offset)


def _start_value(model: str, settings: Settings, team: str) -> float:
    if model not in settings and model not in MODELS:
        return 0.0  # A variant that is gone, and with it the name of its model.
    values = settings[model] if model in settings else MODELS[model].defaults()
    return float(model_of(values).new_teams(values, [team])["rating"][0])
