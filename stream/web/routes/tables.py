"""Pools and their tables."""

import re
from contextlib import suppress
from typing import Annotated

import numpy as np
from litestar import get
from litestar.params import QueryParameter
from msgspec import Struct
from msgspec.structs import astuple, replace

from stream.analysis.leaderboard.listing import Listing, listed, minor_models, ranked_again
from stream.analysis.leaderboard.live import LiveTable, page_of
from stream.errors import RatingsError
from stream.events.inputs import DEFAULT_POOL, clean_name
from stream.events.limits import MAX_COUNTER
from stream.events.times import format_time
from stream.ledger.indexes.traits import has_home_sides, has_scores
from stream.ledger.standings import Standing
from stream.ledger.view import NO_ROWS, PoolView
from stream.models.bradley_terry import BRADLEY_TERRY
from stream.models.registry import model_of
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
from stream.web.service import Asked, Service

_LATEST = 1_000
_CHESS = re.compile(r"(\b|_|li)chess|\b(blitz|bullet|rapid|fide|pgn)\b", re.IGNORECASE)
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


class PoolSummary(Struct, frozen=True):
    """`offset` is the last input reflected, and `changed_at` the last that changed this pool.
    `history_changed_at` leaves out live scores: a job with a lower `offset` is out of date.

    `idle_models` have seen none of the scores that they learn from, or rate only pairs in a pool
    that is mostly sides of players.
    """

    pool: str
    offset: int
    changed_at: int
    history_changed_at: int
    results: int
    models: list[str]
    idle_models: list[str]


class PoolDetails(PoolSummary, frozen=True, kw_only=True):
    """With `as_of`, `results` and `teams` count those that had played by then.

    `has_sides` is for sides of players, and `has_sources` for more than one source. `is_chess` goes
    by the names of a pool without scores, and of its latest results' competitions and sources.
    """

    teams: int
    fixtures: int
    first_played_at: str | None
    last_played_at: str | None
    has_scores: bool
    has_home_sides: bool
    has_sides: bool
    has_sources: bool
    is_chess: bool
    recent_log_loss: dict[str, float]


class Table(Struct, frozen=True):
    """`offset` is the last input reflected. `total` counts the rows before paging."""

    offset: int
    total: int
    rows: list[Standing]


@get("/api/pools", reply=list[PoolSummary])
async def pools(service: Shared) -> Json:
    """List the pools."""

    def summaries(_: str) -> list[PoolSummary]:
        with service.follower.reading():
            return [_summary(service, pool) for pool in service.follower.pools()]

    return await service.answer(Asked(DEFAULT_POOL), "pools", summaries)


def _summary(service: Service, pool: str) -> PoolSummary:
    with service.view(pool) as view:
        models = view.settings.names
        sided, edited = view.ledger.store.pools[["sided", "history_offset"]][view.number].item()
        minor = minor_models(view.settings, sided, view.results)
        idle = [model for model in view.settings if model in minor or _is_idle(view, model)]
        offsets = service.offset_of(pool), view.offset, edited
        return PoolSummary(pool, *offsets, view.results, models, idle)


def _is_idle(view: PoolView, name: str) -> bool:
    model = model_of(view.settings[name])
    if not view.results:
        return False
    rated = view.rated(name, NO_ROWS)
    if not rated.pool["forecasts_made"][0]:  # It rates only pairs, and there are none.
        return True
    if "outcomes" in model.learns_from:
        return False
    latest = np.unique(view.ledger.store.teams_in(view.rows[-_LATEST:])[0])
    return not model.has_seen_scores(rated.pool[0], view.rated(name, latest).teams)


@get("/api/pool", reply=PoolDetails)
async def pool_details(
    service: Shared, pool: Pool = None, as_of: AsOf = None, min_offset: MinOffset = None
) -> Json:
    """Describe one pool."""

    def details(pool: str) -> PoolDetails:
        with service.view(pool) as view:
            return _details(view, _summary(service, pool), selection_of(None, as_of).until)

    return await service.answer(Asked(pool, min_offset), ("pool", as_of), details)


def _details(view: PoolView, summary: PoolSummary, until: int | None) -> PoolDetails:
    store, fixtures = view.ledger.store, view.ledger.fixtures.shown(np.array([view.number]))
    ends = [format_time(int(view.times[at])) if view.results else None for at in (0, -1)]
    scored, at_home = has_scores(view.ledger, view.number), has_home_sides(view.ledger, view.number)
    return PoolDetails(
        *astuple(replace(summary, results=len(view.results_of(None, until)))),
        teams=view.count_teams(until),
        fixtures=len(fixtures),
        first_played_at=ends[0],
        last_played_at=ends[1],
        has_scores=scored,
        has_home_sides=at_home,
        has_sides=bool(view.sided_among(view.results) or store.matches["lineup"][fixtures].any()),
        has_sources=bool(store.pools["mixed"][view.number]),
        is_chess=at_home and not scored and _speaks_of_chess(view),
        recent_log_loss=view.recent_log_loss(),
    )


def _speaks_of_chess(view: PoolView) -> bool:
    store = view.ledger.store
    latest = store.matches.take(view.rows[-_LATEST:])
    labels = np.unique([latest["competition"], latest["source"]]).tolist()
    return any(map(_CHESS.search, [view.name, *(store.labels[label] for label in labels)]))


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


ROUTES = [pools, pool_details, table, board]
