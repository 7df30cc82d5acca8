"""The rows that another source gives another result for."""

import numpy as np

from stream.columns.entries import NO_ROW
from stream.files.listing import describe
from stream.ledger.dry_run import DryRun
from stream.ledger.reports.content import content_of
from stream.ledger.reports.joins import is_disputed
from stream.resolve.candidates import pairs_within
from stream.resolve.reports import reports_agree


def rivals_in(trial: DryRun) -> dict[int, str]:
    """By the position of such an event, what the other source has and which result counts."""
    store, joins = trial.register.store, trial.register.joins
    counting = trial.recorded.results["after"]
    counting = counting[counting != NO_ROW]
    counting = counting[is_disputed(joins.decided_by(counting))]
    owners, members = joins.members(counting)
    reports, (one, other) = store.reports(members), pairs_within(owners)
    differ = ~reports_agree(reports[one], reports[other])
    one, other = one[differ], other[differ]
    later = np.where(members[one] > members[other], one, other)
    earlier = members[one + other - later]

    def in_words(row: int) -> str:
        [content] = content_of(store, np.array([row]))
        fields = dict(zip(content.dtype.names, content.item(), strict=True))
        return describe(fields | {side: store.teams[fields[side]] for side in ("home", "away")})

    return {
        position: f"{store.labels[store.matches['source'][rival]] or 'another source'} has "
        f"{in_words(rival)}. Both are kept, and {in_words(counts)} counts."
        for position, rival, counts in zip(
            trial.positions_of(members[later]).tolist(),
            earlier,
            counting[owners[later]],
            strict=True,
        )
    }
