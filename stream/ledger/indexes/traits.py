"""Whether any of a pool's results has scores, or a side at home."""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from stream.accel.compiled import Array
from stream.ledger.ledger import Ledger

_BLOCK = 4_096


@dataclass
class _Search:
    """None of the first `lacking` results had the trait, when the pool had had so many rewinds."""

    lacking: int = 0
    results: int = 0
    rewinds: int = 0


_searches = WeakKeyDictionary[Ledger, dict[tuple[int, str], _Search]]()


def has_scores(ledger: Ledger, pool: int) -> bool:
    return _has_any(ledger, pool, "home_score", lambda scores: scores >= 0)


def has_home_sides(ledger: Ledger, pool: int) -> bool:
    return _has_any(ledger, pool, "neutral", lambda neutral: ~neutral)


def _has_any(ledger: Ledger, pool: int, field: str, test: Callable[[Array], Array]) -> bool:
    """A search goes on from where the last one stopped, less what has been rewound since."""
    search = _searches.setdefault(ledger, {}).setdefault((pool, field), _Search())
    rows, rewinds = ledger.ratings.timeline.rows_of(pool), ledger.ratings.timeline.rewinds_of(pool)
    start = max(0, min(search.lacking, search.results - (rewinds - search.rewinds)))
    while len(block := rows[start : start + _BLOCK]):
        if test(ledger.store.matches[field][block]).any():
            break
        start += len(block)
    search.lacking, search.results, search.rewinds = start, len(rows), rewinds
    return start < len(rows)
