"""Repairs by hand, and one source's correction of another's report under the same id."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stream.accel.compiled import Array
from stream.columns.entries import FIXTURE, RESULT, VOID
from stream.columns.matches import SHOT_COUNTS
from stream.ledger.reports.content import content_of
from stream.ledger.store import MatchStore
from stream.resolve.reports import turn

_ENDING = ("home_score", "away_score", "outcome")
_EDITED_TOGETHER = (
    _ENDING,
    ("played_at", "timed", "dated"),
    *((name,) for name in ("home", "away", "sequence", "shootout", "neutral", "knockout")),
    *((name,) for name in ("competition", "season", "weight", "details", *SHOT_COUNTS)),
)
_LINEUP = ("home", "away", "details", "lineup", *_ENDING)


class Version(NamedTuple):
    row: int
    revision: int
    kind: int
    source: int
    by_hand: bool
    is_marked: bool
    """It was sent by `publish`."""


class Repair(NamedTuple):
    """What stands in place of a report, and so of its whole match. The greatest counts."""

    by_hand: bool
    revision: int
    tie_break: tuple[bool, str, str]
    """Whether it is a void, then its id and its source. Arrival has no say."""
    row: int
    content: Array | None
    """One CONTENT record, or None for a void."""


class Standing(NamedTuple):
    """The reports that take part in matches."""

    rows: Array
    repairs: dict[int, Repair]
    """By the row that each overrules."""


def standing_reports(store: MatchStore, rows: Array) -> Standing:
    """`rows` must have every row that is related to one of them under its id."""
    entries = store.entries
    rows = rows[np.argsort(entries["match_id"][rows], kind="stable")]
    ids, kinds, revisions, by_hand = (
        entries[field][rows] for field in ("match_id", "kind", "revision", "by_hand")
    )
    sources, marked = store.matches["source"][rows], entries["publisher"][rows] > 0
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    sizes = np.diff(starts, append=len(rows))

    def varies(column: Array) -> Array:
        return some(column != column[starts].repeat(sizes))

    def some(flags: Array) -> Array:
        found: Array = np.logical_or.reduceat(flags, starts)
        return found

    may_overrule = varies(sources) | varies(marked) | some(sources == 0)
    is_intricate = some(by_hand) | (may_overrule & (varies(revisions) | some(kinds == VOID)))
    is_intricate &= sizes > 1
    intricate = is_intricate.repeat(sizes)
    plain = rows[~intricate & entries["current"][rows] & (kinds == RESULT)]

    columns = (c[intricate].tolist() for c in (rows, revisions, kinds, sources, by_hand, marked))
    versions = list(map(Version, *columns))
    found: dict[int, Repair | None] = {}
    for start, end in pairwise(np.cumsum([0, *sizes[is_intricate]]).tolist()):
        found.update(_under_one_id(store, _in_precedence(store, versions[start:end])))
    repairs = {row: repair for row, repair in found.items() if repair}
    return Standing(np.append(plain, np.array(list(found), "i4")), repairs)


def _in_precedence(store: MatchStore, versions: list[Version]) -> list[Version]:
    """From the highest revision down. Arrival only orders one source's events at one revision."""
    return sorted(
        versions,
        key=lambda v: (v.revision, v.by_hand, v.kind == VOID, store.labels[v.source], v.row),
        reverse=True,
    )


def _under_one_id(
    store: MatchStore, versions: list[Version]
) -> Iterator[tuple[int, Repair | None]]:
    """Each report that stands, with its repair. Versions come from the highest revision down."""
    reports, repairs = _split(versions)
    opened_at = {v.source: v.revision for v in versions if not v.by_hand}
    overruled: dict[int, Repair] = {}

    def offer(report: list[Version], repair: Repair) -> None:
        held = overruled.setdefault(report[0].row, repair)
        if (repair.revision, *repair[:3]) > (held.revision, *held[:3]):
            overruled[report[0].row] = repair

    # A source that joins in above another's first revision is correcting it.
    for report in reports:
        for other in reports:
            latest, first, own_first = other[0], opened_at[other[0].source], report[-1].revision
            takes_turns = first > report[0].revision or own_first > first
            follows = takes_turns and latest.revision > report[0].revision and latest.source
            if follows and _is_about(store, latest, report, versions):
                offer(report, _as_repair(store, latest, by_hand=False))

    # A file that was renamed and then edited has overruled the repairs before that edit.
    renamed_at = max((report[-1].revision for report in reports if report[-1].is_marked), default=0)
    for repair in reversed([r for r in repairs if r.by_hand or r.revision >= renamed_at]):
        targets = _targets(store, repair, reports, versions)
        if not targets and repair.kind == RESULT and repair is repairs[0]:
            yield repair.row, None
        if edited := _after_edits(store, repair, targets, versions):
            for report in targets:
                offer(report, edited)

    for report in reports:
        overruling, standing = overruled.get(report[0].row), _last_result(report)
        is_brought_back = overruling and overruling.by_hand and overruling.content is not None
        if standing and (standing is report[0] or is_brought_back):
            yield standing.row, overruling


