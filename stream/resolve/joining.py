"""Taking pairs of reports from the best down, and joining two groups if every pair across fits."""

from heapq import heappop, heappush

import numpy as np

from stream.accel.compiled import Array, inline, kernel
from stream.resolve.candidates import (
    DISAGREE,
    NO_PAIR,
    OTHER_ID,
    offers_among,
    rank_of,
    ranks_of,
)

ALONE = -1
_NOT_URGENT = 2 * OTHER_ID
_DONE = 2 * NO_PAIR

_NODE = np.dtype(
    [
        ("kind", "i8"),
        ("owner", "i8"),
        ("guise", "i8"),  # The next report that has the same owner.
        ("first", "i8"),  # A group is a list, which starts at its lowest index.
        ("following", "i8"),
        ("timeable", "?"),
        ("urgent", "?"),
    ],
    align=True,
)
# From a place in the offers' runs, how far all the reports are known to have one kind already.
_PLACE = np.dtype([("report", "i8"), ("taken_by", "i8"), ("taken_until", "i8")])
# None of an offer's pairs can beat its level, gap and pair.
_OFFER = np.dtype([(name, "i8") for name in ("level", "gap", "pair", "proposer", "start", "end")])


class Joining:
    """Two reports of one kind are never one match. By default each source is a kind.

    Ties go by index, so reports should be in order of source and then in match order. A repaired
    report stands twice, as it was and as it is: `owners` gives the index that each stands for.
    """

    def __init__(
        self, reports: Array, owners: Array | None = None, kinds: Array | None = None
    ) -> None:
        self.owners = np.arange(len(reports)) if owners is None else owners
        self._reports, self._kinds = reports, reports["source"] if kinds is None else kinds
        one, starts, ends, self._members, self.timeable = offers_among(
            reports, self._kinds, self.owners
        )
        other = self._members[starts]
        levels, gaps = ranks_of(reports, self.timeable, one, other)
        levels = np.minimum(levels, OTHER_ID + levels % DISAGREE)  # A later one may agree.
        pairs = source_pairs(self.owners[one], self.owners[other])
        offers = np.column_stack([levels, gaps, pairs, one, starts, ends])
        self._offers = offers.take(np.lexsort([pairs, gaps, levels]), 0).view(_OFFER).ravel()

    def open_pairs(self, first: Array) -> tuple[Array, Array]:
        """At least one pair for each two sources that might yet join two of these groups."""
        offers, groups = self._offers, first[self.owners]
        one, other = offers["proposer"], self._members[offers["start"]]
        is_open = (offers["end"] > offers["start"] + 1) | (groups[one] != groups[other])
        return one[is_open], other[is_open]

    def joined(
        self,
        first: Array,
        up_to: int = NO_PAIR - 1,
        covering: Array | None = None,
        urgent: Array | bool = False,
    ) -> Array:
        """`first` is each report's group so far, as the index of its first member.

        Pairs fit up to a level, and between the sorted `source_pairs` in `covering` also if they
        are doubtful in only one way. Those with an `urgent` report go before all others.
        """
        if not len(self._offers):
            return first
        nodes, places = np.empty(len(first), _NODE), np.zeros(len(self._members), _PLACE)
        nodes["kind"], nodes["owner"], nodes["first"] = self._kinds, self.owners, first
        nodes["timeable"], nodes["urgent"] = self.timeable, urgent if np.any(urgent) else True
        places["report"] = self._members
        covering = np.append(np.zeros(0, "i8") if covering is None else covering, 2**63 - 1)
        _join(self._reports, nodes, places, self._offers, up_to, covering)
        return nodes["first"].astype("i4")


def source_pairs(one: Array, other: Array) -> Array:
    pairs: Array = np.minimum(one, other).astype("i8") << 32 | np.maximum(one, other)
    return pairs


@inline
def _pair(one: int, other: int) -> int:
    return one << 32 | other if one < other else other << 32 | one


@inline
def _allows(level: int, source: int, other_source: int, up_to: int, covering: Array) -> bool:
    if level <= up_to or level > OTHER_ID + DISAGREE:
        return level <= up_to
    key, low, high = _pair(source, other_source), 0, len(covering) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if covering[middle] < key else (low, middle)
    return bool(covering[low] == key)


