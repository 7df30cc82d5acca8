"""A history's results, as the API lists them."""

import numpy as np
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from stream.accel.compiled import Array, Record
from stream.columns.matches import OUTCOMES
from stream.events.inputs import Fixture, Result
from stream.events.times import format_time, parse_times
from stream.ledger.appearances import appearances
from stream.ledger.history import History
from stream.ledger.view import PoolView

MOST_SIDES = 10


class PlayedSide(Struct, frozen=True):
    players: list[str]
    place: int
    score: float | None


class Played(Struct, frozen=True):
    """The scores are null if only the outcome is known. A `revision` above 0 is a correction.

    A match between sides of players has no `home` or `away`. Its `sides` are the best placed ten of
    its `side_count`, and that of the team asked about.
    """

    match_id: str
    played_at: str
    home: str | None
    away: str | None
    home_score: int | None
    away_score: int | None
    outcome: str | None
    neutral: bool
    competition: str | None
    revision: int
    source: str | None
    sides: list[PlayedSide] | UnsetType = UNSET
    side_count: int | UnsetType = UNSET


def involving(history: History, matches: Array, team: str | None) -> Array:
    """The indices of a team's matches, or of all."""
    if team is None:
        return np.arange(len(matches))
    number = history.team(team)
    if not len(history.lineups.participants):
        return np.flatnonzero((matches["home"] == number) | (matches["away"] == number))
    teams, owners = appearances(matches, history.lineups)
    return np.unique(owners[teams == number])


def played_in(view: PoolView, rows: Array, team: int | None = None) -> list[Played]:
    """Some of the store's rows, in the order given."""
    name = view.ledger.store.teams[team] if team is not None and len(rows) else None
    return played(view.excerpt(rows), view.arrivals(rows), np.arange(len(rows)), name)


def source_of(history: History, match: Record) -> str | None:
    return history.labels[match["source"]] or None


def index_of(history: History, event: Result | Fixture) -> int | None:
    """Its place among the history's results, or its fixtures. Two sources may share its id."""
    if isinstance(event, Fixture):
        rows, indices, ids = history.fixtures, np.arange(len(history.fixtures)), history.fixture_ids
    else:
        [time] = parse_times([event.played_at])
        indices = np.arange(history.index_at(time), history.index_at(time + 1))
        rows, ids = history.matches, history.match_ids(indices)
    same_id: list[int] = indices[np.array(ids, object) == str(event.match_id)].tolist()
    own = [at for at in same_id if source_of(history, rows[at]) == event.source]
    return next(iter(own or same_id), None)


def played(
    history: History, arrivals: Array, indices: Array, team: str | None = None
) -> list[Played]:
    """`arrivals` is that of the view that the history came from."""
    rows = zip(
        history.match_ids(indices),
        history.matches[indices],
        arrivals["revision"][indices].tolist(),
        strict=True,
    )
    listed = [
        Played(
            match_id=match_id,
            played_at=format_time(match["played_at"]),
            home=history.teams[match["home"]],
            away=history.teams[match["away"]],
            home_score=None if match["home_score"] < 0 else int(match["home_score"]),
            away_score=None if match["away_score"] < 0 else int(match["away_score"]),
            outcome=OUTCOMES[match["outcome"]],
            neutral=bool(match["neutral"]),
            competition=history.labels[match["competition"]] or None,
            revision=revision,
            source=source_of(history, match),
        )
        for match_id, match, revision in rows
    ]
    lineups = history.matches["lineup"][indices].tolist()
    return [
        _with_sides(row, history, lineup, team) if lineup else row
        for row, lineup in zip(listed, lineups, strict=True)
    ]


def _with_sides(row: Played, history: History, lineup: int, team: str | None) -> Played:
    participants, bounds = history.lineups
    players = participants[bounds[lineup] : bounds[lineup + 1]]
    firsts = np.flatnonzero(np.diff(players["side"], prepend=-1))
    best = np.argsort(players["place"][firsts], kind="stable")[:MOST_SIDES].tolist()
    own = [] if team is None else players["side"][players["team"] == history.team(team)].tolist()
    sides = []
    for side in dict.fromkeys(best + own[:1]):
        names = [history.teams[t] for t in players["team"][players["side"] == side].tolist()]
        place, score = players[["place", "score"]][firsts[side]].item()
        sides.append(PlayedSide(names, place, None if np.isnan(score) else score))
    blank = dict.fromkeys(("home", "away", "home_score", "away_score", "outcome"))
    return replace(row, **blank, sides=sides, side_count=len(firsts))
