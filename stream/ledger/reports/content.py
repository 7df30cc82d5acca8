"""All that a version of a match says, as one record."""

import numpy as np

from stream.accel.compiled import Array
from stream.columns.matches import MATCH, blank_matches
from stream.ledger.store import MatchStore

_OF_MATCH = tuple(name for name in MATCH.names or () if name not in ("home", "away"))
_OF_ENTRY = ("home", "away", "match_id", "sequence", "details", "dated")
CONTENT = np.dtype(
    [*((name, MATCH[name]) for name in _OF_MATCH), *((name, "i8") for name in _OF_ENTRY)]
)


def content_of(store: MatchStore, rows: Array) -> Array:
    """Teams are as the events named them, and `lineup` only says whether there is one."""
    content = np.empty(len(rows), CONTENT)
    for records, fields in ((store.matches, _OF_MATCH), (store.entries, _OF_ENTRY)):
        taken = records.take(rows)
        for field in fields:
            content[field] = taken[field]
    content["lineup"] = content["lineup"] > 0
    return content


def add_rows(store: MatchStore, content: Array, made_from: Array) -> Array:
    """New rows that say this, with the pools and revisions of the rows that they are made from."""
    matches, entries = blank_matches(len(content)), store.entries.take(made_from)
    for records, fields in ((matches, _OF_MATCH), (entries, _OF_ENTRY)):
        for field in fields:
            records[field] = content[field]
    return store.add_derived(matches, entries)
