"""The published ratings at an exact point in the output topics."""

from collections.abc import Sequence

import msgspec

from stream.events.outputs import RatingChanged, TableRow
from stream.ledger.outbox import CHANGES
from stream.log.contract import Cursor, Log

Ratings = dict[str, dict[str, float]]
"""By model, then by team."""

_decode = msgspec.json.Decoder(RatingChanged).decode


def snapshot(log: Log, pool: str, topics: Sequence[str]) -> tuple[Ratings, Cursor]:
    """A pool's ratings, and the cursor of the first events that they do not reflect.

    The table may move while it is read. Laying every change from before the read until after it
    over the rows gives the same ratings, wherever between the two the read fell.
    """
    cursor = dict(log.end_of_outputs(topics))
    ratings = ratings_in(log.table_reader(pool)())
    home = (CHANGES, log.home_of(pool))
    # On Kafka a transaction's rows can become visible a moment before its changes.
    end = log.end_of_outputs([CHANGES], pending=True).get(home, 0)
    while cursor.get(home, 0) < end:
        outputs, after = log.outputs(topics, cursor, wait_s=0.5)
        cursor |= after
        for output in outputs:
            if output.topic == CHANGES and output.key == pool.encode():
                for change in _decode(output.value).changes:
                    ratings.setdefault(change.model, {})[change.team] = change.after
    return ratings, cursor


def ratings_in(rows: list[TableRow]) -> Ratings:
    ratings: Ratings = {}
    for row in rows:
        for model, rating in row.ratings.items():
            ratings.setdefault(model, {})[row.team] = rating
    return ratings
