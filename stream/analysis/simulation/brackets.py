"""A knockout bracket: where its byes go, and which team or group place fills each slot."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, combinations

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.simulation.spec import Plan
from stream.analysis.simulation.ties import NOBODY
from stream.errors import RatingsError, UnknownNameError

BYE = "-"
MAX_COMPARED_GROUPS = 16

_PLACE = re.compile(r"(\d{1,4}) ?(\D.*)")


def seed_order(size: int) -> list[int]:
    """The seed, from 0, in each slot of a bracket where the best meet as late as they can."""
    order = [0]
    while len(order) < size:
        order = [seed for top in order for seed in (top, 2 * len(order) - 1 - top)]
    return order


def with_byes(names: Sequence[str]) -> list[str]:
    """Fill a bracket up to a power of two, by giving byes to those named first."""
    names = [name.strip() for name in names]
    size = 1 << (len(names) - 1).bit_length()
    byes = size - len(names)
    if byes and BYE in names:
        raise RatingsError(
            f"A bracket that shows its byes needs {size // 2} or {size} slots, not {len(names)}."
        )
    rest = iter(names[byes:])
    return [
        name
        for seed in seed_order(size // 2)
        for name in ((names[seed], BYE) if seed < byes else (next(rest), next(rest)))
    ]


def lay_out(plan: Plan, names: Sequence[str]) -> Plan:
    """The plan with a bracket of these slots."""
    sizes = [len(teams) for teams in plan.groups.values()]
    starts = dict(zip(plan.groups, accumulate([0, *sizes]), strict=False))
    entrants: list[int] = []
    slots, open_slots = [NOBODY] * len(names), {}
    for slot, name in enumerate(names):
        if name == BYE:
            continue
        places = _places_meant(plan, name, starts)
        if not places:
            places = [sum(sizes) + len(entrants)]
            entrants.append(plan.history.team(name))
        if len(places) == 1:
            slots[slot] = places[0]
        else:
            open_slots[slot] = places

    contenders = sorted({place for places in open_slots.values() for place in places})
    for place, count in Counter([*slots, *contenders]).items():
        if count > 1 and place != NOBODY:
            raise RatingsError(f'The bracket has the place "{names[slots.index(place)]}" twice.')
    if len(contenders) > MAX_COMPARED_GROUPS or len(open_slots) > len(contenders):
        raise RatingsError(
            f"The bracket takes the best {len(open_slots)} of {len(contenders)} places. It cannot "
            f"take more than there are, or compare more than {MAX_COMPARED_GROUPS}."
        )

    return replace(plan, entrants=entrants, slots=slots, open_slots=open_slots)


def with_seating(
    plan: Plan, names: Sequence[str], against: Sequence[str], rows: Sequence[str]
) -> Plan:
    """Each row names the groups whose teams meet the slots in `against`, in that order."""
    slots = [names.index(name) ^ 1 if name in names else NOBODY for name in against]
    if sorted(slots) != sorted(plan.open_slots):
        rivals = ", ".join(names[slot ^ 1] for slot in plan.open_slots) or "none"
        raise RatingsError(
            f'seating.against must name each slot facing one such as "3A/B". They are: {rivals}.'
        )
    groups = [name for name, teams in plan.groups.items() for _ in teams]
    seating = {}
    for row in rows:
        seated = {
            slot: place
            for slot, group in zip(slots, row.split(), strict=False)
            for place in plan.open_slots[slot]
            if groups[place] == group
        }
        if not len(set(seated.values())) == len(row.split()) == len(slots):
            raise RatingsError(
                f'The seating "{row[:80]}" must name {len(slots)} different groups, with spaces '
                "between them, each one that its slot of the bracket takes."
            )
        seating[frozenset(seated.values())] = seated
    return replace(plan, seating=seating)


def slot_rows(plan: Plan, known: Mapping[int, int]) -> tuple[Array, Array, Array]:
    """The `slots`, `contenders` and `row_of` of a `Bracket`. `known` fills some open slots."""
    takes = dict(plan.open_slots)
    contenders = sorted({place for places in takes.values() for place in places})
    as_played = {slot: [place] for slot, place in known.items()}
    rows, row_of = [], np.zeros(1 << len(contenders), "i4")
    for row, chosen in enumerate(combinations(range(len(contenders)), len(takes))):
        through = [contenders[i] for i in chosen]
        fixed = {slot: [p] for slot, p in plan.seating.get(frozenset(through), {}).items()} or takes
        for allowed in (fixed | as_played, takes | as_played, fixed):
            seated: dict[int, int] = {}
            if all(_seat(place, allowed, seated, set()) for place in through):
                break
        else:
            names = ", ".join(_name_of(place, plan) for place in through)
            raise RatingsError(
                f"If {names} go through, the bracket has no slot for one of them. "
                "Name their groups in more of its slots."
            )
        rows.append([seated.get(slot, place) for slot, place in enumerate(plan.slots)])
        row_of[sum(1 << i for i in chosen)] = row
    return np.array(rows, "i4"), np.array(contenders, "i8"), row_of


def _places_meant(plan: Plan, name: str, starts: dict[str, int]) -> list[int]:
    """The slot "2A" is one place and "3A/B/C" any of three. A team's name is none."""
    found = _PLACE.fullmatch(name)
    if not found or not plan.groups:
        return []
    place, groups = int(found[1]), [group.strip() for group in found[2].split("/")]
    for group in groups:
        if group not in plan.groups:
            if name in plan.history.teams:
                return []
            raise UnknownNameError(f'group, for the slot "{name}", called', group, plan.groups)
        if not 1 <= place <= len(plan.groups[group]):
            size = len(plan.groups[group])
            raise RatingsError(f'The bracket has "{name}", but group {group} has {size} places.')
    return [starts[group] + place - 1 for group in dict.fromkeys(groups)]


def _seat(
    place: int, takes: Mapping[int, list[int]], seated: dict[int, int], tried: set[int]
) -> bool:
    """Find a place a slot that takes it, moving others on if need be."""
    for slot in takes:
        if place in takes[slot] and slot not in tried:
            tried.add(slot)
            if slot not in seated or _seat(seated[slot], takes, seated, tried):
                seated[slot] = place
                return True
    return False


def _name_of(place: int, plan: Plan) -> str:
    return [f"{i + 1}{name}" for name, teams in plan.groups.items() for i in range(len(teams))][
        place
    ]
