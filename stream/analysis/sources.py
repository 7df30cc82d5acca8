"""How a pool's sources compare: what each covers, who is first, and where they differ."""

import numpy as np
from msgspec import Struct

from stream.accel.compiled import Array
from stream.columns.arrays import concatenate_records, distinct
from stream.columns.matches import MISSING, OUTCOMES
from stream.events.times import format_time
from stream.ledger.history import History
from stream.resolve.reports import turn
from stream.resolve.sources import SourceReports
from stream.resolve.spellings.evidence import Spelling, spellings_in
from stream.resolve.versions import DECIDERS, firsts


class SourceSummary(Struct, frozen=True):
    """`source` is null for the reports that name none, and `trust` is a place from 1.

    `coverage` is its share of the pool's matches, and `shared` counts those that another source
    has too. Of those, it reported `first` before any other, and was `outvoted` on the result.
    """

    source: str | None
    trust: int | None
    matches: int
    coverage: float
    shared: int
    first: int
    outvoted: int


class Survey(Struct, frozen=True):
    """The pool's `sources` settings, each source, and names that seem to be one team."""

    pool: str
    matches: int
    disputed: int
    trust: list[str]
    merge: bool
    within_hours: float
    next_revision: int
    sources: list[SourceSummary]
    suggested_aliases: list[Spelling]


class Claim(Struct, frozen=True):
    """One source's result, with home and away as the match has them."""

    source: str | None
    home_score: int | None
    away_score: int | None
    outcome: str
    shootout: str | None
    counts: bool


class Dispute(Struct, frozen=True):
    """`decided_by` is `trust`, `majority` or `arrival`. The reports are in order of arrival."""

    pool: str
    match_id: str
    played_at: str
    home: str
    away: str
    decided_by: str
    reports: list[Claim]


def survey_of(history: History) -> Survey:
    reports, count, policy = _reports_of(history), len(history.matches), history.policy
    indices, _, versions = reports.versions(np.ones(len(reports.match), bool))
    match, sources = reports.match[indices], reports.matches["source"][indices]
    is_shared = np.bincount(match, minlength=count)[match] > 1
    earliest = firsts(np.argsort(reports.arrivals[indices], kind="stable"), match, count)
    listed, shared, first, outvoted = (
        np.bincount(some, minlength=len(history.labels)).tolist()
        for some in (
            sources,
            sources[is_shared],
            sources[earliest[is_shared[earliest]]],
            sources[~versions.agrees],
        )
    )
    places = {name: place for place, name in enumerate(policy.trust, 1)}
    summaries = [
        SourceSummary(
            name or None, places.get(name), n, n / count, shared[at], first[at], outvoted[at]
        )
        for at, (name, n) in enumerate(zip(history.labels, listed, strict=True))
        if n
    ]
    summaries.sort(key=lambda each: (each.trust or np.inf, -each.matches, each.source or ""))
    given = concatenate_records([reports.matches, history.fixtures])
    spellings = spellings_in(given, given["played_at"] != 0, history.teams, history.labels, policy)
    disputed = len(distinct(match[~versions.agrees]))
    rules = policy.trust, policy.merge, policy.within_hours, policy.revision + 1
    return Survey(history.pool, count, disputed, *rules, summaries, spellings)


def disputes_in(
    history: History, start: int = 0, limit: int | None = None
) -> tuple[int, list[Dispute]]:
    """How many matches' sources differ with no repair to settle it; and some, newest first."""
    if history.reports is None:
        return 0, []
    reports = _reports_of(history)
    indices, _, versions = reports.versions(np.ones(len(reports.match), bool))
    match = reports.match[indices]
    disputed = distinct(match[~versions.agrees])[::-1]
    shown = disputed[start:][:limit]
    places = np.flatnonzero(np.isin(match, shown))
    places = places[np.argsort(reports.arrivals[indices[places]], kind="stable")]
    given = reports.matches.take(indices[places])
    turn(given, given["home"] != history.matches["home"][match[places]])
    claims: dict[int, list[Claim]] = {at: [] for at in shown.tolist()}
    for at, report, counts in zip(match[places], given, versions.agrees[places], strict=True):
        claims[at].append(_claim(report, history.labels, counts=bool(counts)))
    return len(disputed), [
        Dispute(
            history.pool,
            match_id,
            format_time(counting["played_at"], counting["timed"]),
            history.teams[counting["home"]],
            history.teams[counting["away"]],
            DECIDERS[versions.decided_by[at]],
            claims[at],
        )
        for at, match_id, counting in zip(
            claims, history.match_ids(shown), history.matches[shown], strict=True
        )
    ]


def _claim(report: Array, labels: list[str], *, counts: bool) -> Claim:
    home, away, shootout = (
        None if report[field] == MISSING else int(report[field])
        for field in ("home_score", "away_score", "shootout")
    )
    winner = None if shootout is None else OUTCOMES[shootout]
    source = labels[report["source"]] or None
    return Claim(source, home, away, OUTCOMES[report["outcome"]], winner, counts)


def _reports_of(history: History) -> SourceReports:
    every = np.arange(len(history.matches))
    if history.reports:
        return history.reports(every)
    columns = every, history.matches, every
    return SourceReports(*columns, history.labels, history.lineups, history.policy)
