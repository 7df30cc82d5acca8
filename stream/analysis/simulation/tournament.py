"""A knockout, or groups that lead into one, as a tournament file describes it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from stream.accel.compiled import Array
from stream.analysis.forecast.fixtures import competition_named, new_fixtures
from stream.analysis.simulation.brackets import BYE, lay_out, with_byes
from stream.analysis.simulation.league import MAX_MEETINGS
from stream.analysis.simulation.spec import (
    DEFAULT_POINTS,
    DEFAULT_TIE_BREAKS,
    Plan,
    Scoring,
    check_size,
    unmet,
)
from stream.columns.matches import DRAW, HOME, MISSING
from stream.errors import RatingsError, UnknownNameError
from stream.events.times import format_time
from stream.ledger.history import History


class Tournament(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str = ""
    groups: dict[str, list[str]] = {}
    bracket: Annotated[
        list[str | list[str]],
        Meta(description='From top to bottom: teams, places such as "1A", or "-" for a bye.'),
    ] = []
    hosts: Annotated[list[str], Meta(description="They play at home against the rest.")] = []
    meetings: Annotated[
        int, Meta(ge=1, le=MAX_MEETINGS, description="Above 1, groups play home and away.")
    ] = 1
    points: tuple[float, ...] = DEFAULT_POINTS
    tie_breaks: tuple[str, ...] = DEFAULT_TIE_BREAKS


def check_tournament(values: Mapping[str, Any]) -> Tournament:
    for key in values:
        if key not in Tournament.__struct_fields__:
            raise UnknownNameError("tournament setting", str(key), Tournament.__struct_fields__)
    groups = values.get("groups")
    for key in groups if isinstance(groups, Mapping) else ():
        if key in Tournament.__struct_fields__:
            raise RatingsError(f'"{key}" is read as a group. Move it above the line [groups].')
    try:
        return msgspec.convert(values, Tournament)
    except msgspec.ValidationError as error:
        raise RatingsError(f"The tournament cannot be read: {error}.") from None


def tournament_plan(
    history: History,
    tournament: Tournament,
    *,
    start: int | None = None,
    competition: str | None = None,
    scoring: Scoring | None = None,
) -> Plan:
    """With `start`, its teams' results since then stand, and only the rest is played."""
    names = [e for entry in tournament.bracket for e in ([entry] if type(entry) is str else entry)]
    check_size(max(sum(map(len, tournament.groups.values())), len(names)))
    groups = {name: list(map(history.team, teams)) for name, teams in tournament.groups.items()}
    for name, teams in groups.items():
        if len(teams) < 2:
            raise RatingsError(f'Group "{name}" needs at least two teams.')
    if len(groups) > 1 and not names:
        raise RatingsError('Groups need a bracket to lead into, as in bracket = ["1A", "1B"].')
    if (names or not groups) and sum(name.strip() != BYE for name in names) < 2:
        raise RatingsError("A knockout needs at least two teams.")

    label = competition_named(history, competition)
    plan = Plan(
        kind="tournament" if groups else "knockout",
        basis="",
        history=history,
        groups=groups,
        played=history.matches[:0],
        fixtures=history.matches[:0],
        scoring=scoring or Scoring(tournament.points, tournament.tie_breaks),
        hosts=list(map(history.team, tournament.hosts)),
        played_at=start,
        competition=label,
    )
    if names:
        plan = lay_out(plan, with_byes(names))
    for team, count in Counter(plan.teams).most_common(1):
        if count > 1:
            raise RatingsError(f'"{history.teams[team]}" is in the {plan.kind} {count} times.')
    for host in set(plan.hosts) - set(plan.teams):
        raise RatingsError(f'The host "{history.teams[host]}" is not in the {plan.kind}.')

    plan = _with_results(plan, tournament.meetings)
    due = [unmet(teams, tournament.meetings, plan.played) for teams in groups.values()]
    home, away = (np.concatenate([np.zeros(0, "i4"), *(d[side] for d in due)]) for side in (0, 1))
    check_size(len(plan.teams), len(home))
    fixtures = (
        matches_at_venue(plan, home, away)
        if tournament.meetings == 1
        else new_fixtures(history, home, away, played_at=start, competition=label)
    )
    return replace(plan, fixtures=fixtures, basis=_basis(plan, tournament.name))


def matches_at_venue(plan: Plan, first: Array, second: Array) -> Array:
    """Neutral, unless just one of the two is a host."""
    first_hosts, second_hosts = np.isin(first, plan.hosts), np.isin(second, plan.hosts)
    swap = second_hosts & ~first_hosts
    return new_fixtures(
        plan.history,
        np.where(swap, second, first),
        np.where(swap, first, second),
        neutral=first_hosts == second_hosts,
        played_at=plan.played_at,
        competition=plan.competition,
    )


def _with_results(plan: Plan, meetings: int) -> Plan:
    """Two teams of a group meet there first. Any other meeting is in the bracket."""
    if plan.played_at is None:
        return plan
    since = plan.history.matches[plan.history.index_at(plan.played_at) :]
    since = since[np.isin(since["home"], plan.teams) & np.isin(since["away"], plan.teams)]
    if plan.competition:
        since = since[since["competition"] == plan.competition]
    group_of = {team: name for name, teams in plan.groups.items() for team in teams}
    rows = since[["home", "away", "outcome", "shootout"]].tolist()
    last_match = {team: i for i, row in enumerate(rows) for team in row[:2]}
    met: Counter[frozenset[int]] = Counter()
    in_groups, decided, level = [], [], []
    for i, (home, away, outcome, shootout) in enumerate(rows):
        met[pair := frozenset((home, away))] += 1
        if group_of.get(home, home) == group_of.get(away, away) and met[pair] <= meetings:
            in_groups.append(i)
        elif outcome != DRAW or shootout != MISSING:
            won = (shootout if outcome == DRAW else outcome) == HOME
            decided.append((home, away) if won else (away, home))
        elif max(last_match[home], last_match[away]) > i:
            # No shoot-out is recorded, but one of the two played on.
            decided.append((home, away) if last_match[home] > last_match[away] else (away, home))
        else:
            level.append((home, away))
    return replace(plan, played=since[in_groups], decided=decided, level=level)


def _basis(plan: Plan, name: str) -> str:
    groups = f" in {len(plan.groups)} group{'s' * (len(plan.groups) > 1)}" if plan.groups else ""
    text = f"{name or 'The ' + plan.kind} has {len(plan.teams)} teams{groups}."
    if plan.played_at is not None:
        count = len(plan.played) + len(plan.decided)
        text += f" {count} results since {format_time(plan.played_at)} stand."
    if plan.level:
        text += f" Ties drawn with no shoot-out on record are played again: {len(plan.level)}."
    return text