@inline
def _rank(
    one: int, other: int, reports: Array, nodes: Array, up_to: int, covering: Array
) -> tuple[int, int]:
    """NO_PAIR unless the two fit."""
    a, b = nodes[one], nodes[other]
    level, gap = rank_of(reports[one], reports[other], a.timeable & b.timeable)
    source, other_source = reports[one].source, reports[other].source
    if a.kind == b.kind or not _allows(level, source, other_source, up_to, covering):
        return NO_PAIR, gap
    return level + _NOT_URGENT * (not (a.urgent or b.urgent)), gap


@inline
def _groups_fit(
    one: int, other_group: int, reports: Array, nodes: Array, up_to: int, covering: Array
) -> bool:
    while one != ALONE:
        other = other_group
        while other != ALONE:
            a, b = one, other  # Any of their guises will do.
            while _rank(a, b, reports, nodes, up_to, covering)[0] == NO_PAIR:
                a, b = (nodes[a].guise, other) if nodes[b].guise == ALONE else (a, nodes[b].guise)
                if a == ALONE:
                    return False
            other = nodes[other].following
        one = nodes[one].following
    return True


@inline
def _is_joined_to(report: int, kind: int, nodes: Array) -> bool:
    member = nodes[nodes[report].owner].first
    while member != ALONE and nodes[member].kind != kind:
        member = nodes[member].following
    return bool(member != ALONE)


@inline
def _next_free(start: int, end: int, kind: int, nodes: Array, places: Array) -> int:
    at = start
    while at < end:
        if places[at].taken_by == kind and places[at].taken_until > at:
            at = places[at].taken_until
        elif _is_joined_to(places[at].report, kind, nodes):
            at += 1
        else:
            break
    if at > start:
        places[start].taken_by, places[start].taken_until = kind, at
    return at


@kernel
def _join(
    reports: Array, nodes: Array, places: Array, offers: Array, up_to: int, covering: Array
) -> None:
    """Groups only grow, so an offer's best pair only gets worse, and is found when it is due."""
    for i, node in enumerate(nodes):
        node.following = node.guise = ALONE
        if node.first != i:
            node.following, nodes[node.first].following = nodes[node.first].following, i
        if node.owner != i:
            node.guise, nodes[node.owner].guise = nodes[node.owner].guise, i

    put_off, unread = [(_DONE, 0, 0, 0)], 0
    while True:
        # 1. Take the better of the next offer and the best that was put off.
        due = put_off[0]
        if unread < len(offers):
            fresh = offers[unread].level, offers[unread].gap, offers[unread].pair, unread
            due = fresh if fresh < due else due
        if due[0] == _DONE:
            return
        if due[3] == unread:
            unread += 1
        else:
            heappop(put_off)
        offer = offers[due[3]]
        one, at = nodes[offer.proposer], offer.start
        head = places[at].report
        if _is_joined_to(offer.proposer, nodes[head].kind, nodes) or not _allows(
            offer.level, reports[offer.proposer].source, reports[head].source, up_to, covering
        ):
            continue

        # 2. Find its best pair that still fits.
        best, ours, theirs = (NO_PAIR, 0, 0, 0), nodes[one.owner].first, ALONE
        while best[0] > due[0]:
            at = _next_free(at, offer.end, one.kind, nodes, places) + 1
            if at > offer.end:
                break
            level, gap = _rank(
                offer.proposer, places[at - 1].report, reports, nodes, up_to, covering
            )
            owner = nodes[places[at - 1].report].owner
            group = nodes[owner].first
            if level < best[0] and _groups_fit(ours, group, reports, nodes, up_to, covering):
                best, theirs = (level, gap, _pair(one.owner, owner), due[3]), group

        # 3. Join the two groups, unless another offer may now be better.
        if theirs != ALONE and due < best:
            heappush(put_off, best)
        elif theirs != ALONE:
            kept, added = (ours, theirs) if ours < theirs else (theirs, ours)
            while added != ALONE:
                node, member = nodes[added], added
                added, node.first = node.following, kept
                node.following, nodes[kept].following = nodes[kept].following, member
