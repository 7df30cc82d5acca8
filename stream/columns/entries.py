"""What the ledger keeps about each match and each pool, beside what the models see."""

import numpy as np

EMPTY, RESULT, VOID, FIXTURE = range(4)
NO_ROW = -1

ENTRY = np.dtype(
    [
        ("sequence", "i8"),
        ("revision", "i8"),
        ("offset", "i8"),
        ("recorded_at", "i8"),
        ("pool", "i4"),
        ("match_id", "i4"),  # Once stored: the row that holds, or will hold, the id's result.
        ("home", "i4"),  # As the event named them, before any alias.
        ("away", "i4"),
        ("previous", "i4"),  # The pool's rated row before this one, in match order.
        ("kind", "i1"),
        ("rated", "?"),
        ("pending", "?"),  # Changed by the batch in hand.
    ],
    align=True,
)

POOL = np.dtype(
    [
        ("offset", "i8"),  # Of the last input that changed anything.
        ("restated_offset", "i8"),
        ("results", "i8"),
        ("last", "i4"),  # The newest rated row.
        ("settings", "i4"),
        ("redo_all", "?"),  # The batch in hand changed its aliases or settings.
    ],
    align=True,
)
