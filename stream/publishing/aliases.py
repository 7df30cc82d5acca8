"""The aliases that a file's rows show to be needed, beside what the log has."""

import numpy as np
import polars as pl

from stream.columns.entries import FIXTURE, NO_ROW, RESULT
from stream.columns.matches import UNPLAYED
from stream.events.inputs import Alias, Sources
from stream.ledger.dry_run import DryRun
from stream.ledger.reports.register import Register
from stream.resolve.spellings.evidence import Spelling, spellings_in


def aliases_shown_by(
    trial: DryRun, sent: pl.DataFrame, ledger: Register
) -> tuple[list[Alias], list[Spelling]]:
    """Those to send, and those that are only likely.

    A name that the log already has is the one kept. An alias that was cleared stays so.
    """
    store, rules = trial.register.store, trial.register.rules
    aliases, suggested = list[Alias](), list[Spelling]()
    results = sent.filter(pl.col("outcome") != UNPLAYED).select("pool", "home", "away")
    for (name,), own in results.partition_by("pool", as_dict=True).items():
        if not store.pools["mixed"][pool := store.pool_numbers[str(name)]]:
            continue
        rows = store.rows_in(np.array([pool]))
        entries = store.entries.take(rows)
        is_said = entries["current"] & ~entries["by_hand"]
        is_said &= np.isin(entries["kind"], [RESULT, FIXTURE])
        rows, matches = rows[is_said], store.after_aliases(rows[is_said])[0]
        held = matches[trial.positions_of(rows) == NO_ROW]
        established = set(np.union1d(held["home"], held["away"]).tolist())
        policy, dated = rules.policies.get(pool, Sources()), entries["dated"][is_said]
        found = spellings_in(matches, dated, store.teams, store.labels, policy, established)

        named = {*own["home"].unique(), *own["away"].unique()}
        ruled = ledger.rules.aliases.by_pool.get(ledger.store.pool_numbers.get(str(name), -1), {})
        for each in found:
            if named & (names := {each.name, each.same_as}) and not ruled.keys() & names:
                if each.sure:
                    aliases.append(Alias(pool=str(name), name=each.name, same_as=each.same_as))
                else:
                    suggested.append(each)
    return aliases, suggested
