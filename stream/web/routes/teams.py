"""A team's rating over time."""

from typing import Annotated

import msgspec
import numpy as np
from litestar import get
from litestar.params import QueryParameter
from msgspec import Struct

from stream.accel.compiled import Array
from stream.analysis.leaderboard.changes import player_columns
from stream.events.times import format_time
from stream.ledger.history import History
from stream.ledger.standings import Standing
from stream.library.dates import end_of
from stream.web.restatements import Restatement, restatements
from stream.web.results import Played, played
from stream.web.routes.parameters import (
    AsOf,
    Json,
    Limit,
    MinOffset,
    Model,
    Pool,
    Shared,
    Start,
    Team,
    model_in,
)
from stream.web.service import Asked
from stream.workers.past import PastFollower


class Step(Played, frozen=True, kw_only=True):
    """A match, with the team's rating before and after it."""

    before: float
    after: float


class Rival(Struct, frozen=True):
    team: str
    played_at: list[str]
    ratings: list[float]


class TeamHistory(Struct, frozen=True):
    """The last matches, oldest first, of those that the model `rated`.

    Rivals are the team's neighbours in the table.
    """

    team: str
    model: str
    standing: Standing | None
    teams: int
    rated: int
    matches: list[Step]
    restatements: list[Restatement]
    rivals: list[Rival]


@get("/api/team", reply=TeamHistory)
async def team_history(
    service: Shared,
    team: Team,
    pool: Pool = None,
    model: Model = None,
    as_of: AsOf = None,
    start: Start = 0,
    limit: Limit = 1000,
    rivals: Annotated[int, QueryParameter(ge=0, le=5, description="How many to include.")] = 0,
    min_offset: MinOffset = None,
) -> Json:
    """Get a team's history: each match's effect, and its recent restatements.

    `start` skips the newest matches. With `as_of` there are no restatements.
    """

    def history_of(pool: str) -> TeamHistory:
        until = None if as_of is None else end_of(as_of)
        with service.view(pool) as view:
            history, arrivals = service.history(pool), view.arrivals()
            chosen = model_in(view.settings, model)
            table = [row for row in view.standings(until) if row.model == chosen]
        history = history if until is None else history.until(until)
        name, moves = history.teams[history.team(team)], player_columns(history, chosen)
        rated = _moves_of(history, moves, name)
        own, before, after = (column[::-1][start:][:limit][::-1] for column in rated)
        rows = played(history, arrivals, own, name)
        steps = [
            Step(**msgspec.structs.asdict(row), before=old, after=new)
            for row, old, new in zip(rows, before.tolist(), after.tolist(), strict=True)
        ]
        standing = next((row for row in table if row.team == name), None)
        others = [row for row in table if standing and row is not standing]
        others.sort(key=lambda row: abs(row.rank - (standing or row).rank))
        is_past = as_of or isinstance(service.follower, PastFollower)
        restated = [] if is_past else restatements(service, history, arrivals, name, chosen)
        return TeamHistory(
            name,
            chosen,
            standing,
            len(table),
            len(rated[0]),
            steps,
            restated[-limit:],
            [_rival(history, moves, row.team, limit) for row in others[:rivals]],
        )

    question = ("team", team, model, as_of, start, limit, rivals)
    return await service.answer(Asked(pool, min_offset), question, history_of, slow=True)


def _moves_of(history: History, moves: dict[str, Array], team: str) -> list[Array]:
    """The matches in which the model rated a team, and its ratings before and after each."""
    own = np.flatnonzero(moves["team"] == history.team(team))
    own = own[np.diff(moves["match"][own], prepend=-1) > 0]
    return [moves[column][own] for column in ("match", "before", "after")]


def _rival(history: History, moves: dict[str, Array], team: str, limit: int) -> Rival:
    indices, _, after = (column[-limit:] for column in _moves_of(history, moves, team))
    times = [format_time(time) for time in history.matches["played_at"][indices].tolist()]
    return Rival(team, times, after.tolist())


ROUTES = [team_history]
