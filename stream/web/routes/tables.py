"""A pool's table, plain and for the dashboard."""

from contextlib import suppress
from typing import Annotated

from litestar import get
from litestar.params import QueryParameter
from msgspec import Struct
from msgspec.structs import replace

from stream.analysis.leaderboard.listing import Listing, listed, ranked_again
from stream.analysis.leaderboard.live import LiveTable, page_of
from stream.errors import RatingsError
from stream.events.inputs import clean_name
from stream.events.limits import MAX_COUNTER
from stream.events.times import format_time
from stream.ledger.standings import Standing
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.settings import Settings
from stream.web.answers.board import Board, board_rows, live_board, movement_since
from stream.web.answers.refits import Refit, Refits
from stream.web.answers.search import found_in, mask_of
from stream.web.limits import MAX_PAGE
from stream.web.routes.parameters import (
    AsOf,
    Json,
    Limit,
    MinOffset,
    Model,
    Pool,
    Search,
    Shared,
    Start,
    Where,
    model_in,
    named,
    selection_of,
)
from stream.web.service import Asked

AnyLimit = Annotated[
    int | None, QueryParameter(ge=1, le=MAX_COUNTER, description="Every row, if left out.")
]
MinPlayed = Annotated[
    int | None,
    QueryParameter(ge=0, le=MAX_COUNTER, description="Only teams with this many results."),
]
ActiveWithin = Annotated[
    float | None,
    QueryParameter(
        ge=0, description="Only teams that played within so many days of the last result."
    ),
]
Competition = Annotated[str | None, named("Only the teams that have played in it.")]
Cautious = Annotated[bool, QueryParameter(description="Rank by rating less twice its uncertainty.")]
Teams = Annotated[
    list[str] | None,
    QueryParameter(
        max_items=MAX_PAGE, description="Only these teams. A name with no results is left out."
    ),
]


class Table(Struct, frozen=True):
    """`offset` is the last input reflected. `total` counts the rows before paging."""

    offset: int
    total: int
    rows: list[Standing]


@get("/api/table", reply=Table)
async def table(
    service: Shared,
    pool: Pool = None,
    model: Model = None,
    where: Where = None,
    as_of: AsOf = None,
    search: Search = None,
    team: Teams = None,
    start: Start = 0,
    limit: AnyLimit = None,
    min_played: MinPlayed = None,
    active_within: ActiveWithin = None,
    competition: Competition = None,
    cautious: Cautious = False,
    min_offset: MinOffset = None,
) -> Json:
    """Get the table, now or as of a date.

    Rows come model by model, best first, as `ratings replay` prints them.
    """
    selection = selection_of(where, as_of)
    listing, until = Listing(min_played, active_within, competition, cautious), selection.until

    def refitted(refits: Refits, offset: int) -> Table:
        models, history = _chosen(refits.whole.settings, model), refits.history(selection)
        rows = [row for name in models for row in refits.standings(selection, name)]
        rows = found_in(listed(rows, history, listing), search)
        if team:
            wanted = {history.aliases.get(name, name) for name in map(clean_name, team)}
            rows = [row for row in rows if row.team in wanted]
        return Table(offset, len(rows), rows[start:][:limit])

    def rows_of(pool: str) -> Table | Refit:
        with service.view(pool) as view:
            models = _chosen(view.settings, model)
            if where or BRADLEY_TERRY in models:
                return Refit(refitted)
            live = LiveTable(view, listing, until)
            ranked, shown = live.wanted, mask_of(view, live, search, team)
            parts = [live.part(name, ranked, shown) for name in live.ranking(models)]
            total = sum(part.size for part in parts)
            return Table(service.offset_of(pool), total, page_of(parts, start, limit))

    question = ("table", model, selection, search, str(team), start, limit, listing)
    return await service.answer(Asked(pool, min_offset), question, rows_of)


@get("/api/board", reply=Board)
async def board(
    service: Shared,
    pool: Pool = None,
    model: Model = None,
    where: Where = None,
    as_of: AsOf = None,
    search: Search = None,
    start: Start = 0,
    limit: Limit = 50,
    inactive: Annotated[bool, QueryParameter(description="Also list inactive teams.")] = False,
    min_offset: MinOffset = None,
) -> Json:
    """Get one model's table for display, with each team's movement and form.

    It lists the active teams. A search finds the others too.
    """
    selection = selection_of(where, as_of)

    def refitted(refits: Refits, offset: int) -> Board:
        chosen, history = (
            model_in(refits.whole.settings, model, fits=True),
            refits.history(selection),
        )
        now, since, earlier = refits.standings(selection, chosen), movement_since(history), []
        if since is not None:
            with suppress(RatingsError):  # An anchor or a control may be newer than that.
                earlier = refits.standings(selection._replace(until=since), chosen, intervals=False)
        everyone = listed(now, history, Listing())
        now = everyone if inactive else ranked_again(row for row in everyone if row.active)
        shown = {row.team: row.group for row in now}
        earlier = ranked_again(
            replace(row, group=shown[row.team]) for row in earlier if row.team in shown
        )
        left_out = [row for row in everyone if row.team not in shown]
        found = found_in(now + left_out if search else now, search)
        return Board(
            offset=offset,
            model=chosen,
            since=None if since is None else format_time(since),
            total=len(found),
            left_out=len(left_out),
            lowest=min((row.rating for row in now + found), default=None),
            highest=max((row.rating for row in now + found), default=None),
            rows=board_rows(history, found[start:][:limit], earlier),
        )

    def rows_of(pool: str) -> Board | Refit:
        with service.view(pool) as view:
            chosen = model_in(view.settings, model, fits=True)
            if where or chosen == BRADLEY_TERRY:
                return Refit(refitted)
            paging, offset = (search, start, limit), service.offset_of(pool)
            return live_board(
                view, chosen, offset, *paging, inactive=inactive, until=selection.until
            )

    question = ("board", model, selection, search, start, limit, inactive)
    return await service.answer(Asked(pool, min_offset), question, rows_of)


def _chosen(settings: Settings, model: str | None) -> list[str]:
    return settings.names if model is None else [model_in(settings, model, fits=True)]


ROUTES = [table, board]