def _split(versions: list[Version]) -> tuple[list[list[Version]], list[Version]]:
    """Each source's own versions, and the repairs."""
    chains = defaultdict[tuple[int, bool], list[Version]](list)
    for version in versions:
        if version.kind != FIXTURE:
            chains[version.source, version.by_hand].append(version)
    reports, repairs = [], []
    for (source, by_hand), chain in chains.items():
        own = [version for version in chain if version.is_marked]
        if by_hand:
            own = []
        elif not source and (
            chain[0].kind == VOID or (chain[0].revision and chain[0].kind == RESULT)
        ):
            own = [version for version in chain[1:] if version.kind == RESULT][-1:]
        elif not own or chain[-1] is not own[-1]:
            own = chain
        # What is left of a published row's versions did not come from its file.
        if len(own) < len(chain):
            repairs.append(next(version for version in chain if version not in own))
        if own:
            reports.append(own)
    others = [report[-1].revision for report in reports]
    for repair in list(repairs):
        # With no source and no higher revision than the others, it is only one more report.
        if (
            repair.kind == RESULT
            and not repair.by_hand
            and repair.revision <= min(others, default=-1)
        ):
            repairs.remove(repair)
            reports.append([repair])
    return reports, repairs


def _targets(
    store: MatchStore, repair: Version, reports: list[list[Version]], versions: list[Version]
) -> list[list[Version]]:
    reports = [report for report in reports if _last_result(report)]
    if repair.source and (named := [r for r in reports if r[0].source == repair.source]):
        return named
    if not repair.by_hand:
        reports = [report for report in reports if report[-1].revision < repair.revision]
    if repair.kind != RESULT and not repair.source:
        return reports
    alike = [report for report in reports if _is_about(store, repair, report, versions)]
    return alike or ([] if repair.source else reports[:1])


def _after_edits(
    store: MatchStore, version: Version, targets: list[list[Version]], versions: list[Version]
) -> Repair | None:
    """The repair, but for the fields that a source has changed since. None if nothing is left."""
    repair = _as_repair(store, version, by_hand=True)
    for report in targets:
        edits = [v for v in report if v.revision >= version.revision]
        fixtures = (v for v in versions if v.kind == FIXTURE and v.source == report[0].source)
        base = _last_result(report[len(edits) :])
        base = base or next((v for v in fixtures if v.revision < version.revision), None)
        if not edits or not base:
            continue
        if report[0].kind != RESULT:
            return None
        old, new = (
            content_of(store, np.array([v.row for v in of if v.kind in (RESULT, FIXTURE)]))
            for of in ([base], edits)
        )
        sided = old["lineup"].any() or new["lineup"].any()
        sided |= repair.content is not None and repair.content["lineup"].any()
        ending = _LINEUP if sided else _ENDING
        # Fields are compared and copied the way round that the repair has the teams.
        has_swapped = _are_opposite(new, old) & (not sided)
        is_opposite = _are_opposite(old if repair.content is None else repair.content, old)
        turn(new, has_swapped ^ (is_opposite & (not sided)))
        turn(old, is_opposite & (not sided))
        changed = [f for f in (ending, *_EDITED_TOGETHER) if (new[list(f)] != old[list(f)]).any()]
        # A feed that follows the repair's revision has seen it, and says that it is wrong.
        insists = not version.by_hand and report[0].revision > version.revision
        insists &= version.is_marked or not report[0].is_marked
        if repair.content is None:
            if insists or ending in changed or any(v.kind != RESULT for v in edits):
                return None
            continue
        if insists and not (changed or has_swapped.any()):
            return None
        for field in {field for fields in changed for field in fields}:
            repair.content[field] = new[field][0]
        turn(repair.content, has_swapped.any() & (has_swapped[:1] ^ is_opposite))
        repair = repair._replace(revision=max(repair.revision, report[0].revision))
    return repair


def _are_opposite(one: Array, other: Array) -> Array:
    opposite: Array = (one["home"] == other["away"]) | (one["away"] == other["home"])
    return opposite


def _as_repair(store: MatchStore, version: Version, *, by_hand: bool) -> Repair:
    content = content_of(store, np.array([version.row])) if version.kind == RESULT else None
    [match_id] = store.match_ids(np.array([version.row]))
    tie_break = content is None, match_id, store.labels[version.source]
    return Repair(by_hand, version.revision, tie_break, version.row, content)


def _last_result(report: list[Version]) -> Version | None:
    return next((version for version in report if version.kind == RESULT), None)


def _is_about(
    store: MatchStore, version: Version, report: list[Version], versions: list[Version]
) -> bool:
    """Sources may use one id for different matches. A void goes by what its source last named."""
    own = (v for v in (version, *versions) if v.source == version.source and v.kind != VOID)
    named, result = next(own, None), _last_result(report)
    return result is not None and (named is None or _alike(store, named, result))


def _alike(store: MatchStore, one: Version, other: Version) -> bool:
    """The same teams, or one of them at the same time, as when the other's name is mended."""
    rows = np.array([one.row, other.row])
    a, b = (
        {*store.counts_as[[*pair]].tolist()}
        for pair in store.entries[["home", "away"]][rows].tolist()
    )
    if store.matches["lineup"][rows].any() and len({*store.reports(rows)["meeting"].tolist()}) == 1:
        return True
    return a == b or (bool(a & b) and len({*store.matches["played_at"][rows].tolist()}) == 1)
