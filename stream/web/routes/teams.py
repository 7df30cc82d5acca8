"""A team's rating over time."""

from typing import Annotated

import msgspec
import numpy as np
from litestar import get
from litestar.params import QueryParameter
from msgspec import Struct

from stream.accel.compiled import Array
from stream.events.times import format_time
from stream.ledger.history import History
from stream.ledger.standings import Standing
from stream.library.dates import end_of
from stream.web.restatements import Restatement, restatements
from stream.web.results import Played, involving, played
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


class Step(Played, frozen=True):
    """A match, with the team's rating before and after it."""

    before: float
    after: float


class Rival(Struct, frozen=True):
    team: str
    played_at: list[str]
    ratings: list[float]


class TeamHistory(Struct, frozen=True):
    """The last matches, oldest first. Rivals are the team's neighbours in the table."""

    team: str
    model: str
    standing: Standing | None
    teams: int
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
        name, outputs = history.teams[history.team(team)], history.outputs(chosen).matches
        own = involving(history, history.matches, name)[::-1][start:][:limit][::-1]
        before, after = (
            _ratings(history, outputs, name, own, when) for when in ("before", "after")
        )
        steps = [
            Step(*msgspec.structs.astuple(row), *ratings)
            for row, *ratings in zip(played(history, arrivals, own), before, after, strict=True)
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
            steps,
            restated[-limit:],
            [_rival(history, outputs, row.team, limit) for row in others[:rivals]],
        )

    question = ("team", team, model, as_of, start, limit, rivals)
    return await service.answer(Asked(pool, min_offset), question, history_of, slow=True)


def _ratings(history: History, outputs: Array, team: str, indices: Array, when: str) -> list[float]:
    at_home = history.matches["home"][indices] == history.team(team)
    sides = (outputs[f"{side}_{when}"][indices] for side in ("home", "away"))
    return list(np.where(at_home, *sides).tolist())


def _rival(history: History, outputs: Array, team: str, limit: int) -> Rival:
    indices = involving(history, history.matches, team)[-limit:]
    times = [format_time(time) for time in history.matches["played_at"][indices].tolist()]
    return Rival(team, times, _ratings(history, outputs, team, indices, "after"))


ROUTES = [team_history]
