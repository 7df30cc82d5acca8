"""What a ledger keeps about each report and each pool, beside what the models see."""

import numpy as np

RESULT, VOID, FIXTURE, CALLED_OFF, LIVE = range(1, 6)
NO_ROW = -1
ANY_VERSION = -1
UNDATED = 2 * 10**12
"""The first sequence of a file's rows that have no date. They borrow that of the pool's last."""
UNDATED_SEQUENCES = (UNDATED - 10**9, UNDATED + 10**12)

ENTRY = np.dtype(
    [
        ("sequence", "i8"),
        ("revision", "i8"),
        ("offset", "i8"),
        ("recorded_at", "i8"),
        ("pool", "i4"),
        ("match_id", "i4"),
        ("home", "i4"),  # As the event named them, before any alias.
        ("away", "i4"),
        ("publisher", "i4"),  # A label: the source that `publish` sent it for, then @. Or 0.
        ("details", "i4"),  # Its sides, labels and numbers, as one text. Or 0.
        ("sibling", "i4"),  # The next row under its id, from the highest revision down.
        ("previous", "i4"),  # The pool's rated row before this one, in match order.
        ("kind", "i1"),
        ("by_hand", "?"),
        ("dated", "?"),
        ("current", "?"),  # What its source now says under its id.
        ("counts", "?"),  # The version of its match that counts.
        ("rated", "?"),  # In its pool's chain. That lags `counts` until the ledger rewinds.
        ("derived", "?"),  # Put together from several reports, and under no id.
        ("announced", "?"),  # On a report's first row: its match has had a `result` event.
    ],
    align=True,
)

EXTRAS = np.dtype([("if_version", "i8"), ("minute", "f8")])
"""What an event says that no row keeps."""

POOL = np.dtype(
    [
        ("offset", "i8"),  # Of the last input that changed anything.
        ("history_offset", "i8"),  # The same, leaving out the scores of matches in play.
        ("results", "i8"),
        ("sided", "i8"),  # How many of the results have a lineup.
        ("last", "i4"),  # The newest rated row.
        ("settings", "i4"),
        ("source", "i4"),  # Of its first report, or NO_ROW.
        ("mixed", "?"),  # It has reports from more than one source.
        ("expects", "?"),  # It has had fixtures or matches in play.
    ],
    align=True,
)
