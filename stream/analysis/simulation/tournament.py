"""A knockout, or groups that lead into one, as a tournament file describes it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from stream.accel.compiled import Array
from stream.analysis.forecast.fixtures import competition_named, new_fixtures
from stream.analysis.simulation.brackets import BYE, lay_out, with_byes, with_seating
from stream.analysis.simulation.league import MAX_MEETINGS
from stream.analysis.simulation.spec import (
    DEFAULT_POINTS,
    DEFAULT_TIE_BREAKS,
    Plan,
    Scoring,
    check_size,
    unmet,
)
from stream.analysis.simulation.ties import NOBODY, TWO_LEGS
from stream.columns.matches import AWAY, DRAW, HOME, MISSING
from stream.errors import RatingsError, UnknownNameError, option
from stream.events.times import format_time
from stream.ledger.history import History

MAX_GAMES = 99


class Seating(Struct, frozen=True, forbid_unknown_fields=True):
    """Where the best of several places go, if the rules fix it."""

    against: list[str]
    rows: Annotated[list[str], Meta(description='The groups that meet those slots, as in "C A".')]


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
    legs: Annotated[int | list[int], Meta(description="1 or 2, or one for each round.")] = 1
    best_of: Annotated[int | list[int], Meta(description="Odd, or one for each round.")] = 1
    away_goals: Annotated[bool, Meta(description="They settle a level aggregate.")] = False
    neutral: Annotated[bool, Meta(description="No leg or game of a series is at home.")] = False
    seating: Seating | None = None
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
        away_goals=tournament.away_goals,
        neutral=tournament.neutral,
    )
    if names:
        plan = lay_out(plan, slots := with_byes(names))
        if tournament.seating:
            plan = with_seating(plan, slots, tournament.seating.against, tournament.seating.rows)
        plan = replace(plan, games=_games_by_round(tournament, len(slots).bit_length() - 1))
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


def _games_by_round(tournament: Tournament, rounds: int) -> list[int]:
    by_round = []
    for key, given in (("legs", tournament.legs), ("best_of", tournament.best_of)):
        counts = [given] if isinstance(given, int) else given
        if len(counts) not in (1, rounds):
            raise RatingsError(
                f"The bracket has {rounds} rounds. Give {option(key)} one number, or one a round."
            )
        by_round.append(counts * (rounds // len(counts)))
    for legs, best_of in zip(*by_round, strict=True):
        if legs not in (1, TWO_LEGS):
            raise RatingsError(f"{option('legs')} must be 1 or 2, not {legs}.")
        if best_of % 2 == 0 or not 1 <= best_of <= MAX_GAMES:
            raise RatingsError(
                f"{option('best_of')} must be odd, from 1 to {MAX_GAMES}, not {best_of}."
            )
        if min(legs, best_of) > 1:
            raise RatingsError("A round is played over two legs or as a series, not both.")
    return list(map(max, *by_round))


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
    rows = since[["home", "away", "outcome", "home_score", "away_score", "shootout"]].tolist()
    last_match = {team: i for i, row in enumerate(rows) for team in row[:2]}
    met: Counter[frozenset[int]] = Counter()
    in_groups, games, decided = [], [], []
    for i, (home, away, outcome, home_score, away_score, shootout) in enumerate(rows):
        met[pair := frozenset((home, away))] += 1
        if group_of.get(home, home) == group_of.get(away, away) and met[pair] <= meetings:
            in_groups.append(i)
            continue
        through = {HOME: home, AWAY: away}.get(shootout, NOBODY)
        if through == NOBODY and last_match[home] != last_match[away]:
            through = max(home, away, key=last_match.__getitem__)  # The one that played on.
        if home_score == MISSING:
            home_score, away_score = int(outcome == HOME), int(outcome == AWAY)
        games.append((home, away, outcome, home_score, away_score, through))
        winner = through if outcome == DRAW else (home if outcome == HOME else away)
        if winner != NOBODY and max(plan.games, default=1) == 1:
            decided.append((winner, home + away - winner))
    return replace(plan, played=since[in_groups], tie_games=games, decided=decided)


def _basis(plan: Plan, name: str) -> str:
    groups = f" in {len(plan.groups)} group{'s' * (len(plan.groups) > 1)}" if plan.groups else ""
    text = f"{name or 'The ' + plan.kind} has {len(plan.teams)} teams{groups}."
    if max(plan.games, default=1) > 1:
        kinds = {1: "one match", TWO_LEGS: "two legs"}
        rounds = [kinds.get(games, f"a best of {games}") for games in plan.games]
        text += f" Its ties are {', then '.join(kind for kind, _ in groupby(rounds))}."
    if plan.played_at is not None:
        count = len(plan.played) + len(plan.tie_games)
        text += f" {count} results since {format_time(plan.played_at)} stand."
    if max(plan.games, default=1) == 1 and (level := len(plan.tie_games) - len(plan.decided)):
        text += f" Ties drawn with no shoot-out on record go to extra time: {level}."
    return text
