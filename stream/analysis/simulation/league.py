"""A league's current season: the results in its table, and the fixtures that remain."""

import numpy as np

from stream.accel.compiled import Array
from stream.analysis.forecast.fixtures import competition_named, new_fixtures
from stream.analysis.seasons import season_numbers, teams_in
from stream.analysis.simulation.spec import Plan, Scoring, check_size, unmet
from stream.columns.matches import LABELS, UNPLAYED, blank_matches
from stream.errors import RatingsError, option
from stream.events.times import LATEST, YEAR, format_time
from stream.ledger.history import History
from stream.ledger.indexes.links import linked_groups

MAX_MEETINGS = 100
EVERY_LEAGUE = "all"
_MOST_NAMED = 10


def league_plan(
    history: History,
    *,
    start: int | None = None,
    until: int | None = None,
    competition: str | None = None,
    league: str | None = None,
    meetings: int | None = None,
    scoring: Scoring | None = None,
) -> Plan:
    """The season that is under way, or else the one that counts from `start`.

    Results from `until` on are played again as fixtures. With `meetings`, fixtures are added
    until each two teams meet that often. `league` names a team, to choose among leagues that no
    match links.
    """
    if meetings is not None and not 1 <= meetings <= MAX_MEETINGS:
        raise RatingsError(
            f"{option('meetings')} must be from 1 to {MAX_MEETINGS}, not {meetings}."
        )
    known = history if until is None else history.until(until)
    listed = np.concatenate([history.matches, history.fixtures])
    is_known = np.arange(len(listed)) < len(known.matches)
    label = competition_named(history, competition)
    own = _one_league(history, listed, is_known, label, league)
    listed, is_known = listed[own], is_known[own]
    label = label or _main_competition(listed, is_known)
    # A match that names no competition is taken to be in this one, unless one was asked for.
    fits = np.isin(listed["competition"], [label] if competition else [label, 0]) | (label == 0)
    rows = np.flatnonzero(fits & ~listed["knockout"])
    rows = rows[np.argsort(listed["played_at"][rows], kind="stable")]
    listed, is_known = listed[rows], is_known[rows]

    chosen = _current_season(listed, is_known, start, replaying=until is not None)
    if listed["lineup"][chosen].any():
        raise RatingsError(
            f'The current season of pool "{history.pool}" has matches between sides of players, '
            "and a league table counts only one team against another."
        )
    played, fixtures = listed[chosen & is_known], as_fixtures(listed[chosen & ~is_known])
    teams = teams_in(listed[chosen])
    check_size(len(teams), len(fixtures))
    if meetings and len(teams):
        missing = new_fixtures(known, *unmet(teams, meetings, listed[chosen]), competition=label)
        if len(fixtures):
            missing["played_at"] = np.maximum(missing["played_at"], fixtures["played_at"][-1])
        fixtures = np.concatenate([fixtures, missing])
    if not len(fixtures):
        raise RatingsError(
            f'The current season of pool "{history.pool}" has no fixtures left to play. Add some, '
            f"complete a round robin with {option('meetings', 2)}, go back in time with "
            f"{option('as_of', 'DATE')}, or give {option('knockout')} or {option('tournament')}."
        )

    basis = f"{_table_of(played, history.labels[label])}. "
    basis += f"{len(teams):,} teams have {len(fixtures):,} fixtures left."
    if ignored := len(history.fixtures) - (listed["outcome"][chosen] == UNPLAYED).sum():
        basis += f" Fixtures outside this league season are left out: {ignored:,}."
    return Plan(
        kind="league",
        basis=basis,
        history=known,
        groups={"": teams.tolist()},
        played=played,
        fixtures=fixtures,
        scoring=scoring or Scoring(),
    )


def _one_league(
    history: History, listed: Array, is_known: Array, label: int, team: str | None
) -> Array:
    """Which matches are in the league of the named team, or else in the only one being played."""
    counted = ~listed["knockout"] & ((listed["competition"] == label) | (label == 0))
    if not counted.any() or (team == EVERY_LEAGUE and team not in history.teams):
        return np.ones(len(listed), bool)
    groups = linked_groups(
        listed, np.flatnonzero(~listed["knockout"]), history.lineups, history.teams
    )
    group_of = groups[listed["home"]]
    if team is not None:
        return np.asarray(group_of == groups[history.team(team)])

    current, times = counted & ~is_known, listed["played_at"]
    if not current.any():
        current = counted & (times >= times[counted].max() - YEAR / 2)
    found, firsts = np.unique(group_of[current], return_index=True)
    # After one round, a league is still only so many pairs.
    if np.bincount(groups)[found].max() <= 2:
        return np.ones(len(listed), bool)
    if len(found) > 1:
        examples = [history.teams[home] for home in listed["home"][current][firsts[:_MOST_NAMED]]]
        raise RatingsError(
            f'Pool "{history.pool}" holds {len(found):,} leagues that no match links, such as '
            f"those of {', '.join(examples)}. Which should be simulated? Name any of its teams, "
            f"as in {option('league', examples[0])}. If they are one league, pass "
            f"{option('league', EVERY_LEAGUE)}."
        )
    return np.asarray(group_of == found[0])


def _table_of(played: Array, competition: str) -> str:
    if not len(played):
        return "The table starts empty"
    text = f"The table has {len(played):,} results" + (f" of {competition}" if competition else "")
    first, last = (format_time(time)[:10] for time in played["played_at"][[0, -1]])
    return f"{text}, from {first} to {last}" if played["played_at"].any() else text


def _main_competition(listed: Array, is_known: Array) -> int:
    """The one with most of the next thousand matches to play, or else of the last thousand."""
    recent = listed[-1000:] if is_known.all() else listed[~is_known][:1000]
    return int(np.bincount(recent["competition"], minlength=1).argmax())


def _current_season(listed: Array, is_known: Array, start: int | None, *, replaying: bool) -> Array:
    if not len(listed):
        return is_known
    times, seasons = listed["played_at"], season_numbers(listed)
    # The season of the next match to be played, or of the last if there is none.
    after_last = int(np.flatnonzero(is_known)[-1]) + 1 if is_known.any() else 0
    current = seasons == seasons[min(after_last, len(listed) - 1)]
    if start is None:
        return np.asarray(current)
    end = times[current][-1] if replaying and start <= times[current][-1] else LATEST
    return np.asarray((times >= start) & (times <= end))


def as_fixtures(matches: Array) -> Array:
    fixtures = blank_matches(len(matches))
    for field in ("home", "away", "played_at", "weight", "neutral", "knockout", *LABELS):
        fixtures[field] = matches[field]
    return fixtures
