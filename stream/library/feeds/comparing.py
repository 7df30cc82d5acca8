"""Comparing a pool's sources."""

from typing import Any

from stream.analysis.sources import Dispute, Survey, disputes_in, survey_of
from stream.ledger.history import History
from stream.library.dates import When, end_of
from stream.library.sources import Results, load, only_one


def sources(
    results: Results, *, pool: str | None = None, as_of: When | None = None, **reading: Any
) -> Survey:
    """Each source's coverage, how often it was first and was outvoted, and suggested aliases."""
    return survey_of(only_one(_histories(results, pool, as_of, reading)))


def disputes(
    results: Results, *, pool: str | None = None, as_of: When | None = None, **reading: Any
) -> list[Dispute]:
    """The matches on which sources differ, and that no repair has settled, newest first."""
    histories = _histories(results, pool, as_of, reading)
    return [dispute for history in histories for dispute in disputes_in(history)[1]]


def _histories(
    results: Results, pool: str | None, as_of: When | None, reading: dict[str, Any]
) -> list[History]:
    histories = load(results, pool=pool, allow_disputes=True, **reading)
    return [each if as_of is None else each.until(end_of(as_of)) for each in histories]
