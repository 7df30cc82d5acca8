"""A team's rating over time, and which team a name stands for."""

from itertools import compress
from typing import Annotated

import msgspec
import numpy as np
from litestar import get
from litestar.params import QueryParameter
from msgspec import Struct

from stream.analysis.forecast.fixtures import likely_slips
from stream.analysis.leaderboard.live import LiveTable
from stream.columns.interner import ABSENT
from stream.events.times import format_time
from stream.ledger.standings import Standing
from stream.ledger.view import PoolView
from stream.library.dates import end_of
from stream.web.answers.restatements import Restatement, restatements
from stream.web.answers.results import Played, played_in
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

_MOST_NAMES = 100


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

    Rivals are the team's neighbours in the table. `restatements` is null while the log is out of
    reach.
    """

    team: str
    model: str
    standing: Standing | None
    teams: int
    rated: int
    matches: list[Step]
    restatements: list[Restatement] | None
    rivals: list[Rival]


class Name(Struct, frozen=True):
    """`team` is whom the name counts for, after any alias. It is null for a name with no results,
    and `looks_like` is then any team that is only a slip or two away.
    """

    name: str
    team: str | None
    looks_like: str | None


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
            chosen, number = model_in(view.settings, model), view.team(team)
            every = view.moves_of(number, chosen, until)
            moves = every.take(np.arange(rated := len(every.rows))[::-1][start:][:limit][::-1])
            rows = zip(played_in(view, moves.rows, number), *moves[2:], strict=True)
            steps = [
                Step(**msgspec.structs.asdict(row), before=float(old), after=float(new))
                for row, old, new in rows
            ]
            name = view.ledger.store.teams[number]
            standing, teams, near = _standing(view, number, chosen, until, rivals)
            others = [_rival(view, row, until, limit) for row in near]
        is_past = as_of or isinstance(service.follower, PastFollower)
        restated: list[Restatement] | None = [] if is_past else None
        if has_log and not is_past:
            restated = restatements(service, pool, name, chosen)[-limit:]
        return TeamHistory(name, chosen, standing, teams, rated, steps, restated, others)

    has_log = service.trouble is None
    # On Kafka, a worker may publish a restatement after this server's ledger has moved.
    question = ("team", team, model, as_of, start, limit, rivals, service.feed.head, has_log)
    return await service.answer(Asked(pool, min_offset), question, history_of, slow=True)


@get("/api/names", reply=list[Name])
async def names(
    service: Shared,
    name: Annotated[list[str], QueryParameter(max_items=_MOST_NAMES, description="Once for each.")],
    pool: Pool = None,
    min_offset: MinOffset = None,
) -> Json:
    """Find out which names are known, renamed, new or probably misspelt."""

    def looked_up(pool: str) -> list[Name]:
        with service.view(pool) as view:
            store = view.ledger.store
            teams = [
                store.teams[team] if team != ABSENT and store.played[team] else None
                for team in view.find_teams(name).tolist()
            ]
            new = [each for each, team in zip(name, teams, strict=True) if team is None]
            live = LiveTable(view)
            known = list(compress(live.names, live.listed)) if new else []
        slips = dict(likely_slips(new, known))
        return [Name(each, team, slips.get(each)) for each, team in zip(name, teams, strict=True)]

    return await service.answer(Asked(pool, min_offset), ("names", *name), looked_up, slow=True)


def _standing(
    view: PoolView, team: int, model: str, until: int | None, rivals: int
) -> tuple[Standing | None, int, list[Standing]]:
    """With how many teams the table has, and the team's neighbours in it."""
    table = LiveTable(view, until=until)
    places = table.places_of(np.array([team]))
    own = next(iter(table.rows_at(model, table.listed, places)), None)
    near = table.neighbours(own, places[0], rivals) if own and rivals else []
    return own, int(np.count_nonzero(table.listed)), near


def _rival(view: PoolView, row: Standing, until: int | None, limit: int) -> Rival:
    moves = view.moves_of(view.team(row.team), row.model, until)
    times = view.ledger.store.matches["played_at"][moves.rows[-limit:]].tolist()
    return Rival(row.team, list(map(format_time, times)), moves.after[-limit:].tolist())


ROUTES = [team_history, names]
